"""Changing a person's name, or joining two names into one person."""

from typing import NamedTuple

from steprail.domain.dealing import check_names
from steprail.domain.errors import SteprailError
from steprail.domain.people import GOLD, IMPORTED, RESOLVED, People, folded, holds_rulings, tidy
from steprail.domain.words import counted, first_few
from steprail.project.project import Project
from steprail.project.recovery.snapshots import take_snapshot
from steprail.project.team import conflicts, packs
from steprail.store.queries import progress
from steprail.store.team import deals, decisions


class Renamed(NamedTuple):
    old: str
    new: str
    joined: bool
    conflicts: int
    """Where the two names had said different things."""
    excluded: bool

    @property
    def summary(self) -> str:
        if not self.joined:
            return f"{self.old} is now called {self.new}, also in work that comes back later."
        words = f"{self.old} and {self.new} are now one person, {self.new}."
        if self.excluded:
            words += " One was left out of exports, so now both are: see excluded_annotators."
        if self.conflicts:
            found = counted(self.conflicts, "conflict")
            words += f" Their work has {found}, which `steprail merge --conflicts` lists."
        return words


def would_join(people: People, old: str, new: str) -> bool:
    return new in people and people.name_of(new) != people.name_of(old)


def rename(project: Project, old: str, new: str) -> Renamed:
    """No event changes. Joining cannot be undone, so a snapshot is taken first.

    A label on hidden gold stays in the gold score, even if the other name had practised that trace.
    """
    packs.refuse_in_a_pack(project, "Renaming")
    people, new = project.people(), tidy(new)
    if old not in people or holds_rulings(old):
        known = first_few(project.annotators(), 30) or "none yet"
        raise SteprailError(f"Nobody is called '{old}'. The annotators: {known}.")
    reserved = holds_rulings(new) or folded(new) in (GOLD, IMPORTED, RESOLVED)
    if not new or reserved or people.is_pseudonym(new):
        raise SteprailError(f"'{new}' cannot be a person's name.")
    old, joins = people.name_of(old), would_join(people, old, new)
    if old in project.query(deals.people):
        check_names([new])
    if joins:
        new = people.name_of(new)
        take_snapshot(project, "rename")
    with project.db.write() as connection:
        kind = decisions.DecisionKind.JOIN if joins else decisions.DecisionKind.RENAME
        decisions.record(connection, kind, [(old, new)])
        progress.refile(connection)
    project.reload()
    clashes = sum(it.annotator == new for it in conflicts.find(project)) if joins else 0
    return Renamed(old, new, joins, clashes, new in project.settings.excluded_annotators)
