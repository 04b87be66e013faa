"""Keeping each person's steps when two files cut the same trace differently.

Someone who never split a step has no cut of their own: their labels rest on their file's base cut.
Where that would not survive a merge, it is written down as their cut. Such an event is derived
from its content, so it is the same whichever way round and however often files are merged.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

from steprail.domain.trace import Cut
from steprail.domain.work import WHOLE, Event, Topic
from steprail.project.team.incoming import IncomingFile
from steprail.store.file.database import Connection
from steprail.store.queries import events, traces
from steprail.store.team import history, union
from steprail.store.team.history import CutEvent

_Names = dict[int, set[str]]


class BaseCuts:
    """Lives for one merge, inside its transaction."""

    def __init__(self, connection: Connection) -> None:
        self._ours = connection
        self._stated: _Names = defaultdict(set)
        """On each of our traces, those whose work started from a cut that is written down."""
        self._read_until = 0
        self._name_of: Callable[[str], str] = str
        self.differing: set[int] = set()
        """Our traces to which work has just come on another base cut."""

    @contextmanager
    def kept(
        self,
        source: IncomingFile,
        numbers: Mapping[int, int],
        other_cuts: Mapping[int, Cut],
        name_of: Callable[[str], str],
    ) -> Iterator[None]:
        """Add the source's events inside this. `other_cuts` are its base cuts that differ."""
        self._name_of = name_of
        _note_stated(self._stated, history.cut_events(self._ours, self._read_until))
        self._read_until = union.marks(self._ours).events
        with source.db.read() as theirs:
            recuts = history.cut_events(theirs)
        stated = _note_stated(defaultdict(set), recuts)
        first = [
            event
            for there, here in numbers.items()
            if there in other_cuts or there in stated or here in self._stated
            for event in self._first_cuts(source, there, here, other_cuts.get(there), stated[there])
        ]
        restated = {it.restates for it in recuts}
        cleared = [
            (it._replace(trace=numbers[it.trace]), other_cuts[it.trace])
            for it in recuts
            if it.clears and it.trace in other_cuts and it.uid not in restated
            if not history.holds(self._ours, it)
        ]
        self.differing |= {it.trace for it in first}
        yield
        events.append_imported(self._ours, first)
        history.restate(self._ours, cleared)

    def _first_cuts(
        self, source: IncomingFile, there: int, here: int, other: Cut | None, stated: set[str]
    ) -> Iterator[events.Imported]:
        stated = set(map(self._name_of, stated))
        with source.db.read() as connection:
            theirs = set(map(self._name_of, history.workers_on_steps(connection, there))) - stated
        stated_here = set(map(self._name_of, self._stated.get(here, ())))
        ours = history.workers_on_steps(self._ours, here) - stated_here
        # A base cut may stay unsaid as long as it is the person's only one, and is ours.
        theirs = theirs if other else theirs & stated_here
        ours &= theirs | stated
        if theirs or ours:
            trace = traces.load(self._ours, [here])[here]
            for names, cut in ((theirs, other or trace.steps), (ours, trace.steps)):
                for name in sorted(names):
                    yield events.Imported(here, trace.key, name, Event(Topic.CUT, WHOLE, cut))


def _note_stated(names: _Names, recuts: Iterable[CutEvent]) -> _Names:
    for it in recuts:
        if not it.counter:
            names[it.trace].add(it.annotator)
    return names
