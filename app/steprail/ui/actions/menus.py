"""Every action, declared once for the menus, the palette, the key sheet and rebinding."""

from functools import partial

from steprail.domain.labels import Reward
from steprail.project.labelling.queue import Show
from steprail.ui.actions.action import Action, Needs
from steprail.ui.checking import checker_actions
from steprail.ui.critic import critic_actions
from steprail.ui.files import file_actions
from steprail.ui.importance import importance_actions
from steprail.ui.labelling import annotating
from steprail.ui.look import THEMES
from steprail.ui.prelabel import model_actions
from steprail.ui.recovery import recovery_actions
from steprail.ui.reports import report_actions
from steprail.ui.team import lead_actions, pack_actions, ruling_actions
from steprail.ui.window import Window


def _mark(reward: Reward, window: Window) -> None:
    """In the outcome view the labelling keys grade the final answer."""
    (window.state.mark if window.workspace.steps_visible else window.workspace.outcome.grade)(
        reward
    )


def _confirm(window: Window) -> None:
    (window.state if window.workspace.steps_visible else window.workspace.outcome).confirm()


def _clear(window: Window) -> None:
    (
        window.state.clear
        if window.workspace.steps_visible
        else window.workspace.outcome.clear_grade
    )()


def _show(show: Show, window: Window) -> None:
    window.workspace.queue.filter.setCurrentText(show)


def _theme(theme: str, window: Window) -> None:
    window.look.set_theme(theme)


_ANY, _PROJECT, _TRACE = Needs.NOTHING, Needs.PROJECT, Needs.TRACE

MENUS: dict[str, tuple[Action, ...]] = {
    "&Project": (
        Action("project.new", "New project…", file_actions.new_project, ("Ctrl+N",), _ANY),
        Action("project.open", "Open project…", file_actions.open_project, ("Ctrl+O",), _ANY),
        Action("project.demo", "Open the demo", file_actions.open_demo, (), _ANY),
        Action("project.import", "Import traces…", file_actions.import_traces, ("Ctrl+I",), _ANY),
        Action("project.folder", "Import a folder…", file_actions.import_folder, (), _ANY),
        Action("project.export", "Export…", file_actions.export, ("Ctrl+E",), _TRACE),
        Action("project.sync", "Choose the sync folder…", file_actions.choose_sync, (), _PROJECT),
        Action(
            "project.synced",
            "Choose what is synced…",
            file_actions.choose_what_is_synced,
            (),
            _PROJECT,
        ),
        Action(
            "project.unsync",
            "Stop syncing",
            lambda w: w.workspace.sync.set_folder(""),
            (),
            _PROJECT,
        ),
        Action(
            "project.recut", "Re-segment unlabelled traces…", file_actions.resegment, (), _TRACE
        ),
        Action("project.settings", "Settings…", file_actions.settings, ("Ctrl+,",), _PROJECT),
        *recovery_actions.ACTIONS,
        Action(
            "project.annotator", "Change annotator…", file_actions.change_annotator, (), _PROJECT
        ),
        Action(
            "project.close", "Close project", lambda w: w.close_project(), ("Ctrl+W",), _PROJECT
        ),
        Action("project.quit", "Quit", lambda w: w.close(), ("Ctrl+Q",), _ANY),
    ),
    "&Label": (
        Action("label.correct", "Correct", partial(_mark, Reward.CORRECT), ("1",), _TRACE),
        Action("label.neutral", "Neutral", partial(_mark, Reward.NEUTRAL), ("2",), _TRACE),
        Action("label.incorrect", "Incorrect", partial(_mark, Reward.INCORRECT), ("3",), _TRACE),
        Action(
            "label.confirm",
            "Confirm the suggestion",
            _confirm,
            ("Enter", "Space"),
            _TRACE,
        ),
        Action(
            "label.accept_all",
            "Accept the remaining suggestions",
            lambda w: w.state.accept_all(),
            ("Shift+A",),
        ),
        Action("label.no_error", "No error in this trace", lambda w: w.state.no_error(), ("0",)),
        Action("label.clear", "Clear the label", _clear, ("Backspace",), _TRACE),
        Action("edit.undo", "Undo", lambda w: w.state.undo(), ("Ctrl+Z",), _TRACE),
        Action("edit.redo", "Redo", lambda w: w.state.redo(), ("Ctrl+Shift+Z", "Ctrl+Y"), _TRACE),
    ),
    "&Step": (
        Action("note.tag", "Tag or set severity", lambda w: annotating.tag(w.workspace), ("T",)),
        Action("note.comment", "Comment", lambda w: annotating.comment(w.workspace), ("C",)),
        Action(
            "note.rewrite", "Rewrite the step", lambda w: annotating.rewrite(w.workspace), ("R",)
        ),
        *importance_actions.STEP_ACTIONS,
        Action("step.split", "Split the step", lambda w: annotating.split(w.workspace), ("S",)),
        Action("step.merge", "Merge with the next step", lambda w: w.state.merge(), ("M",)),
        Action(
            "step.copy",
            "Copy the selection or the step",
            lambda w: w.workspace.copy(),
            ("Ctrl+C",),
            _TRACE,
        ),
        Action(
            "trace.flag",
            "Flag or skip the trace",
            lambda w: annotating.flag(w.workspace),
            ("F",),
            _TRACE,
        ),
        Action(
            "trace.verdict",
            "Verdict on the trace",
            lambda w: annotating.verdict(w.workspace),
            ("V",),
            _TRACE,
        ),
    ),
    "&Go": (
        Action(
            "go.next",
            "Next step",
            lambda w: w.state.focus(w.state.index + 1),
            ("J", "Down"),
            repeats=True,
        ),
        Action(
            "go.previous",
            "Previous step",
            lambda w: w.state.focus(w.state.index - 1),
            ("K", "Up"),
            repeats=True,
        ),
        Action("go.back", "Back to the step just labelled", lambda w: w.state.back(), ("B",)),
        Action("go.first", "First step", lambda w: w.state.focus(0), ("Home",)),
        Action(
            "go.last", "Last step", lambda w: w.state.focus(len(w.state.sheet.steps) - 1), ("End",)
        ),
        Action(
            "go.unverified",
            "Next unverified step",
            lambda w: w.state.next_unverified(),
            ("N",),
            _TRACE,
            True,
        ),
        Action(
            "go.next_trace",
            "Next trace",
            lambda w: w.state.turn(1),
            ("]", "Ctrl+Down"),
            _TRACE,
            True,
        ),
        Action(
            "go.previous_trace",
            "Previous trace",
            lambda w: w.state.turn(-1),
            ("[", "Ctrl+Up"),
            _TRACE,
            True,
        ),
        Action(
            "go.down",
            "Scroll down",
            lambda w: w.workspace.steps.scroll_page(1),
            ("PgDown",),
            repeats=True,
        ),
        Action(
            "go.up",
            "Scroll up",
            lambda w: w.workspace.steps.scroll_page(-1),
            ("PgUp",),
            repeats=True,
        ),
        Action(
            "queue.search",
            "Search",
            lambda w: w.workspace.queue.start_search(),
            ("/", "Ctrl+F"),
            _PROJECT,
        ),
        *(
            Action(
                f"queue.{show.name.lower()}",
                f"Show: {show.lower()}",
                partial(_show, show),
                (f"Alt+{n}",),
                _PROJECT,
            )
            for n, show in enumerate(Show, 1)
        ),
    ),
    "&Model": (
        *model_actions.ACTIONS,
        *critic_actions.ACTIONS,
        *checker_actions.ACTIONS,
        *importance_actions.ACTIONS,
    ),
    "&Team": (
        *pack_actions.ACTIONS,
        *ruling_actions.ACTIONS,
        *lead_actions.ACTIONS,
        *report_actions.ACTIONS,
    ),
    "&View": (
        Action(
            "view.expand",
            "Expand or fold the step",
            lambda w: w.workspace.steps.toggle_expanded(),
            ("E",),
        ),
        Action(
            "view.source",
            "Show the step's source",
            lambda w: w.workspace.steps.toggle_source(),
            ("U",),
        ),
        Action(
            "view.problem",
            "Expand or fold the problem",
            lambda w: w.workspace.problem.toggle_expanded(),
            ("Shift+E",),
            _TRACE,
        ),
        Action(
            "view.read_on",
            "Scroll the problem",
            lambda w: w.workspace.problem.view.page(),
            ("Shift+PgDown",),
            _TRACE,
        ),
        Action(
            "view.read_side",
            "Scroll the side pane",
            lambda w: w.workspace.details.view.page(),
            ("Ctrl+PgDown",),
            _TRACE,
        ),
        Action(
            "view.outcome", "Outcome view", lambda w: w.workspace.outcome.toggle(), ("O",), _TRACE
        ),
        Action(
            "view.guidelines",
            "Guidelines",
            lambda w: w.workspace.details.toggle_guidelines(),
            ("G",),
            _PROJECT,
        ),
        Action(
            "view.meta",
            "The trace's other fields",
            lambda w: w.workspace.details.toggle_meta(),
            ("I",),
            _TRACE,
        ),
        Action(
            "view.zoom_in",
            "Zoom in",
            lambda w: w.look.set_zoom(w.look.zoom + 10),
            ("Ctrl++", "Ctrl+="),
            _ANY,
        ),
        Action(
            "view.zoom_out",
            "Zoom out",
            lambda w: w.look.set_zoom(w.look.zoom - 10),
            ("Ctrl+-",),
            _ANY,
        ),
        Action("view.zoom_reset", "Actual size", lambda w: w.look.set_zoom(100), ("Ctrl+0",), _ANY),
        *(
            Action(f"view.{theme}", f"Theme: {theme}", partial(_theme, theme), (), _ANY)
            for theme in THEMES
        ),
    ),
    "&Help": (
        Action("help.palette", "Find a command", lambda w: w.show_palette(), ("Ctrl+K",), _PROJECT),
        Action("help.keys", "Keys", file_actions.show_keys, ("?", "F1"), _ANY),
        *recovery_actions.HELP_ACTIONS,
    ),
}

ACTIONS = {action.id: action for actions in MENUS.values() for action in actions}
