"""Choosing the gold for qualification and practice packs. Nothing is written here.

A gold trace serves a person once: for practice, for qualification or hidden among their work.
"""

from collections.abc import Sequence
from itertools import chain, zip_longest
from uuid import uuid4

from steprail.domain import qualification
from steprail.domain.dealing import TraceInfo, check_names, shuffled
from steprail.domain.errors import SteprailError
from steprail.domain.hours import Activity
from steprail.domain.qualification import Key
from steprail.domain.words import counted
from steprail.project.audit import seen
from steprail.project.project import SUFFIX, Project
from steprail.project.qualification import results
from steprail.project.team import held_back, packs
from steprail.project.team.deal_plan import DealOptions, DealPlan, Load
from steprail.store.queries import queue
from steprail.store.team import deals
from steprail.store.team.trials import Trial

USUAL_SIZE = {Activity.QUALIFICATION: 20, Activity.PRACTICE: 10}
_FEW_ERRORS = 5


def plan(project: Project, options: DealOptions, kind: Activity) -> DealPlan:
    packs.refuse_in_a_pack(project, "Dealing packs")
    qualification.check_pass_mark(options.pass_mark)
    if options.limit is not None and options.limit < 1:
        raise SteprailError(f"A {kind} pack holds at least 1 trace, so the limit cannot be less.")
    names = list(map(project.people().name_of, options.annotators))
    check_names(names)
    chooser = _Chooser(project, options, kind)
    for name in names:
        chooser.deal(name)
    return chooser.plan


class _Chooser:
    def __init__(self, project: Project, options: DealOptions, kind: Activity) -> None:
        self._project, self._options, self._kind = project, options, kind
        self._known = results.standings(project)
        self.plan = DealPlan(options, 1, (), [])
        gold = [it for it in project.listed(project.numbers()) if it.gold]
        self._cards = {it.key: TraceInfo(it.number, it.key, it.steps, True) for it in gold}
        self._keys: dict[str, Key] = {
            record.trace.key: qualification.key_of(record, project.settings.first_error)
            for _, record in project.read([it.number for it in gold])
        }
        fit = set(project.narrowed(options.scope).numbers())
        fit -= {it.number for it in held_back.find(project)}
        self._usable = [
            it for it in self._cards.values() if it.number in fit and self._keys[it.key]
        ]
        if not self._usable:
            where = options.scope.words or "the project"
            raise SteprailError(
                f"A {kind} pack is made of gold, and there is none with answers in {where}. "
                "Import labelled traces with --gold."
            )

    def deal(self, name: str) -> None:
        own = [
            it for it in self._known if (it.trial.annotator, it.trial.kind) == (name, self._kind)
        ]
        if own and not own[-1].complete and not self._options.afresh:
            trial, ordinal = own[-1].trial, len(own)
            if self._kind is Activity.QUALIFICATION:
                practised = results.met(self._known, name, [Activity.PRACTICE])
                trial = trial._replace(keys=tuple(it for it in trial.keys if it not in practised))
            self.plan.notices.append(
                f"{name}'s {self._kind} pack has not come back finished, so this is the same one, "
                "empty. --afresh deals another."
            )
            cards = [self._cards[key] for key in trial.keys if key in self._cards]
        else:
            cards, ordinal = self._choose(name), len(own) + 1
            keys = tuple(it.key for it in shuffled(cards, "order", name))
            trial = Trial(name, uuid4().hex, 0, self._kind, 0.0, False, keys)
            cards.sort(key=lambda it: keys.index(it.key))
        self._check(name, cards)
        self.plan.trials[name] = trial._replace(
            number=max((it.trial.number for it in self._known), default=0) + 1,
            pass_mark=float(self._options.pass_mark),
            first_error=self._project.settings.first_error,
        )
        self.plan.hands[name] = cards
        file = f"{name}-{self._kind}{f'-{ordinal}' if ordinal > 1 else ''}{SUFFIX}"
        count, steps = len(cards), sum(it.steps for it in cards)
        self.plan.loads.append(Load(name, file, count, steps, 0, count, 0, 0, count))

    def _choose(self, name: str) -> list[TraceInfo]:
        with self._project.db.read() as connection:
            known = {*deals.of(connection, name), *queue.worked_on(connection, name)}
        known |= seen.others_labels(self._project, name)
        met = results.met(self._known, name)
        unseen = [it for it in self._usable if it.number not in known and it.key not in met]
        if not unseen:
            raise SteprailError(
                f"No gold is left for {name}'s {self._kind} pack: all of it is hidden among their "
                "work, or was in their qualification or practice. Import more with --gold."
            )
        size = USUAL_SIZE[self._kind]
        if self._kind is Activity.PRACTICE:  # The rest is needed to test them.
            size = min(size, max(1, len(unseen) // 2))
        size = self._options.limit or size
        if size >= len(unseen):
            self.plan.notices.append(
                f"{name} gets all the gold that they have not met, {counted(len(unseen), 'trace')},"
                " so none is left to hide among their work. Set a limit, or import more."
            )
        return self._in_order(unseen)[:size]

    def _in_order(self, cards: Sequence[TraceInfo]) -> list[TraceInfo]:
        """Traces with and without an error in turn, the same for everyone.

        Practice starts at the other end, so that few people hold the answers to another's test.
        """
        order = shuffled(cards, self._options.seed, "trial")
        if self._kind is Activity.PRACTICE:
            order.reverse()
        others = (it.trial for it in self._known if it.trial.kind is not self._kind)
        taken = {key for trial in others for key in trial.keys}
        wrong = {it.key for it in order if self._counts([it]).errors}
        flawed = [it for it in order if it.key in wrong]
        flawless = [it for it in order if it.key not in wrong]
        for group in (flawed, flawless):
            group.sort(key=lambda it: it.key in taken)
        return [it for it in chain.from_iterable(zip_longest(flawed, flawless)) if it]

    def _counts(self, cards: Sequence[TraceInfo]) -> qualification.Score:
        return qualification.score((self._keys[it.key], {}) for it in cards)

    def _check(self, name: str, cards: Sequence[TraceInfo]) -> None:
        if not cards:
            raise SteprailError(f"The gold in {name}'s pack is gone. Deal another with --afresh.")
        if self._kind is Activity.PRACTICE:
            return
        counts = self._counts(cards)
        if not (counts.errors and counts.sound):
            raise SteprailError(
                f"There is too little gold to test {name}: no step of the "
                f"{counted(len(cards), 'trace')} is {'correct' if counts.errors else 'incorrect'} "
                "by the key, and a test needs both. Import more with --gold."
            )
        if counts.errors < _FEW_ERRORS:
            self.plan.notices.append(
                f"{name}'s gold has only {counted(counts.errors, 'error')} to find, so one slip "
                "may decide the result."
            )
