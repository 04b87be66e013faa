"""What a trace holds beside its problem and text: documents, images, speakers and the like.

The column `traces.materials` has them as JSON, and is NULL for a trace with none. It names each
document and image by its SHA-256, and their tables hold each once, however many traces share it.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Set
from sqlite3 import Connection
from typing import Any

from steprail.domain.trace import LOST, Document, Image, Part, Trace
from steprail.store.queries import search
from steprail.store.schema.bulk import AMONG, column, fetch, insert_rows, value
from steprail.store.schema.codec import KINDS, dumps

_USED_IMAGES = """SELECT json_extract(image.value, '$[2]')
    FROM traces, json_each(materials, '$.images') AS image WHERE materials NOT NULL"""
_USED_DOCUMENTS = """SELECT json_extract(document.value, '$[1]')
    FROM traces, json_each(materials, '$.documents') AS document WHERE materials NOT NULL"""


def hash_of(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def document_hashes(traces: Iterable[Trace]) -> dict[str, str]:
    """By text, so that one which many of the traces share is hashed once."""
    texts = dict.fromkeys(it.text for trace in traces for it in trace.documents)
    return {text: hash_of(text) for text in texts}


def dump(trace: Trace, hashes: Mapping[str, str]) -> str | None:
    fields: dict[str, Any] = {}
    if trace.reference_solution is not None:
        fields["reference_solution"] = trace.reference_solution
    if trace.first_problem is not None:
        fields["first_problem"] = trace.first_problem
    if trace.documents:
        fields["documents"] = [(it.title, hashes[it.text]) for it in trace.documents]
    if trace.images:
        fields["images"] = [(it.name, it.media_type, it.sha256) for it in trace.images]
    if trace.parts:
        fields["parts"] = trace.parts
    return dumps(fields) if fields else None


def parse(stored: str) -> dict[str, Any]:
    """As fields of a Trace, except that each document has its hash in place of its text."""
    fields = {**json.loads(stored)}
    if "documents" in fields:
        fields["documents"] = tuple(Document(*it) for it in fields["documents"])
    if "images" in fields:
        fields["images"] = tuple(Image(name, type_, sha) for name, type_, sha in fields["images"])
    if "parts" in fields:
        fields["parts"] = tuple(
            Part(start, end, KINDS[kind], turn, speaker)
            for start, end, kind, turn, speaker in fields["parts"]
        )
    return fields


def load(connection: Connection, stored: Mapping[int, str]) -> dict[int, dict[str, Any]]:
    """The fields of each trace by its number, with the text of its documents."""
    found = {number: parse(it) for number, it in stored.items()}
    with_documents = [fields for fields in found.values() if "documents" in fields]
    if with_documents:
        wanted = {sha for fields in with_documents for _, sha in fields["documents"]}
        query = f"SELECT sha256, text FROM documents WHERE sha256 {AMONG}"
        texts = dict(fetch(connection, query, wanted))
        for fields in with_documents:
            named = fields["documents"]
            fields["documents"] = tuple(Document(title, texts[sha]) for title, sha in named)
    return found


def add(connection: Connection, new: Mapping[int, Trace], hashes: Mapping[str, str]) -> None:
    """Store the traces' documents, and those of their images that come with their bytes."""
    if hashes:
        numbers = add_documents(connection, hashes)
        uses = {(numbers[it.text], n) for n, trace in new.items() for it in trace.documents}
        insert_rows(connection, "document_uses", sorted(uses), "ON CONFLICT DO NOTHING")
    for trace in new.values():
        for it in trace.images:
            if it.data is not None and not has_image(connection, it.sha256):
                add_image(connection, it.data)


def add_documents(connection: Connection, hashes: Mapping[str, str]) -> dict[str, int]:
    """Returns each one's number, by its text."""
    query = f"SELECT sha256, number FROM documents WHERE sha256 {AMONG}"
    known = dict(fetch(connection, query, hashes.values()))
    last = value(connection, "SELECT max(number) FROM documents") or 0
    unknown = (text for text, sha in hashes.items() if sha not in known)
    new = dict(enumerate(unknown, last + 1))
    insert_rows(connection, "documents", [(n, hashes[text], text) for n, text in new.items()])
    search.add_documents(connection, new)
    known |= {hashes[text]: number for number, text in new.items()}
    return {text: known[sha] for text, sha in hashes.items()}


def stop_using(connection: Connection, number: int, old: Trace) -> None:
    """The trace gives up its documents. They stay in the file until `remove_unused`."""
    statement = f"""DELETE FROM document_uses WHERE trace = ?
        AND document IN (SELECT number FROM documents WHERE sha256 {AMONG})"""
    if old.documents:
        fetch(connection, statement, number, document_hashes([old]).values())


def remove_unused(connection: Connection) -> None:
    """The documents' words linger in the index until `search.purge`."""
    query = "SELECT number FROM documents WHERE number NOT IN (SELECT document FROM document_uses)"
    for number in column(connection, query):
        text = value(connection, "SELECT text FROM documents WHERE number = ?", number)
        search.forget_document(connection, number, text)
        fetch(connection, "DELETE FROM documents WHERE number = ?", number)
    if any_images(connection):
        fetch(connection, f"DELETE FROM images WHERE sha256 NOT IN ({_USED_IMAGES})")


def missing_documents(connection: Connection) -> set[str]:
    """The hashes that a trace names and the file does not hold."""
    return set(column(connection, f"{_USED_DOCUMENTS} EXCEPT SELECT sha256 FROM documents"))


def missing_images(connection: Connection) -> set[str]:
    return set(column(connection, f"{_USED_IMAGES} EXCEPT SELECT sha256 FROM images")) - {""}


def mark_lost(
    connection: Connection, numbers: Collection[int], documents: Set[str], images: Set[str]
) -> None:
    """In these traces, each of the documents becomes LOST, and each image only a name."""
    query = f"SELECT number, materials FROM traces WHERE number {AMONG} AND materials NOT NULL"
    for number, stored in fetch(connection, query, numbers):
        fields = json.loads(stored)
        for document in fields.get("documents", ()):
            if document[1] in documents:
                document[1] = hash_of(LOST)
        for picture in fields.get("images", ()):
            if picture[2] in images:
                picture[2] = ""
        fetch(connection, "UPDATE traces SET materials = ? WHERE number = ?", dumps(fields), number)


def any_documents_or_speakers(connection: Connection) -> bool:
    query = """SELECT EXISTS (SELECT 1 FROM document_uses) OR EXISTS (
        SELECT 1 FROM traces, json_each(materials, '$.parts') AS part
        WHERE materials NOT NULL AND json_extract(part.value, '$[4]') != '')"""
    return bool(value(connection, query))


def any_images(connection: Connection) -> bool:
    return bool(value(connection, "SELECT max(number) FROM images"))


def traces_with_images(connection: Connection, first: int, last: int) -> list[int]:
    query = """SELECT number FROM traces WHERE number BETWEEN ? AND ?
        AND json_array_length(materials, '$.images') ORDER BY number"""
    return column(connection, query, first, last)


def has_image(connection: Connection, sha256: str) -> bool:
    return bool(value(connection, "SELECT 1 FROM images WHERE sha256 = ?", sha256))


def image(connection: Connection, sha256: str) -> bytes | None:
    """None unless the file holds it, and holds it unharmed."""
    data = value(connection, "SELECT data FROM images WHERE sha256 = ?", sha256)
    return data if isinstance(data, bytes) and hash_of(data) == sha256 else None


def add_image(connection: Connection, data: bytes) -> None:
    statement = "INSERT INTO images VALUES (NULL, ?, ?) ON CONFLICT DO NOTHING"
    connection.execute(statement, (hash_of(data), data))


def images_lacking(connection: Connection, traces: Collection[Trace]) -> list[str]:
    """The hashes of these traces' images that the file has yet to be given."""
    named = dict.fromkeys(it.sha256 for trace in traces for it in trace.images if it.sha256)
    return [sha for sha in named if not has_image(connection, sha)]
