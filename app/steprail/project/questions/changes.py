"""Refusing a change to a question that would give its answers another meaning."""

from collections.abc import Collection, Sequence

from steprail.domain.errors import SteprailError
from steprail.domain.labels import Note, Review
from steprail.domain.questions import Question, in_words
from steprail.domain.questions.history import what_differs
from steprail.store.file.database import Connection
from steprail.store.queries import answers, properties

_RENAME = "To ask something else, give it another name: the old answers stay, and count apart."
_REWORDED = (
    "so its wording stays “{}”, but for capitals and punctuation. A slip or an unclear word can be "
    f"explained in the guidelines. {_RENAME}"
)


class Answered(SteprailError):
    def __init__(self, name: str, cause: str) -> None:
        self.name = name
        super().__init__(f"Question '{name}' already has answers, {cause}")


def check_questions(
    connection: Connection, old: Sequence[Question], new: Sequence[Question]
) -> None:
    """Choices, conditions and the order can always change, and any question can be taken away."""
    today = {(it.name, it.version) for it in old}
    kept = [*old, *properties.questions(connection)]
    for question in new:
        if question.ready_made or (question.name, question.version) in today:
            continue
        if given := answers.under(connection, question.name):
            _check_one(question, given, [it for it in kept if it.name == question.name])


def _check_one(new: Question, given: Collection[Note | Review], earlier: list[Question]) -> None:
    """An imported answer names no version, and is to the one that was asked last."""
    versions = {it.asked.get(new.name) for it in given}
    others = [it for it in earlier if it.version != new.version]
    if None in versions and not earlier:  # They were imported before it was asked.
        for said in (it for it in given if not it.asked):
            try:
                new.checked_on(said)
            except ValueError as wanted:
                found = in_words(said.answers[new.name])[:40]
                raise Answered(new.name, f"and '{found}' should then be {wanted}.") from None
    elif new.version not in ({earlier[0].version} if None in versions else versions):
        changed = what_differs(others[0], new) if others else "wording or kind"
        if changed == "wording":
            raise Answered(new.name, _REWORDED.format(others[0].wording))
        raise Answered(new.name, f"so its {changed} cannot change. {_RENAME}")
