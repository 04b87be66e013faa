"""The quick judge as its callers see it: a worker process that returns suggestions."""

import hashlib
import os
import sys
from pathlib import Path

from steprail.domain.errors import InputError
from steprail.domain.labels import Reward, Suggestion
from steprail.domain.settings import Settings
from steprail.domain.trace import Cut, Span, Trace, digest
from steprail.system.paths import bundled
from steprail.system.preferences import Preferences
from steprail.system.worker import Worker

DEFAULT_CONTEXT = 8192


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def check_gguf(path: Path) -> None:
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise InputError(path, None, f"the model cannot be read: {error.strerror}.") from error
    if magic != b"GGUF":
        raise InputError(path, None, "this is not a GGUF model file.")


def quick_prompt() -> str:
    return bundled("resources", "prompts", "quick.toml").read_text("utf-8")


class Judge:
    """Returns at once; `load` waits for the model. In the background it leaves a core free."""

    def __init__(
        self, model: Path, settings: Settings, background: bool, context: int = DEFAULT_CONTEXT
    ) -> None:
        check_gguf(model)
        self.model = model
        prompt, rule = quick_prompt(), settings.carried_error_rule
        self.source = "quick", "", digest(prompt, rule)[:8]
        self._reading: tuple[str, Cut] | None = None
        self._states: dict[Span, bytes] = {}
        threads = max(1, cores() - background)
        self.worker = Worker(
            "model's process",
            "steprail.assist.quick:QuickJudge",
            *(str(model), threads, context, prompt, rule),
            background=background,
        )

    def load(self) -> None:
        self.worker.call("ready")
        self.source = self.source[0], _file_hash(self.model), self.source[2]

    def verdict(self, trace: Trace, steps: Cut, index: int) -> Suggestion | None:
        """None for a step that does not fit in the model's context; it is never cut to fit."""
        self._begin(trace, steps)
        result = self.worker.call("verdict_and_state", index)
        if result is None:
            return None
        p_incorrect, note, self._states[steps[index].span] = result
        judge, model_hash, prompt_version = self.source
        return Suggestion(
            judge,
            Reward.INCORRECT if p_incorrect > 0.5 else Reward.CORRECT,
            confidence=round(max(p_incorrect, 1 - p_incorrect), 6),
            p_incorrect=round(p_incorrect, 6),
            model=self.model.name,
            model_hash=model_hash,
            prompt_version=prompt_version,
            note=note,
        )

    def reason(self, trace: Trace, steps: Cut, index: int, reward: Reward) -> str:
        self._begin(trace, steps)
        return str(self.worker.call("reason", index, reward))

    @property
    def state_source(self) -> str:
        return " ".join(self.source[1:])

    def take_states(self) -> tuple[str, dict[Span, bytes]]:
        """Their source, and the hidden states at the verdicts given since the last call."""
        taken, self._states = self._states, {}
        return self.state_source, taken

    def _begin(self, trace: Trace, steps: Cut) -> None:
        if self._reading != (reading := (trace.key, steps)):
            self.worker.call("begin", trace.problem, [(trace.text_of(s), s.kind) for s in steps])
            self._reading = reading
            self._states = {}  # A span means nothing in another trace.


def _file_hash(path: Path) -> str:
    """SHA-256, remembered because a model is gigabytes long."""
    known, status = Preferences("model hashes"), path.stat()
    stamp = f"{path.resolve()} {status.st_size} {status.st_mtime_ns}"
    if not (value := known.get(stamp, "")):
        with path.open("rb") as file:
            value = hashlib.file_digest(file, "sha256").hexdigest()
        known.set(**{stamp: value})
    return value
