"""When the critic takes over, on made-up states whose signal is known."""

import numpy as np
import pytest

from steprail.assist.judges.state_codec import STATE_BYTES, pack_state, unpack_states
from steprail.domain.trace import digest
from steprail.quality.judges.critic_fit import Critic, Features, Lessons, hold_trial
from steprail.quality.judges.truth import StepPosition
from steprail.quality.ranking import roc_auc


def lessons(problems=80, signal=0.0, seed=0, quick=0.0, longer=0.0):
    """Each trace is labelled to its first error, as public data is. States know their place."""
    generator = np.random.default_rng(seed)
    places, wrong, names = [], [], []
    for problem in range(problems):
        error = generator.choice([1, 1, 2, 3, 3, 9])
        for position in range(min(error + 1, 5)):
            length = 80 * np.exp(generator.normal() / 3 + longer * (position == error))
            places.append(StepPosition(int(length), position, 5))
            wrong.append(position == error)
            names.append(digest(str(seed), str(problem)))
    wrong, count = np.array(wrong), len(wrong)
    hidden = generator.normal(size=(count, 24))
    hidden[:, :4] += signal * wrong[:, None]
    hidden[:, 4:9] += 3 * np.eye(5)[[place.position for place in places]]
    hidden[:, 9:12] += 3 * np.log([[place.length] for place in places])
    p = 1 / (1 + np.exp(-generator.normal(size=count) - quick * wrong))
    return Lessons(Features(hidden, p, np.zeros(count), places), wrong, np.ones(count, bool), names)


def test_a_real_signal_takes_over_and_is_calibrated_on_new_problems():
    trial, fresh = hold_trial(lessons(signal=1.5)), lessons(400, signal=1.5, seed=1)
    assert trial.words.startswith("The critic has taken over. On 80 held-out problems")
    p, cuts = trial.critic.judge(fresh.features, fresh.problems)
    assert roc_auc(p, fresh.wrong) > 0.95
    assert p.mean() == pytest.approx(fresh.wrong.mean(), abs=0.03)
    assert fresh.wrong[p > 0.8].mean() > 0.85 and ((p > cuts) == fresh.wrong).mean() > 0.9


@pytest.mark.parametrize(
    ("made", "rival"),
    [({"longer": 1}, "length and position alone"), ({"quick": 5}, "the quick judge")],
)
def test_matching_a_rival_is_not_enough(made, rival):
    trial = hold_trial(lessons(**made))
    assert trial.roc_auc["critic"]["value"] > 0.9
    assert not trial.critic and f"does not clearly beat {rival}." in trial.words


@pytest.mark.parametrize("seed", range(3))
def test_labels_without_signal_never_take_over_however_often_it_is_refitted(seed):
    for problems in range(30, 100, 10):
        by_place, real = lessons(problems, seed=seed), lessons(problems, 2, seed)
        shuffled = real._replace(wrong=np.random.default_rng(seed).permutation(real.wrong))
        assert not hold_trial(by_place).critic and not hold_trial(shuffled).critic


def test_labels_made_with_a_suggestion_in_view_teach_but_prove_nothing():
    whole = lessons(200, signal=1.5)
    trial = hold_trial(whole._replace(unaided=np.zeros(len(whole.wrong), bool)))
    assert not trial.critic and "there are 0 problems" in trial.words
    unaided = np.arange(len(whole.wrong)) < 200
    noise = np.where(unaided, np.random.default_rng(0).permutation(whole.wrong), whole.wrong)
    assert not hold_trial(whole._replace(wrong=noise, unaided=unaided)).critic
    assert hold_trial(whole._replace(unaided=unaided)).critic


def test_a_problems_own_labels_never_move_what_is_said_of_it():
    given = lessons(signal=1)
    own = np.array(given.problems) == given.problems[0]
    before, after = (
        Critic(it).judge(given.features, given.problems)
        for it in (given, given._replace(wrong=given.wrong ^ own))
    )
    for old, new in zip(before, after, strict=True):
        assert old[own] == pytest.approx(new[own], abs=1e-9)
    assert np.abs(before[0] - after[0]).max() > 0.01


@pytest.mark.parametrize("width", [32, 576, 5120])
def test_a_packed_state_is_small_and_keeps_likeness_despite_huge_dimensions(width):
    generator = np.random.default_rng(0)
    first, other, nudge = generator.normal(size=(3, 2, width)).astype(np.float32)
    first[:, 0] = other[:, 0] = 100
    packed = [
        pack_state(it) for it in (first, first + nudge / 10, other, first * 0, first * np.nan)
    ]
    assert {len(it) for it in packed} == {STATE_BYTES}
    a, near, far, *empty = unpack_states(packed)
    assert np.linalg.norm(a - near) < np.linalg.norm(a - far) / 4 and not np.any(empty)
