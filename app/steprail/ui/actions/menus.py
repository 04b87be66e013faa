"""Every action, declared once for the menus, the palette, the key sheet and rebinding."""

from functools import partial

from steprail.domain.labels import Reward
from steprail.project.labelling.queue import OWN_WORK, Show
from steprail.system.presets import THEMES
from steprail.ui.actions.action import Action, always, in_project, on_steps, on_trace
from steprail.ui.audit import audit_actions
from steprail.ui.checking import calculator_actions, checker_actions
from steprail.ui.critic import critic_actions
from steprail.ui.evidence import evidence_actions
from steprail.ui.files import file_actions
from steprail.ui.finding import finding_actions
from steprail.ui.help import help_actions
from steprail.ui.importance import importance_actions
from steprail.ui.labelling import annotating, label_keys, ranges, whole_trace
from steprail.ui.notes import note_actions, review_actions
from steprail.ui.prelabel import model_actions
from steprail.ui.questions import question_actions, ready_made
from steprail.ui.ranking import ranking_actions
from steprail.ui.recovery import recovery_actions
from steprail.ui.reports import report_actions
from steprail.ui.team import lead_actions, pack_actions, ruling_actions
from steprail.ui.window import Window


def _mark(reward: Reward, window: Window) -> None:
    """In the outcome view the labelling keys grade the final answer."""
    if window.workspace.steps_visible:
        label_keys.mark(window.state, reward)
    else:
        window.workspace.outcome.grade(reward)


def _confirm(window: Window) -> None:
    if window.workspace.steps_visible:
        label_keys.confirm(window.state)
    else:
        window.workspace.outcome.confirm()


def _clear(window: Window) -> None:
    if window.workspace.steps_visible:
        label_keys.clear(window.state)
    else:
        window.workspace.outcome.clear_grade()


def _show(show: Show, window: Window) -> None:
    window.workspace.queue.filter.setCurrentText(show)


def _theme(theme: str, window: Window) -> None:
    window.look.set_theme(theme)


MENUS: dict[str, tuple[Action, ...]] = {
    "&Project": (
        always("project.new", "New project…", file_actions.new_project, "Ctrl+N"),
        always("project.open", "Open project…", file_actions.open_project, "Ctrl+O"),
        help_actions.DEMO,
        always("project.import", "Import traces…", file_actions.import_traces, "Ctrl+I"),
        always("project.folder", "Import a folder…", file_actions.import_folder),
        on_trace("project.export", "Export…", file_actions.export, "Ctrl+E"),
        in_project("project.sync", "Choose the sync folder…", file_actions.choose_sync),
        in_project("project.synced", "Choose what is synced…", file_actions.choose_what_is_synced),
        in_project("project.unsync", "Stop syncing", lambda w: w.workspace.sync.set_folder("")),
        on_trace(
            "project.recut", "Cut unlabelled traces into steps again…", file_actions.resegment
        ),
        in_project("project.settings", "Settings…", file_actions.settings, "Ctrl+,"),
        question_actions.EDIT,
        *recovery_actions.ACTIONS,
        in_project("project.annotator", "Change annotator…", file_actions.change_annotator),
        in_project("project.close", "Close project", lambda w: w.close_project(), "Ctrl+W"),
        always("project.quit", "Quit", lambda w: w.close(), "Ctrl+Q"),
    ),
    "&Label": (
        on_trace("label.correct", "Correct", partial(_mark, Reward.CORRECT), "1"),
        on_trace("label.neutral", "Neutral", partial(_mark, Reward.NEUTRAL), "2"),
        on_trace("label.incorrect", "Incorrect", partial(_mark, Reward.INCORRECT), "3"),
        on_trace("label.confirm", "Confirm the suggestion", _confirm, "Enter", "Space"),
        on_steps(
            "label.accept_all",
            "Accept the suggestions shown so far",
            lambda w: label_keys.accept_shown(w.state),
            "Shift+A",
        ),
        on_steps("label.no_error", "No error so far", lambda w: label_keys.no_error(w.state), "0"),
        *whole_trace.ACTIONS,
        on_trace("label.clear", "Clear the label", _clear, "Backspace"),
        *ranges.SELECTING,
        on_trace("edit.undo", "Undo", lambda w: w.state.undo(), "Ctrl+Z"),
        on_trace("edit.redo", "Redo", lambda w: w.state.redo(), "Ctrl+Shift+Z", "Ctrl+Y"),
    ),
    "&Step": (
        on_steps("note.tag", "Tag or set severity", ready_made.tag, "T"),
        *question_actions.ACTIONS,
        on_steps("note.comment", "Comment", annotating.comment, "C"),
        on_steps("note.rewrite", "Rewrite the step", annotating.rewrite, "R"),
        *note_actions.ACTIONS,
        *importance_actions.STEP_ACTIONS,
        on_steps("step.split", "Split the step", annotating.split, "S"),
        on_steps("step.merge", "Merge with the next step", annotating.merge, "M"),
        on_trace(
            "step.copy", "Copy the selection or the step", lambda w: w.workspace.copy(), "Ctrl+C"
        ),
        on_trace("trace.flag", "Flag or skip the trace", annotating.flag, "F"),
        on_trace("trace.verdict", "Verdict on the trace", ready_made.verdict, "V"),
        *ranking_actions.ACTIONS,
        *ranges.JUMPING,
    ),
    "&Go": (
        on_steps("go.next", "Next step", lambda w: w.state.focus(w.state.index + 1), "J", "Down"),
        on_steps(
            "go.previous", "Previous step", lambda w: w.state.focus(w.state.index - 1), "K", "Up"
        ),
        on_steps("go.back", "Back to the step just labelled", lambda w: w.state.back(), "B"),
        on_steps("go.first", "First step", lambda w: w.state.focus(0), "Home"),
        on_steps(
            "go.last", "Last step", lambda w: w.state.focus(len(w.state.sheet.steps) - 1), "End"
        ),
        *ranges.MOVING,
        on_trace("go.unverified", "Next unverified step", lambda w: w.state.next_unverified(), "N"),
        on_trace("go.next_trace", "Next trace", lambda w: w.state.turn(1), "]", "Ctrl+Down"),
        on_trace("go.previous_trace", "Previous trace", lambda w: w.state.turn(-1), "[", "Ctrl+Up"),
        on_steps("go.down", "Scroll down", lambda w: w.workspace.steps.scroll_page(1), "PgDown"),
        on_steps("go.up", "Scroll up", lambda w: w.workspace.steps.scroll_page(-1), "PgUp"),
        *finding_actions.ACTIONS,
        in_project("queue.search", "Search the queue", lambda w: w.workspace.start_search(), "/"),
        *(
            in_project(
                f"queue.{show.name.lower()}",
                f"Show: {show.lower()}",
                partial(_show, show),
                f"Alt+{n}",
            )
            for n, show in enumerate(Show, 1)
            if show not in OWN_WORK
        ),
        *review_actions.ACTIONS,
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
        *audit_actions.ACTIONS,
        *lead_actions.ACTIONS,
        *report_actions.ACTIONS,
    ),
    "&View": (
        on_steps(
            "view.expand",
            "Expand or fold the step",
            lambda w: w.workspace.steps.toggle_expanded(),
            "E",
        ),
        on_steps(
            "view.source",
            "Show the step as it was typed",
            lambda w: w.workspace.steps.toggle_source(),
            "U",
        ),
        on_trace(
            "view.problem",
            "Show more or less of the problem",
            lambda w: w.workspace.problem.toggle_expanded(),
            "Shift+E",
        ),
        on_trace(
            "view.read_on",
            "Scroll the problem",
            lambda w: w.workspace.problem.page(),
            "Shift+PgDown",
        ),
        on_trace(
            "view.read_side",
            "Scroll the step's details",
            lambda w: w.workspace.details.view.page(),
            "Ctrl+PgDown",
        ),
        on_trace("view.outcome", "Outcome view", lambda w: w.workspace.outcome.toggle(), "O"),
        in_project(
            "view.queue",
            "Fold the queue away, or bring it back",
            lambda w: w.workspace.panes.toggle_queue(),
            "Q",
        ),
        *calculator_actions.ACTIONS,
        on_trace(
            "view.no_problem",
            "Fold the problem away, or bring it back",
            lambda w: w.workspace.problem.toggle_folded(),
            "Shift+Q",
        ),
        always(
            "view.zoom_in",
            "Zoom in",
            lambda w: w.look.set_zoom(w.look.zoom + 10),
            "Ctrl++",
            "Ctrl+=",
        ),
        always("view.zoom_out", "Zoom out", lambda w: w.look.set_zoom(w.look.zoom - 10), "Ctrl+-"),
        always("view.zoom_reset", "Actual size", lambda w: w.look.set_zoom(100), "Ctrl+0"),
        *(always(f"view.{theme}", f"Theme: {theme}", partial(_theme, theme)) for theme in THEMES),
    ),
    "&Evidence": evidence_actions.ACTIONS,
    "&Help": (
        in_project("help.palette", "Find a command", lambda w: w.show_palette(), "Ctrl+K"),
        always("help.keys", "Keys", file_actions.show_keys, "?", "F1"),
        *help_actions.ACTIONS,
        *recovery_actions.HELP_ACTIONS,
    ),
}

ACTIONS = {action.id: action for actions in MENUS.values() for action in actions}
