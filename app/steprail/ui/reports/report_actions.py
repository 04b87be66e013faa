"""The dashboard and the report."""

from functools import partial

from steprail.domain.figures import OWN_RECORD
from steprail.ui.actions.action import Action, Needs
from steprail.ui.reports.saving_report import save_report
from steprail.ui.window import Window


def show(window: Window, tab_title: str = "Progress") -> None:
    from steprail.ui.reports.dashboard import Dashboard

    window.workspace.flush()
    Dashboard(window, tab_title).ask()


ACTIONS: tuple[Action, ...] = (
    Action("team.dashboard", "Dashboard", show, ("Ctrl+D",), Needs.PROJECT),
    Action(
        "team.report",
        "Save a report for the client…",
        lambda w: w.state.said.emit(save_report(w)),
        (),
        Needs.PROJECT,
    ),
    Action(
        "team.internal_report",
        "Save an internal report, with names and pace…",
        lambda w: w.state.said.emit(save_report(w, internal=True)),
        (),
        Needs.PROJECT,
    ),
    Action("team.own_record", OWN_RECORD, partial(show, tab_title=OWN_RECORD), (), Needs.PROJECT),
)
