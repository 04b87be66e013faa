"""The lead's decisions: releasing, withdrawing and erasing traces, and renaming people."""

from functools import partial

from steprail.domain.label_actions import Refused
from steprail.project.team import packs
from steprail.ui.actions.action import in_project
from steprail.ui.widgets.offer import dismiss_offer
from steprail.ui.widgets.plain_text import tell
from steprail.ui.widgets.progress import with_progress
from steprail.ui.window import Window

_OFFER = "Some traces came in flagged, skipped or sent back, and are held back from the delivery."


def offer_held_back(window: Window) -> None:
    dismiss_offer(window.workspace, _OFFER)
    show = partial(window.run, "team.held_back")
    window.workspace.offer(_OFFER, {"Show them": show, "Later": lambda: None})


def review_held_back(window: Window) -> None:
    from steprail.project.team import held_back
    from steprail.ui.team.held_back_dialog import HeldBackDialog

    project = window.state.project
    packs.refuse_in_a_pack(project, "Releasing traces")
    dismiss_offer(window.workspace, _OFFER)
    window.workspace.flush()
    held = with_progress(window, "Finding held-back traces", lambda _: held_back.find(project))
    if not held:
        raise Refused("No trace is held back.")
    with window.workspace.changing_project():
        HeldBackDialog(window, held).ask()


def withdraw(window: Window) -> None:
    from steprail.ui.batches.withdraw_dialog import WithdrawDialog

    state = window.state
    packs.refuse_in_a_pack(state.project, "Withdrawing and erasing")
    dialog = WithdrawDialog(window, state.project, state.number, state.sheet.trace)
    if not dialog.ask():
        return
    report = window.workspace.change(dialog.verb, dialog.work())
    if report:
        state.said.emit(report.summary)
    if report and report.notices:
        tell(window, dialog.verb, "\n\n".join([report.summary, *report.notices]))


def rename(window: Window) -> None:
    from steprail.project.team import renaming
    from steprail.ui.team.rename_dialog import RenameDialog

    project = window.state.project
    packs.refuse_in_a_pack(project, "Renaming")
    window.workspace.flush()
    if not (names := sorted({*project.annotators(), *packs.dealt(project)})):
        raise Refused("Nobody has worked on this project yet.")
    dialog = RenameDialog(window, project, names)
    if dialog.ask():
        change = partial(renaming.rename, project, dialog.old.currentText(), dialog.new.text())
        done = window.workspace.change("Renaming", lambda _: change())
        window.state.said.emit(done.summary if done else "")


ACTIONS = (
    in_project("team.held_back", "Held-back traces…", review_held_back, "Ctrl+Shift+L"),
    in_project("team.withdraw", "Withdraw, erase or put back…", withdraw),
    in_project("team.rename", "Rename or join people…", rename),
)
