"""What each action does to a person's labels. Every rule returns events and changes nothing."""

from collections.abc import Mapping

from steprail.domain.errors import SteprailError
from steprail.domain.labels import How, Label, Reward, Suggestion
from steprail.domain.settings import Settings
from steprail.domain.trace import Span, Step
from steprail.domain.work import WHOLE, Event, Sheet, Topic

_Wanted = dict[Span, Label | None]


class Refused(SteprailError):
    """The action does not apply here; the message says why."""


def mark(
    sheet: Sheet,
    index: int,
    reward: Reward,
    settings: Settings,
    shown: Suggestion | None = None,
    seconds: float | None = None,
) -> list[Event]:
    """Label one step. `shown` is the suggestion that the person could see."""
    step = sheet.steps[index]
    if not step.graded:
        raise Refused("This step is context and takes no label.")
    if reward is Reward.NEUTRAL and not settings.allow_neutral:
        raise Refused("This project has no neutral label.")
    how = How.TYPED if not shown else How.CONFIRMED if shown.reward is reward else How.OVERRIDDEN
    wanted: _Wanted = {step.span: Label(reward, how, shown, seconds, settings.guidelines_version)}
    if settings.first_error and reward is Reward.INCORRECT:
        # The mark moves here, so the old mark and any other error before this step give way.
        old_mark = sheet.first_error()
        for other in range(max(index, (old_mark or 0) + 1)):
            label = sheet.label(other)
            if other != index and label and label.reward is Reward.INCORRECT:
                wanted[sheet.steps[other].span] = None
    return _events(sheet, wanted, settings)


def confirm(
    sheet: Sheet, index: int, shown: Suggestion, settings: Settings, seconds: float | None = None
) -> list[Event]:
    """Take the suggestion as the step's label, unless the person already decided otherwise."""
    label = sheet.label(index)
    if label and (label.reward is not shown.reward or not label.in_bulk):
        return []
    error = sheet.first_error() if settings.first_error else None
    if error is not None and index > error and shown.reward is Reward.INCORRECT:
        return []  # Agreeing that a later step is wrong must not move the mark.
    return mark(sheet, index, shown.reward, settings, shown, seconds)


def clear(sheet: Sheet, index: int, settings: Settings) -> list[Event]:
    span = sheet.steps[index].span
    if sheet.first_error() is not None:  # In first-error mode the mark still implies a label.
        return _events(sheet, {span: None}, settings)
    return [Event(Topic.LABEL, span, None)] if sheet.label(index) else []


def accept_all(sheet: Sheet, shown: Mapping[int, Suggestion], settings: Settings) -> list[Event]:
    """Label the unlabelled steps as `shown` suggests; in first-error mode, up to the error."""
    wanted: _Wanted = {}
    for index in sheet.unverified(settings):
        suggestion = shown.get(index)
        if not suggestion or (suggestion.reward is Reward.NEUTRAL and not settings.allow_neutral):
            continue
        wrong = suggestion.reward is Reward.INCORRECT
        if settings.first_error and wrong and sheet.first_error() is not None:
            break  # A suggestion never displaces the person's own mark.
        wanted[sheet.steps[index].span] = Label(
            suggestion.reward, How.ACCEPTED_ALL, suggestion, None, settings.guidelines_version
        )
        if settings.first_error and wrong:
            break
    if not wanted:
        raise Refused("No suggestion is left to accept in this trace.")
    return [e for e in _events(sheet, wanted, settings) if e.span not in sheet.work.labels]


def no_error(sheet: Sheet, settings: Settings) -> list[Event]:
    """Label the unlabelled steps correct."""
    waiting = sheet.unverified(settings)
    if not waiting and (error := sheet.first_error()) is not None:
        raise Refused(f"Step {error + 1} is marked as an error. Clear that label first.")
    label = Label(Reward.CORRECT, How.IMPLIED, guidelines=settings.guidelines_version)
    return [Event(Topic.LABEL, sheet.steps[index].span, label) for index in waiting]


def split(sheet: Sheet, index: int, offset: int, settings: Settings) -> list[Event]:
    """Cut a step in two at `offset` into its text."""
    step = sheet.steps[index]
    text = sheet.trace.text_of(step)
    left, right = text[:offset].rstrip(), text[offset:].lstrip()
    if not left.strip() or not right.strip():
        raise Refused("A split needs text on both sides.")
    halves = step._replace(end=step.start + len(left)), step._replace(start=step.end - len(right))
    return _recut(sheet, index, 1, halves, settings)


def merge(sheet: Sheet, index: int, settings: Settings) -> list[Event]:
    """Join a step with the next."""
    if index + 1 >= len(sheet.steps):
        raise Refused("This is the last step.")
    first, second = sheet.steps[index : index + 2]
    if first.kind is not second.kind and not (first.graded and second.graded):
        raise Refused("Context cannot be merged with a step of another kind.")
    return _recut(sheet, index, 2, (first._replace(end=second.end),), settings)


def _recut(
    sheet: Sheet, index: int, count: int, new: tuple[Step, ...], settings: Settings
) -> list[Event]:
    """Replace steps. Their labels are cleared, since they were given to other text."""
    steps = sheet.steps
    gone: _Wanted = {step.span: None for step in steps[index : index + count]}
    if sheet.first_error() in range(index, index + count):
        cleared = _events(sheet, gone, settings)
    else:
        cleared = [Event(Topic.LABEL, span, None) for span in gone if span in sheet.work.labels]
    cut = steps[:index] + new + steps[index + count :]
    return [*cleared, Event(Topic.CUT, WHOLE, None if cut == sheet.trace.steps else cut)]


def _events(sheet: Sheet, wanted: _Wanted, settings: Settings) -> list[Event]:
    labels = sheet.work.labels
    if settings.first_error:
        wanted = _with_implied(sheet, wanted, settings)
    return [
        Event(Topic.LABEL, span, label)
        for span, label in wanted.items()
        if label != labels.get(span)
    ]


def _with_implied(sheet: Sheet, wanted: _Wanted, settings: Settings) -> _Wanted:
    """Add what the first-error mark implies for the steps that have no label of their own."""
    spans = [step.span for step in sheet.steps if step.graded]
    after = {**sheet.work.labels, **wanted}
    own = {span: it for span, it in after.items() if it and it.how is not How.IMPLIED}
    error = next((s for s in spans if s in own and own[s].reward is Reward.INCORRECT), None)
    if error is None and sheet.first_error() is None:
        return wanted
    wanted = dict(wanted)
    for span in spans:
        if span in own:
            continue
        reward = Reward.CORRECT if error and span < error else Reward.INCORRECT
        label = after.get(span)
        if error is None:
            wanted[span] = None
        elif not label or label.reward is not reward:
            wanted[span] = Label(reward, How.IMPLIED, guidelines=settings.guidelines_version)
    return wanted
