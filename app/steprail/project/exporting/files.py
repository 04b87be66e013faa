"""Exporting a project: streamed, and whole or not at all."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from steprail.domain.errors import SteprailError
from steprail.domain.questions import Question, reported
from steprail.domain.scope import Scope
from steprail.domain.trace import Trace, digest
from steprail.domain.words import counted
from steprail.formats.writers import FORMATS as FORMATS
from steprail.formats.writers.base import NEUTRAL_CHOICES as NEUTRAL_CHOICES
from steprail.formats.writers.base import Format as Format
from steprail.formats.writers.selection import UNSETTLED, UNSETTLED_ANSWERS, Selection
from steprail.project.exporting import preferences
from steprail.project.exporting.delivery import GOLD, HELD_BACK, NO_IMAGES, Delivery
from steprail.project.project import OnProgress, Project, quiet
from steprail.project.team import packs
from steprail.store.file.connecting import APPLICATION_ID
from steprail.store.queries import answers, materials, notes
from steprail.system.atomic import replacing_together
from steprail.system.paths import is_same_file

_NO_ANSWERS = (
    "This format holds no answers to the project's questions. "
    "To deliver those, export potato or a table too."
)
_WHOLE_COPY = "This format is a whole copy, with real names, times, gold and held-back traces."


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
    """One label a step in `potato` and the tables too, as the training formats have anyway."""
    keep_share: float = 0.5
    """For `roc`: the share of each problem's successes, and of its failures, to keep."""
    per_annotator: bool = False
    """One row for each person in the training formats too."""
    with_gold: bool = False
    internal: bool = False
    """Real names and times, for the vendor alone."""
    since: Path | str | Sequence[Path | str] = ()
    """Earlier exports, whose unchanged rows are left out."""
    batch: str | Sequence[str] = ()
    where: str | Sequence[str] = ()
    guidelines: str = ""

    @property
    def scope(self) -> Scope:
        return Scope.of(self.batch, self.where, self.guidelines)

    @property
    def earlier(self) -> list[Path]:
        several = [self.since] if isinstance(self.since, Path | str) else self.since
        return [Path(it) for it in several]


@dataclass(frozen=True)
class ExportReport:
    summary: str
    notices: list[str]
    """What was cut or left out, counted."""
    files: list[Path]
    rows: int
    traces: int
    ids: dict[str, list[str]]
    """The traces behind each notice that is a count."""

    def as_json(self) -> dict[str, Any]:
        notices = [{"notice": it, "ids": self.ids.get(it, [])} for it in self.notices]
        files = [str(it) for it in self.files]
        return {"files": files, "rows": self.rows, "traces": self.traces, "notices": notices}


def export(
    project: Project, out: Path | str, options: ExportOptions, on_progress: OnProgress = quiet
) -> ExportReport:
    packs.refuse_to_deliver_a_trial(project)
    out, format_ = Path(out), _checked_format(options)
    questions = _questions(project)
    if format_.wider:
        marked = any(project.paged(notes.with_marks))
        given = project.query(materials.any_documents_or_speakers)
        format_ = format_.wider(given, marked, reported.in_answers(questions))
    project = project.narrowed(options.scope)
    targets = _targets(out, options)
    cards = [out.with_name(f"{out.name}.card.md")] if options.card else []
    refuse_projects(project, [*targets, *cards])
    delivery = _delivery(project, format_, questions, options, targets, on_progress)
    counts = [0] * len(targets)
    worked_on = not (format_.every_trace or options.include_unverified)
    with replacing_together(targets + cards) as drafts:
        with ExitStack() as files:
            writers = [files.enter_context(format_.open(drafts[path], path)) for path in targets]
            leading = set()
            for part, write in enumerate(writers):
                number, rows = delivery.first_with_images(project, partial(_is_in, part, options))
                leading.add(number)
                for record in rows:
                    write(record)
            for number, trace_record in project.numbered(worked_on, on_progress, format_.lossless):
                part = int(_held_out(trace_record.trace, options))
                for record in delivery.records(number, trace_record):
                    if number not in leading:
                        writers[part](record)
                    counts[part] += 1
        delivery.finish(project)
        sizes = {
            path.name: counted(n, format_.unit) for path, n in zip(targets, counts, strict=True)
        }
        if cards:
            from steprail.project.exporting.data_card import markdown  # It brings NumPy along.

            card = markdown(project, delivery, sizes, _described(options, delivery.selection))
            drafts[cards[0]].write_bytes(card.encode())
    empty = [path.name for path, n in zip(targets, counts, strict=True) if not n]
    notices = delivery.tally.notices + [f"{name} holds no {format_.unit}s." for name in empty]
    notices += advice(delivery)
    if format_.training and delivery.selection.questions:
        notices.append(_NO_ANSWERS)
    if format_.lossless:
        notices.append(_WHOLE_COPY)
    written = " and ".join(f"{sizes[path.name]} to {path}" for path in targets)
    traces = len(delivery.numbers)
    summary = f"Wrote {written}, from {counted(traces, 'trace')}."
    ids = delivery.tally.behind
    return ExportReport(summary, notices, [*targets, *cards], delivery.rows, traces, ids)


def advice(delivery: Delivery) -> list[str]:
    """What the lead can do about what was left out. It is not for the client."""
    changes, words = delivery.tally.changes, []
    if not delivery.rows and any(GOLD in it for it in changes):
        words.append("Gold tests the annotators, and is delivered only with --with-gold.")
    if any(HELD_BACK in it for it in changes):
        words.append("`steprail release`, or Team > Held-back traces, gives each one's reason.")
    if any(NO_IMAGES in it for it in changes):
        able = ", ".join(name for name, it in FORMATS.items() if it.holds_images)
        words.append(f"These formats hold images: {able}.")
    if UNSETTLED in changes or UNSETTLED_ANSWERS in changes:
        words.append("Team > Adjudicate, in the window, opens the steps that await a ruling.")
    return words


def _questions(project: Project) -> list[Question]:
    """Today's, and those earlier ones that anyone answered. A draft is no concern of a client's."""
    every, today = project.questions(), len(project.settings.questions)
    given = set(project.paged(answers.versions)) if every[today:] else set()
    given |= {
        (it.name, it.version) for it in every if (it.name, None) in given and not it.superseded
    }
    return every[:today] + [it for it in every[today:] if (it.name, it.version) in given]


def _described(options: ExportOptions, selection: Selection) -> dict[str, Any]:
    """The options as they applied, without a real name or a folder of this computer."""
    return asdict(options) | {
        "neutral": selection.neutral,
        "resolved": selection.resolved,
        "annotator": options.annotator and selection.name_of(selection.annotator or ""),
        "since": ", ".join(path.name for path in options.earlier),
        "batch": ", ".join(options.scope.batches),
        "where": ", ".join(options.scope.where),
    }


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
    if options.resolved and options.per_annotator:
        raise SteprailError("Rows are resolved or for each annotator. Choose one.")
    if not 0 < options.keep_share <= 1:
        raise SteprailError(f"The share to keep is above 0 and up to 1, not {options.keep_share}.")
    if not 0 <= options.test_share < 1:
        raise SteprailError(f"The test share must be from 0 to below 1, not {options.test_share}.")
    return format_


def _delivery(
    project: Project,
    format_: Format,
    questions: Sequence[Question],
    options: ExportOptions,
    targets: Sequence[Path],
    on_progress: OnProgress,
) -> Delivery:
    people = project.people()
    annotator = None if options.annotator is None else people.name_of(options.annotator)
    if annotator in project.settings.excluded_annotators:
        raise SteprailError(
            f"{annotator} is left out of exports by the setting excluded_annotators."
        )
    if annotator is not None and annotator not in people:
        raise SteprailError(
            f"Nobody called '{annotator}' has worked on this project. "
            f"The annotators: {', '.join(project.annotators()) or 'none yet'}."
        )
    everyones = annotator is None and (format_.by_group or not options.per_annotator)
    selection = Selection(
        project.settings,
        name_of=str if options.internal else cache(people.pseudonym),
        read_image=project.image,
        include_unverified=options.include_unverified,
        annotator=annotator,
        neutral=options.neutral or format_.neutral_choices[0],
        stop_at_first_error=options.stop_at_first_error,
        without_accepted_all=options.without_accepted_all,
        for_training=format_.training,
        resolved=options.resolved or (format_.training and everyones),
        with_gold=options.with_gold,
        internal=options.internal,
        questions=questions,
    )
    if options.include_unverified:
        from steprail.project.critic.standings import rules_today  # It brings NumPy along.

        selection = replace(selection, badge_rules=rules_today(project))
    if format_.by_group:
        from steprail.project.exporting.grpo_roc import choose

        chosen = choose(project, selection, options.keep_share, options.seed, on_progress)
        selection = replace(selection, chosen=chosen)
    if format_.ranked:
        selection = replace(selection, chosen=preferences.choose(project, selection, on_progress))
    if not options.earlier:
        return Delivery(format_, selection)
    from steprail.formats.earlier_rows import EarlierRows

    for path in options.earlier:
        if any(is_same_file(path, target) for target in targets):
            raise SteprailError(
                f"{path} would be replaced by what is new since. Choose another name."
            )
    return Delivery(format_, selection, EarlierRows(options.earlier, format_.columns))


def _targets(out: Path, options: ExportOptions) -> list[Path]:
    if out.is_dir():
        raise SteprailError(f"{out} is a folder. Name the file to write.")
    if not options.test_share:
        return [out]
    return [out.with_name(f"{out.stem}.{part}{out.suffix}") for part in ("train", "test")]


def _is_in(part: int, options: ExportOptions, trace: Trace) -> bool:
    return part == _held_out(trace, options)


def _held_out(trace: Trace, options: ExportOptions) -> bool:
    """By a hash of the problem, which therefore keeps its side as the project grows."""
    if not options.test_share:
        return False
    return int(digest(str(options.seed), trace.problem_key)[:12], 16) < options.test_share * 16**12
