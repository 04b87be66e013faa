"""Every question that a project has asked, so that old answers keep their meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from steprail.domain.questions import Question


def ever_asked(current: Sequence[Question], kept: Iterable[Question]) -> list[Question]:
    """Today's, with the choices that they once had, and then those that are no longer asked.

    Of several versions, the first keeps the name.
    """
    found = {(it.name, it.version): it for it in current}
    for old in kept:
        known = found.setdefault((old.name, old.version), replace(old, required=False))
        gone = [it for it in old.choices if it not in (*known.choices, *known.retired)]
        found[old.name, old.version] = replace(known, retired=(*known.retired, *gone))
    holders: dict[str, str] = {}
    return [
        replace(it, superseded=holders.setdefault(name, version) != version)
        for (name, version), it in found.items()
    ]


def replaced(old: Iterable[Question], new: Iterable[Question]) -> list[tuple[Question, Question]]:
    """Each question whose name now stands for another version, with that version."""
    before = {it.name: it for it in old if not it.ready_made}
    pairs = ((before[it.name], it) for it in new if it.name in before)
    return [(was, now) for was, now in pairs if was.version != now.version]


def what_differs(old: Question, new: Question) -> str:
    """Between two versions, in a word or two."""
    if old.on != new.on:
        return "place (step or trace)"
    if old.form is not new.form:
        return "kind of answer"
    return "scale" if (old.scale, old.ends) != (new.scale, new.ends) else "wording"
