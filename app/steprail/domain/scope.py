"""A part of a project, as `--batch`, `--where` and `--guidelines` name it."""

from collections.abc import Iterable
from typing import NamedTuple

from steprail.domain.errors import SteprailError

OLD = "old"
"""Stands for every version of the guidelines but the current one."""


class Scope(NamedTuple):
    """With nothing set, the whole project."""

    batches: tuple[str, ...] = ()
    """A trace is in any of these."""
    where: tuple[str, ...] = ()
    """Its `meta` meets all of these, each written FIELD=VALUE."""
    guidelines: str = ""
    """It has a label that was given under this version, or under an OLD one."""

    @classmethod
    def of(
        cls,
        batch: str | Iterable[str] | None = None,
        where: str | Iterable[str] | None = None,
        guidelines: str | None = None,
    ) -> "Scope":
        return cls(_several(batch), _several(where), guidelines or "")

    def __bool__(self) -> bool:
        return any(self)

    @property
    def fields(self) -> list[tuple[str, str]]:
        found = []
        for condition in self.where:
            name, equals, value = condition.partition("=")
            if not equals or not name.strip():
                raise SteprailError(f"'{condition}' should be FIELD=VALUE.")
            found.append((name.strip(), value))
        return found

    @property
    def words(self) -> str:
        parts = [f"batch {name}" for name in self.batches] + list(self.where)
        if self.guidelines:
            parts.append(f"guidelines {self.guidelines}")
        return ", ".join(parts)


def _several(values: str | Iterable[str] | None) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values or ())
