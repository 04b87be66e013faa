"""Answers and questions that come from other files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from steprail.domain.questions import Question, Said, in_words
from steprail.domain.questions.history import replaced, what_differs
from steprail.domain.words import first_few
from steprail.domain.work import TraceRecord
from steprail.formats.records import BadRecord

_UNLESS = "unless this project goes back to asking it that way."


class AnswerCheck:
    """Of the records of one import. `questions` are all that the project has ever asked."""

    def __init__(self, questions: Sequence[Question]) -> None:
        own = [it for it in questions if not it.ready_made]
        self._asked = {(it.name, it.version): it for it in own}
        self._asked |= {(it.name, ""): it for it in own if not it.superseded}
        self._asked |= {(it.versioned, it.version): it for it in own}
        self._unknown: dict[str, None] = {}

    def fit(self, record: TraceRecord) -> None:
        """Gives each answer its question's type, or raises BadRecord."""
        for work in record.works.values():
            work.review = self._fitted(work.review)
            for span, note in work.notes.items():
                work.notes[span] = self._fitted(note)

    def _fitted(self, said: Said) -> Said:
        for name, value in said.answers.items():
            question = self._asked.get((name, str(said.asked.get(name, ""))))
            if question is None:
                self._unknown[name] = None
                continue
            try:
                stored = question.checked_on(said)
            except ValueError as wanted:
                found = in_words(value)[:60]
                raise BadRecord(
                    f"the answer to '{name}' should be {wanted}, but is '{found}'"
                ) from None
            if stored != value:
                said = replace(said, answers=said.answers.having(name, stored))
        return said

    def notices(self) -> Iterator[str]:
        if self._unknown:
            yield (
                "Some answers are to questions that this project does not ask, or words otherwise: "
                f"{first_few(list(self._unknown))}. They are kept, and count once it asks the same."
            )


def differences(ours: Sequence[Question], theirs: Sequence[Question]) -> Iterator[tuple[str, str]]:
    """The name of each question that another file asks otherwise, and what that comes to."""
    own, other = ({it.name: it for it in each} for each in (ours, theirs))
    for name in {**own, **other}:
        here, there = own.get(name), other.get(name)
        if not there:
            yield name, "it is not asked there. A top-up brings it."
        elif not here:
            yield name, "this project does not ask it. Its answers are kept."
        elif here.version != there.version and not here.ready_made:
            what = what_differs(here, there)
            asked = f", “{there.wording}”" if what == "wording" else ""
            kept = f"Its answers are kept apart, as {there.versioned}, {_UNLESS}"
            yield name, f"it has another {what}{asked}. {kept}"
        elif {*here.choices} != {*there.choices}:
            odd = first_few(sorted({*here.choices} ^ {*there.choices}), 5)
            yield name, f"only one of the two offers {odd}. Every answer is kept."
        elif (here.required, here.when) != (there.required, there.when):
            yield name, "it is asked or required in other places. Every answer is kept."


def asked_anew(old: Sequence[Question], new: Sequence[Question]) -> Iterator[str]:
    """What an expert is told when a top-up brings another version of a question."""
    for before, now in replaced(old, new):
        yield (
            f"The question '{now.name}' has another {what_differs(before, now)}. Your answers to "
            "it so far are kept as they were given, and do not answer the new one."
        )
