"""A trace in plain words, as the expert will meet it: for the previews of an import."""

from typing import NamedTuple

from steprail.domain.trace import Step
from steprail.domain.words import counted
from steprail.domain.work import TraceRecord

_MOST_STEPS, _MOST_CHARS = 60, 700


class StepOutline(NamedTuple):
    number: int
    facts: list[str]
    text: str


def _both_ends(text: str, most: int = _MOST_CHARS) -> str:
    """Choices and conclusions come last, so the middle is what is left out."""
    if len(text) <= most:
        return text
    left_out = counted(len(text) - most, "character")
    return f"{text[: most // 2]} … [{left_out} more] … {text[-(most // 2) :]}"


def heading(record: TraceRecord) -> str:
    graded = sum(step.graded for step in record.trace.steps)
    return f"{_both_ends(record.trace.id, 80)} · {counted(graded, 'step')} to grade"


def evidence(record: TraceRecord) -> list[tuple[str, str]]:
    """Each thing beside the steps, under its name."""
    trace = record.trace
    found = [("Problem", _both_ends(trace.problem, 3 * _MOST_CHARS) or "None")]
    found += [(f"Document: {it.title}", _both_ends(it.text, 300)) for it in trace.documents[:10]]
    found += [
        ("Image", it.name + ("" if it.sha256 else " (not in the file)")) for it in trace.images[:10]
    ]
    keys = {
        "Reference answer": trace.reference_answer,
        "Reference solution": trace.reference_solution,
    }
    return found + [(name, _both_ends(text, 300)) for name, text in keys.items() if text]


def steps(record: TraceRecord) -> list[StepOutline]:
    trace = record.trace
    return [
        StepOutline(number, _facts(record, step), _both_ends(trace.text_of(step)))
        for number, step in enumerate(trace.steps[:_MOST_STEPS], 1)
    ]


def more_steps(record: TraceRecord) -> str:
    more = len(record.trace.steps) - _MOST_STEPS
    return f"And {counted(more, 'more step')}." if more > 0 else ""


def _facts(record: TraceRecord, step: Step) -> list[str]:
    facts = [record.trace.speaker_of(step), step.kind.replace("_", " ")]
    labels = (work.labels.get(step.span) for work in record.works.values())
    facts += [f"labelled {it.reward.name.lower()}" for it in labels if it]
    for it in record.suggestions.get(step.span, ()):
        facts.append("scored" if it.reward is None else f"suggested {it.reward.name.lower()}")
    return list(filter(None, facts))


def as_text(record: TraceRecord) -> str:
    blocks = [heading(record)]
    named = evidence(record)
    named += [(f"Step {it.number} ({', '.join(it.facts)})", it.text) for it in steps(record)]
    blocks += [f"{name}\n    " + text.replace("\n", "\n    ") for name, text in named]
    return "\n".join(filter(None, [*blocks, more_steps(record)]))
