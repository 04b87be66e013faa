import json
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater
from statsmodels.stats.proportion import proportion_confint

from quality.simulation import coverage, ratings_of
from steprail.quality.agreement import agreement_figures
from steprail.quality.agreement.ratings import Ratings
from steprail.quality.intervals import proportion

CASES = json.loads(Path(__file__).with_name("cases.json").read_bytes())
STATISTICS = ("alpha_nominal", "alpha_ordinal", "fleiss_kappa", "gwet_ac1")

units = st.dictionaries(st.sampled_from("abc"), st.integers(0, 2))
traces = st.lists(st.lists(units, max_size=5), max_size=6)


def report(by_trace, categories=3):
    """For each trace its units, and for each of those the category that each rater chose."""
    rated = [(number, unit) for number, trace in enumerate(by_trace) for unit in trace]
    names = sorted({name for _, unit in rated for name in unit})
    rows = [
        (trace, number, names.index(name), value, 0)
        for number, (trace, unit) in enumerate(rated)
        for name, value in unit.items()
    ]
    ratings = Ratings(*np.array(rows, np.int32).reshape(-1, 5).T)
    return {
        **agreement_figures.summary(ratings, categories),
        "pairs": agreement_figures.pairs(ratings, names, categories),
        "with_single_labels": agreement_figures.with_single_labels(ratings, categories),
    }


def values(result):
    return [result[name]["value"] for name in STATISTICS]


def random_table(seed, gaps):
    """Raters by units, NaN for a gap."""
    chance = np.random.default_rng(seed)
    shape = chance.integers(2, 7), chance.integers(30, 700)
    truth = chance.choice(3, shape[1], p=chance.dirichlet([4, 4, 4]))
    table = np.where(chance.random(shape) < chance.random(), truth, chance.integers(3, size=shape))
    return np.where(chance.random(shape) < gaps, np.nan, table)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_published_examples(case):
    scale = sorted({value for rater in case["raters"] for value in rater} - {None})
    rated = [
        {str(rater): scale.index(value) for rater, value in enumerate(unit) if value is not None}
        for unit in zip(*case["raters"], strict=True)
    ]
    result = report([[unit] for unit in rated], len(scale))
    # Gwet counts singly rated units towards prevalence; the headline compares shared steps only.
    found = {**result, **result["with_single_labels"], **result["pairs"][0]}
    for name, expected in case["expected"].items():
        if name != "alpha_interval":  # Rewards are not on an interval scale.
            assert round(found[name]["value"], len(str(expected)) - 2) == expected, name
    if all(len(unit) > 1 for unit in rated):
        for name in ("fleiss_kappa", "gwet_ac1"):
            assert result[name]["value"] == pytest.approx(found[name]["value"])


@pytest.mark.parametrize("seed", range(25))
def test_alpha_and_cohens_kappa_match_other_packages_on_tables_with_gaps(seed):
    table = random_table(seed, gaps=0.3)
    ratings = ratings_of(table, np.arange(table.shape[1]) // 3)
    found = agreement_figures.summary(ratings)
    for level in ("nominal", "ordinal"):
        expected = krippendorff.alpha(table, level_of_measurement=level)
        assert found[f"alpha_{level}"]["value"] == pytest.approx(expected)
    pairs = agreement_figures.pairs(ratings, range(len(table)))
    assert len(pairs) == len(table) * (len(table) - 1) / 2
    for pair in pairs:
        both = table[[pair["a"], pair["b"]]]
        both = both[:, ~np.isnan(both).any(0)]
        assert pair["units"] == both.shape[1]
        assert pair["cohen_kappa"]["value"] == pytest.approx(cohen_kappa_score(*both))


@pytest.mark.parametrize("seed", range(25))
def test_fleiss_kappa_matches_statsmodels_where_each_step_lacks_another_rater(seed):
    table = random_table(seed, gaps=0)
    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(table.T.astype(int))[0])
    with_gaps = np.vstack([table, np.full((2, table.shape[1]), np.nan)])
    with_gaps = np.random.default_rng(seed).permuted(with_gaps, axis=0)
    found = agreement_figures.summary(ratings_of(with_gaps, np.arange(table.shape[1]) // 3))
    assert found["fleiss_kappa"]["value"] == pytest.approx(expected)


@pytest.mark.parametrize(("hits", "count"), [(0, 1), (0, 30), (7, 9), (400, 1000), (12, 12)])
def test_a_share_has_wilsons_interval(hits, count):
    found = proportion(hits, count, "")
    expected = proportion_confint(hits, count, method="wilson")
    assert (found["low"], found["high"]) == pytest.approx(expected, abs=1e-9)


def test_intervals_cover_the_truth_95_times_in_100():
    for name, share in coverage(traces=60, people=3, gaps=0.2, runs=600).items():
        assert 0.92 <= share <= 0.98, name


def test_a_handful_of_traces_gives_no_false_certainty():
    for name, share in coverage(traces=4, people=2, gaps=0, runs=300).items():
        assert share >= 0.88, name


def test_agreement_on_the_first_error_by_hand():
    # 0 is no error. The pairs: (0, 0), (2, 2), (2, 3), (1, 5), (0, 4).
    table = np.array([[0, 2, 2, 1, 0], [0, 2, 3, 5, 4]], float)
    found = agreement_figures.first_error(ratings_of(table, np.arange(5)))
    expected = {"has_error": 4 / 5, "exact": 2 / 5, "same_step": 1 / 3, "within_one": 2 / 3}
    expected["alpha_nominal"] = krippendorff.alpha(table, level_of_measurement="nominal")
    assert {name: found[name]["value"] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("by_trace", [[], [[{"a": 0}, {"b": 2}]]])
def test_without_overlap_every_statistic_says_why_it_is_undefined(by_trace):
    result = report(by_trace)
    assert (result["units"], result["pairs"], values(result)) == (0, [], [None] * 4)
    assert all("two annotators" in result[name]["reason"] for name in STATISTICS)


def test_without_variation_only_ac1_is_defined():
    result = report([[{"a": 2, "b": 2}]] * 3)
    assert values(result) == [None, None, None, 1]
    assert "the same" in result["pairs"][0]["cohen_kappa"]["reason"]


def test_one_trace_gives_a_value_but_no_interval():
    alpha = report([[{"a": 2, "b": 2}, {"a": 0, "b": 0}]])["alpha_nominal"]
    assert (alpha["value"], alpha["low"], alpha["high"]) == (1, None, None)


def test_steps_of_one_trace_are_resampled_together():
    agreed, disputed = [{"a": 0, "b": 0}, {"a": 2, "b": 2}], [{"a": 0, "b": 2}, {"a": 2, "b": 0}]
    clustered = [agreed * 10] * 7 + [disputed * 10] * 3
    wide = report(clustered)["alpha_nominal"]
    narrow = report([[unit] for trace in clustered for unit in trace])["alpha_nominal"]
    assert wide["value"] == pytest.approx(narrow["value"])
    assert wide["low"] < narrow["low"] < narrow["value"] < narrow["high"] < wide["high"]
    # The share that agrees is 0.7 of 200, and alpha is twice that less one.
    assert narrow["high"] - narrow["low"] == pytest.approx(4 * 1.96 * (0.21 / 200) ** 0.5, rel=0.15)


@given(traces)
def test_a_report_is_strict_json_with_ordered_intervals(by_trace):
    result = json.loads(json.dumps(report(by_trace), allow_nan=False))
    for it in [*map(result.get, STATISTICS), *(pair["cohen_kappa"] for pair in result["pairs"])]:
        assert it["reason"] if it["value"] is None else it["value"] <= 1
        assert it["low"] is None or it["low"] <= it["high"] <= 1


@given(traces)
def test_unshared_steps_change_nothing(by_trace):
    with_more, without = report([[{"z": 1}], *by_trace]), report(by_trace)
    assert all(with_more[name] == without[name] for name in (*STATISTICS, "pairs"))


@given(traces)
def test_names_and_the_direction_of_the_scale_change_no_value(by_trace):
    names = {"a": "z", "b": "y", "c": "x"}
    mirrored = [[{names[n]: 2 - v for n, v in unit.items()} for unit in t] for t in by_trace]
    assert values(report(mirrored)) == pytest.approx(values(report(by_trace)), abs=1e-9)


@given(st.lists(st.integers(0, 2), min_size=2).filter(lambda chosen: len(set(chosen)) > 1))
def test_perfect_agreement_is_one(chosen):
    assert values(report([[{"a": v, "b": v}] for v in chosen])) == pytest.approx([1] * 4)
