"""Dealing work out, handing it in and merging it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFileDialog

from steprail.domain.audit.findings import QUEUES
from steprail.domain.errors import SteprailError
from steprail.domain.hours import Activity, in_words
from steprail.domain.label_actions import Refused
from steprail.domain.people import holds_rulings
from steprail.domain.words import counted
from steprail.project.labelling import own_work, queue
from steprail.project.project import SUFFIX, OnProgress
from steprail.project.questions import left_open
from steprail.project.team import packs
from steprail.ui.actions.action import in_project, on_trace
from steprail.ui.team import lead_actions
from steprail.ui.widgets.plain_text import tell
from steprail.ui.widgets.progress import with_progress
from steprail.ui.window import Window

_FOLDER = "folder for packs"


def deal(window: Window) -> None:
    from steprail.project.qualification import trial_packs
    from steprail.project.team import dealing, packing
    from steprail.ui.team.deal_dialog import DealDialog

    project = window.state.project
    packs.refuse_in_a_pack(project, "Dealing packs")
    window.workspace.flush()
    dialog = DealDialog(window, project, window.look)
    if not dialog.ask() or not (folder := choose_folder(window, "Write the packs to")):
        return
    make_plan = dialog.planner()

    def write(told: OnProgress) -> dealing.DealPlan:
        plan = make_plan()
        (trial_packs.write if plan.trials else packing.write_packs)(project, plan, folder, told)
        return plan

    if plan := window.workspace.change("Writing packs", write):
        done = f"Wrote and checked {counted(len(plan.loads), 'pack')} in {folder}."
        files = "\n".join(load.file for load in plan.loads)
        tell(window, "Packs", "\n\n".join([done, *plan.warnings, *plan.notices]), files)
    else:
        window.state.said.emit("Cancelled. Nothing was dealt.")


def merge(window: Window) -> None:
    start = window.state.project.local.get(_FOLDER, "")
    names, _ = QFileDialog.getOpenFileNames(window, "Merge", start, f"Packs (*{SUFFIX})")
    if names:
        merge_files(window, [Path(name) for name in names])


def merge_files(window: Window, paths: Sequence[Path]) -> None:
    from steprail.project.team import merging
    from steprail.ui.team.merge_dialog import MergeDialog

    run, report = partial(merging.merge, window.state.project, paths), None
    with window.workspace.changing_project():
        preview = with_progress(window, "Checking the files", partial(run, True))
        if preview and MergeDialog(window, preview, window.look).ask():
            report = with_progress(window, "Merging", partial(run, False))
    window.state.said.emit(report.summary if report else "Nothing was merged.")
    if report and preview and (late := [it for it in report.notices if it not in preview.notices]):
        tell(window, "Merged", "\n\n".join(late))
    if report and report.held_back:
        lead_actions.offer_held_back(window)
    if report and report.new_guidelines:
        read = window.workspace.reading.show_guidelines
        window.workspace.offer("The guidelines have changed.", {"Read them": read})


def join(window: Window, pack_in_use: Path) -> None:
    """Later, since the workspace that asks for it is about to close."""
    new = window.state.project.path

    def switch() -> None:
        if window.open(pack_in_use):
            merge_files(window, [new])

    QTimer.singleShot(0, window, partial(window.attempt, switch))


def show_conflicts(window: Window) -> None:
    from steprail.project.team import conflicts
    from steprail.ui.team.merge_dialog import ConflictsDialog

    project = window.state.project
    window.workspace.flush()
    found = with_progress(window, "Finding conflicts", lambda _: conflicts.find(project))
    if found:
        ConflictsDialog(window, found, window.look).ask()
    elif found is not None:
        window.state.said.emit("Nobody has said two things about the same step.")


def hand_in(window: Window) -> None:
    from steprail.project.hours import counting
    from steprail.project.team import packing

    state = window.state
    if not (folder := choose_folder(window, "Hand in: choose the stick or a folder")):
        return
    if not window.workspace.flush():
        raise SteprailError(f"Some labels are not saved yet. {state.saver.error}")
    window.workspace.packs.save()
    hours = window.workspace.hours

    def write(told: OnProgress) -> tuple[Path, float]:
        hours.timesheet.save()
        seconds = counting.active_seconds(state.project, state.labeller.annotator)
        return packing.hand_in(state.project, folder, told), seconds

    with hours.handing_in():
        written = with_progress(window, "Handing in", write)
    if written:
        file, seconds = written
        window.workspace.packs.handed_in.emit()
        for_review = holds_rulings(window.workspace.packs.owner or "")
        status = _left_to_review(window) if for_review else _left_to_label(window)
        status += f" Your active time so far: {in_words(seconds)}."
        more = "You can go on working here, and hand in again at any time."
        if window.workspace.trial.kind is Activity.QUALIFICATION:
            more = "Only your first complete hand-in is scored."
        tell(window, "Handed in", f"Wrote {file}, and read it back whole.\n\n{status} {more}")
    else:
        state.said.emit("Cancelled. Nothing was handed in.")


def _left_to_label(window: Window) -> str:
    state = window.state
    left, _ = queue.totals(state.project, state.labeller.annotator)
    status = f"Still to finish: {counted(left, 'trace')}." if left else "Every trace is finished."
    find = partial(own_work.unsure_traces, state.project, state.labeller.annotator)
    if left and (doubtful := with_progress(window, "Handing in", lambda _: find())):
        status += (
            f" You are unsure of a step in {counted(len(doubtful), 'trace')}, and your label "
            f"there does not count yet. {window.keymap.shown('queue.review')} finds it."
        )
    find_open = partial(left_open.traces, state.project, state.labeller.annotator)
    if left and (asking := with_progress(window, "Handing in", lambda _: find_open())):
        status += (
            f" A required question is all that is left in {counted(len(asking), 'trace')}, "
            "and the first is now on screen."
        )
        state.visit(asking[0])
    return status


def _left_to_review(window: Window) -> str:
    from steprail.project.audit import carried

    find = partial(
        carried.waiting, window.state.project, window.workspace.packs.owner or "", QUEUES
    )
    if (left := with_progress(window, "Handing in", find)) is None:
        return ""
    return f"Still to review: {counted(len(left), 'label')}." if left else "All is reviewed."


def send_back(window: Window) -> None:
    from steprail.project.team import dealing
    from steprail.ui.team.send_back_dialog import SendBackDialog

    state = window.state
    packs.refuse_in_a_pack(state.project, "Sending work back")
    if not (people := packs.workers_on(state.project, state.number)):
        raise Refused("This trace is in nobody's pack.")
    dialog = SendBackDialog(window, state.sheet.trace.id, people)
    if dialog.ask():
        names, comment = dialog.people.chosen, dialog.comment.toPlainText()
        send = partial(dealing.send_back, state.project, names, [state.number], comment)
        with_progress(window, "Sending back", lambda _: send())
        window.workspace.sync.touch()
        state.said.emit(f"It goes back to {', '.join(names)} with the next top-up: deal packs.")


def send_back_old(window: Window) -> None:
    from steprail.project.team import dealing
    from steprail.ui.team.send_back_dialog import SendBackDialog

    state = window.state
    packs.refuse_in_a_pack(state.project, "Sending work back")
    people = with_progress(
        window, "Finding the work", lambda _: dealing.with_old_work(state.project)
    )
    if not people:
        raise Refused("Nobody with a pack has labels under older guidelines.")
    dialog = SendBackDialog(window, "all work under older guidelines", people, everyone=True)
    if dialog.ask():
        names, comment = dialog.people.chosen, dialog.comment.toPlainText()
        send = partial(dealing.send_back, state.project, names, (), comment)
        count = with_progress(window, "Sending back", lambda _: send()) or 0
        window.workspace.sync.touch()
        state.said.emit(f"The next top-up sends back {counted(count, 'trace')}: deal packs.")


def choose_folder(window: Window, title: str) -> Path | None:
    local = window.state.project.local
    if name := QFileDialog.getExistingDirectory(window, title, local.get(_FOLDER, "")):
        window.workspace.background.run(_FOLDER, partial(local.set, **{_FOLDER: name}))
    return Path(name) if name else None


ACTIONS = (
    in_project("team.hand_in", "Hand in…", hand_in, "Ctrl+Shift+H"),
    on_trace(
        "team.sent_back",
        "Next trace that was sent back",
        lambda w: w.workspace.packs.next_sent_back(),
        "Ctrl+Shift+B",
    ),
    on_trace(
        "team.key",
        "Show the key to a practice trace",
        lambda w: w.workspace.trial.show_key(),
        "Shift+K",
    ),
    on_trace("team.deal", "Deal packs or top-ups…", deal),
    in_project("team.merge", "Merge packs or a top-up…", merge, "Ctrl+Shift+M"),
    in_project("team.conflicts", "List conflicts from merges", show_conflicts),
    on_trace("team.send_back", "Send this trace back…", send_back),
    on_trace("team.send_back_old", "Send back work under older guidelines…", send_back_old),
)
