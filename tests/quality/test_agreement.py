import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steprail.domain.labels import How, Label, Review, Reward
from steprail.domain.trace import Kind, Trace, join_steps
from steprail.domain.work import Dossier, Work
from steprail.quality import coefficients
from steprail.quality.agreement import Agreement

CASES = json.loads(Path(__file__).with_name("cases.json").read_bytes())
STATISTICS = ("alpha_nominal", "alpha_ordinal", "fleiss_kappa", "gwet_ac1")
TRACE = Trace("t", "Add.", *join_steps((text, Kind.REASONING) for text in "abcd"))

units = st.dictionaries(st.sampled_from("abc"), st.integers(0, 2))
traces = st.lists(st.lists(units, max_size=5), max_size=6)


def report(by_trace, categories=3):
    agreement = Agreement(categories)
    for trace in by_trace:
        agreement.add_units(trace)
    return agreement.report()


def values(result):
    return [result[name]["value"] for name in STATISTICS]


def work(*labels, **more):
    return Work(
        {
            step.span: Label(Reward(reward), how)
            for step, (reward, how) in zip(TRACE.steps, labels, strict=False)
        },
        **more,
    )


def report_on(**works):
    agreement = Agreement()
    agreement.add(Dossier(TRACE, works))
    return agreement.report()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_published_examples(case):
    scale = sorted({value for rater in case["raters"] for value in rater} - {None})
    rated = [
        {str(rater): scale.index(value) for rater, value in enumerate(unit) if value is not None}
        for unit in zip(*case["raters"], strict=True)
    ]
    result = report([[unit] for unit in rated], len(scale))
    # Gwet counts singly rated units towards prevalence; a report compares shared steps only.
    counts = np.array([np.bincount(list(u.values()), minlength=len(scale)) for u in rated], float)
    shares = coefficients.unit_shares(counts).sum(0)
    found = {
        "alpha_nominal": result["alpha_nominal"]["value"],
        "alpha_ordinal": result["alpha_ordinal"]["value"],
        "cohen_kappa": result["pairs"][0]["cohen_kappa"]["value"],
        "fleiss_kappa": coefficients.fleiss_kappa(shares),
        "gwet_ac1": coefficients.gwet_ac1(shares, len(scale)),
    }
    for name, expected in case["expected"].items():
        if name != "alpha_interval":  # Rewards are not on an interval scale.
            assert round(float(found[name]), len(str(expected)) - 2) == expected, name
    if all(len(unit) > 1 for unit in rated):
        for name in ("fleiss_kappa", "gwet_ac1"):
            assert result[name]["value"] == pytest.approx(float(found[name]))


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


def test_labels_that_show_no_judgement_are_left_out_and_counted():
    result = report_on(
        a=work((1, How.IMPLIED), (1, How.ACCEPTED_ALL), (-1, How.CONFIRMED), (-1, How.IMPLIED)),
        b=work(*[(1, How.TYPED)] * 4),
    )
    assert (result["units"], result["left_out"]) == (2, 2)


def test_a_skipped_trace_is_left_out():
    label = (1, How.TYPED)
    result = report_on(a=work(label), b=work(label, review=Review(flag="skipped")))
    assert (result["units"], result["left_out"]) == (0, 1)


def test_steps_that_people_cut_differently_are_not_compared():
    first, second, *rest = TRACE.steps
    own = (first._replace(end=second.end), *rest)
    merged = Work({step.span: Label(Reward.CORRECT, How.TYPED) for step in own}, cut=own)
    assert report_on(a=work(*[(1, How.TYPED)] * 4), b=merged)["units"] == 2


@given(traces)
def test_a_report_is_strict_json_with_ordered_intervals(by_trace):
    result = json.loads(json.dumps(report(by_trace), allow_nan=False))
    for it in [*map(result.get, STATISTICS), *(pair["cohen_kappa"] for pair in result["pairs"])]:
        assert it["reason"] if it["value"] is None else it["value"] <= 1
        assert it["low"] is None or it["low"] <= it["high"] <= 1


@given(traces)
def test_order_and_unshared_steps_change_nothing(by_trace):
    assert report([[{"z": 1}], *reversed(by_trace)]) == report(by_trace)


@given(traces)
def test_names_and_the_direction_of_the_scale_change_no_value(by_trace):
    names = {"a": "z", "b": "y", "c": "x"}
    mirrored = [[{names[n]: 2 - v for n, v in unit.items()} for unit in t] for t in by_trace]
    assert values(report(mirrored)) == pytest.approx(values(report(by_trace)), abs=1e-9)


@given(st.lists(st.integers(0, 2), min_size=2).filter(lambda chosen: len(set(chosen)) > 1))
def test_perfect_agreement_is_one(chosen):
    assert values(report([[{"a": v, "b": v}] for v in chosen])) == pytest.approx([1] * 4)
