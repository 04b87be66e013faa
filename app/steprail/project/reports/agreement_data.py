"""Measuring agreement in a project, and finding the steps behind it."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from steprail.domain.figures import Link, Page
from steprail.domain.questions import Question, reported
from steprail.domain.trace import Trace
from steprail.project.project import OnProgress, Project, quiet
from steprail.project.reports.agreement_page import page_of
from steprail.project.team.adjudication import Place
from steprail.quality.agreement import agreement_figures, answers, behind
from steprail.quality.agreement.ratings import Panel
from steprail.store.queries import label_arrays, scopes


def read_panel(
    project: Project,
    on_progress: OnProgress = quiet,
    timed: bool = False,
    only: Collection[int] | None = None,
) -> Panel:
    """Of the traces in the job, or `only` of those."""
    left_out = project.left_out()
    if only is not None:
        left_out = set(range(1, project.trace_count() + 1)).difference(only)
    asked = _questions(project)
    labels = label_arrays.read(project.db, on_progress, timed, left_out=left_out, questions=asked)
    return Panel.of(labels, project.settings.excluded_annotators)


def _questions(project: Project) -> list[Question]:
    return reported.with_ready_made(project.settings, project.questions())


def measure(
    project: Project, by: str | None = None, on_progress: OnProgress = quiet
) -> dict[str, Any]:
    """The JSON of `steprail agreement`."""
    check_field(project, by)
    return measure_panel(project, read_panel(project, on_progress), by)


def measure_panel(project: Project, panel: Panel, by: str | None = None) -> dict[str, Any]:
    report, excluded = agreement_figures.report(panel), project.settings.excluded_annotators
    own = {it.key for it in project.settings.questions}
    measured = answers.by_question(panel.labels.answers, _questions(project), excluded)
    report["questions"] = {key: it for key, it in measured.items() if key in own or it["units"]}
    report["rankings"] = answers.of_rankings(panel.labels.ranked, excluded)
    if by:
        ratings = panel.ratings(panel.counted).shared()
        groups = defaultdict(list)
        for number, meta in label_arrays.metas(project.db, np.unique(ratings.trace).tolist()):
            groups[Trace("", "", "", meta=meta).group(by)].append(number)
        report["by_meta"] = {"field": by, "groups": agreement_figures.by_group(ratings, groups)}
    return report


def measure_traces(
    project: Project, numbers: Collection[int], name_of: Callable[[str], str]
) -> dict[str, Any]:
    """As `measure`, of these traces only, and with people called as `name_of` says."""
    return measure_panel(project, read_panel(project, only=numbers).renamed(name_of))


def page(project: Project, by: str | None = None, on_progress: OnProgress = quiet) -> Page:
    return page_of(measure(project, by, on_progress), project.settings)


def steps_behind(project: Project, link: Link) -> list[Place]:
    return behind.steps(read_panel(project), link)


def check_field(project: Project, by: str | None) -> None:
    if by:
        scopes.check_field(project.db, by, or_object=True)
