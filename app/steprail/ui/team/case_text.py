"""What adjudication's screen says around the step."""

from collections.abc import Iterator

from steprail.domain.questions import STEP
from steprail.domain.trace import Span, overlap
from steprail.domain.words import counted
from steprail.project.team.adjudication import Case
from steprail.render.html import Rendered, render_step
from steprail.ui.evidence import pages
from steprail.ui.widgets.plain_text import as_html, clipped

LONGEST_PART = 80


def place(case: Case) -> str:
    trace = case.trace
    name = f"{trace.id[:60]} (gold)" if trace.gold else trace.id[:60]
    if case.asked and case.asked.question.on != STEP:
        return name
    words = f"{name}, step {case.position + 1} of {len(case.steps)}"
    speaker = " ".join(trace.speaker_of(case.steps[case.position]).split())[:40]
    return f"{words}, by {speaker}" if speaker else words


def reach(case: Case, span: Span) -> str:
    """What a label is on, if its author split the step or merged it with others."""
    if span == case.steps[case.position].span:
        return ""
    covered = [number for number, step in enumerate(case.steps, 1) if overlap(step, span)]
    if len(covered) > 1:
        return f"On steps {covered[0]} to {covered[-1]} together"
    words = " ".join(case.trace.text_of(span).split())
    return f"On the part “{clipped(words, LONGEST_PART)}”"


def earlier(case: Case, first: int, key: str, dark: bool) -> Iterator[Rendered | str]:
    if first:
        more = f"Press {key} for the {counted(first, 'step')} before."
        yield f'<p class="muted"><i>{as_html(more)}</i></p>'
    for index in range(first, case.position):
        step = case.steps[index]
        yield f'<p class="gap muted">{as_html(pages.step_title(case.trace, index, step))}</p>'
        yield render_step(case.trace.text_of(step), step.kind, dark)
