"""Every page of findings, for the dashboard and for the report."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from steprail.domain.errors import SteprailError
from steprail.domain.figures import Link, Page, Text
from steprail.domain.scope import Scope
from steprail.project.audit import rates, seen
from steprail.project.exporting.delivery import public_name
from steprail.project.exporting.files import refuse_projects
from steprail.project.hours import hours_page
from steprail.project.project import OnProgress, Project, quiet
from steprail.project.qualification import results
from steprail.project.reports import (
    agreement_data,
    annotators_page,
    importance_page,
    outcome_page,
    progress_page,
    rules_page,
    scorecard,
)
from steprail.project.reports.agreement_page import page_of
from steprail.project.reports.audience import VENDOR, client
from steprail.project.reports.summary_page import examples, summary
from steprail.project.team import held_back, packs
from steprail.project.team.adjudication import Place
from steprail.quality.agreement.annotators import report as annotator_figures

PAGES: dict[str, Callable[[Project, str | None, OnProgress], Page]] = {
    "Progress": progress_page.page,
    "Agreement": agreement_data.page,
    "Annotators": annotators_page.page,
    "Judges": scorecard.page,
    "Outcome": outcome_page.page,
    "Importance": importance_page.page,
    "Review": rates.page,
    "Rules": rules_page.page,
    "Hours": hours_page.page,
    "Qualification": results.page,
}


class Report(NamedTuple):
    name: str
    pages: list[Page]
    data: dict[str, Any]
    """The JSON of `steprail report`."""


def gather(
    project: Project, by: str | None = None, on_progress: OnProgress = quiet, internal: bool = False
) -> Report:
    """Unless it is `internal`, it covers only what may be delivered, fit for the client."""
    packs.refuse_to_deliver_a_trial(project)
    agreement_data.check_field(project, by)
    audience, kept_out = VENDOR, set[int]()
    if not internal:
        kept_out = {it.number for it in project.listed(project.numbers()) if it.gold}
        kept_out |= {it.number for it in held_back.find(project)}
        project, audience = project.without(kept_out), client(project)

    def part(index: int, title: str) -> OnProgress:
        return lambda done, words: on_progress((index + done) / 5, f"{title}: {words}")

    pages = {"Progress": progress_page.page(project, by, part(0, "Progress"), audience)}
    panel = agreement_data.read_panel(project, part(1, "Agreement"), timed=internal)
    panel = panel.renamed(audience.name_of)
    pages["Agreement"] = page_of(agreement_data.measure_panel(project, panel, by), project.settings)
    people = annotator_figures(panel, project.settings.first_error)
    people_page = annotators_page.page_of if internal else annotators_page.client_page_of
    pages["Annotators"] = people_page(people)
    pages["Judges"] = scorecard.page(project, by, part(2, "Judges"), audience)
    pages["Outcome"] = outcome_page.page(project, by, part(3, "Outcome"))
    pages["Importance"] = importance_page.page(project, by, part(4, "Importance"), audience)
    data = dict(pages["Outcome"].data)
    for title in ("Progress", "Agreement", "Annotators", "Judges", "Importance"):
        own, key = pages[title].data, title.lower()
        data[key] = own[key] if list(own) == [key] else own
    if internal:
        pages["Review"] = rates.page(project, by, lambda _, it: on_progress(1, f"Review: {it}"))
        data |= pages["Review"].data
    if project.settings.rules:
        pages["Rules"] = rules_page.page(project, by, lambda _, it: on_progress(1, f"Rules: {it}"))
        data["rules"] = pages["Rules"].data
    measured = [it for it in pages.values() if not _is_empty(it)]
    lacking = [it.title for it in pages.values() if _is_empty(it)]
    first = summary(project, data, lacking, len(kept_out))
    name = project.path.stem if internal else public_name(project, project.people())
    return Report(name, [first, *measured, *examples(project, panel, audience)], data)


def _is_empty(page: Page) -> bool:
    """It only says what to do to fill it, which is no use to a client."""
    return all(isinstance(it, Text) and it.style == "plain" for it in page.blocks)


def check_target(project: Project, out: Path) -> None:
    if out.is_dir():
        raise SteprailError(f"{out} is a folder. Name the file to write.")
    refuse_projects(project, [out])


class PageReader:
    """Lives in a helper process, for the dashboard. It holds the project open only to read."""

    def __init__(self, path: str) -> None:
        self._path = path

    def page(self, title: str, by: str | None, viewer: str, scope: Scope) -> Page:
        """A title that is not among PAGES gives the viewer's own record."""
        with Project(self._path) as project:
            if title not in PAGES:
                return annotators_page.own_page(project, viewer)
            return PAGES[title](project.narrowed(scope), by, quiet)

    def steps_behind(self, link: Link, viewer: str, scope: Scope) -> tuple[list[Place], int]:
        """Those that the viewer may see, and how many others there are."""
        with Project(self._path) as project:
            steps = agreement_data.steps_behind(project.narrowed(scope), link)
            shown = seen.fit_to_see(project, viewer, steps)
        return shown, len(steps) - len(shown)
