"""The actions that ask for something more than a key: tags, notes, flags, verdicts, a split."""

from functools import partial

from steprail.domain.labels import VERDICTS
from steprail.domain.proofs import breaches_by_step
from steprail.ui.labelling.input_bar import Choice
from steprail.ui.workspace import Workspace

_SET = "✓ set"
_DELIVERED = "delivered to the client"


def tag(workspace: Workspace) -> None:
    state = workspace.state
    note = state.sheet.note(state.index)

    def change(**values: object) -> None:
        """The list stays open: a second number must be a second tag, and never a label."""
        state.set_note(**values)
        tag(workspace)

    choices = []
    for name in dict.fromkeys((*state.settings.taxonomy, *note.tags)):
        tags = tuple(t for t in note.tags if t != name) if name in note.tags else (*note.tags, name)
        choices.append(Choice(name, partial(change, tags=tags), _SET * (name in note.tags)))
    for name in state.settings.severities:
        chosen = name == note.severity
        toggle = partial(change, severity="" if chosen else name)
        choices.append(Choice(f"Severity: {name}", toggle, _SET * chosen))
    choices.append(Choice("Done", workspace.prompt.finish))
    workspace.prompt.choose(f"Tag step {state.index + 1}", choices, at=-1)


def comment(workspace: Workspace) -> None:
    state = workspace.state
    title = f"Comment on step {state.index + 1} · {_DELIVERED}"
    text = state.sheet.note(state.index).comment
    workspace.prompt.write(title, text, lambda typed: state.set_note(comment=typed))


def rewrite(workspace: Workspace) -> None:
    state = workspace.state
    original = state.sheet.trace.text_of(state.sheet.steps[state.index])
    workspace.prompt.write(
        f"Step {state.index + 1} as it should have been",
        state.sheet.note(state.index).rewrite or original,
        lambda typed: state.set_note(rewrite="" if typed == original.strip() else typed),
    )


def split(workspace: Workspace) -> None:
    state = workspace.state
    text = state.sheet.trace.text_of(state.sheet.steps[state.index])
    workspace.prompt.pick_place(f"Split step {state.index + 1} at the cursor", text, state.split)


def flag(workspace: Workspace) -> None:
    state = workspace.state
    review = state.sheet.work.review

    def set_flag(name: str) -> None:
        state.set_review(flag=name)
        workspace.prompt.write(
            f"Why is it {name}? Only the lead reads this",
            review.reason,
            lambda why: state.set_review(reason=why),
        )

    choices = [
        Choice(
            "Flag: hold it back for the lead",
            partial(set_flag, "flagged"),
            _SET * (review.flag == "flagged"),
        ),
        Choice(
            "Skip: hold it back, unfinished", partial(set_flag, "skipped"), _SET * review.skipped
        ),
    ]
    if review.flag:
        lift = partial(state.set_review, flag="", reason="")
        choices.append(Choice("Remove the skip" if review.skipped else "Remove the flag", lift))
    workspace.prompt.choose("Flag or skip this trace", choices)


def verdict(workspace: Workspace) -> None:
    state = workspace.state
    review = state.sheet.work.review

    def explain() -> None:
        workspace.prompt.write(
            f"Comment on the trace · {_DELIVERED}",
            review.comment,
            lambda t: state.set_review(comment=t),
        )

    suggested = {"fail": "suggested: a rule is broken"} if breaches_by_step(state.sheet) else {}
    choices = [
        Choice(
            name.capitalize(),
            partial(state.set_review, verdict=name),
            _SET if name == review.verdict else suggested.get(name, ""),
        )
        for name in VERDICTS
    ]
    choices.append(Choice("Comment on the whole trace", explain))
    if review.verdict:
        choices.append(Choice("Remove the verdict", partial(state.set_review, verdict="")))
    workspace.prompt.choose("Verdict on the whole trace", choices)
