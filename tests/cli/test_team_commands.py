"""`pack` and `merge` as a script calls them, with no terminal."""

import json
import subprocess
from functools import partial

import making
from making import make_project, read_lines, write_lines
from teams import records

steprail = partial(making.steprail, stdin=subprocess.DEVNULL)


def test_a_script_deals_fills_hands_in_and_merges(tmp_path):
    lead, out = make_project(tmp_path, records(10)), tmp_path / "out"
    before = lead.read_bytes()
    loads = steprail("pack", lead, "--annotators", "A,B", "--overlap", 0.2, "--dry-run", "--json")
    assert [(it["traces"], it["shared"]) for it in json.loads(loads.stdout)["packs"]] == [
        (6, 2)
    ] * 2
    assert lead.read_bytes() == before
    steprail("pack", lead, "--annotators", "A,B", "--overlap", 0.2, "--out", out)
    assert sorted(it.name for it in out.iterdir()) == ["A.steprail", "B.steprail"]

    pack, lines = out / "A.steprail", tmp_path / "A.jsonl"
    steprail("export", pack, "--format", "steprail", "--out", lines)
    traces = read_lines(lines)
    for step in (step for trace in traces for step in trace["steps"]):
        step["labels"] = [{"annotator": "A", "reward": 1, "how": "typed"}]
    steprail("import", pack, write_lines(lines, traces))
    steprail("pack", pack, "--hand-in", tmp_path / "stick")

    merged = steprail("merge", lead, tmp_path / "stick", out / "B.steprail", "--json")
    assert json.loads(merged.stdout)["people"] == [
        {"annotator": "A", "events": 12, "added": 12, "changed": 0, "cleared": 0}
        | {"finished": 6, "dealt": 6}
    ]
    assert steprail("merge", lead, pack).stdout == "Merged 1 file: nothing new.\n"
    assert "not a Steprail project" in steprail("merge", lead, lines, ok=False).stderr
    refused = steprail("pack", pack, "--annotators", "C", "--out", out, ok=False)
    assert "A's pack" in refused.stderr
