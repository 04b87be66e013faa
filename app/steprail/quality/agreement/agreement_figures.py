"""How far annotators agree, step by step, with intervals from a bootstrap over traces."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from steprail.domain.label_arrays import UNSEEN, Integers, Mask, firsts, runs
from steprail.domain.labels import Reward
from steprail.quality.agreement import coefficients
from steprail.quality.agreement.coefficients import Array
from steprail.quality.agreement.ratings import Panel, Ratings
from steprail.quality.block_bootstrap import Blocks, estimate, estimate_share
from steprail.quality.intervals import Estimate

REWARDS = len(Reward)
NO_OVERLAP = "No step has labels from two annotators."
NO_VARIATION = "Every compared label is the same, so agreement cannot be told from chance."
_MOST_GROUPS = 50


def report(panel: Panel) -> dict[str, Any]:
    """The JSON of `steprail agreement`."""
    labels, left_out = panel.labels, panel.left_out()
    every = panel.ratings(panel.counted)
    ratings = every.shared()
    primed = _saw_the_same(ratings, labels.shown[ratings.source])
    swayed = ratings.take(primed)
    swayed = _split_by(swayed, labels.shown[swayed.source])
    counts = ratings.counts(REWARDS)
    disputed = labels.step[ratings.source[firsts(ratings.unit)]][np.count_nonzero(counts, 1) > 1]
    excluded = np.unique(labels.person[panel.excluded & panel.own])
    return {
        **summary(ratings),
        "left_out": sum(left_out.values()),
        "left_out_by_reason": left_out,
        "excluded_annotators": [labels.names[person] for person in excluded],
        "disputed": len(disputed),
        "ruled": int(np.isin(disputed, labels.step[panel.ruling & ~panel.excluded]).sum()),
        "confusion": _confusion(counts),
        "pairs": pairs(ratings, labels.names),
        "with_single_labels": with_single_labels(every),
        "first_error": first_error(panel.first_errors()),
        "same_suggestion": {**summary(swayed), "pairs": pairs(swayed, labels.names)},
        "other_steps": summary(ratings.take(~_in_unit_with(ratings, primed))),
        "by_tag": [{"tag": tag, **summary(tagged)} for tag, tagged in _by_tag(panel, ratings)],
    }


def summary(ratings: Ratings, categories: int = REWARDS) -> dict[str, Any]:
    """Of the units that have two or more ratings."""
    ratings = ratings.shared()
    counts, blocks = ratings.counts(categories).astype(float), Blocks(ratings.unit_traces())
    matrices = blocks.sums(coefficients.coincidences(counts))
    shares = blocks.sums(coefficients.unit_shares(counts))
    why = NO_VARIATION if len(counts) else NO_OVERLAP
    return {
        "units": len(counts),
        "traces": blocks.traces,
        "observed": estimate_share(shares, why),
        "alpha_nominal": estimate(coefficients.alpha, matrices, why),
        "alpha_ordinal": estimate(lambda it: coefficients.alpha(it, ordinal=True), matrices, why),
        **_from_shares(shares),
    }


def with_single_labels(ratings: Ratings, categories: int = REWARDS) -> dict[str, Estimate]:
    """As Gwet defines them: units with one rating count towards how common each value is."""
    shares = coefficients.unit_shares(ratings.counts(categories).astype(float))
    return _from_shares(Blocks(ratings.unit_traces()).sums(shares))


def _from_shares(shares: Array) -> dict[str, Estimate]:
    used = max(2, int(np.count_nonzero(shares[:, 2:].sum(0))))
    why = NO_VARIATION if shares[:, 1].any() else NO_OVERLAP
    return {
        "fleiss_kappa": estimate(coefficients.fleiss_kappa, shares, why),
        "gwet_ac1": estimate(lambda it: coefficients.gwet_ac1(it, used), shares, why),
    }


def pairs(
    ratings: Ratings, names: Sequence[str], categories: int = REWARDS
) -> list[dict[str, Any]]:
    """Cohen's kappa of every two raters who share a unit."""
    ratings = ratings.shared()
    order = np.argsort(ratings.rater, kind="stable")
    raters = [ratings.take(rows) for rows in np.split(order, firsts(ratings.rater[order]))[1:]]
    found = []
    for index, a in enumerate(raters):
        chosen = np.full(ratings.unit[-1] + 1, -1, np.int16)
        chosen[a.unit] = a.value
        for b in raters[index + 1 :]:
            theirs = chosen[b.unit]
            if (both := theirs >= 0).any():
                cells = theirs[both] * categories + b.value[both]
                tables = Blocks(b.trace[both]).counts(cells, categories**2)
                tables = tables.reshape(-1, categories, categories)
                pair = {"a": names[a.rater[0]], "b": names[b.rater[0]], "units": len(cells)}
                disputed = len(cells) - int(np.trace(tables.sum(0)))
                kappa = estimate(coefficients.cohen_kappa, tables, NO_VARIATION)
                found.append({**pair, "disputed": disputed, "cohen_kappa": kappa})
    return found


def first_error(positions: Ratings) -> dict[str, Any]:
    """Of `Panel.first_errors`. Each trace weighs the same, however many people rated it."""
    positions = positions.shared()
    unit, value = positions.unit, positions.value
    blocks, raters = Blocks(positions.trace), np.bincount(unit)[unit]
    keys = unit.astype(np.int64) << 32 | value
    ordered = np.sort(keys)

    def others(low: Integers, high: Integers) -> Integers:
        """For each rating, how many other ratings of its unit lie from `low` to `high`."""
        base = keys - value
        return np.searchsorted(ordered, base + high + 1) - np.searchsorted(ordered, base + low) - 1

    def share(part: Integers, whole: Integers, why: str) -> Estimate:
        weighed = np.stack([part, whole], axis=-1) / (raters * (raters - 1))[:, None]
        return estimate_share(blocks.sums(weighed), why)

    erred, same = value > 0, others(value, value)
    both_erred = erred * others(np.ones_like(value), np.full_like(value, 2**30))
    near = erred * others(np.maximum(value - 1, 1), value + 1)
    distinct, category = np.unique(value, return_inverse=True)
    differing = blocks.sums((1 - same / (raters - 1))[:, None])
    sums = np.concatenate([differing, blocks.counts(category, len(distinct))], axis=1)
    nobody = "No trace was judged up to its first error by two annotators."
    no_errors = "No two annotators both found an error in a trace." if len(unit) else nobody
    return {
        "traces": blocks.traces,
        "exact": share(same, raters - 1, nobody),
        "has_error": share(np.where(erred, both_erred, same), raters - 1, nobody),
        "same_step": share(erred * same, both_erred, no_errors),
        "within_one": share(near, both_erred, no_errors),
        "alpha_nominal": estimate(
            coefficients.alpha_of_totals, sums, NO_VARIATION if len(unit) else nobody
        ),
    }


def by_group(ratings: Ratings, groups: Mapping[str, Sequence[int]]) -> list[dict[str, Any]]:
    """For groups of trace numbers, largest first. The smallest of very many are pooled."""
    ranked = sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))
    if len(ranked) > _MOST_GROUPS:
        rest = ranked[_MOST_GROUPS - 1 :]
        pooled = [number for _, numbers in rest for number in numbers]
        ranked[_MOST_GROUPS - 1 :] = [(f"({len(rest):,} other values)", pooled)]
    return [
        {"value": name, **summary(ratings.take(np.isin(ratings.trace, numbers)))}
        for name, numbers in ranked
    ]


def tagged_steps(panel: Panel) -> dict[str, list[int]]:
    """A step has a tag if anyone whose label on it counts gave it that tag."""
    steps, counted = defaultdict(list), panel.counted
    for row, tag in panel.labels.tags:
        if counted[row]:
            steps[tag].append(int(panel.labels.step[row]))
    return steps


def _by_tag(panel: Panel, ratings: Ratings) -> Iterator[tuple[str, Ratings]]:
    steps = panel.labels.step[ratings.source]
    for tag, tagged in sorted(tagged_steps(panel).items()):
        if (chosen := np.isin(steps, tagged)).any():
            yield tag, ratings.take(chosen)


def _confusion(counts: Integers) -> dict[str, Any]:
    """How many steps have each two rewards from two people."""
    rewards = [int(reward) for reward in Reward]
    return {
        "rewards": rewards,
        "steps": [[int(has_both(counts, a, b).sum()) for b in rewards] for a in rewards],
    }


def has_both(counts: Integers, a: int, b: int) -> Mask:
    """The units on which one person gave reward `a` and another `b`."""
    return (counts[:, a + 1] > 0) & (counts[:, b + 1] > (a == b))


def _saw_the_same(ratings: Ratings, shown: Integers) -> Mask:
    """Ratings given with a suggestion on screen that another rater of the unit saw too."""
    cells = ratings.unit * (UNSEEN + 2) + shown + 1
    same: Mask = (shown != UNSEEN) & (np.bincount(cells)[cells] > 1)
    return same


def _split_by(ratings: Ratings, column: Integers) -> Ratings:
    """A unit for each value that the column has within a unit."""
    order = np.argsort(ratings.unit * (UNSEEN + 2) + column, kind="stable")
    return ratings.take(order)._replace(unit=runs(ratings.unit[order], column[order]))


def _in_unit_with(ratings: Ratings, chosen: Mask) -> Mask:
    return np.bincount(ratings.unit, chosen)[ratings.unit] > 0
