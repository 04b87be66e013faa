"""The answers that a practice pack holds, apart from its traces, so that no pane shows them."""

from typing import NamedTuple

from steprail.domain import qualification
from steprail.domain.errors import SteprailError
from steprail.domain.labels import Note, Reward
from steprail.domain.settings import Settings
from steprail.domain.trace import Span
from steprail.domain.work import Sheet, TraceRecord
from steprail.project.project import Project
from steprail.store.file.database import Connection
from steprail.store.queries import properties
from steprail.store.team import trials


class StepKey(NamedTuple):
    reward: Reward
    tags: str
    wrong_words: tuple[Span, ...]
    comment: str
    rewrite: str


class PracticeKey(NamedTuple):
    steps: dict[Span, StepKey]
    comment: str
    reference_answer: str
    reference_solution: str


def may_be_shown(sheet: Sheet, settings: Settings) -> bool:
    """Skipping a trace does not earn its answers."""
    done = sheet.progress(settings).finished and not sheet.open_steps(settings)
    return done and bool(sheet.work.labels)


def save(connection: Connection, record: TraceRecord) -> None:
    """It names nobody."""
    steps = []
    for span, (reward, author) in qualification.key_of(record, first_error=False).items():
        note = record.works[author].notes.get(span) or Note()
        tags = ", ".join(filter(None, (*note.tags, note.severity)))
        steps.append([*span, int(reward), tags, note.spans, note.comment, note.rewrite])
    trace, comment = record.trace, record.sheet(record.key_holder or "").work.review.comment
    whole = [steps, comment, trace.reference_answer or "", trace.reference_solution or ""]
    properties.put(connection, trials.key_property(trace.key), whole)


def load(project: Project, trace_key: str) -> PracticeKey:
    try:
        rows, *texts = project.query(properties.get, trials.key_property(trace_key))
        steps = {
            (start, end): StepKey(Reward(reward), tags, tuple(map(tuple, spans)), comment, rewrite)
            for start, end, reward, tags, spans, comment, rewrite in rows
        }
        return PracticeKey(steps, *texts)
    except (TypeError, ValueError):
        raise SteprailError("This pack holds no key to that trace.") from None
