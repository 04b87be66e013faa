"""The lead's decisions without a window, and looking at what is left on disk."""

from making import read_lines
from steprail.domain.labels import Note, Review
from steprail.domain.scope import Scope
from steprail.domain.work import WHOLE, Event, Topic
from steprail.project import Project
from steprail.project.batches import withdrawing
from steprail.project.exporting.files import ExportOptions, export
from steprail.project.labelling.labeller import Labeller, UndoEntry
from steprail.project.team import held_back, renaming


def act(path, name, number, make):
    """`make` gives the events, from the person's sheet and the settings."""
    with Project(path, write=True) as project:
        person = Labeller(project, name)
        person.do(UndoEntry("act", number, 0, make(person.sheet(number), project.settings)))


def flag(path, name, number, kind="flagged", reason=""):
    review = Review(flag=kind, reason=reason) if kind else None
    act(path, name, number, lambda *_: [Event(Topic.REVIEW, WHOLE, review)])


def note(path, name, number, index, **values):
    act(path, name, number, lambda it, _: [Event(Topic.NOTE, it.steps[index].span, Note(**values))])


def withdraw(path, *ids, how=withdrawing.withdraw, **scope):
    with Project(path, write=True) as project:
        return how(project, withdrawing.choose(project, ids, Scope.of(**scope)))


def erase(path, *ids, **scope):
    return withdraw(path, *ids, how=withdrawing.erase, **scope)


def put_back(path, *ids, **scope):
    return withdraw(path, *ids, how=withdrawing.put_back, **scope)


def release(path, *ids, deal_again=False):
    with Project(path, write=True) as project:
        return held_back.release(project, held_back.named(project, ids), deal_again)


def rename(path, old, new):
    with Project(path, write=True) as project:
        return renaming.rename(project, old, new)


def exported(path, format_="trl", name="out.jsonl", **options):
    """The report, whose first file is the export."""
    with Project(path) as project:
        return export(project, path.with_name(name), ExportOptions(format_, **options))


def delivered(path, format_="trl", **options):
    return read_lines(exported(path, format_, **options).files[0])


def labels(path, **options):
    """The `trl` rows' labels, by id."""
    return {row["id"]: row["labels"] for row in delivered(path, **options)}


def holding(words, *places):
    """The names of the files, at or under these places, whose bytes have the words."""
    files = (it for place in places for it in ([place] if place.is_file() else place.rglob("*")))
    wanted = words.lower().encode()
    return sorted(it.name for it in files if it.is_file() and wanted in it.read_bytes().lower())
