"""One label a step out of several people's: the ruling, else gold's answer, else the majority."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from steprail.domain.carrying import carry
from steprail.domain.judgement import Basis
from steprail.domain.labels import How, Label, Reward
from steprail.domain.people import holds_rulings, is_excluded
from steprail.domain.trace import Span
from steprail.domain.work import Given, TraceRecord

_BY_INDEPENDENCE = (
    How.ADJUDICATED,
    How.TYPED,
    How.IMPORTED,
    How.OVERRIDDEN,
    How.CONFIRMED,
    How.IMPLIED,
    How.ACCEPTED_ALL,
    How.UNSEEN,
)

T = TypeVar("T")
Votes = dict[Span, dict[str, Label]]


def votes(record: TraceRecord, without: Collection[str] = ()) -> Votes:
    """Each step's evidence and rulings, by name. Steps of different cuts are different steps."""
    found: Votes = {}
    for name, work in sorted(record.works.items()):
        if not is_excluded(name, without):
            ruling = holds_rulings(name)
            for span, label in work.labels.items() if ruling else record.sheet(name).evidence():
                found.setdefault(span, {})[name] = label
    return found


def resolve(labels: Mapping[str, Label]) -> Reward | None:
    """The rulings' reward, else the majority's. None for a tie."""
    rulings = [it for it in labels.values() if it.how is How.ADJUDICATED]
    rulings = [it for it in rulings if not it.on_review] or rulings
    return most_chosen(it.reward for it in rulings or labels.values())


def most_chosen(cast: Iterable[T]) -> T | None:
    """The vote that more people gave than any other."""
    top = Counter(cast).most_common(2)
    return top[0][0] if top and (len(top) == 1 or top[0][1] > top[1][1]) else None


@dataclass(slots=True)
class StepStanding:
    """Where one of the project's steps stands."""

    votes: dict[str, Given] = field(default_factory=dict)
    """Everyone's, rulings and labels given in bulk too."""
    doubters: set[str] = field(default_factory=set)
    """Those who found an error that may lie here or in a neighbour, and that no step has yet."""
    partial: bool = False
    """Someone judged a part of it, or is unsure of it."""
    author: str | None = None
    """Whose vote is delivered: of those that won, the one that owes least to a suggestion."""
    unsettled: bool = False
    """It has no label until someone rules on it."""

    @property
    def winner(self) -> Given | None:
        return None if self.author is None else self.votes[self.author]

    @property
    def reward(self) -> Reward | None:
        return None if self.author is None else self.votes[self.author].label.reward

    @property
    def ruled(self) -> bool:
        return self.author is not None and _is_ruling(self.votes[self.author])

    @property
    def disputed(self) -> bool:
        """People disagree, whether or not there has been a ruling since."""
        judged = (it for it in self.votes.values() if it.basis is Basis.JUDGED)
        rewards = {it.label.reward for it in judged if not _is_ruling(it)}
        return len(rewards) > 1 or bool(self.doubters)


class Resolution(NamedTuple):
    steps: dict[Span, StepStanding]
    """Those of the project's steps that anyone has said something of, in order."""
    lost_errors: int
    """Errors on text that none of the project's graded steps holds."""


def resolve_trace(
    record: TraceRecord, without: Collection[str] = (), left_out: Collection[Basis] = ()
) -> Resolution:
    """Everyone's labels, carried onto the project's steps and decided there."""
    names = [name for name in sorted(record.works) if not is_excluded(name, without)]
    steps = {step[:2]: StepStanding() for step in record.trace.steps if step.graded}
    rulings: dict[Span, Label] = {}
    for name in filter(holds_rulings, names):
        rulings |= record.works[name].labels
        for span, label in record.works[name].labels.items():
            if span in steps:
                steps[span].votes[name] = Given(span, label, Basis.JUDGED)
    unplaced: list[tuple[str, list[Span]]] = []
    for name in (name for name in names if not holds_rulings(name)):
        carried = carry(record.sheet(name), rulings)
        for span, vote in carried.votes.items():
            if span in steps and vote.basis not in left_out:
                steps[span].votes[name] = vote
        for span in carried.partial:
            steps[span].partial = True
        unplaced += [(name, covered) for _, covered in carried.unplaced]
    _decide_all(steps.values(), record.key_holder)
    if unplaced:
        for name, covered in unplaced:
            _place(name, [steps[span] for span in covered])
        _decide_all(steps.values(), record.key_holder)
    said = {span: it for span, it in steps.items() if it.votes or it.unsettled}
    return Resolution(said, sum(not covered for _, covered in unplaced))


def _place(name: str, candidates: list[StepStanding]) -> None:
    """An error in a merged step is accounted for once people have found one in any of its parts."""
    winners = (it.winner for it in candidates)
    found = any(it and it.basis is Basis.JUDGED and it.label.marks_an_error for it in winners)
    for standing in candidates:
        if found:
            standing.partial = True
        else:
            standing.doubters.add(name)


def _decide_all(steps: Iterable[StepStanding], key_holder: str | None) -> None:
    after_error = False
    for standing in steps:
        counted = _counted(standing, key_holder, after_error) if standing.votes else {}
        if len(counted) > 1 or standing.doubters:
            standing.author = _author(counted, len(standing.doubters), key_holder)
        else:
            standing.author = next(iter(counted), None)
        wanted = bool(counted or standing.doubters or standing.partial)
        standing.unsettled = wanted and standing.author is None
        after_error = after_error or standing.reward is Reward.INCORRECT


def _author(counted: Mapping[str, Given], doubters: int, key_holder: str | None) -> str | None:
    reward = most_chosen(it.label.reward for it in counted.values())
    final = key_holder in counted or any(map(_is_ruling, counted.values()))
    if doubters and not final:
        # It is settled only if it would come out the same were every doubter's error here.
        judged = [it.label.reward for it in counted.values() if it.basis is Basis.JUDGED]
        if not judged or most_chosen(judged + [Reward.INCORRECT] * doubters) is not reward:
            return None
    winners = [name for name, it in counted.items() if it.label.reward is reward]
    return min(winners, key=lambda it: _rank(counted[it]), default=None)


def _counted(standing: StepStanding, key_holder: str | None, after_error: bool) -> dict[str, Given]:
    """The firmest kind of vote that the step has. What an overruled error implied is void."""
    cast = {
        name: it
        for name, it in standing.votes.items()
        if after_error or it.label.marks_an_error or it.label.reward is not Reward.INCORRECT
    }
    if len(cast) < 2:
        return cast
    if rulings := {name: it for name, it in cast.items() if _is_ruling(it)}:
        return {name: it for name, it in rulings.items() if not it.label.on_review} or rulings
    if key_holder in cast:
        return {key_holder: cast[key_holder]}
    firmest = min(it.basis for it in cast.values())
    return {name: it for name, it in cast.items() if it.basis is firmest}


def _is_ruling(vote: Given) -> bool:
    return vote.label.how is How.ADJUDICATED


def _rank(vote: Given) -> int:
    return _BY_INDEPENDENCE.index(vote.label.how)
