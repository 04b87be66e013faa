"""The steps behind a figure of agreement."""

import numpy as np

from steprail.domain.columns import Mask, firsts
from steprail.domain.figures import Link
from steprail.domain.trace import Span
from steprail.quality.agreement import REWARDS, has_both, tagged_steps
from steprail.quality.panel import Panel, Ratings


def steps(panel: Panel, link: Link) -> list[tuple[int, Span]]:
    """Trace numbers and spans, in the order of import."""
    labels, chosen = panel.labels, panel.counted
    if link[0] == "pair":
        chosen &= labels.by(*link[1:])
    elif link[0] == "annotator":  # Even one who is left out, whom the lead may want to check.
        chosen |= panel.own & panel.evidence & labels.by(link[1])
    ratings = panel.ratings(chosen).shared()
    rows = ratings.source[firsts(ratings.unit)][_units(panel, ratings, link)]
    columns = labels.trace[rows].tolist(), labels.start[rows].tolist(), labels.end[rows].tolist()
    return sorted((trace, (start, end)) for trace, start, end in zip(*columns, strict=True))


def _units(panel: Panel, ratings: Ratings, link: Link) -> Mask:
    counts = ratings.counts(REWARDS)
    disputed: Mask = np.count_nonzero(counts, 1) > 1
    match link:
        case ("rewards", a, b):
            return has_both(counts, int(a), int(b))
        case ("tag", tag):
            step = panel.labels.step[ratings.source[firsts(ratings.unit)]]
            return np.isin(step, tagged_steps(panel)[tag])
        case ("annotator", name):
            return disputed & (np.bincount(ratings.unit, panel.labels.by(name)[ratings.source]) > 0)
    return disputed
