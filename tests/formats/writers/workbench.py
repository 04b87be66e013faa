"""Building real projects from records, and reading exports back."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from steprail.domain.labels import How, Label, Reward, Suggestion
from steprail.domain.trace import Kind, Trace, join_steps
from steprail.domain.work import TraceRecord, Work
from steprail.project import Project
from steprail.project.exporting.files import FORMATS, ExportOptions, ExportReport, export
from steprail.project.importing.batch_writer import BatchWriter
from steprail.project.importing.files import import_files
from steprail.project.importing.import_report import ImportReport

RIGHT = Suggestion("quick", Reward.CORRECT, 0.9, 0.1, "Sound.", "tiny.gguf", "ab12", "v1")
WRONG = Suggestion("quick", Reward.INCORRECT, 0.8, 0.8, "Unsound.", "tiny.gguf", "ab12", "v1")


def trace_of(steps: Iterable[str | tuple[str, Kind]] = "abc", id: str = "t", **more: Any) -> Trace:
    parts = [(it, Kind.REASONING) if isinstance(it, str) else it for it in steps]
    return Trace(id, more.pop("problem", "P?"), *join_steps(parts), **more)


def record_of(trace: Trace, **labels: Sequence[Label | int | None]) -> TraceRecord:
    """A bare reward is a typed label."""
    record = TraceRecord(trace)
    for name, given in labels.items():
        record.works[name] = Work(
            {
                step.span: it if isinstance(it, Label) else Label(Reward(it), How.TYPED)
                for step, it in zip(trace.steps, given, strict=True)
                if it is not None
            }
        )
    return record


def build(folder: Path, *trace_records: TraceRecord, name: str = "p", **settings: Any) -> Path:
    path = folder / f"{name}.steprail"
    with Project(path, create=True) as project:
        if settings:
            project.configure(settings)
        with project.db.write() as connection:
            intake = BatchWriter(connection, project.settings, False, ImportReport())
            for record in trace_records:
                intake.take(record)
            intake.finish()
    return path


def write(path: Path, format: str, **options: Any) -> ExportReport:
    out = path.with_name(f"{path.stem}-{format}{FORMATS[format].suffix}")
    with Project(path) as project:
        return export(project, out, ExportOptions(format, **options))


def pseudonym(path: Path, name: str) -> str:
    with Project(path) as project:
        return project.people().pseudonym(name)


def load(file: Path) -> Any:
    text = file.read_text(encoding="utf-8")
    return json.loads(text) if file.suffix == ".json" else list(map(json.loads, text.splitlines()))


def records(path: Path, format: str, **options: Any) -> Any:
    return load(write(path, format, **options).files[0])


def imported(file: Path, path: Path) -> list[TraceRecord]:
    with Project(path, create=True) as project:
        import_files(project, [file])
        return list(project.records())


def steps_and_labels(record: TraceRecord) -> tuple[list[str], dict[str, list[int | None]]]:
    trace = record.trace
    rewards: dict[str, list[int | None]] = {
        name: [it.reward if (it := work.labels.get(step.span)) else None for step in trace.steps]
        for name, work in record.works.items()
        if work.labels
    }
    return [trace.text_of(step) for step in trace.steps], rewards
