"""Turning what a container yields into one record a trace, before a layout reads it."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from steprail.formats import limits, potato_questions
from steprail.formats.conversations import messages, replies
from steprail.formats.conversations.taking import merged
from steprail.formats.readers import event_logs, names
from steprail.formats.readers.options import ROLES, Doubt, ReadOptions
from steprail.formats.records import Broken, Fields, Item, Record, normal, path_to, record

_STEP_COLUMN = re.compile(r"step_?(\d{1,4})")
_LABEL_COLUMN = re.compile(r"(?:label|reward|rating)_?(\d{1,4})|step_?(\d{1,4})_(?:label|reward)")
_QUESTIONS = names.flat(names.PROBLEM[:-1])
"""The names that are enough to tell a record by."""
_BODIES = (*names.flat(names.STEPS), *names.TEXTS, *names.MESSAGES, "label.steps")
_OF_THE_QUESTION = (*names.PROBLEMS, *names.REFERENCE, *names.CHOICES, *names.DOCUMENTS, "image")
_MOST_SHARED_CHARS = 2000


def reshape(
    head: list[Item],
    rest: Iterator[Item],
    options: ReadOptions,
    name: str,
    notices: list[str | Doubt],
) -> tuple[Iterator[Item], ReadOptions]:
    """The first records decide for the file. The keys that come back fit the new records."""
    items: Iterator[Item] = _within_limits(chain(head, rest))
    first = head[0] if head else None
    sample = [
        it.fields for it in head if isinstance(it, Record) and len(it.fields) <= limits.FIELDS
    ]
    flagged = options.steps_key or options.source_key
    if not flagged and event_logs.are_events(sample):
        return event_logs.sessions(items, name), options
    if not flagged and event_logs.are_spans(sample):
        return event_logs.traced_calls(items), options
    if not isinstance(first, Record) or potato_questions.holds_answers(first.fields):
        return items, options
    items = chain(head, rest)
    if not first.tabular and (listed := _list_of_records(first.fields, options)):
        notices.append(f"The records came from the list '{listed}'.")
        items, options = _unwrapped(items, listed, notices), _inside(options, listed)
    elif not first.tabular and _is_collection(first.fields, options):
        items = (it for item in items for it in _members(item))
    elif not first.tabular and _holds_lists(first.fields):
        items = (it for item in items for it in _list_members(item))
    elif not flagged and _has_step_columns(first.fields):
        items = map(_steps_gathered, items)
    return _within_limits(items), options


def _within_limits(items: Iterable[Item]) -> Iterator[Item]:
    bad = 0
    for item in items:
        if isinstance(item, Record) and len(item.fields) > limits.FIELDS:
            item = Broken(item.place, limits.TOO_WIDE)
        bad = bad + 1 if isinstance(item, Broken) else 0
        if bad == limits.BAD_IN_A_ROW:
            yield Broken(item.place, f"{limits.TOO_MANY_BAD}; nothing after it was read")
            return
        yield item


def _has(fields: Fields, keys: Iterable[str]) -> bool:
    return len(fields) <= limits.FIELDS and any(path_to(fields, key) for key in keys)


def _body_keys(options: ReadOptions) -> tuple[str, ...]:
    return tuple(filter(None, (options.steps_key, options.source_key))) or _BODIES


def _inside(options: ReadOptions, name: str) -> ReadOptions:
    """`example.question` is `question` to a record of the list `example`."""
    keys = {option: key for option in ROLES if (key := getattr(options, option))}
    prefix = re.compile(rf"^{re.escape(name)}(?:\[\])?\.")
    return options.with_keys({option: prefix.sub("", key) for option, key in keys.items()})


def _list_of_records(fields: Fields, options: ReadOptions) -> str | None:
    """The name under which one object holds the file's records, as `{"data": [...]}` does."""
    if len(fields) > limits.FIELDS:
        return None
    if isinstance(fields.get("data"), dict) and isinstance(fields.get("annotations"), list):
        return None  # One of Label Studio's tasks.
    flagged = bool(options.steps_key or options.source_key)
    outer_problem = _has(fields, names.PROBLEMS)
    # Without a problem beside it, a list such as `samples` may be of records.
    bodies = [
        it for it in _body_keys(options) if flagged or outer_problem or it not in names.SAMPLES
    ]
    if _has(fields, bodies) or (len(fields) > 1 and _holds_lists(fields)):
        return None
    for name, value in fields.items():
        if not outer_problem and isinstance(value, dict) and _is_by_id(value):
            return name
        if not (isinstance(value, list) and value and isinstance(value[0], dict)):
            continue
        first = value[0]
        if not outer_problem and _has(first, _QUESTIONS):
            return name
        if not _has(first, names.PROBLEMS) and (
            messages.is_messages(value) or replies.is_structured(value)
        ):
            continue
        # Under a problem, a list is as likely to hold the steps of one trace as several traces.
        clear = flagged or not outer_problem or _has(first, names.PROBLEMS)
        if len(fields) == 1 or (clear and _has(first, _body_keys(_inside(options, name)))):
            return name
    return None


def _is_by_id(fields: Fields) -> bool:
    return (
        len(fields) > 1
        and _only_objects(fields)
        and all(_has(it, _QUESTIONS) for it in fields.values())
    )


def _unwrapped(items: Iterable[Item], name: str, notices: list[str | Doubt]) -> Iterator[Item]:
    for item in items:
        members = item.fields.get(name) if isinstance(item, Record) else None
        if isinstance(members, dict) and _only_objects(members):
            members = [{"id": key, **member} for key, member in members.items()]
        if isinstance(item, Broken) or not isinstance(members, list):
            yield item
            continue
        outer = {key: it for key, it in item.fields.items() if key != name}
        if not _has(outer, names.PROBLEMS):
            outer = _without_the_large(outer, notices)
        for index, member in enumerate(members):
            place = f"{item.place}, {name}[{index}]"
            yield (
                Record(place, _under(outer, member))
                if isinstance(member, dict)
                else record(place, member)
            )


def _without_the_large(outer: Fields, notices: list[str | Doubt]) -> Fields:
    """What a file says about itself goes into every trace, so it must be small."""
    large = [key for key, it in outer.items() if len(str(it)) > _MOST_SHARED_CHARS]
    large = [key for key in large if normal(key) not in _OF_THE_QUESTION]
    notice = f"These are about the whole file, and were not kept: {', '.join(large)[:200]}."
    if large and notice not in notices:
        notices.append(notice)
    return {key: it for key, it in outer.items() if key not in large}


def _under(outer: Fields, member: Fields) -> Fields:
    """A member with no problem of its own answers the one around it. The rest goes to `meta`."""
    roles = names.DOCUMENTS if _has(member, names.PROBLEMS) else _OF_THE_QUESTION
    shared = {key: it for key, it in outer.items() if normal(key) in roles and key not in member}
    about = {
        f"outer_{key}" if key in member else key: it
        for key, it in outer.items()
        if key not in shared
    }
    own = member.get("meta", {})
    if not about or not isinstance(own, dict):
        return shared | member
    return shared | member | {"meta": merged(about, own)}


def _holds_lists(fields: Fields) -> bool:
    """Whether one object holds, under each problem's id, a list of its records."""
    firsts = [it[0] if isinstance(it, list) and it else None for it in fields.values()]
    if not firsts or not all(isinstance(it, dict) for it in firsts) or _has(fields, names.MESSAGES):
        return False
    return all(_has(it, _QUESTIONS) for it in firsts[:5] if it)


def _list_members(item: Item) -> Iterator[Item]:
    if isinstance(item, Broken):
        yield item
        return
    for key, members in item.fields.items():
        for number, member in enumerate(members if isinstance(members, list) else [members], 1):
            place = f"'{key[:60]}', record {number}"
            own = isinstance(member, dict) and _has(member, names.ID)
            named = {"group": key} if own else {"id": f"{key}-{number}"}
            yield (
                Record(place, named | member) if isinstance(member, dict) else record(place, member)
            )


def _is_collection(fields: Fields, options: ReadOptions) -> bool:
    """Whether one object holds the records under their ids, or as pandas' columns."""
    if not _only_objects(fields):
        return False
    if _is_by_column(fields) or all(map(str.isdecimal, fields)):
        return True
    if _has(fields, (*names.PROBLEMS, *_body_keys(options))):
        return False
    first = next(iter(fields.values()))
    if len(fields) > 1 and all(_has(member, names.MESSAGES) for member in fields.values()):
        return True
    return _is_by_id(fields) or (_has(first, names.PROBLEMS) and _has(first, _body_keys(options)))


def _only_objects(fields: Fields) -> bool:
    return bool(fields) and all(isinstance(value, dict) for value in fields.values())


def _is_by_column(fields: Fields) -> bool:
    rows = list(next(iter(fields.values())))
    same_rows = all(list(column) == rows for column in fields.values())
    return bool(rows) and same_rows and all(map(str.isdecimal, rows))


def _members(item: Item) -> Iterator[Item]:
    if isinstance(item, Broken) or not _only_objects(item.fields):
        yield item
    elif _is_by_column(item.fields):
        for row in next(iter(item.fields.values())):
            yield Record(f"row {row}", {name: cells[row] for name, cells in item.fields.items()})
    else:
        for key, member in item.fields.items():
            yield Record(f"record '{key[:60]}'", {"id": key, **member})


def _numbered(fields: Fields, pattern: re.Pattern[str]) -> dict[int, str]:
    matches = ((pattern.fullmatch(normal(name)), name) for name in fields)
    return dict(sorted((int(match[1] or match[2]), name) for match, name in matches if match))


def _has_step_columns(fields: Fields) -> bool:
    return len(_numbered(fields, _STEP_COLUMN)) > 1 and not path_to(fields, "steps")


def _steps_gathered(item: Item) -> Item:
    """The columns Step 1, Step 2, ... become `steps`, and Label 1, Label 2, ... `labels`."""
    if isinstance(item, Broken):
        return item
    fields = dict(item.fields)
    steps = {n: fields.pop(name) for n, name in _numbered(fields, _STEP_COLUMN).items()}
    labels = {n: fields.pop(name) for n, name in _numbered(fields, _LABEL_COLUMN).items()}
    filled = [n for n, step in steps.items() if step is not None or labels.get(n) is not None]
    last = max(filled, default=-1)
    fields["steps"] = ["" if step is None else step for n, step in steps.items() if n <= last]
    if labels:
        fields["labels"] = [labels.get(n) for n in steps if n <= last]
    return item._replace(fields=fields)
