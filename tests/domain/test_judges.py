from pkgutil import resolve_name

from steprail.domain.judges import JUDGES, PROVERS, RECOMPUTED
from steprail.domain.labels import Reward, Suggestion, best_suggestion


def test_every_runner_exists():
    offered = {it.name: resolve_name(it.runner) for it in JUDGES if it.runner}
    assert list(offered) == ["quick", "deliberate", "critic"]
    assert all(map(callable, offered.values()))


def test_proofs_outrank_models_and_an_imported_judge_comes_last():
    assert (PROVERS, RECOMPUTED) == (("checker", "rule"), ("critic", "checker", "rule"))
    names = ["checker", "critic", "deliberate", "quick", "theirs"]
    for at, name in enumerate(names):
        assert best_suggestion(Suggestion(it, Reward.CORRECT) for it in names[at:]).judge == name
