"""The labels most likely to be wrong, each with the reason."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from steprail.domain.labels import How, Reward
from steprail.domain.proofs import breaches_by_step, checks_of
from steprail.domain.trace import Span, overlap
from steprail.domain.work import Given, Sheet

FASTEST_READING = 60
"""Characters a second: about three times the pace of ordinary silent reading."""
AGAINST_A_PROOF, UNDER_A_WRONG_ANSWER, TOO_FAST = range(3)


class Suspicion(NamedTuple):
    rank: int
    """The lowest is the likeliest to be wrong."""
    why: str


def suspicions(
    sheet: Sheet, labels: Sequence[Given], answer_is_wrong: Callable[[], bool]
) -> dict[Span, Suspicion]:
    """Among `labels`, which are those of the sheet that can be reviewed."""
    found: dict[Span, Suspicion] = {}
    reasons = (
        (AGAINST_A_PROOF, _against_a_proof(sheet, labels)),
        (UNDER_A_WRONG_ANSWER, _under_a_wrong_answer(sheet, labels, answer_is_wrong)),
        (TOO_FAST, _too_fast(labels)),
    )
    for rank, each in reasons:
        for span, why in each:
            first = found.get(span)
            found[span] = (
                first._replace(why=f"{first.why} {why}") if first else Suspicion(rank, why)
            )
    return found


def _against_a_proof(sheet: Sheet, labels: Sequence[Given]) -> Iterator[tuple[Span, str]]:
    trace, proved = sheet.trace, list[tuple[Span, str]]()
    for step in trace.step_extras:
        for it in checks_of(trace, step):
            if not it.holds:
                claim = step[0] + it.start, step[0] + it.end
                proved.append((claim, f"a false claim: {it.detail or trace.text_of(claim)}"))
    for index, breaches in breaches_by_step(sheet).items():
        span = sheet.steps[index].span
        proved += [(span, f"that it breaks the rule “{it.rule}”") for it in breaches]
    for span, label, _ in labels if proved else ():
        proof = next((words for place, words in proved if overlap(place, span)), None)
        if proof and label.reward is not Reward.INCORRECT:
            yield span, f"Passed, though the checker found {proof.rstrip('.')}."


def _under_a_wrong_answer(
    sheet: Sheet, labels: Sequence[Given], answer_is_wrong: Callable[[], bool]
) -> Iterator[tuple[Span, str]]:
    """The step marked as likeliest, and the last, where the reviewer sees the whole trace."""
    passed = [it.span for it in labels if it.label.reward is not Reward.INCORRECT]
    if passed and len(passed) == len(sheet.graded()) and answer_is_wrong():
        marked = (span for span in passed for it in sheet.suggestions.get(span, ()) if it.is_mark)
        why = "Every step was passed, though the final answer is wrong."
        for span in {*marked, passed[-1]}:
            yield span, f"{why} If the error is in another step, send it back."


def _too_fast(labels: Sequence[Given]) -> Iterator[tuple[Span, str]]:
    """Someone who reads a whole trace and then runs down it has been reading."""
    seconds_short = {
        span: (span[1] - span[0]) / FASTEST_READING - label.seconds
        for span, label, _ in labels
        if label.seconds is not None
    }
    hurried = sum(seconds_short.values()) > 0
    for span, label, _ in labels:
        if label.how is How.UNSEEN:
            yield span, "Given to a step that was never on screen."
        elif hurried and seconds_short.get(span, 0) > 0:
            yield span, "Given faster than the step can be read."
