"""Plain text or Markdown: one trace a file, or a log of ReAct episodes."""

import re
from collections.abc import Iterator
from typing import IO

from steprail.formats import limits
from steprail.formats.containers.source import Source
from steprail.formats.records import Broken, Fields, Record, record
from steprail.segment.react import is_react

_QUESTION = re.compile(r"(?:Question|Task):")
_BANNER = re.compile(r"[-=#*]{4,} *(?:BEGIN )?([^-=#*]{1,80}?) *[-=#*]{4,}\s*")
_FIRST_TURN = re.compile(r"^(?:Thought|Action)(?: ?\d+)?:", re.M)
_REFERENCE = re.compile(r"\nCorrect answer: *(.*)$")


def _label(words: str) -> str:
    return rf"(?:#+ *(?:{words}) *(?::|$)|\*\*(?:{words}):?\*\*:?|(?:{words}) *[:：])"


_PROBLEM = re.compile(r"\s*" + _label("problem|question|prompt|task|q|问题|题目"), re.I | re.M)
_SOLUTION = re.compile("^" + _label("solution|reasoning|response|answer|a|解答|解"), re.I | re.M)
_PARAGRAPH_END = re.compile(r"\n[ \t]*\n|(?=<think>)")


def read(source: Source) -> Iterator[Record | Broken]:
    head = source.head_text(1 << 16).replace("\r", "\n")
    if is_react(head) and re.search("^" + _QUESTION.pattern, head, re.M):
        yield from _episodes(source.text())
        return
    text = source.text().read(limits.RECORD_CHARS + 1)
    if len(text) > limits.RECORD_CHARS:
        yield Broken("line 1", limits.TOO_LARGE)
    elif text.strip():
        yield record("line 1", {"id": source.name.stem, **_problem_and_text(text.strip())})


def _problem_and_text(text: str) -> Fields:
    if label := _PROBLEM.match(text):
        rest = text[label.end() :].strip()
        if end := _SOLUTION.search(rest) or _PARAGRAPH_END.search(rest) or re.search("\n", rest):
            return {"problem": rest[: end.start()].strip(), "text": rest[end.end() :].strip()}
    return {"text": text}


def _episodes(stream: IO[str]) -> Iterator[Record | Broken]:
    lines: list[str] = []
    start = size = number = 0
    section = ""
    while line := stream.readline(limits.RECORD_CHARS + 1):
        number += 1
        # Both follow an empty line or the episode's end; in an observation they are only text.
        banner = _BANNER.fullmatch(line) if len(line) < 200 and "BEGIN " in line else None
        if banner or _QUESTION.match(line):
            yield from _episode(start, lines, section)
            lines, size = [], 0
        if banner:
            section = banner[1]
        elif lines or line.strip():
            start = start if lines else number
            lines.append(line)
            size += len(line)
        if size > limits.RECORD_CHARS:
            yield Broken(f"line {start}", f"{limits.TOO_LARGE}; nothing after it could be read")
            return
    yield from _episode(start, lines, section)


def _episode(start: int, lines: list[str], section: str) -> Iterator[Record | Broken]:
    text, place = "".join(lines).strip(), f"line {start}"
    question, turn = _QUESTION.match(text), _FIRST_TURN.search(text)
    if turn:
        fields: Fields = {"problem": text[question.end() if question else 0 : turn.start()].strip()}
        if reference := _REFERENCE.search(text):
            text, fields["reference_answer"] = text[: reference.start()], reference[1]
        fields["text"] = text[turn.start() :].rstrip()
        yield record(place, {**fields, "section": section} if section else fields)
    elif question:
        yield Broken(place, "the question has no Thought or Action after it")
