"""What marking words, linking steps and being unsure do to a person's notes.

As in `label_actions`, every rule returns events and changes nothing.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from steprail.domain.labels import Link, Note
from steprail.domain.trace import Span, Step, joined, overlap
from steprail.domain.work import Event, Sheet, Topic


def changed(sheet: Sheet, span: Span, **values: Any) -> list[Event]:
    old = sheet.work.notes.get(span, Note())
    new = replace(old, **values)
    return [] if new == old else [Event(Topic.NOTE, span, None if new == Note() else new)]


def toggled(spans: Sequence[Span], words: Span) -> tuple[Span, ...]:
    """Words inside a mark take that mark away. Any others become one."""
    kept = [it for it in spans if not it[0] <= words[0] <= words[1] <= it[1]]
    return tuple(kept) if len(kept) < len(spans) else joined([*spans, words])


def steps_of(span: Span, steps: Sequence[Step]) -> range:
    """Those that hold the text. If the cut left all of it out, the step that follows it."""
    found = [index for index, step in enumerate(steps) if overlap(step, span)]
    if not found:
        later = (index for index, step in enumerate(steps) if step.start >= span[1])
        found = [next(later, len(steps) - 1)]
    return range(found[0], found[-1] + 1)


def marks_on(step: Step | Span, notes: Iterable[tuple[Span, Note]]) -> dict[str, Any]:
    """The wrong words, links and doubt that notes on the same text, cut otherwise, give a step."""
    first, last = step[:2]
    spans: list[Span] = []
    links: list[Link] = []
    unsure = False
    for span, note in notes:
        if not overlap(span, step):
            continue
        shift = span[0] - first
        spans += [(max(0, a + shift), min(last - first, b + shift)) for a, b in note.spans]
        # A part that is the very text linked to does not link to itself.
        links += [it for it in note.links if not it.start <= first <= last <= it.end]
        unsure = unsure or note.unsure
    inside = joined(it for it in spans if it[0] < it[1])
    return {"spans": inside, "links": tuple(dict.fromkeys(links)), "unsure": unsure}


def follow_the_text(sheet: Sheet, old: Sequence[Step], new: Sequence[Step]) -> list[Event]:
    """After a split or a merge. Tags, a comment and a rewrite were of the whole old step."""
    notes = [(it.span, sheet.work.notes[it.span]) for it in old if it.span in sheet.work.notes]
    events = []
    for span, _ in notes:
        events += changed(sheet, span, spans=(), links=(), unsure=False)
    for step in new:
        events += changed(sheet, step.span, **marks_on(step, notes))
    return events
