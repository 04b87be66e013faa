import math
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steprail.domain.rollouts import Count
from steprail.quality.importance.advantage import analyse, halves, pattern, probability_of_change
from steprail.quality.importance.changepoints import changepoints
from steprail.quality.importance.mark_scores import Marker, measure

counts = st.integers(1, 60).flatmap(lambda n: st.builds(Count, st.integers(0, n), st.just(n)))


def drawn(generator, levels, samples=50):
    return [Count(int(hits), samples) for hits in generator.binomial(samples, levels)]


def cost(series, changes, penalty):
    total = penalty * len(changes)
    for start, end in pairwise([0, *changes, len(series)]):
        hits, samples = map(sum, zip(*series[start:end], strict=True))
        total -= 2 * sum(n * math.log(n / samples) for n in (hits, samples - hits) if n)
    return total


@given(st.lists(counts, min_size=1, max_size=9), st.floats(0.01, 20))
def test_changepoints_are_an_exhaustive_searchs(series, penalty):
    places = range(1, len(series))
    every = [list(it) for size in range(len(series)) for it in combinations(places, size)]
    least = min(cost(series, it, penalty) for it in every)
    best = [it for it in every if cost(series, it, penalty) < least + 1e-9]
    assert changepoints(*np.array(series).T, penalty) in best


def test_about_2_percent_of_flat_series_show_a_change_and_fewer_a_consequential_step():
    generator = np.random.default_rng(1)
    levels = generator.uniform(0.02, 0.98, 1500)
    curves = [analyse(drawn(generator, np.full(41, level))) for level in levels]
    assert 0.01 < np.mean([any(p.advantage for p in it.points) for it in curves]) < 0.03
    assert np.mean([bool(it.consequential) for it in curves]) <= 0.02


def test_jumps_of_four_tenths_are_placed_within_one_step():
    generator, placed = np.random.default_rng(2), 0
    for trial in range(400):
        step, low = trial % 40, generator.uniform(0, 0.6)
        levels = low + 0.4 * ((np.arange(41) > step) == generator.integers(2))
        placed += any(abs(it - step) <= 1 for it in analyse(drawn(generator, levels)).consequential)
    assert placed >= 0.97 * 400


def test_the_advantage_belongs_to_the_step_that_made_the_change():
    curve = analyse([Count(hits, 50) for hits in (11, 9, 10, 44, 46)])
    assert [point.advantage for point in curve.points] == [None, 0, 0, 0.7, 0]
    assert (curve.consequential, curve.pattern) == ([2], "rises")


def test_a_sure_but_small_change_is_not_consequential():
    curve = analyse([Count(hits, 1000) for hits in [500] * 5 + [570] * 5])
    assert (curve.points[5].advantage, curve.consequential) == (0.07, [])


def test_a_change_across_a_gap_says_how_many_steps_it_spans():
    curve = analyse([Count(45, 50), None, None, Count(5, 50)])
    assert curve.points[1:3] == [None, None]
    assert (curve.points[3].across, curve.consequential) == (3, [2])
    assert not measure(curve, 0)


@given(st.lists(st.none() | counts, max_size=6))
def test_any_counts_give_advantages_that_add_up(series):
    points = [point for point in analyse(series).points if point]
    assert len(points) == sum(map(bool, series))
    if points:
        moved = sum(point.advantage for point in points[1:])
        assert moved == pytest.approx(points[-1].smoothed - points[0].smoothed, abs=1e-4)


@pytest.mark.parametrize("pair", [(10, 50, 22, 50), (0, 4, 4, 4), (50, 50, 43, 50), (1, 2, 1, 2)])
def test_the_posterior_matches_draws_from_it(pair):
    generator, (before, after) = np.random.default_rng(0), (Count(*pair[:2]), Count(*pair[2:]))
    one, other = (generator.beta(1 + h, 1 + n - h, 400_000) for h, n in (before, after))
    expected = np.mean(abs(one - other) > 0.1)
    assert probability_of_change(before, after) == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize(
    ("levels", "name"),
    [
        ([0.85, 1], "high throughout"),
        ([0.7], "high throughout"),
        ([0.15, 0], "low throughout"),
        ([0.3, 0.25, 0.9], "rises"),
        ([0.9, 0.6], "falls"),
        ([0.7, 0.85, 0.1], "falls"),
        ([0.5, 0.1, 0.9], "mixed"),
        ([0.5], "mixed"),
    ],
)
def test_patterns(levels, name):
    assert pattern(levels) == name


@given(counts)
def test_halves_add_up(count):
    (first,), (second,) = halves([count], np.random.default_rng(0))
    if count.samples == 1:
        assert first is second is None
    else:
        assert tuple(np.add(first, second)) == count


def scored(score, jump=0.5, samples=50):
    generator, marker = np.random.default_rng(3), Marker()
    for trace in range(60):
        curve = analyse(drawn(generator, 0.25 + jump * (np.arange(11) > trace % 10), samples))
        scores = {index: score(index == trace % 10, generator) for index in range(10)}
        marker.add(scores, measure(curve, trace))
    return marker.report()


def test_true_marks_score_near_one_and_random_marks_the_prevalence():
    true = scored(lambda right, _: float(right))
    random = scored(lambda _, generator: generator.random())
    assert true["prevalence"] == pytest.approx(0.1, abs=0.01)
    assert true["pr_auc"]["value"] > 0.9
    assert random["pr_auc"]["low"] < random["prevalence"] < random["pr_auc"]["high"] < 0.25


def test_the_ceiling_falls_with_fewer_rollouts():
    many, few = (scored(lambda *_: 0, samples=n)["ceiling"] for n in (200, 12))
    assert few["high"] < 0.9 < many["low"]


def test_marks_on_steps_of_which_none_is_consequential_have_no_score():
    marker = Marker()
    marker.add({0: 1, 1: 0}, measure(analyse([Count(25, 50)] * 3), 0))
    report = marker.report()
    assert (report["prevalence"], report["pr_auc"]["value"]) == (0, None)
    assert report["pr_auc"]["reason"]
