"""Telling the lead what a change to a question means for the packs that ask it the old way."""

from collections.abc import Sequence

from steprail.domain.questions import Question
from steprail.domain.questions.history import replaced, what_differs
from steprail.domain.words import first_few
from steprail.project.project import Project
from steprail.project.team import packs


def warnings(project: Project, old: Sequence[Question]) -> list[str]:
    """`old` are the questions before the change."""
    changed = replaced(old, project.settings.questions)
    if not changed or packs.owner(project) or not (holders := list(packs.dealt(project))):
        return []
    return [
        f"The question '{now.name}' has another {what_differs(was, now)} than in the packs of "
        f"{first_few(holders)}. What they answer before their next top-up is kept apart, as "
        f"{was.versioned}, and they are then asked again. To avoid that, change it back."
        for was, now in changed
    ]
