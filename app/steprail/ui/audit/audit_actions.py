"""Reviewing other people's work, and dealing that out."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from steprail.domain.audit.findings import SAMPLE, SUSPECTS
from steprail.domain.dealing import listed
from steprail.domain.label_actions import Refused
from steprail.domain.people import holds_rulings, person_of, rulings_of
from steprail.domain.scope import Scope
from steprail.domain.words import counted
from steprail.project.project import OnProgress, Project
from steprail.project.team import packs
from steprail.ui.actions.action import on_trace
from steprail.ui.team.pack_actions import choose_folder
from steprail.ui.widgets.plain_text import tell
from steprail.ui.widgets.progress import with_progress
from steprail.ui.widgets.scope_fields import ScopeChoices
from steprail.ui.window import Window

if TYPE_CHECKING:
    from steprail.domain.audit.sample import Item
    from steprail.project.audit.queues import Sampling
    from steprail.project.team.adjudication import Case
    from steprail.ui.audit.sample_dialog import SampleDialog

_TITLES = {SAMPLE: "Random sample", SUSPECTS: "Likely to be wrong"}
_FINDING = "Finding the labels to review"
_REVIEWING = "Reviewing other people's work"
_Find = Callable[[OnProgress], "list[Item]"]


def review(window: Window, queue: str) -> None:
    from steprail.project.audit import carried
    from steprail.project.audit.auditor import Auditor
    from steprail.ui.audit.audit_dialog import AuditDialog

    state, owner = window.state, window.workspace.packs.owner
    name = state.labeller.annotator

    def start(find: _Find, told: OnProgress) -> "tuple[Auditor, Case | None]":
        auditor = Auditor(state.project, name, find(told), state.saver)
        return auditor, auditor.case(0) if auditor.items else None

    window.workspace.flush()
    if owner and holds_rulings(owner):
        if rulings_of(name) != owner:
            raise Refused(f"This review pack is for {person_of(owner)} alone.")
        in_the_pack = partial(carried.waiting, state.project, owner, [queue])
        ready = with_progress(window, _FINDING, partial(start, in_the_pack))
    elif queue == SUSPECTS:
        suspects = partial(_suspects, state.project, name)
        ready = window.workspace.change(_FINDING, partial(start, suspects))
    elif dialog := _choose_sample(window, _REVIEWING, for_packs=False):
        chosen = dialog.sampling, dialog.part.scope, dialog.whose.currentData()
        sample = partial(_sample, state.project, name, *chosen)
        ready = with_progress(window, _FINDING, partial(start, sample))
    else:
        return
    if not ready:
        return
    auditor, first = ready
    if first:
        AuditDialog(window, auditor, first, _TITLES[queue]).ask()
        window.workspace.flush()
        window.workspace.sync.touch()
    else:
        which = "in the random sample" if queue == SAMPLE else "that is likely to be wrong"
        state.said.emit(f"No label {which} awaits your review.")


def _suspects(project: Project, name: str, told: OnProgress) -> "list[Item]":
    from steprail.project.audit import queues

    packs.refuse_in_a_pack(project, _REVIEWING)
    queues.prove(project, told)
    found = queues.waiting(project, queues.last_sampling(project), [SUSPECTS], told)
    return list(filter(queues.Reviewer(project, name).may_see, found))


def _sample(
    project: Project,
    name: str,
    sampling: "Sampling",
    scope: Scope,
    whose: str | None,
    told: OnProgress,
) -> "list[Item]":
    from steprail.project.audit import queues

    queues.keep_sampling(project, sampling)
    found = queues.waiting(project.narrowed(scope), sampling, [SAMPLE], told)
    reviewer = queues.Reviewer(project, name)
    return [it for it in found if reviewer.may_see(it) and whose in (None, it.person)]


def _choose_sample(window: Window, doing: str, for_packs: bool) -> "SampleDialog | None":
    from steprail.project.audit.queues import last_sampling
    from steprail.ui.audit.sample_dialog import SampleDialog

    project, name = window.state.project, window.state.labeller.annotator

    def read(_: OnProgress) -> "tuple[Sampling, ScopeChoices, list[str] | None]":
        packs.refuse_in_a_pack(project, doing)
        others = None if for_packs else [it for it in project.annotators() if it != name]
        return last_sampling(project), ScopeChoices.read(project), others

    found = with_progress(window, "Reading the project", read)
    dialog = SampleDialog(window, *found) if found else None
    return dialog if dialog and dialog.ask() else None


def deal(window: Window) -> None:
    from steprail.project.audit import queues, review_packs

    project = window.state.project
    dialog = _choose_sample(window, "Dealing review packs", for_packs=True)
    if not dialog or not (folder := choose_folder(window, "Write the review packs to")):
        return
    names, sampling, scope = listed(dialog.names.text()), dialog.sampling, dialog.part.scope

    def write(told: OnProgress) -> review_packs.ReviewPlan:
        queues.prove(project, told)
        plan = review_packs.plan(project.narrowed(scope), names, sampling, on_progress=told)
        review_packs.write_packs(project, plan, folder, told)
        return plan

    if plan := window.workspace.change("Writing review packs", write):
        done = f"Wrote and checked {counted(len(plan.loads), 'review pack')} in {folder}."
        loads = "\n".join(
            f"{it['file']}: {counted(it['sampled'], 'sampled label')}, and "
            f"{it['likely_wrong']:,} likely to be wrong"
            for it in plan.loads
        )
        tell(window, "Review packs", "\n\n".join([done, loads, *plan.notices]))
    else:
        window.state.said.emit("Cancelled. Nothing was dealt.")


ACTIONS = (
    on_trace(
        "team.review_sample",
        "Review a sample of the work…",
        partial(review, queue=SAMPLE),
        "Ctrl+Shift+R",
    ),
    on_trace(
        "team.review_suspects",
        "Review the labels most likely to be wrong…",
        partial(review, queue=SUSPECTS),
        "Ctrl+Shift+W",
    ),
    on_trace("team.review_packs", "Deal review packs…", deal),
)
