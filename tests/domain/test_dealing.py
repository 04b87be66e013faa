from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steprail.domain.dealing import Dealer, TraceInfo, check_names, listed
from steprail.domain.errors import SteprailError


def cards_of(sizes):
    return [TraceInfo(n, f"key{n}", steps, False) for n, steps in enumerate(sizes)]


def dealt(cards, names, overlap=0.0, copies=3, seed=0):
    table = Dealer(names)
    table.deal(cards, overlap, copies, seed)
    return table.hands


@given(
    st.lists(st.integers(1, 200), max_size=80),
    st.integers(1, 7),
    st.sampled_from([0, 0.1, 0.2, 0.5, 1]),
    st.integers(2, 4),
)
def test_every_trace_is_dealt_and_the_loads_are_even(sizes, people, overlap, copies):
    hands = dealt(cards_of(sizes), [f"p{n}" for n in range(people)], overlap, copies)
    holders = Counter(card.number for hand in hands.values() for card in set(hand))
    assert sorted(holders) == list(range(len(sizes)))
    assert sum(holders.values()) == sum(map(len, hands.values()))
    assert set(holders.values()) <= {1, min(copies, people)}
    if people > 1:
        assert abs(sum(it > 1 for it in holders.values()) - overlap * len(sizes)) < 1
    if not overlap:
        loads = [sum(card.steps for card in hand) for hand in hands.values()]
        assert max(loads) - min(loads) <= max(sizes, default=0)


def test_a_large_team_has_even_loads_and_every_pair_shares_traces():
    names = [f"p{n}" for n in range(20)]
    hands = dealt(cards_of([3 + n * 7 % 40 for n in range(2000)]), names, 0.2)
    loads = [sum(card.steps for card in hand) for hand in hands.values()]
    assert max(loads) - min(loads) <= 3
    assert all(set(a) & set(b) for a, b in combinations(hands.values(), 2))


def test_the_seed_alone_picks_the_overlap():
    cards = cards_of([5] * 50)
    first = dealt(cards, ["a", "b"], 0.2)
    assert first == dealt(cards[::-1], ["b", "a"], 0.2)
    other = dealt(cards, ["a", "b"], 0.2, seed=1)
    assert set(first["a"]) & set(first["b"]) != set(other["a"]) & set(other["b"])


@pytest.mark.parametrize(
    "names",
    [[], ["../up"], ["a\\b"], ["NUL"], [".a"], ["a\n"], ["x" * 61], ["a", "A"], ["gold"], ["GOLD"]],
)
def test_a_name_must_do_as_a_file_name_everywhere(names):
    with pytest.raises(SteprailError):
        check_names(names)


def test_names_come_in_any_script():
    names = listed(" José Ng,王芳，Иван ,")
    check_names(names)
    assert names == ["José Ng", "王芳", "Иван"]
