"""Asking where a project's file is, or is to be."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from steprail.project.project import SUFFIX

_PROJECTS = f"Steprail projects (*{SUFFIX})"


def ask_existing_project(parent: QWidget) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, "Open project", "", _PROJECTS)
    return Path(name) if name else None


def ask_project_path(parent: QWidget, title: str, start: Path) -> Path | None:
    """It does not ask about replacing a file, since none is ever replaced."""
    keep = QFileDialog.Option.DontConfirmOverwrite
    name, _ = QFileDialog.getSaveFileName(parent, title, str(start), _PROJECTS, options=keep)
    return Path(name.removesuffix(SUFFIX) + SUFFIX) if name else None
