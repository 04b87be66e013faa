"""Fitting the critic, and its trial on problems that it was not fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from steprail.domain.badges import Thresholds
from steprail.domain.figures import interval
from steprail.domain.judges import CRITIC, QUICK
from steprail.domain.words import counted
from steprail.quality.agreement.coefficients import Array
from steprail.quality.intervals import Estimate
from steprail.quality.judges import logistic
from steprail.quality.judges.logistic import FOLDS, Flags, Folds
from steprail.quality.judges.truth import StepPosition
from steprail.quality.ranking import Ranking
from steprail.quality.resampling import estimate, resample

FEWEST_PROBLEMS, FEWEST_OF_EACH = 25, 15
_LEAST_LEAD, _LEAST_AUC = 0.03, 0.7
_STANDARD_ERRORS = 3
"""Far past a 95% test, because the trial is held again each time labels arrive."""
_COMPONENTS = 96
_STATE_PENALTIES = (1000, 2, 0.5, 0.12, 0.03)
"""For states whose variances sum to one. The first leaves them out in effect."""
_SCORE_PENALTY, _PROOF_PENALTY, _SIGN_PENALTY = 0.5, 0.1, 8
"""With few labels the critic is little more than the judge's own score, set right."""


class Features(NamedTuple):
    """What the critic knows of some steps, a row each."""

    states: Array
    """A row of NaN where the model's state is not known."""
    p_incorrect: Array
    """The judge's."""
    refuted: Array
    """1 where the checker found a false claim."""
    signs: Array
    places: Sequence[StepPosition]


class Lessons(NamedTuple):
    features: Features
    wrong: Flags
    unaided: Flags
    """The critic learns from every row, and is calibrated and tried on these alone."""
    problems: Sequence[str]
    calibrated: bool = False
    """Whether the judge's scores are probabilities already, so that it speaks for itself."""


class _Basis:
    """The states' main directions. They are found without labels, so they leak none."""

    def __init__(self, states: Array) -> None:
        known = ~np.isnan(states).any(1)
        states = states[known] if known.any() else np.zeros_like(states[:1])
        self._mean, spread = states.mean(0), states.std(0)
        scale = 1 / np.where(spread > 0, spread, np.inf) / np.sqrt(max(1, states.shape[1]))
        scaled = (states - self._mean) * scale
        self._axes = scale[:, None] * np.linalg.eigh(scaled.T @ scaled)[1][:, -_COMPONENTS:]
        self.size = self._axes.shape[1]

    def rows(self, features: Features) -> Array:
        return np.column_stack(
            [
                np.nan_to_num(features.states - self._mean) @ self._axes,
                logistic.log_odds(features.p_incorrect),
                features.refuted,
                features.signs,
            ]
        )


class Critic:
    """A classifier for each fold, fitted and calibrated on the other folds."""

    def __init__(self, lessons: Lessons) -> None:
        self._basis = _Basis(lessons.features.states)
        self._seen = frozenset(lessons.problems)
        x, folds = self._basis.rows(lessons.features), _folds(lessons.problems)
        fits = [
            self._fit(x[kept], lessons.wrong[kept], lessons.unaided[kept], folds[kept])
            for kept in (folds != fold for fold in range(FOLDS))
        ]
        weights, thresholds = map(np.array, zip(*fits, strict=True))
        # The last row, their mean, is for problems that none of them has seen.
        self._weights = np.vstack([weights, weights.mean(0)])
        medians = np.median(thresholds, axis=0)
        self._thresholds = [Thresholds(*it.tolist()) for it in (*thresholds, medians)]

    def judge(self, features: Features, problems: Sequence[str]) -> tuple[Array, list[Thresholds]]:
        """Each step's probability of an error and its thresholds, by no fit to its problem."""
        seen = np.array([problem in self._seen for problem in problems], dtype=bool)
        chosen = np.where(seen, _folds(problems), FOLDS)
        weights = self._weights[chosen]
        logits = (self._basis.rows(features) * weights[:, :-1]).sum(1) + weights[:, -1]
        return logistic.sigmoid(logits), [self._thresholds[it] for it in chosen]

    def _fit(
        self, x: Array, wrong: Flags, unaided: Flags, folds: Folds
    ) -> tuple[Array, Thresholds]:
        truth, tried = wrong[unaided], []
        for penalty in _STATE_PENALTIES:
            penalties = np.full(x.shape[1], float(_SIGN_PENALTY))
            leading = [penalty] * self._basis.size + [_SCORE_PENALTY, _PROOF_PENALTY]
            penalties[: len(leading)] = leading
            logits = logistic.held_out(x, wrong, folds, penalties)[unaided]
            tried.append((logistic.log_loss(logits, truth), penalties, logits))
            if len(tried) > 2 and tried[-1][0] > tried[-2][0]:
                break
        _, penalties, logits = min(tried, key=lambda it: it[0])
        slope, shift = logistic.fit(logits[:, None], truth, 1.0)
        if slope <= 0:  # It learned nothing, and must not be turned upside down.
            slope, shift = 0, logistic.fit(np.empty((len(truth), 0)), truth, 1.0)[0]
        weights = slope * logistic.fit(x, wrong, penalties)
        weights[-1] += shift
        return weights, logistic.thresholds_for(logistic.sigmoid(slope * logits + shift), truth)


@dataclass(frozen=True)
class Trial:
    words: str
    critic: Critic | None = None
    """Only if it has earned its place."""
    roc_auc: dict[str, Estimate] | None = None
    """Of the critic, the baseline and, under `quick`, the judge whose scores it refines."""


def too_few(problems: int = 0, incorrect: int = 0, others: int = 0) -> Trial:
    return Trial(
        f"The critic is waiting for labels made with no suggestion in view: {FEWEST_PROBLEMS} "
        f"problems, with {FEWEST_OF_EACH} incorrect steps and {FEWEST_OF_EACH} correct. On steps "
        f"that the model has read there are {counted(problems, 'problem')}, with {incorrect:,} "
        f"incorrect and {others:,} correct."
    )


def hold_trial(lessons: Lessons) -> Trial:
    features, wrong, unaided, problems, calibrated = lessons
    tried = np.array(problems)[unaided]
    truth, count = wrong[unaided], len(set(tried))
    if count < FEWEST_PROBLEMS or min(truth.sum(), (~truth).sum()) < FEWEST_OF_EACH:
        return too_few(count, int(truth.sum()), int((~truth).sum()))
    critic = Critic(lessons)
    scores = {
        CRITIC: critic.judge(features, problems)[0],
        QUICK: features.p_incorrect,
        "baseline": logistic.baseline(features.places, wrong, _folds(problems)),
    }
    rankings = [Ranking(it[unaided], truth) for it in scores.values()]
    values, draws = resample(tried, lambda weights: [it.areas(weights)[0] for it in rankings])
    found = {name: estimate(values[at], draws[at], "") for at, name in enumerate(scores)}
    rivals = {
        "chance": (0.5, 0.5),
        "length and position alone": (values[2], draws[2]),
    }
    unbeaten = [
        name
        for name, (value, drawn) in rivals.items()
        if values[0] - value < max(_LEAST_LEAD, _STANDARD_ERRORS * np.nanstd(draws[0] - drawn))
    ]
    figures = (
        f"On {counted(count, 'held-out problem')} its ROC-AUC is {interval(found[CRITIC], 2)}, "
        f"the judge's own {values[1]:.2f}, and that of length and position {values[2]:.2f}."
    )
    if unbeaten:
        cause = f"it does not clearly beat {' or '.join(unbeaten)}"
    elif values[0] < _LEAST_AUC:
        cause = f"it takes a ROC-AUC of {_LEAST_AUC}"
    elif calibrated and not _clearly_closer(scores[CRITIC], scores[QUICK], lessons):
        cause = "its probabilities are not clearly better than the judge's own"
    else:
        return Trial(f"The critic has taken over. {figures}", critic, found)
    return Trial(f"The critic makes no suggestions: {cause}. {figures}", None, found)


def _clearly_closer(ours: Array, theirs: Array, lessons: Lessons) -> bool:
    """By log loss, which a better ranking and a truer calibration both lower."""
    sign = np.where(lessons.wrong, -1, 1)
    our_loss, their_loss = (np.logaddexp(0, sign * logistic.log_odds(it)) for it in (ours, theirs))
    gains = (their_loss - our_loss)[lessons.unaided]
    problems = np.array(lessons.problems)[lessons.unaided]
    (gain,), (draws,) = resample(problems, lambda weights: [weights @ gains])
    return bool(gain > _STANDARD_ERRORS * draws.std())


def _folds(problems: Sequence[str]) -> Folds:
    return np.array([logistic.fold_of(problem) for problem in problems], dtype=np.int64)
