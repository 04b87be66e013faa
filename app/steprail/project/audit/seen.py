"""Keeping a person's own labels independent of the other people's labels that they are shown.

Whoever has been shown others' labels on a trace may not begin it. Whoever has begun a trace, or
was dealt it, is shown nobody's label on a step that they have yet to label.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

from steprail.domain.people import rulings_of
from steprail.project.project import Project
from steprail.store.queries import queue, traces
from steprail.store.team import audits, deals

_Place = TypeVar("_Place", bound=tuple[Any, ...])
"""It starts with a trace's number and a step's span."""


def others_labels(project: Project, name: str) -> set[int]:
    """The traces that they have reviewed or ruled on, or were sent in a review pack."""
    with project.db.read() as connection:
        sent = traces.numbers_by_key(connection, audits.in_review_packs(connection).get(name, ()))
        return {*queue.worked_on(connection, rulings_of(name)), *sent.values()}


def still_to_label(project: Project, name: str) -> set[int]:
    """The traces that they have begun or were dealt, and have not finished."""
    progress = dict(project.paged(partial(queue.of, name)))
    theirs = {*project.query(deals.held, name), *(n for n, it in progress.items() if it.labelled)}
    return theirs - {number for number, it in progress.items() if it.finished}


def fit_to_see(project: Project, name: str, places: Sequence[_Place]) -> list[_Place]:
    """Without the steps that are still theirs to label."""
    labelled = {
        number: project.record(number, name).sheet(name).work.labels
        for number in still_to_label(project, name).intersection(it[0] for it in places)
    }
    return [it for it in places if it[0] not in labelled or it[1] in labelled[it[0]]]
