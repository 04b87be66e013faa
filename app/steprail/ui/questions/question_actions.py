"""The keys of the questions."""

from functools import partial

from steprail.domain.questions import Question
from steprail.project.questions import packs_out
from steprail.project.team import packs
from steprail.ui.actions.action import in_project, on_steps
from steprail.ui.labelling.label_keys import return_to_mark
from steprail.ui.widgets.plain_text import tell
from steprail.ui.widgets.progress import with_progress
from steprail.ui.window import Window


def of_step(window: Window) -> None:
    return_to_mark(window.state)
    window.workspace.questions.turns.of_step()


def edit(window: Window) -> None:
    from steprail.ui.questions.editor import QuestionsDialog

    project = window.state.project
    packs.refuse_in_a_pack(project, "Changing the questions")

    def save(questions: tuple[Question, ...]) -> None:
        if questions != project.settings.questions:
            changes = {"questions": questions}
            window.workspace.change("Saving the questions", lambda _: project.configure(changes))

    before = project.settings.questions
    if QuestionsDialog(window, before, save).ask():
        check = partial(packs_out.warnings, project, before)
        if warnings := with_progress(window, "Checking the packs", lambda _: check()):
            tell(window, "Questions", "\n\n".join(warnings))


EDIT = in_project("project.questions", "Questions…", edit)
ACTIONS = (
    on_steps("questions.step", "Answer the step's questions", of_step, "Shift+T"),
    on_steps(
        "questions.trace",
        "Answer the trace's questions",
        lambda window: window.workspace.questions.turns.of_trace(),
        "Ctrl+T",
    ),
)
