"""Every page of findings, for the dashboard and for the report."""

from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from steprail.domain.errors import SteprailError
from steprail.domain.figures import Block, Excerpt, Link, Page, Text
from steprail.domain.labels import How, Note
from steprail.domain.resolution import votes
from steprail.domain.trace import Span
from steprail.domain.words import counted
from steprail.project import agreement, annotators, importance, outcome, scorecard, team_progress
from steprail.project.agreement_page import page_of
from steprail.project.exporting import refuse_projects
from steprail.project.project import OnProgress, Project, quiet
from steprail.quality import behind
from steprail.quality.annotators import report as annotator_figures
from steprail.quality.panel import Panel

PAGES: dict[str, Callable[[Project, str | None, OnProgress], Page]] = {
    "Progress": team_progress.page,
    "Agreement": agreement.page,
    "Annotators": annotators.page,
    "Judges": scorecard.page,
    "Outcome": outcome.page,
    "Importance": importance.page,
}
MOST_EXCERPTS = 25
_STEP_CHARS, _OTHER_CHARS = 1500, 300


class Report(NamedTuple):
    name: str
    pages: list[Page]
    data: dict[str, Any]
    """The JSON of `steprail report`."""


def gather(project: Project, by: str | None = None, on_progress: OnProgress = quiet) -> Report:
    agreement.check_field(project, by)

    def part(index: int, title: str) -> OnProgress:
        return lambda done, words: on_progress((index + done) / 5, f"{title}: {words}")

    pages = {"Progress": team_progress.page(project, by, part(0, "Progress"))}
    panel = agreement.read_panel(project, part(1, "Agreement"), timed=True)
    pages["Agreement"] = page_of(agreement.measure_panel(project, panel, by), project.settings)
    pages["Annotators"] = annotators.page_of(annotator_figures(panel))
    disputes = list(_disputes(project, panel))
    for index, title in enumerate(("Judges", "Outcome", "Importance"), 2):
        pages[title] = PAGES[title](project, by, part(index, title))
    data = dict(pages["Outcome"].data)
    for title in ("Progress", "Agreement", "Annotators", "Judges", "Importance"):
        own, key = pages[title].data, title.lower()
        data[key] = own[key] if list(own) == [key] else own
    sample = [Page("Disputed steps", disputes)] if disputes else []
    return Report(project.path.stem, [*pages.values(), *sample], data)


def check_target(project: Project, out: Path) -> None:
    if out.is_dir():
        raise SteprailError(f"{out} is a folder. Name the file to write.")
    refuse_projects(project, [out])


def _disputes(project: Project, panel: Panel) -> Iterator[Block]:
    steps = behind.steps(panel, ("disputed",))
    if len(steps) > MOST_EXCERPTS:
        yield Text(f"A random {MOST_EXCERPTS} of the {counted(len(steps), 'disputed step')}.")
        steps = sorted(Random(0).sample(steps, MOST_EXCERPTS))
    yield from (_excerpt(project, *step) for step in steps)


def _excerpt(project: Project, number: int, span: Span) -> Excerpt:
    dossier, settings = project.dossier(number), project.settings
    trace, remarks = dossier.trace, []
    for name, label in votes(dossier, settings.excluded_annotators).get(span, {}).items():
        note = dossier.works[name].notes.get(span, Note())
        said = f"{name}: {settings.name_of(label.reward)}"
        said += " (the suggestion)" if label.how is How.CONFIRMED else ""
        said += f" [{', '.join(note.tags)}]" if note.tags else ""
        remarks.append(_clipped(f"{said}. {note.comment}" if note.comment else said))
    cuts = (trace.steps, *(work.cut or () for work in dossier.works.values()))
    places = (at for cut in cuts for at, step in enumerate(cut, 1) if step.span == span)
    title = f"{_clipped(trace.id)}, step {next(places, '')}"
    return Excerpt(
        title, _clipped(trace.problem), _clipped(trace.text_of(span), _STEP_CHARS), remarks
    )


def _clipped(text: str, most: int = _OTHER_CHARS) -> str:
    return text if len(text) <= most else text[:most] + " […]"


class Reader:
    """Lives in a helper process for the dashboard. It holds the project open only while it reads."""

    def __init__(self, path: str) -> None:
        self._path = path

    def page(self, title: str, by: str | None) -> Page:
        with Project(self._path) as project:
            return PAGES[title](project, by, quiet)

    def own_page(self, name: str) -> Page:
        with Project(self._path) as project:
            return annotators.own_page(project, name)

    def steps_behind(self, link: Link) -> list[tuple[int, Span]]:
        with Project(self._path) as project:
            return agreement.steps_behind(project, link)
