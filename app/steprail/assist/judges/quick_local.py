"""The quick judge as its callers see it: a worker process that returns suggestions."""

import hashlib
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from steprail.assist.judges.calibration import calibration_for
from steprail.assist.judges.evidence import ever_shorter, left_out_note, spoken
from steprail.assist.judges.parse_verdict import NEITHER
from steprail.assist.judges.replies import Ask, NoVerdict, Reply, TooLong
from steprail.assist.llama.model_process import ModelProcess
from steprail.assist.models.memory import DEFAULT_CONTEXT as DEFAULT_CONTEXT
from steprail.assist.models.reward_model import require_chat_model
from steprail.domain.judges import QUICK
from steprail.domain.labels import CHANCE, Reward, Suggestion
from steprail.domain.settings import Settings
from steprail.domain.trace import Cut, Kind, Span, Trace, digest
from steprail.system.paths import bundled
from steprail.system.preferences import Preferences

_MOST_GUIDELINE_BYTES = 6000
_GUIDELINES_CUT = "Judged on only the start of the guidelines."
T = TypeVar("T")
History = Sequence[tuple[str, Kind]]
"""The steps that a judge is shown. The last is the one to judge."""


def quick_prompt(name: str = "quick") -> str:
    return bundled("resources", "prompts", f"{name}.toml").read_text("utf-8")


class BaseJudge(ABC):
    """A model, here or at an endpoint. It is made at once; `load` waits for it."""

    writes = True
    """Whether it can give reasons and replies."""
    at_chance = False
    """Whether it was measured, and judges no better than chance."""
    may_know_labels = False
    """Whether it may have been trained on this project's labels."""

    def __init__(
        self, name: str, settings: Settings, prompt: str, context: int = DEFAULT_CONTEXT
    ) -> None:
        """Another `prompt` than the quick judge's asks something else, and gets no guidelines."""
        self.name = name
        self._prompt, self._rule = prompt or quick_prompt(), settings.carried_error_rule
        whole = "" if prompt or not self.writes else settings.guidelines.strip()
        most = min(_MOST_GUIDELINE_BYTES, context * 3 // 4)
        self._guidelines = whole.encode()[:most].decode(errors="ignore")
        self._guidelines_note = _GUIDELINES_CUT if self._guidelines != whole else ""
        if self._guidelines:
            wording = tomllib.loads(self._prompt)["guidelines"]
            self._rule = wording.format(rule=self._rule, guidelines=self._guidelines)
        self.source = QUICK, "", digest(self._prompt, self._rule)[:8]
        self._states: dict[Span, bytes] = {}

    @abstractmethod
    def load(self) -> None: ...

    @abstractmethod
    def verdict(self, trace: Trace, steps: Cut, index: int) -> Suggestion | None:
        """None for a step that does not fit in the model's context; it is never cut to fit."""

    @abstractmethod
    def reason(self, trace: Trace, steps: Cut, index: int, reward: Reward | None) -> str: ...

    @abstractmethod
    def reply(self, ask: Ask, meanwhile: Callable[[], None]) -> Reply:
        """Raises TooLong."""

    @abstractmethod
    def interrupt(self) -> None:
        """Safe from any thread. A call in flight raises SteprailError."""

    @abstractmethod
    def close(self) -> None: ...

    def take_states(self) -> dict[Span, bytes]:
        """The hidden states at the verdicts given since the last call."""
        taken, self._states = self._states, {}
        return taken

    def _suggestion(self, trace: Trace, incorrect: float | bool, note: str) -> Suggestion:
        """From the model's probability, or its bare verdict. Uncalibrated, that only ranks."""
        judge, model_hash, prompt_version = self.source
        p_incorrect = round(float(incorrect), 6)
        given = {"documents": trace.documents, "guidelines": self._guidelines}
        return Suggestion(
            judge,
            None,
            p_incorrect=p_incorrect,
            model=self.name,
            model_hash=model_hash,
            prompt_version=prompt_version,
            note=f"{note} {self._guidelines_note}".strip(),
            p_model=None if isinstance(incorrect, bool) else p_incorrect,
            saw=tuple(name for name, it in given.items() if it),
        )


class LocalJudge(BaseJudge):
    """A GGUF file."""

    def __init__(
        self,
        model: Path,
        settings: Settings,
        background: bool,
        context: int = DEFAULT_CONTEXT,
        prompt: str = "",
    ) -> None:
        super().__init__(model.name, settings, prompt, context)
        self.model = model
        self._reading: tuple[str, Cut] | None = None
        self._saw: tuple[str, ...] = ()
        require_chat_model(model)
        self._calibration = fit = None if prompt else calibration_for(model)
        if fit:
            self.at_chance = fit.name == CHANCE
            self.source = QUICK, "", digest(self.source[2], repr(fit))[:8]
        wording = self._prompt, self._rule, fit
        runner = "steprail.assist.llama.calibrated_model:CalibratedModel"
        task = "importance" if prompt else "suggestions"
        self.worker = ModelProcess(runner, task, model, background, context, *wording)

    def load(self) -> None:
        self.worker.call("ready")
        self.source = self.source[0], file_hash(self.model), self.source[2]

    def verdict(self, trace: Trace, steps: Cut, index: int) -> Suggestion | None:
        self._begin(trace, steps)
        result = self.worker.call("verdict_and_state", index)
        if result is None:
            return None
        p_model, note, state = result
        if p_model is None:
            raise NoVerdict(NEITHER)
        self._states[steps[index].span] = state
        raw, fit = self._suggestion(trace, p_model, note), self._calibration
        if not fit or not fit.alone:
            return replace(raw, calibration=CHANCE if self.at_chance else "")
        p_incorrect, reward, confidence = self.worker.call("assess", index)
        return replace(
            raw,
            reward=reward,
            confidence=confidence,
            p_incorrect=p_incorrect,
            calibration=fit.name if fit.covers(trace) else "",
            saw=raw.saw + self._saw,
        )

    def reason(self, trace: Trace, steps: Cut, index: int, reward: Reward | None) -> str:
        self._begin(trace, steps)
        return str(self.worker.call("reason", index, reward))

    def reply(self, ask: Ask, meanwhile: Callable[[], None]) -> Reply:
        if not self.worker.call("start_reply", ask):
            raise TooLong("The prompt does not fit in the model's context.")
        reply: Reply | None = None
        while not reply:
            meanwhile()
            reply = self.worker.call("more_reply")
        return reply

    def interrupt(self) -> None:
        self.worker.interrupt()

    def close(self) -> None:
        self.worker.close()

    def _begin(self, trace: Trace, steps: Cut) -> None:
        if self._reading != (reading := (trace.key, steps)):
            self._saw = self.worker.call("begin_trace", trace, steps)
            self._reading = reading
            self._states = {}  # A span means nothing in another trace.


def with_history(
    trace: Trace, steps: Cut, index: int, ask: Callable[[str, History, bool], T]
) -> tuple[T, str] | None:
    """Ask with ever less until it fits: the answer, and a note on what was left out.

    `ask` gets the problem with its documents, the steps, and whether earlier ones are left out.
    The documents give way first while they are over twice as long as the earlier steps. The first
    step shown is at a round number, so that the next steps' prompts start alike and come from the
    model's cache.
    """
    blocks = (1 << power for power in reversed(range(index.bit_length())))
    starts = list(dict.fromkeys((0, *((index // it - 1) * it for it in blocks), index)))
    problems = ever_shorter(trace.problem, trace.documents)
    problem = next(problems)
    while starts:
        start = starts[0]
        history = [(spoken(trace, step), step.kind) for step in steps[start : index + 1]]
        history = [it for it in history if it != (trace.problem, Kind.USER)]
        with suppress(TooLong):
            answer = ask(problem.text, history, start > 0)
            return answer, f"{problem.note} {left_out_note(start)}".strip()
        earlier = sum(len(text) for text, _ in history[:-1])
        if len(problem.text) - len(trace.problem) > 2 * earlier:
            problem = next(problems)
        else:
            del starts[0]
    return None


def file_hash(path: Path) -> str:
    """SHA-256, remembered because a model is gigabytes long."""
    known, status = Preferences("model hashes"), path.stat()
    stamp = f"{path.resolve()} {status.st_size} {status.st_mtime_ns}"
    if not (value := known.get(stamp, "")):
        with path.open("rb") as file:
            value = hashlib.file_digest(file, "sha256").hexdigest()
        known.set(**{stamp: value})
    return value
