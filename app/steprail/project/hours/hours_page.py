"""People's hours as a page, as JSON and as CSV. No report for the client has it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from steprail.domain.errors import SteprailError
from steprail.domain.figures import Block, Page, Table, Text
from steprail.domain.hours import IDLE_SECONDS, in_words
from steprail.formats.spreadsheet import as_csv
from steprail.project.exporting.files import refuse_projects
from steprail.project.hours import counting
from steprail.project.hours.counting import UNTIMED, Heading, Sum
from steprail.project.project import OnProgress, Project, quiet
from steprail.system.atomic import replacing

Row = dict[str, Any]

_CSV = (
    "annotator",
    "activity",
    "batch",
    "hand_in",
    "handed_in",
    "seconds",
    "hours",
    "traces",
    "steps",
    "label_seconds",
)
_COUNTED = (
    f"Active time leaves out pauses of over {IDLE_SECONDS // 60} minutes, and time in other "
    "windows. Traces are those finished, and steps those labelled. In review they are the traces "
    "looked at, and the labels reviewed or ruled on."
)
_UNTIMED = (
    "These labels were given with no record of active time, as in earlier versions. The figure "
    f"adds up the seconds that each label stores, at most {IDLE_SECONDS} of each. It leaves out "
    "much reading and writing, and is in no other total."
)


def page(project: Project, by: str | None = None, on_progress: OnProgress = quiet) -> Page:
    lines = counting.count(project)
    timed = {at: it for at, it in lines.items() if at.activity != UNTIMED}
    untimed = {at: it for at, it in lines.items() if at.activity == UNTIMED}
    data = {
        "people": _rows(timed, "annotator"),
        "activities": _rows(timed, "annotator", "activity"),
        "batches": _rows(timed, "annotator", "activity", "batch"),
        "hand_ins": _rows(timed, "annotator", "activity", "hand_in"),
        "untimed": _rows(untimed, "annotator", "batch"),
        "lines": _rows(lines, *Heading._fields),
    }
    return Page("Hours", list(_blocks(data)), data)


def write_csv(project: Project, found: Page, out: Path) -> None:
    """No row is a total, so that any column can be added up."""
    if out.is_dir():
        raise SteprailError(f"{out} is a folder. Name the file to write.")
    refuse_projects(project, [out])
    with replacing(out) as draft:
        draft.write_bytes(as_csv(_CSV, (map(it.get, _CSV) for it in found.data["lines"])))


def _rows(lines: Mapping[Heading, Sum], *fields: str) -> list[Row]:
    sums: dict[tuple[str, ...], Sum] = defaultdict(Sum)
    untimed = set()
    for heading, part in lines.items():
        group = tuple(getattr(heading, it) for it in fields)
        sums[group].add(part)
        if heading.activity == UNTIMED:
            untimed.add(group)
    rows = []
    for group, total in sums.items():
        row: Row = dict(zip(fields, group, strict=True))
        if "hand_in" in row:
            number, _, date = row["hand_in"].partition(" ")
            row |= {"hand_in": int(number) if number else None, "handed_in": date or None}
        if group in untimed:
            row["label_seconds"] = round(total.label_seconds, 2)
        else:
            seconds = total.milliseconds / 1000
            row |= {"seconds": seconds, "hours": round(seconds / 3600, 4)}
        rows.append(row | {"traces": total.traces, "steps": total.steps})
    return rows


def _blocks(data: Mapping[str, Sequence[Row]]) -> Iterator[Block]:
    if not data["people"]:
        yield Text("No active time has been recorded yet.")
    else:
        yield _table(data["activities"], "activity")
        yield Text(_COUNTED, "note")
    if len(data["activities"]) > len(data["people"]):
        yield Text("In all", "heading")
        yield _table(data["people"])
    if any(it["batch"] for it in data["batches"]):
        yield Text("By batch", "heading")
        yield _table(data["batches"], "activity", "batch")
    if any(it["hand_in"] for it in data["hand_ins"]):
        yield Text("By hand-in", "heading")
        yield _table(data["hand_ins"], "activity", "hand_in")
    if data["untimed"]:
        yield Text("Untimed work", "heading")
        batched = any(it["batch"] for it in data["untimed"])
        yield _table(data["untimed"], *(["batch"] if batched else []))
        yield Text(_UNTIMED, "note")


def _table(rows: Sequence[Row], *fields: str) -> Table:
    time = "Active time" if "seconds" in rows[0] else "Labels' seconds"
    titles = (it.replace("_", "-").capitalize() for it in fields)
    cells = [
        [
            row["annotator"],
            *(_cell(row, field) for field in fields),
            in_words(row["seconds"] if "seconds" in row else row["label_seconds"]),
            f"{row['traces']:,}",
            f"{row['steps']:,}",
        ]
        for row in rows
    ]
    return Table(("Annotator", *titles, time, "Traces", "Steps"), cells)


def _cell(row: Row, field: str) -> str:
    if field == "hand_in":
        return f"{row['hand_in']}, on {row['handed_in']}" if row["hand_in"] else "Not handed in"
    return str(row[field]).capitalize() if field == "activity" else row[field] or "(none)"
