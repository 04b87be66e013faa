"""Settling disagreements."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from steprail.domain.words import counted
from steprail.project.project import OnProgress
from steprail.ui.actions.action import on_trace
from steprail.ui.widgets.progress import with_progress
from steprail.ui.window import Window

if TYPE_CHECKING:
    from steprail.project.team.adjudication import Case, Dispute


def adjudicate(
    window: Window,
    steps: "Sequence[Dispute] | None" = None,
    title: str = "Disputed steps",
    ruled_too: bool = False,
) -> None:
    """Without `steps`, those that people disagree on."""
    from steprail.project.audit import seen
    from steprail.project.team.adjudication import Adjudicator, open_disputes
    from steprail.ui.team.adjudication_dialog import AdjudicationDialog

    state = window.state
    project, name = state.project, state.labeller.annotator

    def find(told: OnProgress) -> "tuple[Adjudicator, Case | None, int]":
        found = open_disputes(project, ruled_too, told) if steps is None else steps
        shown = seen.fit_to_see(project, name, found)
        judge = Adjudicator(project, name, shown, state.saver)
        return judge, judge.case(0) if shown else None, len(found) - len(shown)

    window.workspace.flush()
    if not (ready := with_progress(window, "Finding disputed steps", find)):
        return
    judge, first, held = ready
    if first:
        title = f"{title} ({held_back_words(held)})" if held else title
        AdjudicationDialog(window, judge, first, title).ask()
        window.workspace.flush()
    elif held:
        state.said.emit(f"{held_back_words(held)}.")
    else:
        state.said.emit(
            "No step is disputed." if ruled_too else "No disputed step awaits a ruling."
        )


def held_back_words(count: int) -> str:
    return f"{counted(count, 'step')} held back, which you have yet to label"


ACTIONS = (
    on_trace("team.adjudicate", "Adjudicate…", adjudicate, "Ctrl+Shift+A"),
    on_trace("team.rulings", "Review all disputed steps…", partial(adjudicate, ruled_too=True)),
)
