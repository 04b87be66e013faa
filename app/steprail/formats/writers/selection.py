"""Which labels go out, as the options say, and a count of all that does and does not."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from steprail.domain.labels import How, Label, Reward, Suggestion
from steprail.domain.resolution import Votes, holds_rulings, is_excluded, resolve, votes
from steprail.domain.settings import Settings
from steprail.domain.trace import STEP_SEPARATOR, Kind, Step
from steprail.domain.work import Dossier, Sheet, Work

RESOLVED = "resolved"
"""The annotator of a resolved record."""
_NEUTRAL_AS = {"keep": Reward.NEUTRAL, "correct": Reward.CORRECT, "incorrect": Reward.INCORRECT}


class Mark(NamedTuple):
    """A step's reward as it goes out."""

    reward: Reward
    how: How | None
    """None for a suggestion that nobody has verified."""
    suggestion: Suggestion | None
    """What the person saw or, with no `how`, the suggestion itself."""


class View(NamedTuple):
    """One person's trace, by their own cut. Without an annotator it holds nobody's work."""

    annotator: str | None
    sheet: Sheet
    marks: list[Mark | None]
    """One for each of the sheet's steps."""


class Completion(NamedTuple):
    """A graded step, its text preceded by the context since the one before."""

    step: Step
    text: str
    mark: Mark | None


@dataclass
class Tally:
    labels: Counter[tuple[str, How, Reward]] = field(default_factory=Counter)
    """The labels written, by annotator, how and reward."""
    judges: Counter[tuple[str, ...]] = field(default_factory=Counter)
    """Suggestions written or shown beside a written label, by judge, model, hash and prompt."""
    unverified: int = 0
    changes: Counter[str] = field(default_factory=Counter)
    """What was cut, changed or left out, by the words that say so."""

    def count(self, annotator: str | None, marks: Iterable[Mark | None]) -> None:
        for mark in marks:
            if mark is None:
                continue
            reward, how, it = mark
            if how is None:
                self.unverified += 1
            else:
                self.labels[annotator or "", how, reward] += 1
            if it:
                self.judges[it.judge, it.model, it.model_hash, it.prompt_version] += 1

    def note(self, words: str, count: int = 1) -> None:
        if count:
            self.changes[words] += count

    def by(self, position: int) -> dict[str, int]:
        """Labels by annotator (0), how (1) or reward (2)."""
        sums: Counter[str] = Counter()
        for key, count in self.labels.items():
            sums[str(key[position])] += count
        return dict(sorted(sums.items()))

    @property
    def notices(self) -> list[str]:
        return [f"{words}: {count:,}." for words, count in self.changes.items()]


@dataclass(frozen=True)
class Selection:
    settings: Settings
    include_unverified: bool = False
    annotator: str | None = None
    neutral: str = "keep"
    stop_at_first_error: bool = False
    without_accepted_all: bool = False
    resolved: bool = False
    """One view a trace, with the ruling or else the majority's label on each step."""
    chosen: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """For a format that compares traces: what it adds to each one that it keeps, by key."""
    tally: Tally = field(default_factory=Tally)

    def views(self, dossier: Dossier) -> Iterator[View]:
        """One for each person with labels or notes; failing that, one of the trace alone."""
        sheets, skipped = {}, False
        for name, work in sorted(dossier.works.items()):
            if self.annotator not in (None, name):
                continue
            if is_excluded(name, self.settings.excluded_annotators):
                self.tally.note("Labels by people who are left out of exports", len(work.labels))
            elif work.review.skipped:
                self.tally.note("Skipped traces left out")
                skipped = True
            elif work.labels or work.notes:
                sheets[name] = dossier.sheet(name)
        if self.resolved and sheets:
            yield self._view(RESOLVED, self._resolved_sheet(dossier, sheets))
        else:
            yield from (self._view(name, sheet) for name, sheet in sheets.items())
        if not sheets and not skipped:
            yield self._view(None, Dossier(dossier.trace, {}, dossier.suggestions).sheet(""))

    def _resolved_sheet(self, dossier: Dossier, sheets: Mapping[str, Sheet]) -> Sheet:
        """On the trace's own cut. Labels given in bulk decide only where there is no other."""
        works = {name: sheet.work for name, sheet in sheets.items()}
        evidence = votes(Dossier(dossier.trace, works))
        in_bulk: Votes = {}
        for name, sheet in sheets.items():
            for step, label in zip(sheet.steps, self._labels(sheet), strict=True):
                if label and step.span not in evidence:
                    in_bulk.setdefault(step.span, {})[name] = label
        cast, work = in_bulk | evidence, Work()
        tied = set()
        for step in dossier.trace.steps:
            labels = cast.pop(step.span, None)
            if labels and (found := resolve(labels)):
                name, work.labels[step.span] = found.strongest
                notes = (works[other].notes.get(step.span) for other in (name, *found.labels))
                if note := next(filter(None, notes), None):
                    work.notes[step.span] = note
            elif labels:
                tied.add(step.span)
        self.tally.note("Steps left out because their labels are tied", len(tied))
        self.tally.note("Labelled steps left out because they are not in the lead's cut", len(cast))
        # A suggestion must not settle what people could not.
        suggestions = {span: it for span, it in dossier.suggestions.items() if span not in tied}
        return Sheet(dossier.trace, work, suggestions)

    def reward(self, given: Reward) -> Reward | None:
        """What a reward becomes; None if it is dropped."""
        return _NEUTRAL_AS.get(self.neutral) if given is Reward.NEUTRAL else given

    def _labels(self, sheet: Sheet) -> list[Label | None]:
        """One for each of the sheet's steps."""
        own = sheet.work.labels
        labels = [own.get(step[:2]) for step in sheet.steps]
        stray = len(own) - sum(label is not None for label in labels)
        self.tally.note("Labels left out because their step is not in the annotator's cut", stray)
        return self._read_by_a_person(labels, sheet) if self.without_accepted_all else labels

    def _view(self, name: str | None, sheet: Sheet) -> View:
        marks = [Mark(it.reward, it.how, it.shown) if it else None for it in self._labels(sheet)]
        if self.include_unverified:
            for index, mark in enumerate(marks):
                if mark is None and (suggestion := sheet.suggestion(index)):
                    marks[index] = Mark(suggestion.reward, None, suggestion)
        if self.neutral != "keep":
            self._replace_neutral(marks)
        if self.stop_at_first_error:
            self._stop(marks)
        return View(name, sheet, marks)

    def _read_by_a_person(self, labels: list[Label | None], sheet: Sheet) -> list[Label | None]:
        """Labels that an error accepted in bulk implies go with it."""
        unread = {How.ACCEPTED_ALL}
        error = sheet.first_error() if self.settings.first_error else None
        if error is not None and (label := labels[error]) and label.how is How.ACCEPTED_ALL:
            unread.add(How.IMPLIED)
        kept = [None if it and it.how in unread else it for it in labels]
        self.tally.note("Labels accepted in bulk, left out", kept.count(None) - labels.count(None))
        return kept

    def _replace_neutral(self, marks: list[Mark | None]) -> None:
        reward = self.reward(Reward.NEUTRAL)
        fate = "left out" if reward is None else f"counted as {self.neutral}"
        for index, mark in enumerate(marks):
            if mark and mark.reward is Reward.NEUTRAL:
                marks[index] = None if reward is None else mark._replace(reward=reward)
                self.tally.note(f"Neutral labels {fate}")

    def _stop(self, marks: list[Mark | None]) -> None:
        """An unverified error hides later suggestions, but never a person's label."""
        suggested = verified = False
        for index, mark in enumerate(marks):
            if mark is None:
                continue
            if verified or (suggested and not mark.how):
                marks[index] = None
                self.tally.note("Labels left out after the first error")
            elif mark.reward is Reward.INCORRECT:
                suggested, verified = True, mark.how is not None

    def stands_alone(self, view: View) -> bool:
        """Whether it can be a record without gaps. Rulings are on disputed steps only."""
        if holds_rulings(view.annotator or ""):
            count = sum(map(bool, view.marks))
            self.tally.note("Rulings, which this format holds only when resolved", count)
            return False
        return any(view.marks)

    def prefix(self, view: View, gaps: Iterable[Step] = ()) -> list[Completion]:
        """The longest labelled start, for a format with no gaps but the steps in `gaps`."""
        if not self.stands_alone(view):
            return []
        every, allowed = completions(view), set(gaps)
        length, stopped = 0, False
        for step, _, mark in every:
            if stopped or (mark is None and step not in allowed):
                break
            length += 1
            if self.settings.first_error and mark and mark.how:
                stopped = mark.reward is Reward.INCORRECT
        cause = "the first error" if stopped else "an unlabelled step"
        self.tally.note(f"Labels left out after {cause}", sum(1 for c in every[length:] if c.mark))
        if not any(c.mark for c in every[:length]):
            self.tally.note("Traces left out because their first step has no label")
            return []
        self.tally.note("Traces cut short", length < len(every))
        self.tally.note("Steps cut from their ends", len(every) - length)
        self.tally.count(view.annotator, (c.mark for c in every[:length]))
        return every[:length]


def after_problem(sheet: Sheet) -> Iterator[tuple[int, Step, str]]:
    """Each step with its index and text, but for the user's turn that is the problem."""
    first_turn = True
    for index, step in enumerate(sheet.steps):
        text = sheet.trace.text[step.start : step.end]
        if first_turn and step.kind is Kind.USER:
            first_turn = False
            if text.strip() == sheet.trace.problem.strip():
                continue
        yield index, step, text


def completions(view: View) -> list[Completion]:
    found, waiting = [], []
    for index, step, text in after_problem(view.sheet):
        waiting.append(text)
        if step.graded:
            found.append(Completion(step, STEP_SEPARATOR.join(waiting), view.marks[index]))
            waiting = []
    return found
