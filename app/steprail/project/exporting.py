"""Exporting a project: streamed, and whole or not at all."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from steprail.domain.errors import SteprailError
from steprail.domain.trace import Trace, digest
from steprail.domain.words import counted
from steprail.formats.writers import FORMATS as FORMATS
from steprail.formats.writers.base import NEUTRAL_CHOICES as NEUTRAL_CHOICES
from steprail.formats.writers.base import Format as Format
from steprail.formats.writers.selection import Selection
from steprail.project.project import OnProgress, Project, quiet
from steprail.store.database import APPLICATION_ID
from steprail.system.atomic import replacing


@dataclass(frozen=True)
class ExportOptions:
    format: str
    include_unverified: bool = False
    annotator: str | None = None
    neutral: str | None = None
    """One of NEUTRAL_CHOICES, or None for the format's default."""
    stop_at_first_error: bool = False
    without_accepted_all: bool = False
    test_share: float = 0.0
    """Above 0, NAME.train.EXT and NAME.test.EXT are written in place of NAME.EXT."""
    seed: int = 0
    card: bool = False
    resolved: bool = False
    """One label a step: the ruling, else the majority's. A tie is left out."""
    keep_share: float = 0.5
    """For `roc`: the share of each problem's successes, and of its failures, to keep."""


@dataclass(frozen=True)
class ExportReport:
    summary: str
    notices: list[str]
    """What was cut or left out, counted."""
    files: list[Path]


def export(
    project: Project, out: Path, options: ExportOptions, on_progress: OnProgress = quiet
) -> ExportReport:
    format_ = _checked_format(options)
    selection = _selection(project, format_, options, on_progress)
    targets = _targets(out, options)
    cards = [out.with_name(f"{out.name}.card.md")] if options.card else []
    refuse_projects(project, [*targets, *cards])
    card = None
    if cards:
        from steprail.project.data_card import DataCard  # It brings NumPy along.

        card = DataCard(project, selection)
    counts, traces = [0] * len(targets), 0
    worked_on = not (format_.every_trace or options.include_unverified)
    # No file is replaced until all are written.
    with ExitStack() as replacements:
        drafts = {path: replacements.enter_context(replacing(path)) for path in cards + targets}
        with ExitStack() as files:
            writers = [files.enter_context(format_.open(drafts[path], path)) for path in targets]
            for dossier in project.dossiers(worked_on, on_progress):
                part = int(_held_out(dossier.trace, options))
                before = counts[part]
                for record in format_.records(dossier, selection):
                    writers[part](record)
                    counts[part] += 1
                if counts[part] > before:
                    traces += 1
                    if card:
                        card.add(dossier)
        left_out = project.trace_count() - traces
        selection.tally.note("Traces of the project that are not in the export", left_out)
        sizes = {
            path.name: counted(n, format_.unit) for path, n in zip(targets, counts, strict=True)
        }
        if card:
            chosen = asdict(options) | {"neutral": selection.neutral}
            drafts[cards[0]].write_bytes(card.markdown(sizes, traces, chosen).encode())
    notices = selection.tally.notices
    notices += [
        f"{path.name} holds no {format_.unit}s."
        for path, n in zip(targets, counts, strict=True)
        if not n
    ]
    written = " and ".join(f"{sizes[path.name]} to {path}" for path in targets)
    summary = f"Wrote {written}, from {counted(traces, 'trace')}."
    return ExportReport(summary, notices, [*targets, *cards])


def refuse_projects(project: Project, targets: Iterable[Path]) -> None:
    for target in targets:
        is_project = False
        with suppress(OSError):  # What cannot be read is left to the write to report.
            # Closing a second handle on the open project would drop SQLite's locks on it.
            is_project = target.is_file() and (target.samefile(project.path) or _is_project(target))
        if is_project:
            raise SteprailError(f"{target} is a Steprail project. Choose another name.")


def _is_project(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(72)
    return head.startswith(b"SQLite format 3\0") and head[68:] == APPLICATION_ID.to_bytes(4)


def _checked_format(options: ExportOptions) -> Format:
    name = options.format
    if name not in FORMATS:
        raise SteprailError(f"'{name}' is not a format. The formats: {', '.join(FORMATS)}.")
    format_ = FORMATS[name]
    if options.include_unverified and not format_.marks_unverified:
        able = ", ".join(other for other, it in FORMATS.items() if it.marks_unverified)
        raise SteprailError(
            f"{name} cannot mark a suggestion as unverified, so it cannot include any. "
            f"These can: {able}."
        )
    if options.neutral not in (None, *format_.neutral_choices):
        raise SteprailError(
            f"'{options.neutral}' is not a choice for neutral labels in {name}. "
            f"The choices: {', '.join(format_.neutral_choices)}."
        )
    filters = options.stop_at_first_error or options.without_accepted_all or options.resolved
    if format_.lossless and (filters or options.annotator is not None):
        raise SteprailError(
            f"{name} holds every label, so it cannot keep to one annotator, resolve them, stop at "
            "the first error or leave out those accepted in bulk. Choose a format such as potato."
        )
    if options.resolved and options.annotator is not None:
        raise SteprailError("A resolved label is everyone's, so it cannot keep to one annotator.")
    if not 0 < options.keep_share <= 1:
        raise SteprailError(f"The share to keep is above 0 and up to 1, not {options.keep_share}.")
    if not 0 <= options.test_share < 1:
        raise SteprailError(f"The test share must be from 0 to below 1, not {options.test_share}.")
    return format_


def _selection(
    project: Project, format_: Format, options: ExportOptions, on_progress: OnProgress
) -> Selection:
    if options.annotator in project.settings.excluded_annotators:
        raise SteprailError(
            f"{options.annotator} is left out of exports by the setting excluded_annotators."
        )
    if options.annotator is not None:
        names = project.annotators()
        # Someone who wrote only notes or rewrites is not in that list.
        worked_on = (options.annotator in it.works for it in project.dossiers(worked_on=True))
        if options.annotator not in names and not any(worked_on):
            raise SteprailError(
                f"Nobody called '{options.annotator}' has worked on this project. "
                f"The annotators: {', '.join(names) or 'none yet'}."
            )
    selection = Selection(
        project.settings,
        options.include_unverified,
        options.annotator,
        options.neutral or format_.neutral_choices[0],
        options.stop_at_first_error,
        options.without_accepted_all,
        options.resolved or (format_.by_group and options.annotator is None),
    )
    if format_.by_group:
        from steprail.project.roc import choose

        chosen = choose(project, selection, options.keep_share, options.seed, on_progress)
        selection = replace(selection, chosen=chosen)
    return selection


def _targets(out: Path, options: ExportOptions) -> list[Path]:
    if out.is_dir():
        raise SteprailError(f"{out} is a folder. Name the file to write.")
    if not options.test_share:
        return [out]
    return [out.with_name(f"{out.stem}.{part}{out.suffix}") for part in ("train", "test")]


def _held_out(trace: Trace, options: ExportOptions) -> bool:
    """By a hash of the problem, which therefore keeps its side as the project grows."""
    if not options.test_share:
        return False
    return int(digest(str(options.seed), trace.problem_key)[:12], 16) < options.test_share * 16**12
