"""What a model is given with the problem: the trace's documents, and who spoke each step."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from steprail.domain.trace import Document, Kind, Step, Trace
from steprail.domain.words import counted

CANNOT_SEE = "The model cannot see images, so it passes over this trace."
_LEAST_WORTH_READING = 100
"""Characters of a document. With less room than that, the documents are left out."""
_NAMED_IN_NOTE, _LONGEST_TITLE = 3, 60


class Problem(NamedTuple):
    """A problem with its documents, as a model reads it."""

    text: str
    note: str = ""
    """Says which documents were cut."""


def can_judge(trace: Trace) -> bool:
    """No model here can see an image."""
    return not trace.images


def passed_over(traces: int) -> list[str]:
    """A run's warning, if it met any trace that it cannot judge."""
    words = f"Left out: {counted(traces, 'trace')} with images, which the model cannot see."
    return [words] if traces else []


def with_documents(problem: str, documents: Sequence[Document], most: int | None = None) -> Problem:
    """Each document is cut to `most` characters, so that the short ones stay whole."""
    if most == 0:
        return Problem(problem, _note("Judged without", documents))
    parts, cut = [], []
    for document in documents:
        text = document.text[:most]
        if len(text) < len(document.text):
            cut.append(document)
            text += "\n(The rest of this document is left out.)"
        parts.append(f"[Document: {document.title}]\n{text}\n[End of document]\n\n")
    return Problem("".join(parts) + problem, _note("Judged on only the start of", cut))


def ever_shorter(problem: str, documents: Sequence[Document]) -> Iterator[Problem]:
    """For a model that only says when a prompt is too long. The last has no documents."""
    return (with_documents(problem, documents, most) for most in falling_limits(documents))


def falling_limits(documents: Sequence[Document]) -> Iterator[int | None]:
    """On the characters of each document: none at first, and at last 0."""
    yield None
    most = max((len(it.text) for it in documents), default=0)
    while (most := most * 2 // 3) >= _LEAST_WORTH_READING:
        yield most
    if documents:
        yield 0


def longest_fitting(
    problem: str, documents: Sequence[Document], fits: Callable[[str], bool]
) -> Problem:
    """As much of the documents as `fits` allows, to within a hundredth."""
    whole = with_documents(problem, documents)
    if not documents or fits(whole.text):
        return whole
    best = with_documents(problem, documents, 0)
    low, high = _LEAST_WORTH_READING, max(len(it.text) for it in documents)
    while high - low > low // 100:
        middle = (low + high) // 2
        if fits((tried := with_documents(problem, documents, middle)).text):
            best, low = tried, middle
        else:
            high = middle
    return best


def spoken(trace: Trace, step: Step) -> str:
    """The step's text, after its speaker's name. A turn that is the problem stays as it is."""
    text, speaker = trace.text_of(step), trace.speaker_of(step)
    is_problem = step.kind is Kind.USER and text == trace.problem
    return f"[{speaker}] {text}" if speaker and not is_problem else text


def left_out_note(start: int) -> str:
    """For a step that was read with only the steps from this index on."""
    missing = f"steps 1 to {start}" if start > 1 else "step 1"
    return f"Judged without {missing}, which did not fit in the context." if start else ""


def _note(lead: str, documents: Sequence[Document]) -> str:
    if not documents:
        return ""
    names = ", ".join(f"“{it.title[:_LONGEST_TITLE]}”" for it in documents[:_NAMED_IN_NOTE])
    if others := len(documents[_NAMED_IN_NOTE:]):
        names += f" and {counted(others, 'other document')}"
    return f"{lead} {names}, which did not fit in the context."
