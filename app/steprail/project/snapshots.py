"""Copies of a project to go back to."""

from pathlib import Path

from steprail.project.project import Project


def take_snapshot(project: Project, reason: str) -> Path | None:
    """`reason` is a word such as "merge". Call it outside any transaction."""
    return None
