"""One label a step out of several people's: the ruling, else the majority."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from steprail.domain.labels import How, Label, Reward
from steprail.domain.trace import Span
from steprail.domain.work import Dossier

_RULINGS = " (rulings)"
_BY_INDEPENDENCE = (
    *(How.ADJUDICATED, How.TYPED, How.IMPORTED, How.OVERRIDDEN),
    *(How.CONFIRMED, How.IMPLIED, How.ACCEPTED_ALL),
)

Votes = dict[Span, dict[str, Label]]


def rulings_of(lead: str) -> str:
    """The name that a person's rulings are filed under, so that none replaces their own label."""
    return lead + _RULINGS


def holds_rulings(name: str) -> bool:
    return name.endswith(_RULINGS)


def is_excluded(name: str, excluded: Collection[str]) -> bool:
    return name.removesuffix(_RULINGS) in excluded


class Resolved(NamedTuple):
    reward: Reward
    labels: dict[str, Label]
    """The rulings, or else the majority's labels, by name."""

    @property
    def ruled(self) -> bool:
        return any(label.how is How.ADJUDICATED for label in self.labels.values())

    @property
    def strongest(self) -> tuple[str, Label]:
        """The label that owes least to a suggestion, and whose it is."""
        return min(self.labels.items(), key=lambda item: _BY_INDEPENDENCE.index(item[1].how))


def votes(dossier: Dossier, without: Collection[str] = ()) -> Votes:
    """Each step's evidence and rulings, by name. Steps of different cuts are different steps."""
    found: Votes = {}
    for name, work in sorted(dossier.works.items()):
        if not is_excluded(name, without):
            ruling = holds_rulings(name)
            for span, label in work.labels.items() if ruling else dossier.sheet(name).evidence():
                found.setdefault(span, {})[name] = label
    return found


def resolve(labels: Mapping[str, Label]) -> Resolved | None:
    """None for a tie: no reward has more votes than every other."""
    rulings = {name: it for name, it in labels.items() if it.how is How.ADJUDICATED}
    counted = rulings or labels
    reward = _most_chosen(label.reward for label in counted.values())
    if reward is None:
        return None
    return Resolved(reward, {name: it for name, it in counted.items() if it.reward is reward})


def disputed(labels: Mapping[str, Label]) -> bool:
    """People disagree, whether or not there has been a ruling since."""
    return len({it.reward for it in labels.values() if it.how is not How.ADJUDICATED}) > 1


def _most_chosen(rewards: Iterable[Reward]) -> Reward | None:
    top = Counter(rewards).most_common(2)
    return top[0][0] if top and (len(top) == 1 or top[0][1] > top[1][1]) else None
