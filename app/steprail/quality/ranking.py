"""How well scores rank the positive cases first. Ties count as scikit-learn counts them.

`weights` says how often each case counts. Given rows of weights, as a bootstrap draws them,
`Ranking` answers for every row from one sort.
"""

import numpy as np
from numpy.typing import ArrayLike

from steprail.quality.agreement.coefficients import Array


class Ranking:
    def __init__(self, scores: ArrayLike, truth: ArrayLike) -> None:
        falling = -np.asarray(scores, dtype=float)
        self._order = np.argsort(falling, kind="stable")
        self._positive = np.asarray(truth, dtype=bool)[self._order]
        self._levels = np.unique(falling[self._order], return_index=True)[1]

    def areas(self, weights: ArrayLike | None = None) -> tuple[Array, Array]:
        """ROC-AUC and average precision; NaN where either class has no weight."""
        counts = np.ones(len(self._order)) if weights is None else np.asarray(weights, dtype=float)
        if not len(self._order):
            return np.full(counts.shape[:-1], np.nan), np.full(counts.shape[:-1], np.nan)
        counts = counts[..., self._order]
        hits = np.add.reduceat(counts * self._positive, self._levels, axis=-1)
        misses = np.add.reduceat(counts * ~self._positive, self._levels, axis=-1)
        found, flagged = hits.cumsum(-1), (hits + misses).cumsum(-1)
        positives, negatives = hits.sum(-1), misses.sum(-1)
        positives = np.where((positives > 0) & (negatives > 0), positives, np.nan)
        roc = (misses * (found - hits / 2)).sum(-1) / (positives * negatives)
        return roc, (hits * found / np.where(flagged > 0, flagged, 1)).sum(-1) / positives


def roc_auc(scores: ArrayLike, truth: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The chance that a positive case outscores a negative one; NaN without both."""
    return float(Ranking(scores, truth).areas(weights)[0])
