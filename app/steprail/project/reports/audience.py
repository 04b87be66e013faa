"""Who a report is for, and so how it names people."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from steprail.project.project import Project


class Audience(NamedTuple):
    """As it stands, the vendor."""

    internal: bool = True
    name_of: Callable[[str], str] = str


VENDOR = Audience()


def client(project: Project) -> Audience:
    return Audience(False, cache(project.people().pseudonym))
