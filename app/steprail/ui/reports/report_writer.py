"""Writes the report for the window, in a helper process. It imports no Qt."""

from pathlib import Path

from steprail.domain.scope import Scope
from steprail.project import Project
from steprail.project.reports import report
from steprail.render.report import write_report


class ReportWriter:
    def __init__(self, path: Path, out: Path, by: str | None, scope: Scope, internal: bool) -> None:
        self._scope, self._internal = scope, internal
        self._path, self._out, self._by = path, out, by

    def run(self) -> str:
        with Project(self._path) as project:
            report.check_target(project, self._out)
            found = report.gather(project.narrowed(self._scope), self._by, internal=self._internal)
        write_report(self._out, found.name, found.pages)
        return f"Saved the report as {self._out}."
