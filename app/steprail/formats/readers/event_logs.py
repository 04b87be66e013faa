"""Files with a line for each message, event or span, where many lines make one trace."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from steprail.domain.trace import Kind
from steprail.formats import limits
from steprail.formats.conversations import actions, messages, spans
from steprail.formats.conversations.taking import first
from steprail.formats.readers import names
from steprail.formats.records import Broken, Fields, Item, Record

_SESSION = ("sessionId", "session_id", "conversation_id", "thread_id", "trace_id", "chat_id")
_OF_A_WHOLE_TRACE = frozenset((*names.PROBLEMS, *names.MESSAGES, "steps", "step_index", "response"))


def are_events(head: Sequence[Fields]) -> bool:
    if any(not _OF_A_WHOLE_TRACE.isdisjoint(fields) for fields in head):
        return False
    said = [fields for fields in head if messages.is_message(fields)]
    return Kind.USER in messages.kinds_in(said) or any(map(actions.is_event, said))


def are_spans(head: Sequence[Fields]) -> bool:
    return any(spans.spans_in(fields) is not None for fields in head)


def sessions(items: Iterable[Item], name: str) -> Iterator[Item]:
    """A trace for each run of lines of one session. `name` is the id of one that has none."""
    count = 0

    def as_trace(session: str, lines: list[Record]) -> Iterator[Record]:
        nonlocal count
        count += 1
        own_id = session or (name if count == 1 else f"{name}-{count}")
        yield Record(lines[0].place, {"id": own_id, "events": _replayed(lines)})

    return _grouped(items, _session, as_trace)


def traced_calls(items: Iterable[Item]) -> Iterator[Item]:
    """Spans of one trace may lie apart within a record, but must follow one another in a file."""

    def each_span() -> Iterator[Item]:
        for item in items:
            if isinstance(item, Broken) or (found := spans.spans_in(item.fields)) is None:
                yield item
                continue
            order = {name: at for at, name in enumerate(dict.fromkeys(map(spans.trace_id, found)))}
            found.sort(key=lambda span: order[spans.trace_id(span)])
            yield from (item._replace(fields=span) for span in found)

    def as_traces(_: str, lines: list[Record]) -> Iterator[Record]:
        for fields in spans.traces_of([line.fields for line in lines]):
            yield Record(lines[0].place, fields)

    return _grouped(each_span(), lambda it: spans.trace_id(it) or str(it.get("id")), as_traces)


def _session(fields: Fields) -> str:
    about = first(fields, ["payload"], dict) if fields.get("type") == "session_meta" else None
    return str(first(about, ["id"]) if about else first(fields, _SESSION) or "")


def _replayed(lines: list[Record]) -> list[Fields]:
    """A line about the log is given a type. Gemini CLI writes a message again to change it."""
    events: dict[object, Fields] = {}
    for at, (_, fields, _) in enumerate(lines):
        is_said = messages.is_message(fields) or fields.keys() & {"type", "kind"}
        own = fields.get("id") if fields.get("type") == "gemini" else None
        events[str(own) if own else at] = fields if is_said else {"type": "about", **fields}
    return list(events.values())


def _grouped(
    items: Iterable[Item],
    group_of: Callable[[Fields], str],
    joined: Callable[[str, list[Record]], Iterator[Record]],
) -> Iterator[Item]:
    """A line that names no group belongs to the one around it. A bad line spoils its group."""
    name, size = "", 0
    lines: list[Record] = []
    fault: Broken | None = None
    for item in items:
        if isinstance(item, Broken):
            fault = fault or item
            continue
        own = group_of(item.fields)
        if own and name and own != name:
            yield from [fault] if fault else joined(name, lines)
            lines, size, fault = [], 0, None
        name, size = own or name, size + len(str(item.fields))
        if size > limits.RECORD_CHARS:
            yield Broken(item.place, f"{limits.TOO_LARGE}; nothing after it was read")
            return
        lines.append(item)
    if fault or lines:
        yield from [fault] if fault else joined(name, lines)
