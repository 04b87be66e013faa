"""Finding the traces that a scope names."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath

from steprail.domain.errors import SteprailError
from steprail.domain.scope import OLD, Scope
from steprail.domain.settings import Settings
from steprail.domain.words import first_few
from steprail.store import batches, events, properties, search, traces
from steprail.store.database import Connection, Database

_PAGE = 100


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
            _check_fields(connection, [name for name, _ in scope.fields])
            parts.append(set(search.find(connection, (), scope.fields)))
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


def _check_fields(connection: Connection, names: Sequence[str]) -> None:
    known = properties.get(connection, "meta_keys", [])
    for name in names:
        if name not in known:
            listed = first_few(known, 30) or "none"
            raise SteprailError(f"No trace has a field '{name}' in its meta. The fields: {listed}.")
