"""The actions beside labelling: notes, flags, and splitting or merging steps."""

from collections.abc import Sequence
from functools import partial

from steprail.domain import label_actions
from steprail.domain.work import Event, Topic
from steprail.ui.labelling.input_bar import Choice
from steprail.ui.labelling.label_keys import return_to_mark
from steprail.ui.labelling.state import LabellingState
from steprail.ui.notes.rewrite_preview import RewritePreview
from steprail.ui.window import Window

_SET = "✓ set"
_DELIVERED = "delivered to the client"


def comment(window: Window) -> None:
    state = window.state
    return_to_mark(state)
    title = f"Comment on step {state.index + 1} · {_DELIVERED}"
    text = state.sheet.note(state.index).comment
    window.workspace.prompt.write(title, text, lambda typed: state.set_note(comment=typed))


def rewrite(window: Window) -> None:
    state = window.state
    return_to_mark(state)
    workspace, step = window.workspace, state.sheet.steps[state.index]
    original, editor = state.sheet.trace.text_of(step), workspace.prompt.editor
    workspace.prompt.write(
        f"Step {state.index + 1} as it should have been",
        state.sheet.note(state.index).rewrite or original,
        lambda typed: state.set_note(rewrite="" if typed == original.strip() else typed),
        RewritePreview(editor, original, step.kind, window.look, workspace.formulas),
    )


def split(window: Window) -> None:
    state = window.state
    text = state.sheet.trace.text_of(state.sheet.steps[state.index])

    def split_at(offset: int) -> None:
        _recut(
            state, "split", label_actions.split(state.sheet, state.index, offset, state.settings)
        )

    window.workspace.prompt.pick_place(
        f"Split step {state.index + 1} at the cursor", text, split_at
    )


def merge(window: Window) -> None:
    """The selected steps, or the one in focus with the next."""
    state = window.state
    steps = state.selected if len(state.selected) > 1 else range(state.index, state.index + 2)
    events = label_actions.merge(state.sheet, steps.start, state.settings, len(steps))
    state.focus(steps.start)
    _recut(state, "merge", events)


def _recut(state: LabellingState, name: str, events: Sequence[Event]) -> None:
    before = state.sheet.steps
    state.record(name, events)
    state.go(state.number, state.index, reopen=True)
    gone = {step.span for step in set(before) - set(state.sheet.steps)}
    if any(it.topic is Topic.LABEL for it in events) or gone & state.sheet.work.notes.keys():
        state.said.emit("Labels, tags and comments stay with the old text. Undo restores them.")


def flag(window: Window) -> None:
    state = window.state
    review = state.sheet.work.review

    def set_flag(name: str) -> None:
        state.set_review(flag=name)
        window.workspace.prompt.write(
            f"Why is it {name}? Only the lead reads this",
            review.reason,
            lambda why: state.set_review(reason=why),
        )

    flags = {
        "flagged": "Flag: hold it back for the lead",
        "skipped": "Skip: hold it back, unfinished",
    }
    choices = [
        Choice(title, partial(set_flag, name), _SET if name == review.flag else "")
        for name, title in flags.items()
    ]
    if review.flag:
        lift = partial(state.set_review, flag="", reason="")
        choices.append(Choice("Remove the skip" if review.skipped else "Remove the flag", lift))
    window.workspace.prompt.choose("Flag or skip this trace", choices)


def comment_on_trace(window: Window) -> None:
    state = window.state
    title, text = f"Comment on the trace · {_DELIVERED}", state.sheet.work.review.comment
    window.workspace.prompt.write(title, text, lambda typed: state.set_review(comment=typed))
