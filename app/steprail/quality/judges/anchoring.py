"""How far a suggestion sways people: traces that showed it against traces that hid it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from steprail.domain.badges import NO_RULES
from steprail.domain.hours import IDLE_SECONDS
from steprail.domain.judges import PROVERS
from steprail.domain.labels import How, Label, Suggestion
from steprail.domain.people import holds_rulings, is_excluded
from steprail.domain.settings import Settings
from steprail.domain.work import Sheet, TraceRecord
from steprail.quality.agreement.coefficients import Array
from steprail.quality.resampling import estimate, resample, share


class _Row(NamedTuple):
    trace: int
    shown: bool
    agrees: bool
    seconds: float
    timed: bool


class Anchoring:
    def __init__(self, settings: Settings, advised: Collection[str]) -> None:
        self._settings, self._advised = settings, advised
        self._rows: dict[str, list[_Row]] = defaultdict(list)

    def add(self, number: int, record: TraceRecord) -> None:
        shown = not self._settings.hides(record.trace)
        for name, work in record.works.items():
            if holds_rulings(name) or is_excluded(name, self._settings.excluded_annotators):
                continue
            hows = {label.how for label in work.labels.values()}
            saw = any(label.shown for label in work.labels.values())
            # "No error" keeps no record of the verdicts that were on screen.
            saw = saw or (shown and hows == {How.IMPLIED} and name in self._advised)
            if saw != shown or How.IMPORTED in hows:
                continue
            for label, suggestion in _pairs(record.sheet(name), shown):
                seconds = IDLE_SECONDS if label.seconds is None else label.seconds
                timed, agrees = seconds < IDLE_SECONDS, label.reward is suggestion.reward
                row = _Row(number, shown, agrees, seconds * timed, timed)
                self._rows[suggestion.judge].append(row)

    def report(self) -> list[dict[str, Any]]:
        """For each judge that was on screen."""
        return [
            {"judge": judge, **_compare(rows)}
            for judge, rows in sorted(self._rows.items())
            if any(row.shown for row in rows)
        ]


def _pairs(sheet: Sheet, shown: bool) -> Iterator[tuple[Label, Suggestion]]:
    """Each label with the verdict that was on screen or, where hidden, with each judge's."""
    for span, label in sheet.evidence():
        stored = sheet.suggestions.get(span, ())
        # A judge that has since been silenced is still compared, on the hidden traces too.
        seen = None if label.shown and label.shown.is_mark else label.shown
        best = seen or (sheet.badge_rules if shown else NO_RULES).pick(stored)
        implied = label.how is How.IMPLIED
        if not best or best.judge in PROVERS:
            continue
        if not shown:
            newest = {it.judge: it for it in stored}
            yield from ((label, it) for it in newest.values() if it.reward is not None)
        elif best.reward is not None and (seen or implied):
            yield label, best


def _compare(rows: Sequence[_Row]) -> dict[str, Any]:
    traces, shown, agrees, seconds, timed = np.array(rows, dtype=float).T
    arms = {"shown": shown, "hidden": 1 - shown}

    def statistics(weights: Array) -> list[Array]:
        found = []
        for top, bottom in ((agrees, 1), (seconds, timed)):
            a, b = (share(weights @ (top * it), weights @ (bottom * it)) for it in arms.values())
            found += [a, b, a - b]
        return found

    results = zip(*resample(traces, statistics), strict=True)
    sizes = {
        arm: {"labels": int(members.sum()), "traces": len(np.unique(traces[members > 0]))}
        for arm, members in arms.items()
    }
    report: dict[str, Any] = dict(sizes)
    for measure, lacking in (("agreement", "labels"), ("seconds", "timed labels")):
        report[measure] = {}
        for name in (*arms, "difference"):
            value, draws = next(results)
            fewest = min(sizes[arm]["traces"] for arm in arms if name in (arm, "difference"))
            reason = f"It takes {lacking} on traces that show suggestions and on traces that don't."
            report[measure][name] = estimate(value, draws if fewest > 1 else draws[:0], reason)
    return report
