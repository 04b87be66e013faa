"""Deciding who gets which trace in the next round of packs. Nothing is written here."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from steprail.domain import figures
from steprail.domain.dealing import Card, Table, check_names, shuffled
from steprail.domain.errors import SteprailError
from steprail.domain.words import counted
from steprail.project import packs, queue
from steprail.project.packs import Deal, State
from steprail.project.project import SUFFIX, Project
from steprail.store import deals, properties
from steprail.store import queue as progress

MOST_GOLD = 0.5
LARGEST_SEED = 2**31 - 1


@dataclass(frozen=True)
class DealOptions:
    annotators: Sequence[str]
    overlap: float | None = None
    """The share of traces that go to several people. None is the last deal's, or 0."""
    copies: int = 3
    """How many people get each of those. Three can outvote one."""
    seed: int = 0
    gold_share: float | None = None
    """Of each person's new traces. None spreads all the gold over all the work."""
    limit: int | None = None
    """The most traces to deal that nobody has yet."""
    meta_keys: Sequence[str] | None = None
    """Replaces the setting `pack_meta_keys`."""
    top_up: bool = False
    again: Collection[str] = ()
    """People whose unfinished traces go to others."""
    afresh: bool = False
    """Deal every trace anew, whoever has it."""
    send_back: Collection[int] = ()
    comment: str = ""


class Load(NamedTuple):
    """One person's part in a round."""

    annotator: str
    file: str
    traces: int
    """New ones, gold among them."""
    steps: int
    shared: int
    gold: int
    sent_back: int
    withdrawn: int
    held: int
    """All the traces in the pack."""


@dataclass
class Plan:
    options: DealOptions
    round: int
    meta_keys: Sequence[str]
    recipe: list[Any]
    hands: dict[str, list[Card]] = field(default_factory=dict)
    """All that each person then holds, in their pack's order."""
    changes: list[Deal] = field(default_factory=list)
    loads: list[Load] = field(default_factory=list)
    undealt: int = 0
    notices: list[str] = field(default_factory=list)

    def table(self) -> figures.Table:
        titles = "New traces", "Steps", "Shared", "Gold", "Sent back", "Withdrawn", "In the pack"
        shown = [at for at in range(len(titles)) if at < 2 or any(it[at + 2] for it in self.loads)]
        if all(it.held == it.traces for it in self.loads):
            shown = [at for at in shown if titles[at] != titles[-1]]
        rows = [[it.annotator, *(f"{it[at + 2]:,}" for at in shown)] for it in self.loads]
        return figures.Table(["Annotator", *(titles[at] for at in shown)], rows)

    def as_json(self) -> dict[str, Any]:
        loads = [it._asdict() for it in self.loads]
        return {
            "round": self.round,
            "packs": loads,
            "undealt": self.undealt,
            "notices": self.notices,
        }


def plan(project: Project, options: DealOptions) -> Plan:
    packs.refuse_in_a_pack(project, "Dealing packs")
    _check(options)
    return _Round(project, options).plan()


def last_options(project: Project) -> DealOptions:
    """Those who hold traces, and how traces were last dealt."""
    with project.db.read() as connection:
        team = deals.people(connection, holding=True)
        match properties.get(connection, "last deal"):
            case [float(overlap), int(copies), int(seed), float() | None as gold_share]:
                return DealOptions(team, overlap, copies, seed, gold_share)
    return DealOptions(team)


def send_back(
    project: Project, names: Sequence[str], numbers: Collection[int], comment: str
) -> None:
    """The traces go out, with the comment, in each person's next pack or top-up."""
    options = DealOptions(names, limit=0, top_up=True, send_back=numbers, comment=comment)
    changes = [it for it in plan(project, options).changes if it.state == State.SENT_BACK]
    with project.db.write() as connection:
        deals.save(connection, changes)


def _check(options: DealOptions) -> None:
    if not 0 <= (options.overlap or 0) <= 1:
        raise SteprailError("The overlap is a share from 0 to 1, such as 0.2.")
    if not 0 <= (options.gold_share or 0) <= MOST_GOLD:
        raise SteprailError(f"The share of gold is from 0 to {MOST_GOLD}, such as 0.05.")
    if options.copies < 2:
        raise SteprailError("A trace in the overlap goes to at least 2 people.")
    if not 0 <= options.seed <= LARGEST_SEED:
        raise SteprailError(f"The seed is a whole number from 0 to {LARGEST_SEED:,}.")
    if (options.limit or 0) < 0:
        raise SteprailError("The limit cannot be less than 0.")
    if options.afresh and options.again:
        raise SteprailError("Dealing afresh already deals unfinished traces again. Choose one.")
    if bool(options.send_back) != bool(options.comment.strip()):
        raise SteprailError("Work is sent back with a comment: give both the traces and that.")


class _Round:
    def __init__(self, project: Project, options: DealOptions) -> None:
        self._project, self._options, self._names = project, options, list(options.annotators)
        self._cards = {card.number: card for card in project.paged(deals.catalogue)}
        with project.db.read() as connection:
            known = deals.people(connection)
        overlap = last_options(project).overlap or 0.0
        check_names(self._names, known)
        if strangers := sorted(set(options.again) - set(known)):
            raise SteprailError(f"Nothing was dealt to '{strangers[0]}'.")
        self._overlap = overlap if options.overlap is None else float(options.overlap)
        self._before: dict[str, dict[int, Deal]] = {}
        self._worked: dict[str, dict[int, bool]] = {}
        for name in {*known, *self._names}:
            with project.db.read() as connection:
                self._before[name] = deals.of(connection, name)
                self._worked[name] = progress.worked_on(connection, name)
        self._had = {
            name: {number for number, deal in found.items() if deal.state}
            for name, found in self._before.items()
        }
        self._holds = {name: set(numbers) for name, numbers in self._had.items()}
        keys = project.settings.pack_meta_keys if options.meta_keys is None else options.meta_keys
        recipe = [self._overlap, options.copies, options.seed, options.gold_share]
        with project.db.read() as connection:
            self._same_recipe = properties.get(connection, "last deal") == recipe
            self._plan = Plan(options, packs.last_round(connection) + 1, keys, recipe)

    def plan(self) -> Plan:
        if not self._cards:
            raise SteprailError("The project has no traces to deal. Import some first.")
        ordinary = [card for card in self._cards.values() if not card.gold]
        taken = set().union(*self._holds.values())
        free = [card for card in ordinary if card.number not in taken]
        if self._deals_afresh(bool(ordinary and not free)):
            free = ordinary
            for name in self._names:
                self._holds[name] &= self._worked[name].keys()
        dealt, table = free[: self._options.limit], Table(self._names)
        table.deal(dealt, self._overlap, self._options.copies, self._options.seed)
        passed = self._pass_on_unfinished(table)
        part = (len(dealt) + passed) / (len(free) + passed or 1) if ordinary else 1
        for name, hand in table.hands.items():
            self._holds[name] |= {card.number for card in hand}
            self._holds[name] |= self._gold_for(
                name, len(hand), part if hand or not ordinary else 0
            )
        self._plan.undealt = len(free) - len(dealt)
        self._send_back()
        self._write_up()
        return self._plan

    def _deals_afresh(self, all_dealt: bool) -> bool:
        """With nothing left to deal, a new team or a new recipe can only mean a new deal."""
        options = self._options
        if options.afresh or not all_dealt or options.top_up or options.again or options.send_back:
            return options.afresh
        newcomers = not all(self._holds[name] for name in self._names)
        afresh = newcomers or (options.overlap is not None and not self._same_recipe)
        self._plan.notices.append(
            "Every trace had been dealt before, so all were dealt afresh. Old packs still merge."
            if afresh
            else "Every trace had been dealt before, so each person keeps what they had."
        )
        return afresh

    def _pass_on_unfinished(self, table: Table) -> int:
        """Unfinished gold is withdrawn too, or it would be all that stayed. Returns how many."""
        passed, leaving = 0, set(self._options.again)
        for name in sorted(leaving):
            unfinished = [n for n in sorted(self._had[name]) if not self._worked[name].get(n)]
            cards = sorted((self._cards[n] for n in unfinished), key=lambda card: -card.steps)
            stuck = 0
            for card in cards:
                holders = {it for it in self._names if card.number in self._holds[it]}
                taker = None if card.gold else table.pass_on(card, holders | leaving)
                if taker:
                    self._holds[taker].add(card.number)
                self._holds[name].remove(card.number)
                passed += bool(taker)
                stuck += not (taker or card.gold)
            if stuck:
                self._plan.notices.append(
                    f"Nobody named can take {counted(stuck, 'trace')} of {name}'s, since they "
                    "have them already or are giving up their own."
                )
            if cards and name not in self._names:
                self._plan.notices.append(
                    f"{name}'s laptop will not know what was withdrawn until it gets a top-up."
                )
        return passed

    def _gold_for(self, name: str, new: int, part: float) -> set[int]:
        """Never a gold trace whose answers may be this person's own."""
        gold = [card for card in self._cards.values() if card.gold]
        seen = self._holds[name] | self._worked[name].keys()
        unseen = [card for card in gold if card.number not in seen]
        share = self._options.gold_share
        wanted = part * len(unseen) if share is None else new * share / (1 - share)
        wanted = 0 if name in self._options.again and not new else math.ceil(round(wanted, 6))
        if wanted > len(unseen):
            self._plan.notices.append(
                f"{name} gets {counted(len(unseen), 'gold trace')}, not {wanted:,}: there are no "
                "more that they have not seen."
            )
        return {card.number for card in shuffled(unseen, self._options.seed, name)[:wanted]}

    def _send_back(self) -> None:
        for number in self._options.send_back:
            card = self._cards[number]
            takers = [
                name
                for name in self._names
                if number in self._before[name] or (number in self._worked[name] and not card.gold)
            ]
            if not takers:
                trace = self._project.dossier(number, "").trace
                raise SteprailError(f"Trace '{trace.id}' is no work of {' or '.join(self._names)}.")
            for name in takers:
                self._holds[name].add(number)
                comment = self._options.comment.strip()
                deal = Deal(name, card.key, self._plan.round, State.SENT_BACK, comment)
                self._plan.changes.append(deal)

    def _write_up(self) -> None:
        plan, holders = self._plan, defaultdict[int, int](int)
        for name, numbers in sorted(self._holds.items()):
            for number in numbers:
                holders[number] += 1
            for number in sorted(numbers ^ self._had[name]):
                state = State.DEALT if number in numbers else State.WITHDRAWN
                plan.changes.append(Deal(name, self._cards[number].key, plan.round, state))
        has_gold = any(card.gold for card in self._cards.values())
        for name in self._names:
            cards = [self._cards[number] for number in sorted(self._holds[name])]
            # Gold is imported apart from the rest, so import order would show it.
            plan.hands[name] = shuffled(cards, "order", name) if has_gold else cards
            new = [card for card in cards if card.number not in self._had[name]]
            counts = (
                *(len(new), sum(card.steps for card in new)),
                sum(holders[card.number] > 1 and not card.gold for card in new),
                sum(card.gold for card in new),
                len(set(self._sent_back_to(name))),
                len(self._had[name] - self._holds[name]),
                len(cards),
            )
            top_up = f"-top-up-{plan.round}" if self._options.top_up and self._before[name] else ""
            plan.loads.append(Load(name, f"{name}{top_up}{SUFFIX}", *counts))
        if empty := [
            name for name in self._names if not plan.hands[name] and not self._before[name]
        ]:
            plan.notices.append(f"No trace is left for {', '.join(empty)}: the pack is empty.")
        known = queue.meta_keys(self._project)
        for key in plan.meta_keys:
            if not any(it == key or it.startswith(f"{key}.") for it in known):
                plan.notices.append(f"No trace has the field '{key}'.")

    def _sent_back_to(self, name: str) -> Iterator[str]:
        waiting = (it for number, it in self._before[name].items() if number in self._holds[name])
        for deal in (*waiting, *self._plan.changes):
            if (deal.annotator, deal.state) == (name, State.SENT_BACK):
                yield deal.key
