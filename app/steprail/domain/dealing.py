"""Sharing traces out among people: even loads, an overlap and gold, all decided by a seed."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from steprail.domain.errors import SteprailError
from steprail.domain.people import GOLD, RESOLVED, folded, holds_rulings
from steprail.domain.ranking.order import in_sets
from steprail.domain.trace import digest

_LONGEST_NAME = 60
_FORBIDDEN = '<>:"/\\|?*'
_DEVICES = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(\..*)?", re.I)


class TraceInfo(NamedTuple):
    """What dealing needs to know of a trace."""

    number: int
    key: str
    steps: int
    gold: bool
    problem: str = ""
    """Its `problem_key`, if it is to stay with other answers to that problem."""


Together = Sequence[TraceInfo]
"""Answers to one problem that go to the same people, or a trace by itself."""


def shuffled(cards: Iterable[TraceInfo], *seed: object) -> list[TraceInfo]:
    """The order depends on the seed and the traces, and not on the order that they came in.

    The answers to one problem are next to each other.
    """
    salt = ascii(seed)
    return sorted(cards, key=lambda it: (digest(salt, it.problem or it.key), digest(salt, it.key)))


def together(cards: Iterable[TraceInfo]) -> list[Together]:
    """In the order of each problem's first card. Its answers are mixed, to hide who wrote which."""
    by_problem = defaultdict(list)
    for card in cards:
        by_problem[card.problem or card.key].append(card)
    mixed = (shuffled(it, "answers") if len(it) > 1 else it for it in by_problem.values())
    return [part for answers in mixed for part in in_sets(answers)]


def leading(sets: Iterable[Together], count: int) -> list[Together]:
    """The first sets, until they hold at least so many traces."""
    taken = []
    for cards in sets:
        if count <= 0:
            break
        taken.append(cards)
        count -= len(cards)
    return taken


def at_most(cards: Sequence[TraceInfo], limit: int | None) -> list[TraceInfo]:
    """Whole sets, unless the limit is less than the first."""
    if limit is None:
        return list(cards)
    sets = leading(together(cards), limit)
    if len(sets) > 1 and sum(map(len, sets)) > limit:
        sets.pop()
    return [card for it in sets for card in it][:limit]


class Dealer:
    """The hands of one deal. The longest traces go first, each to the lightest hand."""

    def __init__(
        self, names: Sequence[str], barred: Callable[[TraceInfo], set[str]] = lambda _: set()
    ) -> None:
        """`barred` names those who may not be given a trace."""
        self._barred = barred
        self.hands: dict[str, list[TraceInfo]] = {name: [] for name in sorted(names)}
        self._load = dict.fromkeys(self.hands, 0)
        self._shared: Counter[tuple[str, str]] = Counter()

    def deal(
        self, cards: Collection[TraceInfo], overlap: float, copies: int, seed: int
    ) -> list[TraceInfo]:
        """The share `overlap` of the cards goes to `copies` people each, and the rest to one.

        Returns those that nobody may be given.
        """
        stuck: list[TraceInfo] = []
        order = together(shuffled(cards, seed, "overlap"))
        wanted = max(1, round(overlap * len(cards))) if overlap else 0
        shared = len(leading(order, wanted))
        for group, count in ((order[:shared], copies), (order[shared:], 1)):
            for answers in longest_first(group):
                if able := self.able(answers):
                    self.give(answers, self._company(able, count))
                else:
                    stuck += [card for card in answers if not self.pass_on([card], ())]
        return stuck

    def able(self, cards: Together) -> list[str]:
        barred = set().union(*map(self._barred, cards))
        return [name for name in self.hands if name not in barred]

    def pass_on(self, cards: Together, holders: Collection[str]) -> str | None:
        """Give them to someone who is not among their holders, if there is anyone."""
        free = (name for name in self.able(cards) if name not in holders)
        taker = min(free, key=self._load.__getitem__, default=None)
        if taker:
            self.give(cards, [taker])
        return taker

    def _company(self, able: Sequence[str], count: int) -> list[str]:
        """The lightest hand, with those who have shared least with it, so that all pairs meet."""
        company = [min(able, key=self._load.__getitem__)]
        while len(company) < min(count, len(able)):
            company.append(
                min(
                    (name for name in able if name not in company),
                    key=lambda it: self._load[it] + sum(self._shared[it, to] for to in company),
                )
            )
        return company

    def give(self, cards: Together, company: Sequence[str]) -> None:
        steps = sum(card.steps or 1 for card in cards)
        for name in company:
            self.hands[name] += cards
            self._load[name] += steps
            for other in company:
                self._shared[name, other] += steps


def longest_first(sets: Iterable[Together]) -> list[Together]:
    return sorted(sets, key=lambda cards: -sum(card.steps for card in cards))


def listed(text: str) -> list[str]:
    """The names between commas."""
    return [name.strip() for name in re.split("[,，、]", text) if name.strip()]


def file_name_fault(name: str) -> str:
    """Why the name would not do as a file's on FAT, Windows or macOS; empty if it would."""
    unseen = any(unicodedata.category(it) in ("Cc", "Cs", "Zl", "Zp") for it in name)
    if unseen or set(name) & set(_FORBIDDEN):
        return f"it may hold no control character and none of {' '.join(_FORBIDDEN)}"
    return "Windows keeps that name for a device" if _DEVICES.fullmatch(name) else ""


def name_fault(name: str) -> str:
    """As `file_name_fault`, for a person's name, to which a pack's file adds more."""
    if fault := file_name_fault(name):
        return fault
    if not name or name != name.strip() or name.startswith("."):
        return "it may not be empty or start with a dot"
    if len(name) > _LONGEST_NAME or len(name.encode()) > 3 * _LONGEST_NAME:
        return f"it may have at most {_LONGEST_NAME} characters"
    return ""


def check_names(names: Sequence[str]) -> None:
    """Each name becomes a file's."""
    if not names:
        raise SteprailError("Name at least one annotator.")
    seen = set()
    for name in names:
        if fault := name_fault(name):
            raise SteprailError(f"{name[:80]!r} cannot name a pack's file: {fault}.")
        if holds_rulings(name) or folded(name) in (GOLD, RESOLVED):
            raise SteprailError(f"The name '{name}' is kept for rulings, gold or resolved labels.")
        if folded(name) in seen:
            raise SteprailError(f"'{name}' is named twice, perhaps in two spellings.")
        seen.add(folded(name))
