"""Calibrations: what turns a measured model's reading of a step into a probability of an error.

`tests/bench/judges.py --fit` writes them, and docs/measurements.md says how well they do.

One is a logistic regression on the model's verdict, the signs that need no model, and a probe: a
ridge regression on two hidden states, at the verdict and over the step. The probe carries nearly
all of the model's part. It is matched by the GGUF's architecture, shape and name, so it serves any
quantisation, and a fine-tuned model is told apart only by its name.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import exp, log
from pathlib import Path

from steprail.assist.models.header import Header, read_header
from steprail.domain.badges import Thresholds
from steprail.domain.errors import InputError
from steprail.domain.trace import Kind, Trace
from steprail.system.paths import bundled, home, vendor_folders

_SUREST = 1e-4
"""As in `quality.judges.logistic.log_odds`, with which the weights were fitted."""
_MOST_STEPS = 50


@dataclass(frozen=True)
class Weights:
    """Of a logistic regression."""

    intercept: float = 0
    verdict: float = 0
    """For the model's own log-odds."""
    probe: float = 0
    """For what the calibration's probe reads in the hidden states."""
    wrong_answer: float = 0
    """What a wrong final answer adds. A right one takes nothing away."""
    signs: Mapping[str, float] = field(default_factory=dict)

    def p_incorrect(
        self, p_model: float, probe: float, signs: Mapping[str, float], wrong_answer: bool
    ) -> float:
        p_model = min(max(p_model, _SUREST), 1 - _SUREST)
        logit = self.intercept + self.wrong_answer * wrong_answer
        logit += self.verdict * log(p_model / (1 - p_model)) + self.probe * probe
        logit += sum(self.signs.get(name, 0) * sign for name, sign in signs.items())
        return round(1 / (1 + exp(-min(max(logit, -30), 30))), 6)


@dataclass(frozen=True)
class Calibration:
    name: str
    """CHANCE for models that were measured, and cannot judge."""
    models: Sequence[Mapping[str, str | int]]
    """Any one of these says what a GGUF's metadata must hold."""
    unless_named: str = ""
    """A pattern for the `general.name` of a model that has the same shape and other weights."""
    question: str | None = None
    """What is asked after each step, if the fit was made with other words than the prompt's."""
    thresholds: Thresholds = field(default_factory=Thresholds)
    alone: Weights | None = None
    with_solution: Weights | None = None
    """Only a model that was measured to gain by the reference solution is given it."""
    probe: Sequence[float] = ()
    """A weight for each number of the hidden states that the quick judge keeps of a step."""

    def fits(self, header: Header) -> bool:
        name = header.text("general.name")
        if self.unless_named and re.search(self.unless_named, name, re.IGNORECASE):
            return False
        return any(wanted.items() <= header.values.items() for wanted in self.models)

    def covers(self, trace: Trace) -> bool:
        """Whether it is of the kind that was measured: one short solution, with no documents."""
        kinds = Counter(step.kind for step in trace.steps)
        agent = kinds[Kind.TOOL_CALL] or kinds[Kind.OBSERVATION] or kinds[Kind.USER] > 1
        return not agent and not trace.documents and kinds.total() <= _MOST_STEPS


def calibration_for(model: Path) -> Calibration | None:
    """One in a `calibrations` folder of the user's or the vendor's comes before those shipped."""
    header = read_header(model)
    folders = home(), *vendor_folders(), bundled("resources")
    files = (path for folder in folders for path in sorted(folder.glob("calibrations/[!.]*.json")))
    return next((it for it in map(load, files) if it.fits(header)), None)


def load(path: Path) -> Calibration:
    try:
        values = json.loads(path.read_bytes())
        for name, kind in (
            ("thresholds", Thresholds),
            ("alone", Weights),
            ("with_solution", Weights),
        ):
            if name in values:
                values[name] = kind(**values[name])
        return Calibration(**values)
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise InputError(path, None, f"this is not a calibration: {error}.") from error
