"""Which names are one person's, and what the client calls them."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from steprail.domain.trace import digest

GOLD = "gold"
IMPORTED = "imported"
RESOLVED = "resolved"
"""The annotator of a resolved row."""
_RULINGS = " (rulings)"


def name_on_imported_labels(gold: bool) -> str:
    """Whose a file's labels are, if neither the file nor the lead names anyone."""
    return GOLD if gold else IMPORTED


def rulings_of(lead: str) -> str:
    """The name that a person's rulings are filed under, so that none replaces their own label."""
    return person_of(lead) + _RULINGS


def holds_rulings(name: str) -> bool:
    return name.endswith(_RULINGS)


def person_of(name: str) -> str:
    """Whose labels or rulings the name holds."""
    return name.removesuffix(_RULINGS)


def is_excluded(name: str, excluded: Collection[str]) -> bool:
    return person_of(name) in excluded


def folded(name: str) -> str:
    """The same for names that differ only in case or spaces."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def tidy(name: str) -> str:
    return " ".join(name.split())


class Rename(NamedTuple):
    old: str
    new: str
    joins: bool
    """Whether `new` was already someone's name. If so, that person's pseudonym holds."""


class _Person(NamedTuple):
    name: str
    first_name: str
    """The name before any rename, from which the pseudonym is made."""


class People:
    """It depends on which names and renames a project has, and not on how they got there."""

    def __init__(
        self,
        names: Iterable[str],
        dealt: Collection[str] = (),
        renames: Sequence[Rename] = (),
        secret: str = "",
    ) -> None:
        """`secret` keeps a client from trying names against the pseudonyms."""
        self.spellings = {*names, *dealt}
        self._secret = secret
        self._admitted: dict[str, str] = {}
        self._by_folded: dict[str, _Person] = {}

        def preference(name: str) -> tuple[bool, bool, bool, str]:
            return name not in dealt, name != tidy(name), name.isupper(), name

        for name in sorted(map(person_of, self.spellings), key=preference):
            self._known_as(name)
        for rename in renames:
            self._rename(rename)
        self._by_pseudonym = {self._disguised(it): it for it in self._by_folded}

    def __contains__(self, name: str) -> bool:
        return self._find(name) is not None

    def name_of(self, name: str) -> str:
        """The one name under which the work of this spelling, old name or pseudonym is filed."""
        person = self._find(name)
        if person is None:
            return tidy(name)
        return rulings_of(person.name) if holds_rulings(name) else person.name

    def admit(self, name: str) -> str:
        """As `name_of`. A newcomer's first spelling holds for those that follow."""
        if name not in self._admitted:
            if name not in self:
                self._known_as(tidy(person_of(name)))
            self._admitted[name] = self.name_of(name)
        return self._admitted[name]

    def first_name(self, name: str) -> str:
        person = self._find(name)
        return person.first_name if person else person_of(name)

    def is_pseudonym(self, name: str) -> bool:
        return person_of(name) in self._by_pseudonym

    def pseudonym(self, name: str) -> str:
        """A rename does not change it. GOLD, IMPORTED and RESOLVED are nobody's name, and stay."""
        if name in (GOLD, IMPORTED, RESOLVED):
            return name
        disguised = self._disguised(folded(self.first_name(name)))
        return rulings_of(disguised) if holds_rulings(name) else disguised

    def _disguised(self, key: str) -> str:
        # Digits only, since letters could spell a name.
        return f"expert-{int(digest(self._secret, key), 16) % 10**10:010}"

    def _find(self, name: str) -> _Person | None:
        name = person_of(name)
        return self._by_folded.get(folded(name)) or self._by_folded.get(
            self._by_pseudonym.get(name, name)
        )

    def _known_as(self, name: str) -> _Person:
        return self._by_folded.setdefault(folded(name), _Person(name, name))

    def _rename(self, rename: Rename) -> None:
        old, new = self._known_as(rename.old), self._known_as(rename.new)
        renamed = _Person(rename.new, (new if rename.joins else old).first_name)
        for key, person in self._by_folded.items():
            if person in (old, new):
                self._by_folded[key] = renamed
