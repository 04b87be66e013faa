"""Step importance: marking it, and measuring it by rollouts."""

from collections.abc import Callable
from functools import partial

from steprail.domain.label_actions import Refused
from steprail.domain.words import counted
from steprail.project.prelabel import model_choice
from steprail.ui.actions.action import Action, Needs
from steprail.ui.widgets.plain_text import tell
from steprail.ui.window import Window


def toggle_important(window: Window) -> None:
    state = window.state
    if not state.sheet.steps[state.index].graded:
        raise Refused("This step is context. Only the model's own steps can be important.")
    note = state.sheet.note(state.index)
    important = not note.important
    saw_values = note.saw_values or window.workspace.importance.has_shown(state.number)
    state.set_note(important=important, saw_values=saw_values)
    state.said.emit(
        f"Step {state.index + 1} is {'' if important else 'no longer '}marked important."
    )


def _model(window: Window) -> model_choice.Model:
    if run := window.workspace.importance.run:
        raise Refused(f"{run.title}: a run is under way. Stop it first, in the Model menu.")
    if not (model := model_choice.chosen(window.state.project)):
        raise Refused("There is no model yet. Choose or download one in the Model menu.")
    return model


def run_rollouts(window: Window, whole_queue: bool) -> None:
    from steprail.project.importance.background import rollouts_run
    from steprail.ui.importance.rollouts_dialog import RolloutsDialog

    state, model = window.state, _model(window)
    numbers = state.queue if whole_queue else [state.number]
    dialog = RolloutsDialog(
        window, window.workspace.background.runner, state.project, model, numbers
    )
    if dialog.ask() and dialog.plan:
        run = rollouts_run(
            state.project, model, dialog.sampling, dialog.replace.isChecked(), dialog.plan
        )
        window.workspace.importance.begin(run)


def judge_importance(window: Window, whole_queue: bool) -> None:
    from steprail.project.importance.background import marking_run

    state = window.state
    numbers = state.queue if whole_queue else [state.number]
    window.workspace.importance.begin(marking_run(state.project, _model(window), numbers))


def analyse(window: Window) -> None:
    from steprail.project.importance.curves import analyse_project
    from steprail.ui.widgets.progress import with_progress

    with window.workspace.changing_project():
        work = partial(analyse_project, window.state.project)
        report = with_progress(window, "Analysing rollout counts", work)
    if report and report.bad:
        words = f"{report.summary} Left out: {counted(len(report.bad), 'trace')} with bad counts."
        tell(window, "Rollouts", words, "\n".join(report.bad[:1000]))
    elif report:
        window.state.said.emit(report.summary)


def _action(name: str, title: str, run: Callable[[Window], object]) -> Action:
    return Action(f"importance.{name}", title, run, (), Needs.TRACE)


ACTIONS = (
    _action("trace", "Run rollouts for this trace…", partial(run_rollouts, whole_queue=False)),
    _action("queue", "Run rollouts for the queue…", partial(run_rollouts, whole_queue=True)),
    _action("analyse", "Analyse imported rollout counts", analyse),
    _action(
        "judge_trace",
        "Judge importance in this trace",
        partial(judge_importance, whole_queue=False),
    ),
    _action(
        "judge_queue", "Judge importance in the queue", partial(judge_importance, whole_queue=True)
    ),
    _action(
        "stop", "Stop rollouts or judging importance", lambda w: w.workspace.importance.cancel()
    ),
    _action(
        "hide", "Hide or show the value curve", lambda w: w.workspace.importance.toggle_hidden()
    ),
)
STEP_ACTIONS = (Action("note.important", "Mark the step as important", toggle_important, ("X",)),)
