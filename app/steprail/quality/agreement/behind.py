"""The steps behind a figure of agreement."""

import numpy as np

from steprail.domain.figures import Link
from steprail.domain.label_arrays import Integers, Mask, firsts
from steprail.domain.trace import Span
from steprail.quality.agreement.agreement_figures import REWARDS, has_both, tagged_steps
from steprail.quality.agreement.ratings import Panel, Ratings


def steps(panel: Panel, link: Link) -> list[tuple[int, Span]]:
    """Trace numbers and spans, in the order of import."""
    labels, chosen = panel.labels, panel.counted
    if link[0] == "pair":
        chosen &= labels.by(*link[1:])
    elif link[0] == "annotator":  # Even one who is left out, whom the lead may want to check.
        chosen |= panel.own & panel.evidence & labels.by(link[1])
    ratings = panel.ratings(chosen).shared()
    return _places(panel, ratings.source[firsts(ratings.unit)][_units(panel, ratings, link)])


def agreed_errors(panel: Panel) -> list[tuple[int, Span]]:
    """First errors that everyone who labelled the step found incorrect."""
    labels, counted = panel.labels, panel.counted
    errors = counted & (labels.reward == -1)
    rows = errors & ~labels.after_error() & ~np.isin(labels.step, labels.step[counted & ~errors])
    return _places(panel, np.flatnonzero(rows))


def _places(panel: Panel, rows: Integers) -> list[tuple[int, Span]]:
    labels = panel.labels
    columns = labels.trace[rows].tolist(), labels.start[rows].tolist(), labels.end[rows].tolist()
    return sorted({(trace, (start, end)) for trace, start, end in zip(*columns, strict=True)})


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
