"""Saying how a doubt can be settled. Each way is first tried on the start of the file."""

from itertools import islice

from steprail.domain.work import TraceRecord
from steprail.formats.containers.source import Source
from steprail.formats.readers.options import Doubt, ReadOptions, Unsure, Way, spelt
from steprail.formats.readers.reading import Reading
from steprail.formats.records import BadRecord, Broken, Item

_RECORDS_TRIED = 5
_MOST_OPTIONS = 2


def worded(doubt: Doubt, head: list[Item], options: ReadOptions, source: Source) -> str:
    sound: list[Item] = [item for item in head if not isinstance(item, Broken)]
    tried = (_working(way, sound, options, source) for way in doubt.ways)
    working = [spelt(way, options.in_words) for way in tried if way]
    choices = (", or else " if options.in_words else " or ").join(working)
    return f"{doubt.words} {doubt.lead}: {choices}." if working else doubt.words


def _working(way: Way, head: list[Item], options: ReadOptions, source: Source) -> Way | None:
    """The way, with any other option that it needs. None if it does not work."""
    try:
        read = list(islice(Reading(head, iter(()), options.with_keys(way), source), _RECORDS_TRIED))
    except Unsure as unsure:
        further = [it for it in unsure.doubt.ways if it.keys().isdisjoint(way)]
        further = further if len(way) < _MOST_OPTIONS else []
        return next(
            filter(None, (_working(way | it, head, options, source) for it in further)), None
        )
    except BadRecord:
        return None
    found = [item[1] for item in read if not isinstance(item, Broken)]
    if not found or len(found) < len(read):
        return None
    labelled = any(it.works or it.suggestions for it in found if isinstance(it, TraceRecord))
    return way if labelled or "labels_key" not in way else None
