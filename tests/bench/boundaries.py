"""How well each strategy finds ProcessBench's steps again once their line breaks are taken away.

`python tests/bench/boundaries.py [MODEL.gguf]`. It fails if the `llm` strategy loses any text.
"""

import json
import sys
import tempfile
from contextlib import closing
from itertools import accumulate
from pathlib import Path

from steprail.assist.models import catalogue
from steprail.domain.settings import Settings
from steprail.project import Project
from steprail.project.importing.llm_boundaries import BoundaryModel
from steprail.quality.ranking import roc_auc
from steprail.segment import segment

FILE = Path(__file__).resolve().parents[3] / "shared" / "data" / "processbench-gsm8k.json"
TRACES = 30


def main(model: Path, chooser: BoundaryModel) -> bool:
    records = json.loads(FILE.read_text("utf-8"))
    truth, chances, whole = set(), {}, True
    cuts = {"auto": set(), "llm, every candidate": set(), f"llm, {model.name}": set()}
    for number, record in enumerate(records[:: len(records) // TRACES][:TRACES]):
        steps = [" ".join(step.split()) for step in record["steps"]]
        text = " ".join(steps)
        truth |= {(number, at) for at in accumulate(len(step) + 1 for step in steps[:-1])}

        def choose(source, parts, number=number):
            said = chooser(source, parts)
            chances.update({(number, it.start): p for it, p in zip(parts[1:], said, strict=True)})
            return said

        llm = Settings(strategy="llm")
        found = segment(text, Settings()), segment(text, llm), segment(text, llm, choose)
        for starts, cut in zip(cuts.values(), found, strict=True):
            starts |= {(number, step.start) for step in cut.steps[1:]}
        whole &= "".join(text[a:b] for a, b, _ in found[-1].steps).replace(" ", "") == "".join(
            text.split()
        )
    print(f"{TRACES} traces, {len(truth)} boundaries, {len(chances)} candidates")
    for name, starts in cuts.items():
        hits = len(starts & truth)
        print(f"{name}: {len(starts)} cuts, F1 {2 * hits / (len(starts) + len(truth)):.2f}")
    area = roc_auc(list(chances.values()), [place in truth for place in chances])
    print(f"ROC-AUC of the model among the candidates: {area:.2f}")
    return whole


if __name__ == "__main__":
    if not FILE.exists():
        sys.exit(print(f"Skipped: there is no {FILE.name}."))
    model = Path(sys.argv[1]) if sys.argv[1:] else catalogue.get_starter()
    with (
        tempfile.TemporaryDirectory() as folder,
        Project(Path(folder, "empty.steprail"), create=True) as project,
        closing(BoundaryModel(project, model, lambda: None)) as chooser,
    ):
        sys.exit(not main(model, chooser))
