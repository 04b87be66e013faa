"""Removing a trace's text, and all that was said about it, from a file for good.

Its row keeps the key and the id, so that no merge or import brings it back. Its events keep their
numbers and lose their content, so that a file still shows how far it had got.
"""

import os
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from sqlite3 import Connection

from steprail.store.file.database import Database
from steprail.store.file.new_file import drafting
from steprail.store.queries import materials, properties, search, traces
from steprail.store.schema.bulk import AMONG, column, fetch, in_pages
from steprail.store.schema.tables import ERASED
from steprail.store.team import decisions, trials
from steprail.store.team.decisions import Decision

UNFINISHED = "erasure unfinished"
"""A property: free pages, snapshots or the sync folder may still hold erased text."""
_PAGE = 200
_STATEMENTS = (
    f"""UPDATE traces SET removed = {ERASED}, graded_steps = 0, strategy = NULL,
        reference_answer = NULL, final_answer = NULL, problem = '', meta = '{{}}', steps = '[]',
        text = '', extras = NULL, materials = NULL WHERE number {AMONG}""",
    f"UPDATE events SET reward = NULL, how = NULL, detail = NULL WHERE trace {AMONG}",
    *(
        f"DELETE FROM {table} WHERE trace {AMONG}"
        for table in ("latest", "rivals", "progress", "suggestions", "states", "document_uses")
    ),
    # The row stays, so that the batch's name still means something.
    f"""UPDATE additions SET detail = '{{"events":[],"suggestions":[],"gold":false}}'
        WHERE trace {AMONG}""",
)


def apply(connection: Connection) -> int:
    """Erase what the decisions say and the file still holds. Returns how many traces that is."""
    keys = decisions.erased_keys(connection)
    fetch(connection, f"UPDATE deals SET comment = '' WHERE key {AMONG}", keys)
    query = f"SELECT number FROM traces WHERE key {AMONG} AND removed IS NOT {ERASED}"
    numbers = column(connection, query, keys)
    if not numbers:
        return 0
    for page in in_pages(numbers, _PAGE):
        for number, trace in traces.load(connection, page).items():
            search.forget(connection, number, trace)
            properties.remove(connection, trials.key_property(trace.key))
    for statement in _STATEMENTS:
        fetch(connection, statement, numbers)
    materials.remove_unused(connection)
    search.purge(connection)
    properties.remove(connection, "seal")  # It covers the events that were just emptied.
    return len(numbers)


def apply_to_snapshot(path: Path, erasures: Collection[Decision]) -> None:
    """The snapshot keeps its date and all else that it holds."""
    facts = path.stat()
    with closing(Database(path, write=False, untouched=True)) as db, db.read() as connection:
        knows = {it.subject for it in erasures} <= decisions.erased_keys(connection)
        if knows and not properties.get(connection, UNFINISHED):
            return
    with drafting(path) as draft:
        with closing(Database(path, write=False, untouched=True)) as db:
            db.copy_to(draft, lambda _: None)
        draft.execute("BEGIN")
        decisions.save(draft, erasures)
        apply(draft)
        properties.remove(draft, UNFINISHED)
        draft.commit()
        draft.execute("PRAGMA journal_mode=OFF")  # In memory, it would hold the whole file.
        draft.execute("VACUUM")
    os.utime(path, ns=(facts.st_atime_ns, facts.st_mtime_ns))
