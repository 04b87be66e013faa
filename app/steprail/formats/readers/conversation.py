"""Chat and agent logs: OpenAI messages, Anthropic blocks and ShareGPT turns, which real logs mix."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from steprail.domain.trace import Kind
from steprail.domain.work import Dossier
from steprail.formats.readers import names, values
from steprail.formats.readers.base import Layout, ReadOptions
from steprail.formats.records import BadRecord, Fields, Record, as_structure, lookup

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


def _key_of(fields: Fields, options: ReadOptions) -> str | None:
    named = options.steps_key or options.source_key
    for key in (named,) if named else (*names.MESSAGES, "steps"):
        items = as_structure(lookup(fields, key))
        if (
            isinstance(items, list)
            and items
            and isinstance(items[0], dict)
            and {"role", "from"} & set(items[0])
        ):
            return key
    return None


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
        if options.problem_key and not names.values(sample, options.problem_key):
            raise names.not_found(sample, options.problem_key, "--problem-key")
        self.use("steps", key)
        self.use("problem", options.problem_key)

    def read(self, record: Record) -> Iterable[Dossier]:
        key = self.keys["steps"]
        fields = dict(record.fields)
        if lookup(fields, key) is None:
            raise BadRecord(f"the field '{key}' is missing")
        system = text_of(fields.pop("system", None))
        parts: list[Part] = [(system, Kind.SYSTEM)] if system.strip() else []
        for index, message in enumerate(values.objects(lookup(fields, key), key)):
            try:
                parts += _message(message)
            except BadRecord as error:
                raise BadRecord(f"in {key}[{index}], {error}") from None
        first_turn = next((text for text, kind in parts if kind is Kind.USER), "")
        problem = self.text(record, "problem", required=True) or first_turn
        return [Dossier(self.trace(record._replace(fields=fields), problem, parts))]


def _message(message: Fields) -> list[Part]:
    role = values.text(message, "role") or values.text(message, "from")
    if role.lower() not in _ROLES:
        raise BadRecord(f"the role '{role[:40]}' is not known")
    kind = _ROLES[role.lower()]
    parts: list[Part] = []
    for name in ("reasoning_content", "reasoning", "thinking"):
        if thought := text_of(message.get(name)):
            parts.append((thought, Kind.REASONING))
            break
    content = next(
        (message[k] for k in ("content", "value", "text", "refusal") if message.get(k) is not None),
        None,
    )
    if kind is Kind.OBSERVATION:
        return [(text_of(content), kind)]
    for block in content if isinstance(content, list) else [content]:
        for text, own in _block(block, kind):
            if parts and own is parts[-1][1] and own in (Kind.USER, Kind.SYSTEM):
                text = parts.pop()[0] + "\n\n" + text  # One turn, written in several blocks.
            if text.strip() or own is Kind.OBSERVATION:
                parts.append((text, own))
    calls = values.objects(message.get("tool_calls"), "tool_calls")
    calls = [*calls, message["function_call"]] if message.get("function_call") else calls
    return parts + [(_call(call), Kind.TOOL_CALL) for call in calls]


def _block(block: Any, kind: Kind) -> Iterator[Part]:
    form = str(block.get("type", "text")) if isinstance(block, dict) else "text"
    if form.endswith("tool_result"):
        yield text_of(block.get("content", block.get("value"))), Kind.OBSERVATION
    elif form.endswith(("tool_use", "tool_call", "function_call")):
        yield _call(block.get("value") or block), Kind.TOOL_CALL
    elif form in ("thinking", "reasoning"):
        yield text_of(block), Kind.REASONING
    elif form == "redacted_thinking":
        yield "[redacted thinking]", Kind.SYSTEM
    elif kind is Kind.TOOL_CALL:
        calls = as_structure(block)
        yield from ((_call(call), kind) for call in (calls if isinstance(calls, list) else [calls]))
    elif kind is Kind.ANSWER:
        yield from _untagged(text_of(block))
    else:
        yield text_of(block), kind


def _untagged(text: str) -> Iterator[Part]:
    """A reply that carries its thinking or its calls in tags."""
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
    given = (
        parsed[k] for k in ("arguments", "input", "parameters", "args") if parsed.get(k) is not None
    )
    arguments = next(given, {})
    return f"{parsed['name']}({arguments if isinstance(arguments, str) else _json(arguments)})"


def text_of(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and all(isinstance(b, dict) and "type" in b for b in content):
        return "\n\n".join(map(text_of, content))
    if isinstance(content, dict) and "type" in content:
        for name in ("text", "value", "thinking"):
            if isinstance(content.get(name), str):
                return str(content[name])
        if re.search("image|audio|document|file|video", str(content["type"])):
            return f"[{content['type']}]"
    return _json(content)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
