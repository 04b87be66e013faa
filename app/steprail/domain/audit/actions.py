"""What a reviewer's key does to their findings and their rulings."""

import os
from dataclasses import replace

from steprail.domain.audit.findings import ACCEPTED, CORRECTED, RETURNED, Audit, Finding
from steprail.domain.audit.sample import Item
from steprail.domain.label_actions import Refused, new_label
from steprail.domain.labels import How, Reward
from steprail.domain.settings import Settings
from steprail.domain.work import Event, Topic, Work


def finding_of(own: Work, item: Item) -> Finding | None:
    """What this reviewer has said of this very label, in this queue."""
    same = item.person, item.seen, item.queue
    findings = own.audits.get(item.span, Audit()).findings
    return next((it for it in findings if (it.person, it.seen, it.queue) == same), None)


def count_reviewed(own: Work) -> int:
    """The labels on which they have a finding, and the other steps on which they have ruled."""
    labels = {(span, it.person) for span, audit in own.audits.items() for it in audit.findings}
    return len(labels) + len({*own.labels, *own.notes} - own.audits.keys())


def judge(
    own: Work, item: Item, step: int, reward: Reward, comment: str, settings: Settings
) -> list[Event]:
    """The person's own reward accepts their label, and any other corrects it."""
    if reward is item.label.reward:
        return _file(own, item, _new(item, step, ACCEPTED, comment), settings)
    if reward not in settings.rewards:
        raise Refused("This project has no neutral label.")
    finding = replace(_new(item, step, CORRECTED, comment), correction=reward)
    return _file(own, item, finding, settings)


def send_back(own: Work, item: Item, step: int, comment: str, settings: Settings) -> list[Event]:
    if not item.has_pack:
        raise Refused(f"{item.person} has no pack to send it back in. Correct it instead.")
    return _file(own, item, _new(item, step, RETURNED, comment), settings)


def take_back(own: Work, item: Item, settings: Settings) -> list[Event]:
    return _file(own, item, None, settings) if finding_of(own, item) else []


def explain(own: Work, item: Item, comment: str, settings: Settings) -> list[Event]:
    old = finding_of(own, item)
    if not old or old.comment == comment:
        return []
    return _file(own, item, replace(old, comment=comment), settings)


def _new(item: Item, step: int, decision: str, comment: str) -> Finding:
    name = os.urandom(8).hex()
    return Finding(name, item.person, item.seen, item.queue, decision, step, comment=comment)


def _file(own: Work, item: Item, new: Finding | None, settings: Settings) -> list[Event]:
    """Puts `new` in the place of their finding on the item, and brings their ruling into line."""
    old = finding_of(own, item)
    findings = [it for it in own.audits.get(item.span, Audit()).findings if it is not old]
    findings += [new] if new else []
    events = [Event(Topic.AUDIT, item.span, Audit(tuple(findings)) if findings else None)]
    ruling, reward = own.labels.get(item.span), _corrected_to(findings, new, item)
    adjudicated = ruling is not None and not ruling.on_review
    if adjudicated and not (new and new.decision == CORRECTED):
        return events  # Only a correction changes what they ruled in adjudication.
    if reward is (ruling.reward if ruling else None):
        return events
    label = None
    if reward is not None:
        label = replace(new_label(settings, reward, How.ADJUDICATED), on_review=not adjudicated)
    return [*events, Event(Topic.LABEL, item.span, label)]


def _corrected_to(findings: list[Finding], new: Finding | None, item: Item) -> Reward | None:
    """Their last word on the step, once they have corrected anyone's label on it."""
    corrections = [it.correction for it in findings if it.correction is not None]
    if not corrections:
        return None
    return item.label.reward if new and new.decision == ACCEPTED else corrections[-1]
