"""A chat model behind an OpenAI-compatible server.

Rollouts and the `genprm` profile need a begun reply. llama.cpp (/apply-template) and vLLM
(/tokenize) render the prompt, and the reply's start is added and sent to /v1/completions. A proxy
must pass those routes on, or else the reply goes as a chat message. Ollama and Anthropic leave it
to the model, and OpenAI and Gemini continue none. Anthropic and OpenAI's reasoning models give no
log-probabilities, and a suggestion then has no probability.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from steprail.assist.endpoint import refusals, servers, url_and_key
from steprail.assist.endpoint.choices import replies_in
from steprail.assist.endpoint.transport import HttpError, Patience, Transport
from steprail.assist.judges import thinking
from steprail.assist.judges.replies import Message, Reply, TooLong, turn
from steprail.domain.errors import SteprailError
from steprail.system import policy

_TOP_TOKENS = 20
_MOST_CHOICES = 64
_THINK_TAGS = re.compile(r"\s*(?:</?think>\s*)*")
_CONTROL_TOKEN = re.compile(
    r"[<\[](?=[|｜][^\s<>]{1,40}>|\w{1,20}\|>|/?s>|[be]os>|(?:start|end)_of_turn>|/?INST\])"
)


class Endpoint:
    """Opens no socket until `load` or `chat`. One caller at a time, but for `interrupt`."""

    def __init__(self, url: str, model: str = "", patience: Patience | None = None) -> None:
        policy.require("endpoints")
        self.address, self.model = url_and_key.parse(url), model.strip()
        self.server = self.address.provider
        self._transport = Transport(self.address, patience or Patience())
        self._refused: set[str] | None = None
        self._rendered: tuple[dict[str, Any], str | None] = {}, None

    @property
    def name(self) -> str:
        """The model's, without the folder that llama.cpp and vLLM may put before it."""
        is_path = re.match(r"[/~.]|[A-Za-z]:\\", self.model) or self.model.endswith(".gguf")
        return re.split(r"[/\\]", self.model.rstrip("/"))[-1] if is_path else self.model

    def load(self) -> None:
        """Learn which server this is and, if no model was named, which one it serves."""
        if self._refused is not None:
            return
        served = {} if self.server else self._served()
        # LM Studio comes with an embedding model, and lists it with the others.
        chatting = [name for name in served if "embed" not in name.lower()] or list(served)
        if not self.model and len(chatting) != 1:
            listed = f" It has: {', '.join(chatting[:12])}." if served else ""
            raise SteprailError(f"Name the model to use at {self.address.url}.{listed}")
        self.model = self.model or chatting[0]
        owner = served.get(self.model) or next(iter(served.values()), "")
        self.server = self.server or servers.recognise(self._transport, owner)
        self._refused = set(servers.NEVER_SENT.get(self.server, ()))

    def completes_raw(self) -> bool:
        """Whether a begun reply goes to the model as it stands, untouched by a template."""
        self.load()
        return self._prompt([turn("user", "Hello.")], think=False) is not None

    def chat(
        self,
        messages: Sequence[Message],
        max_tokens: int,
        temperature: float = 0,
        n: int = 1,
        seed: int | None = None,
        logprobs: bool = False,
        continue_final: bool = False,
        think: bool = True,
        stop: str = "",
        keep_temperature: bool = False,
    ) -> list[Reply]:
        """Exactly `n` replies, in as many requests as the server needs. Raises TooLong.

        With `continue_final` the last message is the start of the reply, and a reply is only
        what follows it. Without `think`, a model that can skip its thinking is asked to.
        A model that refuses the temperature runs at its own, unless `keep_temperature`.
        """
        self.load()
        sent = [turn(it["role"], _as_text(it["content"])) for it in messages]
        begun = sent.pop()["content"] if continue_final else None
        body: dict[str, Any] = {"model": self.model, "max_tokens": max_tokens}
        body |= {"temperature": temperature, **servers.sampling_fields(self.server)}
        body |= self._asking(sent, begun, think)
        if logprobs:
            body["logprobs"] = True
        if stop:
            body["stop"] = [stop]
        replies: list[Reply] = []
        while len(replies) < n:
            if seed is not None:
                body["seed"] = seed + len(replies)
            body["n"] = min(n - len(replies), _MOST_CHOICES)
            replies += self._post(body, keep_temperature)
        if begun and "messages" in body and self.server == servers.LLAMA_CPP:
            replies = [it._replace(text=_without_echo(it.text, begun)) for it in replies]
        lowered = body["max_tokens"] if body["max_tokens"] < max_tokens else 0
        return [_tidied(it, think, stop)._replace(lowered_limit=lowered) for it in replies[:n]]

    def interrupt(self) -> None:
        """A call in flight, and any later one, raises Cancelled."""
        self._transport.interrupt()

    def close(self) -> None:
        self._transport.close()

    def _served(self) -> dict[str, str]:
        try:
            listing = self._transport.request("/models")["data"]
            return {str(it["id"]): str(it.get("owned_by")) for it in listing}
        except HttpError as refusal:
            if not self.model or refusal.status not in (403, 404, 405, 501):
                raise
        except (TypeError, LookupError, AttributeError):
            pass
        return {}

    def _asking(self, messages: list[Message], begun: str | None, think: bool) -> dict[str, Any]:
        """The fields of a chat or, for a begun reply, of a raw completion where there are such.

        In a chat, the template may close a begun reply's thinking or drop it.
        """
        if begun is not None and (prompt := self._prompt(messages, think)) is not None:
            if not think:
                prompt = thinking.skipped(prompt)
            elif begun:
                prompt = thinking.not_begun(prompt)
            own = {"add_special_tokens": False} if self.server == servers.VLLM else {}
            return {"prompt": prompt + begun, **own}
        fields = {"messages": messages, **servers.thinking_fields(self.server, think)}
        if begun and self.server == "anthropic":  # It refuses a final line break.
            begun = begun.rstrip()
        if not begun:
            return fields
        if self.server in ("openai", "gemini"):
            raise SteprailError(f"{self.address.url} cannot continue a reply that has been begun.")
        fields["messages"] = [*messages, turn("assistant", begun)]
        return fields | servers.continuing_fields(self.server)

    def _prompt(self, messages: list[Message], think: bool) -> str | None:
        """The last one is remembered, since all the prefixes of a trace share it."""
        chat = {"model": self.model, "messages": messages}
        chat |= servers.thinking_fields(self.server, think)
        if self._rendered[0] != chat:
            self._rendered = chat, servers.rendered(self._transport, self.server, chat)
        return self._rendered[1]

    def _post(self, wanted: dict[str, Any], keep_temperature: bool) -> list[Reply]:
        """Asks again without a field that is refused, and lowers a `max_tokens` that is."""
        assert self._refused is not None
        route = "/completions" if "prompt" in wanted else "/chat/completions"
        while True:
            body = _on_the_wire(wanted, self._refused)
            try:
                answer = self._transport.request(route, body)
                break
            except HttpError as refusal:
                if refusals.SPENT_ON_THINKING.search(refusal.said):
                    return [Reply("", cut_off=True, withheld=True)]
                lower = refusals.lower_limit(refusal.said, wanted["max_tokens"])
                if lower:
                    wanted["max_tokens"] = lower
                    continue
                if lower == 0 or refusal.status == 413 or refusals.TOO_LONG.search(refusal.said):
                    raise TooLong(str(refusal)) from None
                named = refusals.fields_named(refusal.said) & body.keys()
                if keep_temperature:
                    named.discard("temperature")
                if refusal.status not in (400, 403, 422) or not named:
                    raise
                self._refused |= named
        if not (replies := replies_in(answer)):
            raise SteprailError(f"{self.address.url} did not reply with a chat completion.")
        return replies


def _on_the_wire(wanted: Mapping[str, Any], refused: set[str]) -> dict[str, Any]:
    body = {name: value for name, value in wanted.items() if name not in refused}
    if body.get("n") == 1:
        del body["n"]
    if "logprobs" in body:
        body["logprobs" if "prompt" in body else "top_logprobs"] = _TOP_TOKENS
    if "max_tokens" not in body:
        body["max_completion_tokens"] = wanted["max_tokens"]
    return body


def _tidied(reply: Reply, think: bool, stop: str) -> Reply:
    if not (think or reply.text or reply.cut_off):
        # A reasoning parser that meets no closing mark takes the whole reply for thinking.
        reply = reply._replace(text=reply.thinking, thinking="")
    if stop and stop in reply.text:  # The server would not take it.
        reply = reply._replace(text=reply.text.partition(stop)[0], cut_off=False)
    return reply


def _without_echo(text: str, begun: str) -> str:
    """In a chat, llama.cpp repeats what was begun."""
    lead, found, rest = text.partition(begun)
    return rest if found and _THINK_TAGS.fullmatch(lead) else text


def _as_text(content: str) -> str:
    """A server reads <|im_end|> in a message as its end. A zero-width space keeps it text."""
    return _CONTROL_TOKEN.sub("\\g<0>\u200b", content)
