"""Agreement coefficients, each a function of sums that add up over units.

Because the sums add up, a bootstrap over traces is a matrix product and needs no second pass.
Every function takes any leading axes, and gives NaN where its coefficient is undefined.
"""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def coincidences(counts: Array) -> Array:
    """Each unit's coincidence matrix, from how many raters chose each value (two or more)."""
    pairs = counts[..., :, None] * (counts[..., None, :] - np.eye(counts.shape[-1]))
    result: Array = pairs / (counts.sum(-1) - 1)[..., None, None]
    return result


def alpha(matrix: Array, ordinal: bool = False) -> Array:
    """Krippendorff's alpha from a coincidence matrix whose values are in order."""
    totals = matrix.sum(-1)
    if ordinal:
        ranks = totals.cumsum(-1) - totals / 2
        distance = (ranks[..., :, None] - ranks[..., None, :]) ** 2
    else:
        distance = 1 - np.eye(totals.shape[-1])
    observed = (matrix * distance).sum((-2, -1))
    expected = (totals[..., :, None] * totals[..., None, :] * distance).sum((-2, -1))
    return 1 - _ratio(observed * (totals.sum(-1) - 1), expected)


def alpha_of_totals(sums: Array) -> Array:
    """Nominal alpha where a matrix would be too large: its off-diagonal sum, then its totals."""
    totals = sums[..., 1:]
    count = totals.sum(-1)
    return 1 - _ratio(sums[..., 0] * (count - 1), count**2 - (totals**2).sum(-1))


def share(sums: Array) -> Array:
    """The first sum over the second. Of summed `unit_shares`, the share of pairs that agree."""
    return _ratio(sums[..., 0], sums[..., 1])


def cohen_kappa(table: Array) -> Array:
    """Cohen's kappa from two raters' contingency table."""
    total = table.sum((-2, -1))
    agreed = _ratio(np.trace(table, axis1=-2, axis2=-1), total)
    return _beyond_chance(agreed, _ratio((table.sum(-1) * table.sum(-2)).sum(-1), total**2))


def unit_shares(counts: Array) -> Array:
    """For each unit: its share of agreeing pairs, whether it has a pair, and each value's share."""
    raters = counts.sum(-1, keepdims=True)
    agreeing = (counts * (counts - 1)).sum(-1, keepdims=True) / np.maximum(raters * (raters - 1), 1)
    return np.concatenate([agreeing, raters > 1, counts / raters], axis=-1)


def fleiss_kappa(shares: Array) -> Array:
    """Fleiss' kappa from summed `unit_shares`, as Gwet generalises it to missing ratings."""
    agreed, prevalence = _agreement_and_prevalence(shares)
    return _beyond_chance(agreed, (prevalence**2).sum(-1))


def gwet_ac1(shares: Array, categories: int) -> Array:
    agreed, prevalence = _agreement_and_prevalence(shares)
    return _beyond_chance(agreed, (prevalence * (1 - prevalence)).sum(-1) / (categories - 1))


def _agreement_and_prevalence(shares: Array) -> tuple[Array, Array]:
    values = shares[..., 2:]
    return share(shares), _ratio(values, values.sum(-1, keepdims=True))


def _beyond_chance(agreed: Array, chance: Array) -> Array:
    return _ratio(agreed - chance, 1 - chance)


def _ratio(top: Array, bottom: Array) -> Array:
    defined = np.abs(bottom) > 1e-12
    return np.where(defined, top / np.where(defined, bottom, 1), np.nan)
