"""Chat and agent logs: OpenAI messages, Anthropic blocks and ShareGPT turns, which logs mix."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any

from steprail.domain.settings import MAX_STEPS
from steprail.domain.trace import STEP_SEPARATOR, Kind
from steprail.domain.work import TraceRecord
from steprail.formats.readers import names, values
from steprail.formats.readers.base import Layout, ReadOptions
from steprail.formats.records import (
    BadRecord,
    Fields,
    Record,
    as_structure,
    check_step_count,
    lookup,
)

Part = tuple[str, Kind]

_ROLES = {
    **dict.fromkeys(("system", "developer"), Kind.SYSTEM),
    **dict.fromkeys(("user", "human"), Kind.USER),
    **dict.fromkeys(("assistant", "gpt", "model", "bot", "ai", "chatgpt", "agent"), Kind.ANSWER),
    **dict.fromkeys(("function_call", "tool_call"), Kind.TOOL_CALL),
    **dict.fromkeys(
        ("tool", "function", "observation", "ipython", "environment"), Kind.OBSERVATION
    ),
    **dict.fromkeys(("tool_response", "function_response", "tool_result"), Kind.OBSERVATION),
}
_TAG = re.compile(r"</?(?:think|tool_call)>")
_THOUGHT = ("reasoning_content", "reasoning", "thinking")
_CONTENT = ("content", "value", "text", "parts", "refusal")
_ARGUMENTS = ("arguments", "input", "parameters", "args")
_MEDIA = re.compile("image|audio|document|file|video")


def _key_of(fields: Fields, options: ReadOptions) -> str | None:
    named = [key for key in (options.steps_key, options.source_key) if key]
    keys = named or (*names.MESSAGES, "steps", "trace")
    return next((key for key in keys if names.is_messages(as_structure(lookup(fields, key)))), None)


class Conversation(Layout):
    formats = ("messages", "openai", "anthropic", "sharegpt")

    @classmethod
    def claims(cls, fields: Fields, options: ReadOptions) -> bool:
        return _key_of(fields, options) is not None

    def __init__(self, sample: Sequence[Fields], options: ReadOptions) -> None:
        super().__init__(sample, options)
        key = next(filter(None, (_key_of(fields, options) for fields in sample)), None)
        if not key:
            raise names.not_found(sample, options.steps_key or "messages", "--steps-key")
        names.require(sample, options.problem_key, "--problem-key")
        self.use("steps", key)
        self.use("problem", options.problem_key)
        if not options.steps_key and not options.source_key:
            self._mention_another(sample, key)

    def _mention_another(self, sample: Sequence[Fields], key: str) -> None:
        for other in names.flat(names.STEPS + names.SOURCE[:2]):
            if other != key and any(isinstance(v, str | list) for v in names.values(sample, other)):
                self.notices.append(f"The steps came from '{key}'. Or: --source-key {other}.")
                return

    def read(self, record: Record) -> Iterable[TraceRecord]:
        key = self.keys["steps"]
        fields = dict(record.fields)
        if lookup(fields, key) is None:
            raise BadRecord(f"the field '{key}' is missing")
        system = text_of(_blocks(fields.pop("system", None)))
        parts: list[Part] = [(system, Kind.SYSTEM)] if system.strip() else []
        parts += parts_of(lookup(fields, key), key)
        problem = self.text(record, "problem", required=True) or first_user_turn(parts)
        if not problem:
            stated = (lookup(fields, name) for name in names.flat(names.PROBLEM))
            problem = next((it for it in stated if isinstance(it, str)), "")
        return [TraceRecord(self.trace(record._replace(fields=fields), problem, parts))]


def parts_of(messages: Any, key: str) -> list[Part]:
    parts: list[Part] = []
    for index, message in enumerate(values.steps(messages, key)):
        try:
            parts += islice(_message(message), MAX_STEPS + 1)
        except BadRecord as error:
            raise BadRecord(f"in {key}[{index}], {error}") from None
        check_step_count(len(parts))
    return parts


def first_user_turn(parts: Iterable[Part]) -> str:
    return next((text for text, kind in parts if kind is Kind.USER), "")


def _blocks(cell: Any) -> Any:
    """A table spells a list of content blocks as text."""
    blocks = as_structure(cell)
    return blocks if _is_blocks(blocks) else cell


def _is_blocks(content: Any) -> bool:
    return isinstance(content, list) and all(isinstance(b, dict) and "type" in b for b in content)


def _first(fields: Fields, keys: Iterable[str]) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _message(message: Fields) -> Iterator[Part]:
    role = values.text(message, "role") or values.text(message, "from")
    if not role and "type" in message:  # OpenAI's Responses list calls between the messages.
        yield from (part for part in _block(message, Kind.ANSWER) if _worth_a_step(part))
        return
    if (kind := _ROLES.get(role.strip().lower())) is None:
        raise BadRecord(f"the role '{role[:40]}' is not known" if role else "'role' is missing")
    content = _first(message, _CONTENT)
    if kind is Kind.OBSERVATION:
        yield text_of(content), kind
        return
    thoughts = (text_of(message.get(name)) for name in _THOUGHT)
    if thought := next(filter(str.strip, thoughts), None):
        yield thought, Kind.REASONING
    blocks = content if isinstance(content, list) else [content]
    parts = filter(_worth_a_step, (part for block in blocks for part in _block(block, kind)))
    for own, run in groupby(parts, key=lambda part: part[1]):
        if own in (Kind.USER, Kind.SYSTEM):  # One turn, written in several blocks.
            yield STEP_SEPARATOR.join(text for text, _ in run), own
        else:
            yield from run
    for call in values.objects(message.get("tool_calls"), "tool_calls"):
        yield _call(call), Kind.TOOL_CALL
    if message.get("function_call"):
        yield _call(message["function_call"]), Kind.TOOL_CALL


def _worth_a_step(part: Part) -> bool:
    """That a tool returned nothing is worth knowing."""
    return bool(part[0].strip()) or part[1] is Kind.OBSERVATION


def _block(block: Any, kind: Kind) -> Iterator[Part]:
    form = str(block.get("type", "text")) if isinstance(block, dict) else "text"
    if form.endswith(("tool_result", "call_output")):
        yield text_of(_first(block, ("content", "value", "output"))), Kind.OBSERVATION
    elif form.endswith(("tool_use", "tool_call", "function_call")):
        yield _call(block.get("value") or block), Kind.TOOL_CALL
    elif form in ("thinking", "reasoning"):
        said = _first(block, ("thinking", "text", "value", "reasoning", "content", "summary"))
        yield text_of(said), Kind.REASONING
    elif form == "redacted_thinking":
        yield "[redacted thinking]", Kind.SYSTEM
    elif block is None:
        return
    elif kind is Kind.TOOL_CALL:
        calls = as_structure(block)
        yield from ((_call(call), kind) for call in (calls if isinstance(calls, list) else [calls]))
    elif kind is Kind.ANSWER:
        yield from _untagged(text_of(block))
    else:
        yield text_of(block), kind


def _untagged(text: str) -> Iterator[Part]:
    """A reply that carries its thinking or its calls in tags."""
    if "<think>" not in text and text.rstrip().endswith("</think>"):
        text = text.rstrip().removesuffix("</think>").rstrip()  # A stray tag after the reply.
    start = 0
    for tag in _TAG.finditer(text):
        piece, start = text[start : tag.start()].strip(), tag.end()
        if tag[0] == "</tool_call>":
            yield _call(piece), Kind.TOOL_CALL
        else:
            yield piece, Kind.REASONING if tag[0] == "</think>" else Kind.ANSWER
    unclosed = text.endswith("<think>", 0, start)
    yield text[start:].strip() if start else text, Kind.REASONING if unclosed else Kind.ANSWER


def _call(call: Any) -> str:
    """A call as `name(arguments)`, whichever way its log spells it."""
    parsed = as_structure(call)
    if isinstance(parsed, dict) and isinstance(parsed.get("function"), dict):
        parsed = parsed["function"]
    if not isinstance(parsed, dict) or not isinstance(parsed.get("name"), str):
        return call if isinstance(call, str) else _json(call)
    arguments = _first(parsed, _ARGUMENTS) or {}
    return f"{parsed['name']}({arguments if isinstance(arguments, str) else _json(arguments)})"


def text_of(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if _is_blocks(content):
        return STEP_SEPARATOR.join(map(text_of, content))
    if isinstance(content, dict) and ("type" in content or list(content) == ["text"]):
        if isinstance(text := _first(content, ("text", "value", "thinking")), str):
            return text
        if _MEDIA.search(form := str(content.get("type"))):
            return f"[{form}]"
    return _json(content)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
