"""Each annotator: accuracy on gold, agreement with the rest, pace, and signs of rubber-stamping."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from steprail.domain.audit.suspects import FASTEST_READING
from steprail.domain.hours import IDLE_SECONDS
from steprail.domain.judgement import Basis
from steprail.domain.label_arrays import HOWS, Columns, Integers, Mask, firsts
from steprail.domain.labels import How
from steprail.quality.agreement import coefficients
from steprail.quality.agreement.agreement_figures import NO_VARIATION, REWARDS
from steprail.quality.agreement.ratings import Panel, Ratings
from steprail.quality.block_bootstrap import Blocks, estimate, estimate_share
from steprail.quality.intervals import proportion

FEWEST_LABELS = 30
"""No sign is raised on fewer."""
FEWEST_SUGGESTIONS = 100
HASTY_SHARE, BULK_SHARE, OVERRIDE_RATIO = 0.25, 0.25, 0.25
FOR_THE_CLIENT = ("name", "excluded", "labels", "traces", "by_how", "with_rest")


def report(panel: Panel, first_error: bool = False) -> list[dict[str, Any]]:
    labels = panel.labels
    conduct = conduct_of(labels, panel.own, first_error)
    answers = np.full(labels.step.max(initial=0) + 1, -2, np.int8)
    key = panel.key & panel.evidence
    answers[labels.step[key]] = labels.reward[key]
    # Labels accepted in bulk are delivered under the person's name, so gold tests those too.
    tested = panel.own & labels.in_force & (panel.evidence | panel.accepted)
    tested &= answers[labels.step] > -2
    ratings = panel.ratings(panel.own & panel.evidence).shared()
    counted = ~panel.excluded[ratings.source]
    cells = (ratings.unit * REWARDS + ratings.value)[counted]
    counts = np.bincount(cells, minlength=len(firsts(ratings.unit)) * REWARDS).reshape(-1, REWARDS)
    found = []
    for person, figures in conduct.items():
        own, rated = labels.person == person, ratings.rater == person
        gold = np.flatnonzero(tested & own)
        found.append(
            {
                **figures,
                "excluded": bool(panel.excluded[own].any()),
                "gold": _gold(labels.reward[gold], answers[labels.step[gold]]),
                "with_rest": _with_rest(ratings.take(rated), counted[rated], counts),
            }
        )
    return found


def for_the_client(people: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Of `report`, the figures that say nothing of a person's pace, gold score or conduct."""
    return [{key: person[key] for key in FOR_THE_CLIENT} for person in people]


def conduct_of(labels: Columns, chosen: Mask, first_error: bool) -> dict[int, dict[str, Any]]:
    """What each person's own labels say about how they were made."""
    no_error = labels.by_no_error()
    in_bulk = (labels.bases() >= Basis.ACCEPTED) | no_error
    # In first-error mode, "no error" is the one way to pass a trace, and so no sign of anything.
    # Step by step it passes a screenful, which tells only if that cannot have been read.
    telling = in_bulk & ~(no_error if first_error else no_error & _at_reading_pace(labels))
    hasty, timed = _hasty(labels), ~np.isnan(labels.seconds)
    confirmed, overridden = labels.given(How.CONFIRMED), labels.given(How.OVERRIDDEN)
    everyone = int((overridden & chosen).sum()), int(((confirmed | overridden) & chosen).sum())
    found = {}
    for person in np.unique(labels.person[chosen]).tolist():
        rows = np.flatnonzero(chosen & (labels.person == person))
        counts = np.bincount(labels.how[rows], minlength=len(HOWS)).tolist()
        by_how = dict(zip(HOWS, counts, strict=True))
        seen = by_how[How.CONFIRMED] + by_how[How.OVERRIDDEN]
        figures: dict[str, Any] = {
            "name": labels.names[person],
            "labels": len(rows),
            "traces": len(firsts(labels.trace[rows])),
            "by_how": {str(how): count for how, count in by_how.items() if count},
            "pace": _pace(labels.seconds[rows][timed[rows]]),
            "overridden": _share(by_how[How.OVERRIDDEN], seen, "No suggestion was on screen."),
            "hasty": _share(
                hasty[rows].sum(), (confirmed[rows] & timed[rows]).sum(), "Nothing was confirmed."
            ),
            "accepted_all": _share(in_bulk[rows].sum(), len(rows), "There is no label."),
            "by_no_error": int(no_error[rows].sum()),
        }
        others = _share(everyone[0] - by_how[How.OVERRIDDEN], everyone[1] - seen, "")
        tested = figures | {"accepted_all": _share(telling[rows].sum(), len(rows), "")}
        found[person] = {**figures, "signs": _signs(tested, others)}
    return found


def _share(count: Any, of: Any, why_undefined: str) -> dict[str, Any]:
    return {"count": int(count), "of": int(of), **proportion(int(count), int(of), why_undefined)}


def _gold(given: Integers, answers: Integers) -> dict[str, Any]:
    errors = answers == -1
    return {
        "accuracy": _share((given == answers).sum(), len(given), "No gold step was labelled."),
        "errors_found": _share(
            (given[errors] == -1).sum(), errors.sum(), "No gold step with an error was labelled."
        ),
    }


def _with_rest(own: Ratings, counted: Mask, counts: Integers) -> dict[str, Any]:
    """Cohen's kappa against whoever else rated each step. Each step weighs the same."""
    mine = np.eye(REWARDS)[own.value]
    others = counts[own.unit] - mine * counted[:, None]
    compared = others.sum(-1) > 0
    mine, others = mine[compared], others[compared]
    others /= others.sum(-1, keepdims=True)
    tables = Blocks(own.trace[compared]).sums(mine[:, :, None] * others[:, None, :])
    agreed = np.stack([np.trace(tables, axis1=1, axis2=2), tables.sum((1, 2))], axis=-1)
    why = NO_VARIATION if len(mine) else "Nobody else labelled the same steps."
    return {
        "units": len(mine),
        "observed": estimate_share(agreed, why),
        "cohen_kappa": estimate(coefficients.cohen_kappa, tables, why),
    }


def _pace(seconds: Any) -> dict[str, Any]:
    worked = float(np.minimum(seconds, IDLE_SECONDS).sum(dtype=float))
    return {
        "timed_labels": len(seconds),
        "median_seconds": round(float(np.median(seconds)), 2) if len(seconds) else None,
        "labels_an_hour": round(len(seconds) * 3600 / worked, 1) if worked > 0 else None,
    }


def _at_reading_pace(labels: Columns) -> Mask:
    """Timed, in a trace that took as long as it takes to read."""
    sheets = labels.sheets()
    short = np.nan_to_num((labels.end - labels.start) / FASTEST_READING - labels.seconds)
    read: Mask = ~np.isnan(labels.seconds) & (np.bincount(sheets, short) <= 0)[sheets]
    return read


def _hasty(labels: Columns) -> Mask:
    """Confirmed faster than the step can be read, in a trace that went as fast overall.

    Someone who reads a whole trace and then runs down it with Enter has been reading.
    """
    too_fast = (labels.end - labels.start) / FASTEST_READING > labels.seconds
    hasty: Mask = labels.given(How.CONFIRMED) & too_fast & ~_at_reading_pace(labels)
    return hasty


def _signs(figures: dict[str, Any], others_overrode: dict[str, Any]) -> list[str]:
    """Each needs the whole 95% interval past its line, so that bad luck accuses nobody."""
    signs = [
        name
        for name, line in (("hasty", HASTY_SHARE), ("accepted_all", BULK_SHARE))
        if figures[name]["of"] >= FEWEST_LABELS and figures[name]["low"] > line
    ]
    overrode = figures["overridden"]
    if overrode["of"] >= FEWEST_SUGGESTIONS:
        if others_overrode["of"] >= FEWEST_SUGGESTIONS:
            seldom = overrode["high"] < OVERRIDE_RATIO * others_overrode["low"]
        else:
            seldom = not overrode["count"]
        if seldom:
            signs.append("seldom_overrides")
    return signs
