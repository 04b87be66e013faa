"""Each judge against people's labels, with intervals from a bootstrap over traces."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from steprail.domain.badges import JudgeId
from steprail.domain.judges import PROVERS
from steprail.domain.labels import Reward, Suggestion
from steprail.domain.trace import Span
from steprail.domain.work import TraceRecord
from steprail.quality.agreement.coefficients import Array
from steprail.quality.intervals import Estimate, undefined
from steprail.quality.judges import logistic
from steprail.quality.judges.truth import StepPosition, Wrong, chains, places_of
from steprail.quality.ranking import Ranking
from steprail.quality.resampling import estimate, resample, share

BINS = 10
_SAID = ("flagged", "passed", "silent")
_FLAGGED, _PASSED, _SILENT = range(3)
_NO_STEPS = "No step has both such a label and this judge's suggestion."
_ONE_CLASS = "It takes both correct and incorrect steps."
_NO_PROBABILITY = "These suggestions carry no calibrated probability."
_ONLY_RANKS = "It gave no verdict on these steps."
_NO_CHAINS = "It takes traces with an error and without, each labelled and judged that far."


class Verdict(NamedTuple):
    score: float
    said: int
    is_probability: bool

    @classmethod
    def of(cls, it: Suggestion) -> "Verdict":
        flagged = it.reward is Reward.INCORRECT
        sure = 1.0 if it.confidence is None else it.confidence
        score = it.p_incorrect if it.p_incorrect is not None else sure if flagged else 1 - sure
        said = _SILENT if it.reward is None else _FLAGGED if flagged else _PASSED
        return cls(score, said, it.calibrated and (it.confidence, it.p_incorrect) != (None, None))


_SILENCE = Verdict(0.0, _SILENT, False)


class Sample:
    """Labelled steps of one kind, a row each, and what each judge said of them."""

    def __init__(self) -> None:
        self.traces: list[int] = []
        self.wrong: list[bool] = []
        self._folds: list[int] = []
        self._places: list[StepPosition] = []
        self._chains: list[list[int]] = []
        self._verdicts: dict[JudgeId, dict[int, Verdict]] = defaultdict(dict)

    def add(
        self,
        number: int,
        record: TraceRecord,
        wrong: Wrong,
        said: Mapping[Span, Iterable[Suggestion]],
    ) -> None:
        if not wrong:
            return
        places, fold = places_of(record), logistic.fold_of(record.trace.problem_key)
        rows = {}
        for span in sorted(wrong.keys() & places.keys()):
            rows[span] = row = len(self.wrong)
            self.traces.append(number)
            self.wrong.append(wrong[span])
            self._folds.append(fold)
            self._places.append(places[span])
            for suggestion in said.get(span, ()):
                self._verdicts[JudgeId.of(suggestion)][row] = Verdict.of(suggestion)
        if chain := next(chains(record, wrong), None):
            self._chains.append([rows[span] for span in chain])

    @property
    def judges(self) -> list[JudgeId]:
        return list(self._verdicts)

    def verdicts(self, judge: JudgeId) -> dict[int, Verdict]:
        found = self._verdicts.get(judge, {})
        if judge.judge in PROVERS:
            return {row: found.get(row, _SILENCE) for row in range(len(self.wrong))}
        return found

    @cached_property
    def baseline(self) -> dict[int, Verdict]:
        """Asked for only once every trace has been added."""
        wrong, folds = np.array(self.wrong, dtype=bool), np.array(self._folds)
        if min(len(set(folds[wrong])), len(set(folds[~wrong]))) < 2:
            return {}
        scores = logistic.baseline(self._places, wrong, folds)
        cut = logistic.best_cut(scores, wrong)
        return {
            row: Verdict(score, _FLAGGED if score > cut else _PASSED, True)
            for row, score in enumerate(scores.tolist())
        }

    def score(
        self, verdicts: Mapping[int, Verdict], within: Collection[int] | None = None
    ) -> dict[str, Any]:
        """The figures as plain numbers, and again under `intervals`. `within` names traces."""
        rows = [row for row in verdicts if within is None or self.traces[row] in within]
        traces = np.array([self.traces[row] for row in rows], dtype=int)
        wrong = np.array([self.wrong[row] for row in rows], dtype=bool)
        rival = [self.baseline[row].score for row in rows] if self.baseline else None
        intervals, bins, confusion = _measure(traces, wrong, [verdicts[r] for r in rows], rival)
        intervals |= self._first_errors({row: verdicts[row] for row in rows})
        spoken = sum(verdicts[row].said != _SILENT for row in rows)
        return {
            "steps": len(rows),
            "traces": len(np.unique(traces)),
            "errors": int(wrong.sum()),
            **{name: it["value"] for name, it in intervals.items()},
            "coverage": spoken / len(self.wrong) if self.wrong else None,
            "intervals": intervals,
            "confusion": confusion,
            "reliability": bins,
        }

    def _first_errors(self, verdicts: Mapping[int, Verdict]) -> dict[str, Estimate]:
        """As ProcessBench: the harmonic mean of accuracy on traces with an error and without."""
        judged = [chain for chain in self._chains if all(row in verdicts for row in chain)]
        erring = np.array([self.wrong[chain[-1]] for chain in judged], dtype=bool)
        hit = np.array(
            [all((verdicts[r].said == _FLAGGED) == self.wrong[r] for r in it) for it in judged],
            dtype=bool,
        )

        def statistics(weights: Array) -> list[Array]:
            found, cleared = (share(weights @ (hit & it), weights @ it) for it in (erring, ~erring))
            return [2 * found * cleared / np.maximum(found + cleared, 1e-12), found, cleared]

        names = "first_error_f1", "first_errors_found", "sound_traces_passed"
        if judged and all(it.said == _SILENT and it is not _SILENCE for it in verdicts.values()):
            return dict.fromkeys(names, undefined(_ONLY_RANKS))
        results = zip(names, *resample(range(len(judged)), statistics), strict=True)
        return {name: estimate(value, draws, _NO_CHAINS) for name, value, draws in results}


def _measure(
    traces: Any, wrong: logistic.Flags, verdicts: Sequence[Verdict], rival: Sequence[float] | None
) -> tuple[dict[str, Estimate], list[dict[str, Any]], dict[str, dict[str, Any]]]:
    """The statistics over steps, the reliability bins and the confusion matrix."""
    scores, said, stated = np.array(verdicts, dtype=float).reshape(-1, 3).T
    ranking, other = Ranking(scores, wrong), Ranking(scores if rival is None else rival, wrong)
    bin_of = np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], scores)
    in_bin = np.equal.outer(bin_of, np.arange(BINS)) * stated[:, None]
    cells = [(wrong == truth) & (said == word) for truth in (True, False) for word in range(3)]
    columns = np.column_stack([in_bin, in_bin * wrong[:, None], in_bin * scores[:, None], *cells])

    def statistics(weights: Array) -> list[Array]:
        sizes, errors, expected, counts = np.split((weights @ columns).T, BINS * np.arange(1, 4))
        roc, pr = ranking.areas(weights)
        rival_roc = other.areas(weights)[0] * (np.nan if rival is None else 1)
        return [
            share(counts[:3].sum(0), counts.sum(0)),
            roc,
            pr,
            share(np.abs(errors - expected).sum(0), sizes.sum(0)),
            share(counts[0], counts[0] + counts[3]),
            share(counts[0], counts[:3].sum(0)),
            share(counts[4], counts[1] + counts[4]),
            *share(counts[:3] + counts[3:], counts.sum(0)),
            rival_roc,
            roc - rival_roc,
            *share(errors, sizes),
            *counts,
        ]

    reasons = {
        "prevalence": _NO_STEPS,
        "roc_auc": _ONE_CLASS,
        "pr_auc": _ONE_CLASS,
        "ece": _NO_PROBABILITY,
        "precision": "It flagged none of these steps.",
        "recall": "None of these steps is incorrect.",
        "passed_precision": "It passed none of these steps.",
        **{f"{word}_share": _NO_STEPS for word in _SAID},
        "baseline_roc_auc": "There are too few labels to fit the baseline.",
        "over_baseline": "There are too few labels to fit the baseline.",
    }
    results = zip(*resample(traces, statistics), strict=True)
    intervals = {
        name: estimate(*next(results), reason if verdicts else _NO_STEPS)
        for name, reason in reasons.items()
    }
    bins = [
        {
            "from": index / BINS,
            "to": (index + 1) / BINS,
            "steps": int(members.sum()),
            "predicted": float(members @ scores / members.sum()),
            "observed": estimate(*result, ""),
        }
        for index, (members, result) in enumerate(zip(in_bin.T, results, strict=False))
        if members.any()
    ]
    confusion = {
        truth: {word: _count(*next(results)) for word in _SAID} for truth in ("incorrect", "other")
    }
    return intervals, bins, confusion


def _count(value: float, draws: Array) -> Estimate:
    return estimate(value, draws, "") | {"value": round(value)}


def ceiling(raters: Sequence[tuple[int, Sequence[bool]]]) -> dict[str, Any]:
    """Each person's label against the share of the others who call the step incorrect.

    `raters` gives, for each step that several people labelled, its trace and their words.
    """
    rows = [
        (trace, (sum(words) - word) / (len(words) - 1), word, 1 / len(words))
        for trace, words in raters
        for word in words
    ]
    if not rows:
        roc = pr = undefined("No step has unaided labels from two people.")
    else:
        traces, scores, wrong, shares = np.array(rows, dtype=float).T
        ranking = Ranking(scores, wrong)
        results = resample(traces, lambda weights: ranking.areas(weights * shares))
        roc, pr = (estimate(*result, _ONE_CLASS) for result in zip(*results, strict=True))
    return {
        "steps": len(raters),
        "roc_auc": roc["value"],
        "pr_auc": pr["value"],
        "intervals": {"roc_auc": roc, "pr_auc": pr},
    }
