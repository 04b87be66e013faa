"""Asking where a report goes, and having a helper process write it."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from steprail.domain.scope import Scope
from steprail.system.helper_process import HelperProcess
from steprail.system.jobs import Errand
from steprail.ui.widgets.progress import wait_for
from steprail.ui.window import Window


def save_report(
    window: Window,
    parent: QWidget | None = None,
    by: str | None = None,
    scope: Scope | None = None,
    internal: bool = False,
) -> str:
    """Returns what it did, in words."""
    project, parent = window.state.project, parent or window
    kind = "internal-report" if internal else "report"
    start = project.path.with_name(f"{project.path.stem}-{kind}.html")
    title = "Save an internal report" if internal else "Save a report for the client"
    name, _ = QFileDialog.getSaveFileName(parent, title, str(start), "HTML (*.html)")
    if not name:
        return ""
    window.workspace.flush()
    writer = "steprail.ui.reports.report_writer:ReportWriter"
    job = project.path, Path(name), by, scope or Scope(), internal
    # It reports no progress, and can be cancelled only by ending its process.
    errand = Errand[str](
        lambda it: it.hold(HelperProcess("report's writer", writer, *job)).call("run")
    )
    return wait_for(parent, "Writing the report", errand) or ""
