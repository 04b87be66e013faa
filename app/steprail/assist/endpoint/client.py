"""A chat model behind an OpenAI-compatible server, and where such servers differ."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from steprail.assist.endpoint import url_and_key
from steprail.assist.endpoint.transport import HttpError, Patience, Transport
from steprail.assist.judges.replies import Message, Reply, ReplyToken, TooLong, turn
from steprail.domain.errors import SteprailError
from steprail.system import policy

_TOP_TOKENS = 20
_MOST_CHOICES = 64
_SELF_HOSTED = {"llamacpp": "llama.cpp", "vllm": "vllm", "library": "ollama"}
"""By the owner that their list of models gives."""
_NEVER_SENT = {"anthropic": ("n", "seed", "logprobs"), "gemini": ("n", "seed"), "ollama": ("n",)}
_REFUSALS = {
    "n": r"\bn_cmpl\b|['\"`]n['\"`]|\bn must\b|\bn:",
    "seed": r"\bseed\b",
    "logprobs": r"logprobs",
    "temperature": r"\btemperature\b",
    "reasoning_effort": r"reasoning.effort|\bthink",
    "max_tokens": r"max_tokens.*\bmax_completion_tokens.{0,2} instead",
}
"""How a server says that it does not take a field. The request is then sent without it."""
_TOO_LONG = re.compile(
    r"context (?:size|length|window)|prompt is too long|maximum (?:model length|number of tokens)"
)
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
        if not self.model and len(served) != 1:
            listed = f" It has: {', '.join(list(served)[:12])}." if served else ""
            raise SteprailError(f"Name the model to use at {self.address.url}.{listed}")
        self.model = self.model or next(iter(served))
        owner = served.get(self.model) or next(iter(served.values()), "")
        self.server = self.server or _SELF_HOSTED.get(owner, "")
        self._refused = set(_NEVER_SENT.get(self.server, ()))
        if self.server == "openai":
            self._refused.add("max_tokens")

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
    ) -> list[Reply]:
        """Exactly `n` replies, in as many requests as the server needs. Raises TooLong.

        With `continue_final` the last message is the start of the reply, and a reply is only
        what follows it. Without `think`, a model that can skip its thinking is asked to.
        """
        self.load()
        sent = [{**it, "content": _as_text(it["content"])} for it in messages]
        body: dict[str, Any] = {"model": self.model, "messages": sent, "max_tokens": max_tokens}
        body |= {"temperature": temperature, **self._own_fields(think, continue_final)}
        if logprobs:
            body["logprobs"] = True
        if stop:
            body["stop"] = [stop]
        if continue_final and self.server == "anthropic":  # It refuses a final line break.
            sent[-1]["content"] = sent[-1]["content"].rstrip()
        begun = [sent[-1]["content"]] if continue_final else []
        if begun == [""]:
            sent.pop()
        elif begun:
            body |= self._continuing()
            if begun[0].startswith("<think>") and self._takes_thinking_apart:
                thought, closed, said = begun[0].removeprefix("<think>").partition("</think>")
                begun = [thought.strip() if closed else thought.lstrip(), said.lstrip()]
                sent[-1] |= {"reasoning_content": begun[0], "content": begun[1]}
                if not any(begun):
                    del sent[-1], body["continue_final_message"], body["add_generation_prompt"]
        replies: list[Reply] = []
        while len(replies) < n:
            if seed is not None:
                body["seed"] = seed + len(replies)
            body["n"] = min(n - len(replies), _MOST_CHOICES)
            replies += self._replies(self._post(body), begun)
        return replies[:n]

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

    def _own_fields(self, think: bool, continuing: bool) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        if self.server in ("llama.cpp", "vllm"):
            fields["top_p"] = 1  # By default both cut off the unlikely tokens.
            fields |= {"top_k": 0, "min_p": 0} if self.server == "llama.cpp" else {"top_k": -1}
        if self.server == "llama.cpp" and continuing:
            fields["reasoning_format"] = "none"
        if not think and self.server in ("llama.cpp", "vllm"):
            fields["chat_template_kwargs"] = {"enable_thinking": False}
        elif not think and self.server in ("ollama", "openai", "gemini"):
            fields["reasoning_effort"] = "none"
        return fields

    def _continuing(self) -> dict[str, Any]:
        if self.server in ("openai", "gemini"):
            raise SteprailError(f"{self.address.url} cannot continue a reply that has been begun.")
        if self.server in ("anthropic", "ollama"):
            return {}
        return {"continue_final_message": True, "add_generation_prompt": False}

    @cached_property
    def _takes_thinking_apart(self) -> bool:
        """With a thinking model, llama.cpp ends the thinking before a begun reply's content."""
        if self.server != "llama.cpp":
            return False
        probe: dict[str, Any] = {"model": self.model, "max_tokens": 1, "temperature": 0}
        probe["messages"] = [turn("user", "Go on."), turn("assistant", "So")]
        answer = self._post(probe | self._own_fields(True, True) | self._continuing())
        return "</think>" in self._replies(answer, ())[0].text

    def _post(self, wanted: Mapping[str, Any]) -> Any:
        assert self._refused is not None
        while True:
            body = {name: value for name, value in wanted.items() if name not in self._refused}
            if body.get("n") == 1:
                del body["n"]
            if "logprobs" in body:
                body["top_logprobs"] = _TOP_TOKENS
            if "max_tokens" not in body:
                body["max_completion_tokens"] = wanted["max_tokens"]
            try:
                return self._transport.request("/chat/completions", body)
            except HttpError as refusal:
                if refusal.status == 413 or _TOO_LONG.search(refusal.said):
                    raise TooLong(str(refusal)) from None
                named = {n for n, how in _REFUSALS.items() if re.search(how, refusal.said, re.I)}
                if wanted["temperature"]:  # Samples at another temperature would measure wrongly.
                    named.discard("temperature")
                if refusal.status not in (400, 403, 422) or not named & body.keys():
                    raise
                self._refused |= named & body.keys()

    def _replies(self, answer: Any, begun: Sequence[str]) -> list[Reply]:
        try:
            replies = [self._reply(choice, begun) for choice in answer["choices"]]
        except (TypeError, LookupError, AttributeError, ValueError):
            replies = []
        if not replies:
            raise SteprailError(f"{self.address.url} did not reply with a chat completion.")
        return replies

    def _reply(self, choice: Any, begun: Sequence[str]) -> Reply:
        message = choice.get("message") or {}
        text = _whole(message.get("content") or "")
        for piece in filter(None, begun) if self.server == "llama.cpp" else ():
            lead, found, rest = text.partition(piece)  # It repeats what was begun.
            text = rest if found and _THINK_TAGS.fullmatch(lead) else text
        tokens = [
            ReplyToken(
                _whole(it["token"]),
                [(_whole(top["token"]), _logprob(top)) for top in it.get("top_logprobs") or [it]],
            )
            for it in (choice.get("logprobs") or {}).get("content") or ()
        ]
        thinking = _whole(message.get("reasoning_content") or message.get("reasoning") or "")
        cut_off = choice.get("finish_reason") not in ("stop", "eos", "end_turn")
        return Reply(text, cut_off, tokens, thinking)


def _as_text(content: str) -> str:
    """A server reads <|im_end|> in a message as its end. A zero-width space keeps it text."""
    return _CONTROL_TOKEN.sub("\\g<0>\u200b", content)


def _whole(text: str) -> str:
    """JSON can spell half a character, which SQLite cannot store."""
    return text.encode(errors="replace").decode()


def _logprob(token: Mapping[str, Any]) -> float:
    """JSON has no minus infinity, so llama.cpp writes null."""
    return float("-inf" if token["logprob"] is None else token["logprob"])
