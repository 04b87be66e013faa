"""Taking one file's traces, events, suggestions and deals into a project."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from steprail.domain.judges import RECOMPUTED
from steprail.domain.people import People
from steprail.domain.settings import Settings
from steprail.domain.trace import LOST, Cut, Document, Image, Trace
from steprail.project.batches import erasing
from steprail.project.critic import badge_rules
from steprail.project.hours import carrying
from steprail.project.project import Project
from steprail.project.team import packs
from steprail.project.team.incoming import IncomingFile, blamed_on
from steprail.project.team.merge_cuts import BaseCuts
from steprail.store.file.database import Connection
from steprail.store.queries import events, on_screen, progress, properties, queue, traces
from steprail.store.schema.bulk import in_pages
from steprail.store.team import deals, decisions, erasure, people, union

_DEALT_SUGGESTIONS = "dealt suggestions"
_PAGE = 200


class Absorber:
    """Works inside the caller's transaction."""

    def __init__(
        self, project: Project, connection: Connection, tick: Callable[[int], None]
    ) -> None:
        self._project, self._ours, self._tick = project, connection, tick
        self._keys = union.keys(connection)
        self._rounds = packs.last_round(connection)
        self._erased = decisions.erased_keys(connection)
        self.cuts = BaseCuts(connection)
        self.people = people.load(connection, people.on_events(connection))
        self.erased = 0
        self.refiled: set[int] = set()
        """Traces on which work has moved to another name."""

    def take(self, source: IncomingFile) -> None:
        ours, own = self._ours, packs.stamp(self._ours)
        with blamed_on(source.path):
            if own or not source.stamp:  # What a pack says of these never reaches a lead's project.
                self._take_decisions(source)
            name_of = self._take_names(source).name_of
            same_person = own and source.owner and name_of(source.owner) == name_of(own.annotator)
            top_up = bool(own and same_person and source.round > own.round)
            if top_up:
                self._project.configure(source.settings().as_json())
                properties.put(ours, "pack", source.stamp)
                self._take_badge_rules(source)
            numbers, other_cuts = self._take_traces(source, top_up)
            with self.cuts.kept(source, numbers, other_cuts, name_of):
                for rows in union.pages(source.db, "events", source.last.events):
                    union.add_events(ours, rows, numbers)
                    self._tick(len(rows))
            left = RECOMPUTED if source.stamp and not own else ()
            known = 0 if own else self._dealt_suggestions(source)
            for rows in union.suggestions_but(source.db, left, known, source.last.suggestions):
                union.add_suggestions(ours, rows, numbers)
            self._tick(source.last.suggestions)
            self._take_deals_and_guidelines(source)
            decisions.apply_withdrawals(ours)
        self.take_hours(source)

    def take_hours(self, source: IncomingFile) -> None:
        """A pack takes in nobody's but its owner's."""
        own = packs.stamp(self._ours)
        with blamed_on(source.path):
            carrying.copy(source.db, self._ours, self.people, own.annotator if own else None)

    def take_erasures(self, source: IncomingFile) -> None:
        with blamed_on(source.path), source.db.read() as theirs:
            decided = decisions.every(theirs, decisions.DecisionKind.ERASURE)
        decisions.save(self._ours, decided)
        self._erase()

    def _take_badge_rules(self, source: IncomingFile) -> None:
        with source.db.read() as theirs:
            rules = on_screen.rules(theirs)
        badge_rules.save(self._project, rules)

    def _take_decisions(self, source: IncomingFile) -> None:
        with source.db.read() as theirs:
            decided = decisions.every(theirs)
        kept_out = decisions.LEADS_OWN if packs.stamp(self._ours) else ()
        decisions.save(self._ours, (it for it in decided if it.kind not in kept_out))
        self._erase()

    def _erase(self) -> None:
        erased = decisions.erased_keys(self._ours)
        if erased != self._erased:
            self._erased = erased
            self.erased += erasure.apply(self._ours)
            erasing.begin(self._ours)

    def _take_names(self, source: IncomingFile) -> People:
        """First, so that each event is filed under the person's one name as it arrives."""
        with source.db.read() as theirs:
            names, dealt = people.on_events(theirs), deals.people(theirs)
        self.people = people.load(self._ours, {*names, *self.people.spellings}, dealt)
        self.refiled |= people.settle(self._ours, self.people)
        return self.people

    def _dealt_suggestions(self, source: IncomingFile) -> int:
        """A project that knows of a pack's round has the suggestions that went out in it."""
        owner = source.owner and self.people.name_of(source.owner)
        if not owner or deals.last_round(self._ours, owner) < source.round:
            return 0
        with source.db.read() as theirs:
            last = properties.get(theirs, _DEALT_SUGGESTIONS)
        return min(last, source.last.suggestions) if type(last) is int and last > 0 else 0

    def _take_deals_and_guidelines(self, source: IncomingFile) -> None:
        """Labels may name any version of the guidelines, so the text of each is taken."""
        with source.db.read() as theirs:
            dealt = deals.every(theirs)
            guidelines = properties.guidelines(theirs)
            rounds, asked = packs.last_round(theirs), properties.questions(theirs)
        properties.keep_questions(self._ours, asked)
        name_of = self.people.name_of
        names = {name: name_of(name) for name in {it.annotator for it in dealt}}
        dealt = [
            deals.Deal(names[name], key, round_, state, "" if key in self._erased else comment)
            for name, key, round_, state, comment in dealt
        ]
        deals.save(self._ours, dealt)
        if rounds > self._rounds:
            properties.put(self._ours, "rounds", rounds)
            self._rounds = rounds
        for version in guidelines.keys() - properties.guidelines(self._ours).keys():
            properties.keep_guidelines(self._ours, version, *guidelines[version])

    def _take_traces(
        self, source: IncomingFile, top_up: bool
    ) -> tuple[dict[int, int], dict[int, Cut]]:
        """For the source's traces by its numbers: ours, and its base cuts where they differ."""
        with source.db.read() as theirs:
            keys = {n: key for key, n in union.keys(theirs).items() if n <= source.last.traces}
        keys = {number: key for number, key in keys.items() if key not in self._erased}
        numbers: dict[int, int] = {}
        other_cuts: dict[int, Cut] = {}
        compared = slice(None if top_up or not source.stamp else 1)  # A return changes no field.
        for page in in_pages(sorted(keys), _PAGE):
            known = {n: self._keys[keys[n]] for n in page if keys[n] in self._keys}
            numbers |= known
            here = union.stored_forms(self._ours, known.values())
            with source.db.read() as theirs:
                there = union.stored_forms(theirs, known)
                same = {n for n in known if there[n][compared] == here[known[n]][compared]}
                found = traces.load(theirs, [n for n in page if n not in same])
            new = {n: it for n, it in sorted(found.items()) if n not in known}
            numbers |= self._add(new, source)
            for n in found.keys() & known.keys():
                if self._reconcile(known[n], found[n], top_up, source):
                    other_cuts[n] = found[n].steps
            self._tick(len(page))
        return numbers, other_cuts

    def _add(self, new: Mapping[int, Trace], source: IncomingFile) -> dict[int, int]:
        """Only a lead says what is gold."""
        if not new:
            return {}
        numbers = {there: here for here, there in enumerate(new, traces.count(self._ours) + 1)}
        from_pack = source.stamp is not None
        added = {numbers[n]: replace(it, gold=it.gold and not from_pack) for n, it in new.items()}
        traces.add(self._ours, added)
        union.bring_images(self._ours, source.db, added.values())
        self._keys |= {trace.key: number for number, trace in added.items()}
        return numbers

    def _reconcile(self, number: int, theirs: Trace, top_up: bool, source: IncomingFile) -> bool:
        """A newer pack's word holds, and a lead's copy fills gaps. True if the cuts differ."""
        ours = traces.load(self._ours, [number])[number]
        new = ours if source.stamp else _filled(ours, theirs)
        if top_up:
            worked_on = events.ever_set(self._ours, [number])
            new = replace(theirs, gold=ours.gold, steps=ours.steps if worked_on else theirs.steps)
        if new != ours:
            union.revise(self._ours, number, ours, new)
            union.bring_images(self._ours, source.db, [new])
        return theirs.steps != new.steps


def _filled(ours: Trace, theirs: Trace) -> Trace:
    steps = {
        span: {**theirs.step_extras.get(span, {}), **ours.step_extras.get(span, {})}
        for span in (*ours.step_extras, *theirs.step_extras)
    }
    gained = theirs.first_problem is not None and (
        ours.first_problem is None or theirs.problem.startswith(ours.problem)
    )
    return replace(
        ours,
        problem=theirs.problem if gained else ours.problem,
        first_problem=theirs.first_problem if gained else ours.first_problem,
        reference_solution=ours.reference_solution or theirs.reference_solution,
        documents=_fuller_documents(ours.documents, theirs.documents),
        images=_fuller_images(ours.images, theirs.images),
        parts=ours.parts or theirs.parts,
        gold=ours.gold or theirs.gold,
        reference_answer=ours.reference_answer or theirs.reference_answer,
        final_answer=ours.final_answer or theirs.final_answer,
        meta={**theirs.meta, **ours.meta},
        extras={**theirs.extras, **ours.extras},
        step_extras=steps,
    )


def _fuller_documents(
    ours: tuple[Document, ...], theirs: tuple[Document, ...]
) -> tuple[Document, ...]:
    """Theirs, if they hold all of ours and more."""
    own, other = ({it for it in each if it.text != LOST} for each in (ours, theirs))
    return theirs if own < other or not ours else ours


def _fuller_images(ours: tuple[Image, ...], theirs: tuple[Image, ...]) -> tuple[Image, ...]:
    """The text counts them by their place, so only the same list can fill one in."""
    if [it.name for it in ours] != [it.name for it in theirs]:
        return ours or theirs
    return tuple(own if own.sha256 else other for own, other in zip(ours, theirs, strict=True))


def note_dealt_suggestions(connection: Connection) -> None:
    """In a new pack. Up to one that is never deleted, so that no later one takes such a number."""
    last = union.last_suggestion_but(connection, RECOMPUTED)
    properties.put(connection, _DEALT_SUGGESTIONS, last)


def refresh_progress(
    connection: Connection,
    numbers: Collection[int],
    settings: Settings,
    tick: Callable[[int], None] = lambda _: None,
) -> None:
    """In a pack, of all its traces, since any may have been dealt to someone else."""
    stamp = packs.stamp(connection)
    if stamp:
        queue.forget_flagged(connection, progress.REASSIGNED)
        numbers = range(1, traces.count(connection) + 1)
    progress.refresh(connection, numbers, settings, tick)
    if stamp:
        progress.pass_over_reassigned(connection, people.load(connection).name_of(stamp.annotator))
