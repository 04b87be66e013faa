"""The actions that ask for something more than a key: tags, notes, flags, verdicts, a split."""

from functools import partial

from steprail.domain.labels import VERDICTS
from steprail.domain.proofs import breaches_by_step
from steprail.ui.labelling.input_bar import Choice
from steprail.ui.workspace import Workspace

_SET = "✓ set"
_DELIVERED = "delivered to the client"


def tag(work: Workspace) -> None:
    desk = work.desk
    note = desk.sheet.note(desk.index)

    def change(**values: object) -> None:
        """The list stays open: a second number must be a second tag, and never a label."""
        desk.set_note(**values)
        tag(work)

    choices = []
    for name in dict.fromkeys((*desk.settings.taxonomy, *note.tags)):
        tags = tuple(t for t in note.tags if t != name) if name in note.tags else (*note.tags, name)
        choices.append(Choice(name, partial(change, tags=tags), _SET * (name in note.tags)))
    for name in desk.settings.severities:
        chosen = name == note.severity
        toggle = partial(change, severity="" if chosen else name)
        choices.append(Choice(f"Severity: {name}", toggle, _SET * chosen))
    choices.append(Choice("Done", work.prompt.finish))
    work.prompt.choose(f"Tag step {desk.index + 1}", choices, at=-1)


def comment(work: Workspace) -> None:
    desk = work.desk
    title = f"Comment on step {desk.index + 1} · {_DELIVERED}"
    text = desk.sheet.note(desk.index).comment
    work.prompt.write(title, text, lambda typed: desk.set_note(comment=typed))


def rewrite(work: Workspace) -> None:
    desk = work.desk
    original = desk.sheet.trace.text_of(desk.sheet.steps[desk.index])
    work.prompt.write(
        f"Step {desk.index + 1} as it should have been",
        desk.sheet.note(desk.index).rewrite or original,
        lambda typed: desk.set_note(rewrite="" if typed == original.strip() else typed),
    )


def split(work: Workspace) -> None:
    desk = work.desk
    text = desk.sheet.trace.text_of(desk.sheet.steps[desk.index])
    work.prompt.pick_place(f"Split step {desk.index + 1} at the cursor", text, desk.split)


def flag(work: Workspace) -> None:
    desk = work.desk
    review = desk.sheet.work.review

    def set_flag(name: str) -> None:
        desk.set_review(flag=name)
        work.prompt.write(
            f"Why is it {name}? Only the lead reads this",
            review.reason,
            lambda why: desk.set_review(reason=why),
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
        lift = partial(desk.set_review, flag="", reason="")
        choices.append(Choice("Remove the skip" if review.skipped else "Remove the flag", lift))
    work.prompt.choose("Flag or skip this trace", choices)


def verdict(work: Workspace) -> None:
    desk = work.desk
    review = desk.sheet.work.review

    def explain() -> None:
        work.prompt.write(
            f"Comment on the trace · {_DELIVERED}",
            review.comment,
            lambda t: desk.set_review(comment=t),
        )

    suggested = {"fail": "suggested: a rule is broken"} if breaches_by_step(desk.sheet) else {}
    choices = [
        Choice(
            name.capitalize(),
            partial(desk.set_review, verdict=name),
            _SET if name == review.verdict else suggested.get(name, ""),
        )
        for name in VERDICTS
    ]
    choices.append(Choice("Comment on the whole trace", explain))
    if review.verdict:
        choices.append(Choice("Remove the verdict", partial(desk.set_review, verdict="")))
    work.prompt.choose("Verdict on the whole trace", choices)
