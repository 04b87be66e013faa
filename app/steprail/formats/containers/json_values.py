"""JSON as a stream: an array, JSON Lines, or values one after another, pretty-printed or not."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from steprail.formats import limits
from steprail.formats.containers.source import Source
from steprail.formats.records import BadRecord, Broken, Record, record

_CHUNK = 1 << 17
_DECODER = json.JSONDecoder(strict=False)
_FILLER = re.compile(r"[^\s,:\ufeff\x1a\x1e]")
_MESSAGE_LIST = re.compile(r'\[\s*\{[^{}]{0,2000}?"(?:role|from)"\s*:\s*"(?:system|user|human)"')


class _TooLarge(BadRecord):
    def __init__(self) -> None:
        super().__init__(limits.TOO_LARGE)


def read(source: Source) -> Iterator[Record | Broken]:
    stream = _Stream(source.text())
    while first := stream.peek():
        if first == "[" and not stream.at(_MESSAGE_LIST):
            yield from _array(stream)
            continue
        place = f"line {stream.line}"
        try:
            value = stream.value()
        except BadRecord as error:
            if isinstance(error, _TooLarge) and stream.enter_wrapped_array():
                yield from _array(stream)
                stream.leave_wrapper()
            else:
                yield Broken(place, str(error))
                stream.skip_to_line_starting("{")
        else:
            yield record(place, {"messages": value} if first == "[" else value)


def _array(stream: "_Stream") -> Iterator[Record | Broken]:
    stream.advance(1)
    count = 0
    while (first := stream.peek()) != "]":
        count += 1
        place = f"line {stream.line} (record {count})"
        if not first:
            yield Broken(
                place, "the file ends before its list is closed with ]; it may be cut short"
            )
            return
        indent = stream.indent()
        try:
            value = stream.value()
        except BadRecord as error:
            if indent is not None and stream.skip_to_line_starting(indent + "{"):
                yield Broken(place, str(error))
                continue
            yield Broken(place, f"{error}; nothing after it could be read")
            stream.skip_to_line_starting("\0never")
            return
        yield record(place, {"messages": value} if first == "[" else value)
    stream.advance(1)


class _Stream:
    """A window on the text that grows only as far as one record needs."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._buffer = ""
        self._at = 0
        self.line = 1

    def _more(self) -> bool:
        pending = len(self._buffer) - self._at
        chunk = self._file.read(max(_CHUNK, min(pending, limits.RECORD_CHARS + 1 - pending)))
        if chunk:
            keep = min(self._at, 80)  # Enough to see the indent of the line.
            self._buffer, self._at = self._buffer[self._at - keep :] + chunk, keep
        return bool(chunk)

    def advance(self, count: int) -> None:
        self.line += self._buffer.count("\n", self._at, self._at + count)
        self._at += count

    def peek(self) -> str:
        """The next character that is not a separator; empty at the end."""
        while not (found := _FILLER.search(self._buffer, self._at)):
            self.advance(len(self._buffer) - self._at)
            if not self._more():
                return ""
        self.advance(found.start() - self._at)
        return found[0]

    def at(self, pattern: re.Pattern[str]) -> bool:
        if len(self._buffer) - self._at < 4096:
            self._more()
        return pattern.match(self._buffer, self._at) is not None

    def indent(self) -> str | None:
        """The whitespace before this place, if it begins a line."""
        _, newline, before = self._buffer[max(0, self._at - 80) : self._at].rpartition("\n")
        return before if newline and not before.strip() else None

    def value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if cut_off and len(self._buffer) - self._at > limits.RECORD_CHARS:
                    raise _TooLarge from None
                if not (cut_off and self._more()):
                    raise BadRecord(self._explain(error)) from None
            except RecursionError:
                raise BadRecord(limits.TOO_DEEP) from None
            except ValueError:
                raise BadRecord("it holds a number with thousands of digits") from None
            else:
                if end - self._at > limits.RECORD_CHARS:
                    raise _TooLarge
                self.advance(end - self._at)
                return value

    def _explain(self, error: json.JSONDecodeError) -> str:
        line_end = self._buffer.find("\n", self._at, error.pos + 1)
        if error.pos >= len(self._buffer.rstrip()) or (
            line_end >= 0 and self._buffer[line_end + 1 : line_end + 256].lstrip("\n")[:1] == "{"
        ):
            return "not valid JSON: the record is cut short, with a quote or a bracket left open"
        line = self.line + self._buffer.count("\n", self._at, error.pos)
        near = self._buffer[max(self._at, error.pos - 20) : error.pos + 20]
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        return f"not valid JSON: {cause[0].lower()}{cause[1:]} in line {line}, near {near!r}"

    def skip_to_line_starting(self, start: str) -> bool:
        while (found := self._buffer.find("\n" + start, self._at)) < 0:
            self.advance(max(0, len(self._buffer) - self._at - len(start)))
            if not self._more():
                self.advance(len(self._buffer) - self._at)
                return False
        self.advance(found + 1 - self._at)
        return True

    def enter_wrapped_array(self) -> bool:
        """Step into a huge `{"data": [{...}, ...]}`, so that its records can stream."""
        wrapper = re.compile(
            r'\{.{0,100000}?"(?:data|records|items|rows|traces|examples?|results)"\s*:\s*(?=\[\s*\{)',
            re.S,
        )
        if found := wrapper.match(self._buffer, self._at):
            self.advance(found.end() - self._at)
        return bool(found)

    def leave_wrapper(self) -> None:
        try:
            while self.peek() not in ("}", ""):
                self.value()
            self.advance(len(self.peek()))
        except BadRecord:
            return  # The caller meets the same text next, and reports it.
