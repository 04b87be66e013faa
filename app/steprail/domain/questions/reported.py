"""The questions and answers as reports and exports name them."""

from collections.abc import Iterable, Sequence

from steprail.domain.labels import Answer, Note, Review
from steprail.domain.questions import STEP, Question
from steprail.domain.settings import Settings


def with_ready_made(settings: Settings, asked: Sequence[Question]) -> list[Question]:
    """Tags, severity and the verdict are asked in every project, if only at a key."""
    names = {it.name for it in asked}
    return [*asked, *(it for it in settings.ready_made().values() if it.name not in names)]


def in_answers(asked: Iterable[Question]) -> list[Question]:
    """Those that an export has under `answers`. Tags and severity have fields of their own."""
    return [it for it in asked if not (it.ready_made and it.on == STEP)]


def by_key(said: Note | Review, asked: Sequence[Question]) -> dict[str, Answer]:
    """With any that were imported, and that fit none of the project's questions."""
    found, unknown = {}, dict(said.answers)
    for question in in_answers(asked):
        if (answer := question.answer(said)) is not None:
            found[question.key] = answer
            unknown.pop(question.field_in(said), None)
    known = {it.key for it in asked}
    return found | {name: it for name, it in unknown.items() if name not in known}
