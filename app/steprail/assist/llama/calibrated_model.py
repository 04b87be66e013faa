"""The quick judge's model with its calibration.

A calibration needs the checker and the whole hidden states, so it is applied in the model's
process and not on a thread of the window's.
"""

import numpy as np

from steprail.assist.answers.outcome import unaided_outcome
from steprail.assist.judges.calibration import Calibration, Weights
from steprail.assist.judges.evidence import spoken
from steprail.assist.llama.generator import LocalModel
from steprail.assist.llama.specimen import Reading
from steprail.assist.signs import SIGNS, signs_of
from steprail.domain.badges import Thresholds
from steprail.domain.labels import Reward
from steprail.domain.reference import DEALT_AS_WRONG
from steprail.domain.trace import Cut, Kind, Trace

_WRITTEN_IN_A_TRIAL = 8


class CalibratedModel(LocalModel):
    def __init__(
        self, path: str, threads: int, context: int, prompt: str, rule: str, fit: Calibration | None
    ) -> None:
        super().__init__(path, threads, context, prompt, rule, fit.question if fit else None)
        self._fit, self._probe = fit, np.array(fit.probe if fit else ())
        self._weights, self._thresholds = Weights(), Thresholds()
        self._signs: dict[int, dict[str, float]] = {}
        self._wrong_answer = False

    def begin_trace(self, trace: Trace, steps: Cut) -> tuple[str, ...]:
        """Returns which of the references the judge goes by."""
        problem, solution, fit, saw = trace.problem, trace.reference_solution, self._fit, []
        if fit and fit.alone:
            self._weights = fit.alone
            self._thresholds = fit.thresholds if fit.covers(trace) else Thresholds()
            signs = signs_of(trace, steps)
            self._signs = {
                index: dict(zip(SIGNS, signs[step.span], strict=True))
                for index, step in enumerate(steps)
                if step.graded
            }
            outcome = "wrong" if DEALT_AS_WRONG in trace.extras else unaided_outcome(trace).word
            self._wrong_answer = outcome == "wrong"
            if outcome != "unsure":
                saw.append("reference_answer")
            room = self.engine.context_size // 3
            if fit.with_solution and solution and len(self.engine.tokenize(solution)) <= room:
                self._weights, problem = fit.with_solution, self.with_solution(problem, solution)
                saw.append("reference_solution")
        history = [(spoken(trace, step), step.kind) for step in steps]
        # A turn that only repeats the problem is known by that, and left out.
        history = [(problem, it[1]) if it == (trace.problem, Kind.USER) else it for it in history]
        self.begin(problem, history, trace.documents)
        return tuple(saw)

    def assess(self, index: int) -> tuple[float, Reward | None, float | None]:
        """For a step that has a verdict: the risk of an error, a reward and its confidence.

        The public labels end at the first error, so nothing is known of a second "incorrect".
        """
        risk = self._risk(index)
        reward, confidence = self._thresholds.verdict(risk)
        earlier = (at for at in self._signs if at < index)
        if reward is Reward.INCORRECT and any(map(self._seems_wrong, earlier)):
            return risk, None, None
        return risk, reward, confidence

    def readings(self, trace: Trace) -> list[Reading]:
        """For a trial. It also reads some tokens one at a time, as when a reason is written."""
        self.begin_trace(trace, trace.steps)
        found = []
        for index in range(len(trace.steps)):
            p_model, _, state = self.verdict_and_state(index) or (None, "", b"")
            if p_model is None:
                found.append(Reading(0, state, verdict="neither yes nor no"))
            elif self._fit and self._fit.alone:
                risk, reward, _ = self.assess(index)
                found.append(Reading(p_model, state, risk, str(reward)))
            else:
                found.append(Reading(p_model, state))
        for token in self.engine.tokenize(trace.text)[:_WRITTEN_IN_A_TRIAL]:
            self.engine.read([*self.engine.cached, token])
        return found

    def _seems_wrong(self, index: int) -> bool:
        proved = bool(self._signs[index]["false_claim"])
        return proved or self._risk(index) > self._thresholds.incorrect_over

    def _risk(self, index: int) -> float:
        p_model, _ = self.verdict(index) or (None, "")
        if p_model is None:
            return 0
        state = self.pooled[index].ravel()
        probed = float(state @ self._probe) if len(self._probe) else 0
        return self._weights.p_incorrect(p_model, probed, self._signs[index], self._wrong_answer)
