"""Where the first error most likely is, in a trace that is known to have one."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from math import exp
from typing import NamedTuple

from steprail.assist.signs import SIGNS, signs_of
from steprail.domain.judges import MODEL_FREE, judge_named
from steprail.domain.labels import JudgeSource, Suggestion
from steprail.domain.proofs import Proofs
from steprail.domain.trace import Cut, Span, Trace
from steprail.domain.work import Suggestions
from steprail.system.paths import bundled

WEIGHTS = bundled("resources", "likeliest-error.json")
"""Written by `tests/bench/reference.py --fit`."""
BY_PROOF, BY_MODEL, BY_SIGNS = "proof", "model", "signs"
_NEAR_THE_TOP = 0.8


class Place(NamedTuple):
    span: Span
    p_incorrect: float
    """The step's own score, by what placed the mark."""
    basis: str


def likeliest_error(
    trace: Trace, cut: Cut, among: Sequence[Span], proofs: Proofs, said: Suggestions
) -> Place:
    """Of some graded steps of the cut: by a proof, else by a model's scores, else by the signs."""
    proved = {span for span, _ in proofs.suggestions}
    if span := next((it for it in among if it in proved), None):
        return Place(span, 1.0, BY_PROOF)
    if scored := model_scores(among, said):
        scores = [it.p_incorrect or 0.0 for it in scored]
        at = likeliest_first(scores) if scored[0].calibrated else _first_peak(scores)
        return Place(among[at], scores[at], BY_MODEL)
    signs = signs_of(trace, cut, proofs.checks)
    scores = [_chance(signs[span], _weights()) for span in among]
    at = likeliest_first(scores)
    return Place(among[at], round(scores[at], 3), BY_SIGNS)


def likeliest_first(chances: Iterable[float]) -> int:
    """Each is a step's chance of being wrong if all before it are right."""
    firsts, sound_so_far = [], 1.0
    for chance in chances:
        firsts.append(sound_so_far * chance)
        sound_so_far *= 1 - chance
    return firsts.index(max(firsts))


def model_scores(steps: Sequence[Span], said: Suggestions) -> list[Suggestion]:
    """Those of the strongest model that has scored all of these steps, and told them apart."""
    by_source: dict[JudgeSource, list[Suggestion]] = {}
    for span in steps:
        for it in said.get(span, ()):
            if it.judge not in MODEL_FREE:
                by_source.setdefault(it.source, []).append(it)
    usable = []
    for found in reversed(by_source.values()):
        scores = {it.p_incorrect for it in found}
        if len(found) == len(steps) and len(scores) > 1 and None not in scores:
            usable.append(found)
    return max(usable, key=lambda found: judge_named(found[0].judge).rank, default=[])


def _first_peak(scores: Sequence[float]) -> int:
    """For scores that only rank. What builds on an error scores about as high as the error."""
    bar = min(scores) + _NEAR_THE_TOP * (max(scores) - min(scores))
    return next(at for at, score in enumerate(scores) if score >= bar)


def _chance(signs: Sequence[float], weights: Sequence[float]) -> float:
    logit = sum(sign * weight for sign, weight in zip((*signs, 1), weights, strict=True))
    return 1 / (1 + exp(-logit))


@cache
def _weights() -> list[float]:
    named: Mapping[str, float] = json.loads(WEIGHTS.read_text("utf-8"))
    return [named[name] for name in (*SIGNS, "intercept")]
