"""Finding the traces that a scope names."""

import json
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from steprail.domain.errors import SteprailError
from steprail.domain.scope import OLD, Scope
from steprail.domain.settings import Settings
from steprail.domain.words import first_few
from steprail.store.file.database import Connection, Database
from steprail.store.queries import events, meta_fields, properties, search, traces
from steprail.store.schema.codec import dumps
from steprail.store.team import batches

_PAGE = 100
_LISTED_DEPTH = 4
"""Earlier releases listed no field that lies deeper."""


def numbers(db: Database, scope: Scope, settings: Settings) -> set[int]:
    """A batch that only added labels to older traces stands for those traces."""
    parts: list[set[int]] = []
    with db.read() as connection:
        for_batches: set[int] = set()
        for name in batch_names(connection, scope.batches):
            brought = batches.numbers_in(connection, [name])
            for_batches |= brought or batches.added_to(connection, [name])
        if scope.batches:
            parts.append(for_batches)
        if scope.where:
            parts.append(set(search.find(connection, (), scope.fields)))
    for name, _ in scope.fields:
        check_field(db, name)
    if scope.guidelines:
        parts.append({number for number, _ in labelled_under(db, scope.guidelines, settings)})
    return set.intersection(*parts)


def batch_names(connection: Connection, given: Sequence[str]) -> list[str]:
    """A batch that is named after its file also answers to that name without its ending."""
    known = [batch.name for batch in batches.every(connection)] if given else []
    found = []
    for name in given:
        fitting = [name] if name in known else [it for it in known if PurePath(it).stem == name]
        if len(fitting) != 1:
            listed = first_few(known, 30) or "none"
            raise SteprailError(f"No batch is called '{name}'. The batches: {listed}.")
        found += fitting
    return found


def labelled_under(db: Database, version: str, settings: Settings) -> Iterator[tuple[int, str]]:
    """Each trace and person with a label under this version of the guidelines, or an OLD one."""
    current = settings.guidelines_version
    with db.read() as connection:
        total = traces.count(connection)
        known = {current, *properties.guidelines(connection)}
    for first in range(1, total + 1, _PAGE):
        with db.read() as connection:
            used = events.guidelines_used(connection, first, first + _PAGE - 1)
        for number, name, own in used:
            known.add(own)
            if own == version or (version == OLD and own != current):
                yield number, name
    if version not in (OLD, *known):
        listed = ", ".join(sorted(known))
        raise SteprailError(f"The guidelines have no version '{version}'. Give {OLD}, or {listed}.")


def has_field(db: Database, name: str, or_object: bool = False) -> bool:
    """Whether any trace's meta has it. The traces are read only if the list may lack it."""

    def fits(field: str) -> bool:
        return field == name or (or_object and field.startswith(f"{name}."))

    with db.read() as connection:
        listed, total = meta_fields.listed(connection), traces.count(connection)
    if any(map(fits, listed)):
        return True
    if len(listed) < meta_fields.MOST_LISTED and name.count(".") < _LISTED_DEPTH:
        return False
    # A name typed at a terminal may hold bytes that are no text, which SQLite refuses.
    last_part = dumps(name.rpartition(".")[2].encode(errors="replace").decode())[1:-1]
    for first in range(1, total + 1, _PAGE):
        with db.read() as connection:
            metas = traces.metas_holding(connection, last_part, first, first + _PAGE - 1)
        if any(fits(it) for meta in metas for it, _ in meta_fields.leaves(json.loads(meta))):
            return True
    return False


def check_field(db: Database, name: str, or_object: bool = False) -> None:
    if not has_field(db, name, or_object):
        with db.read() as connection:
            names = meta_fields.listed(connection)
        listed = first_few(names, 30) or "none"
        if len(names) >= meta_fields.MOST_LISTED:
            listed += ", at least"
        raise SteprailError(f"No trace has a field '{name}' in its meta. The fields: {listed}.")
