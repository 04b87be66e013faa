"""Copies of a project to go back to."""

from pathlib import Path

from steprail.project.project import Project
from steprail.store import snapshots


def take_snapshot(project: Project, reason: str) -> Path:
    """`reason` is a word such as "merge". Call it outside any transaction.

    It raises if the project is damaged, or if there is no room for the snapshot anywhere.
    """
    return snapshots.take_before(project.db, reason)
