"""Finding the thinking, the reply and the tool calls in a model's text, by its marks."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from steprail.domain.trace import Kind, trimmed
from steprail.segment.regions import Form, find_regions

_THINKING = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning")},
    **{
        f"<{tag}>": f"</{tag}>" for tag in ("scratchpad", "seed:think", "THINK", "Think", "Thought")
    },
    "<|channel>thought": "<channel|>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
}
_OPENS = {
    **dict.fromkeys(_THINKING, Kind.REASONING),
    "<tool_call>": Kind.TOOL_CALL,
    "<tool_response>": Kind.OBSERVATION,
    "<search>": Kind.TOOL_CALL,
    "<information>": Kind.OBSERVATION,
}
_CLOSER = {opener: _THINKING.get(opener, "</" + opener[1:]) for opener in _OPENS}
_ONLY_IN_PAIRS = ("<search>", "<information>", "<tool_response>")
_CLOSES = {closer: _OPENS[opener] for opener, closer in _CLOSER.items()}
_CONTROL = (
    "<|begin_of_solution|>", "<|end_of_solution|>", "<|START_RESPONSE|>", "<|END_RESPONSE|>",
    "<|end|>", "<|return|>", "<|call|>", "<|im_end|>", "<|eot_id|>", "<|endoftext|>",
    "<｜end▁of▁sentence｜>", "<end_of_turn>", "<|begin_of_text|>", "<｜begin▁of▁sentence｜>",
)  # fmt: skip
MARKS = frozenset((*_OPENS, *_CLOSES, *_CONTROL))
_OF_THE_MODEL = frozenset((*_THINKING, *_THINKING.values(), "<tool_call>", "</tool_call>"))
# The head of a message in OpenAI's harmony format. A completion starts in the middle of one.
_HEAD = (
    r"<\|(?:start|channel)\|>[^<\n]{0,200}(?:<\|(?:channel|constrain)\|>[^<\n]{0,200}){0,2}"
    r"<\|message\|>"
)
# The head of a turn in a chat template: ChatML's, Llama's, Gemma's and DeepSeek's.
_TURN = (
    r"(?:<\|im_start\|>|<start_of_turn>)[a-z]{1,20}|<｜(?:User|Assistant)｜>"
    r"|<\|start_header_id\|>[a-z]{1,20}<\|end_header_id\|>"
)
_TURN_ROLE = re.compile(r"(?:<｜|<[^>]*>)([A-Za-z]+)")
_MARK = re.compile("|".join([_HEAD, _TURN, *map(re.escape, sorted(MARKS))]))
_AUTHOR = re.compile(r"<\|start\|>\s*([\w.-]+)")
_RECIPIENT = re.compile(r"\bto=([\w.-]+)")
_AUTHORS = {"user": Kind.USER, "system": Kind.SYSTEM, "developer": Kind.SYSTEM}
_TURN_KINDS = _AUTHORS | {
    "think": Kind.REASONING,
    "tool": Kind.OBSERVATION,
    "ipython": Kind.OBSERVATION,
}
# Harmony's channels when the special tokens are dropped in decoding, and Ollama's terminal.
_IN_WORDS = (("analysis", "assistantfinal"), ("Thinking...\n", "...done thinking."))
_AFTER_A_FENCE = re.compile(r"(?<=\n```)[<\[◁]")
_QUOTES = ('""', "''", "“”", "‘’", "«»", "「」")
_MENTION_BEFORE, _MENTION_AFTER = re.compile(r"[^\W\d] "), re.compile(r" [a-z]")


class Stretch(NamedTuple):
    start: int
    end: int
    kind: Kind
    tool: str = ""
    """The tool that is called, where only the mark names it."""


def find(text: str) -> list[Stretch]:
    """What lies between the marks, without its outer whitespace. Unmarked text is a reply."""
    found = (Stretch(*trimmed(text, it[:2]), it.kind, it.tool) for it in _stretches(text))
    return [it for it in found if it.start < it.end]


def _stretches(text: str) -> Iterator[Stretch]:
    for opening, closing in _IN_WORDS:
        if text.startswith(opening) and (end := text.rfind(closing)) > 0:
            yield Stretch(len(opening), end, Kind.REASONING)
            yield Stretch(end + len(closing), len(text), Kind.ANSWER)
            return
    start, kind, tool, awaited = 0, Kind.ANSWER, "", ""
    marks = _marks(text)
    last = {match[0]: match.start() for match in marks}
    for match in marks:
        mark = match[0]
        if mark in _ONLY_IN_PAIRS and last.get(_CLOSER[mark], -1) < match.start():
            continue
        left_open = mark == "<tool_call>" and last.get(awaited, -1) < match.start()
        if awaited and mark != awaited and mark not in _CONTROL and not left_open:
            continue
        if kind in (Kind.USER, Kind.SYSTEM) and mark in _OF_THE_MODEL:
            continue  # A prompt may show the marks that the model is to use.
        # The opening mark may have ended the prompt. One that ends the text too is a stray.
        if not awaited and mark in _CLOSES and text[match.end() : match.end() + 50].strip():
            kind = _CLOSES[mark]
        yield Stretch(start, match.start(), kind, tool)
        start = match.end()
        if mark not in MARKS:
            kind, tool = _after_head(mark)
        elif not (awaited and mark in _CONTROL):
            kind, awaited = _OPENS.get(mark, Kind.ANSWER), _CLOSER.get(mark, "")
            tool = "search" if mark == "<search>" else ""
    yield Stretch(start, len(text), kind, tool)


def _marks(text: str) -> list[re.Match[str]]:
    """Those that are used, as opposed to quoted or spoken of."""
    found = [match for match in _MARK.finditer(text) if not _is_mentioned(text, *match.span())]
    if not found or not ("`" in text or "~~~" in text):
        return found
    # A mark right after a closing fence must not keep that fence open.
    regions = find_regions(_AFTER_A_FENCE.sub("\n", text))
    code = [it for it in regions if it.form in (Form.INLINE_CODE, Form.FENCE)]
    starts = [region.start for region in code]

    def in_code(position: int) -> bool:
        at = bisect_right(starts, position)
        return at > 0 and position < code[at - 1].end

    return [match for match in found if not in_code(match.start())]


def _is_mentioned(text: str, start: int, end: int) -> bool:
    if start < 2:
        return False
    if text[start - 1] + text[end : end + 1] in _QUOTES:
        return True
    return bool(_MENTION_BEFORE.match(text, start - 2) and _MENTION_AFTER.match(text, end))


def _after_head(head: str) -> tuple[Kind, str]:
    if not head.endswith("<|message|>") and (role := _TURN_ROLE.match(head)):
        return _TURN_KINDS.get(role[1].lower(), Kind.ANSWER), ""
    author, recipient = _AUTHOR.match(head), _RECIPIENT.search(head)
    if author and author[1] != "assistant":
        return _AUTHORS.get(author[1], Kind.OBSERVATION), ""
    if recipient:
        return Kind.TOOL_CALL, recipient[1].removeprefix("functions.")
    return Kind.REASONING if "<|channel|>analysis" in head else Kind.ANSWER, ""
