"""Completions of a trace's prefixes, from a local model or an endpoint."""

import re
from pathlib import Path
from typing import NamedTuple, Protocol

from steprail.assist.judges import thinking
from steprail.assist.judges.evidence import can_judge, spoken, with_documents
from steprail.assist.judges.quick_local import file_hash
from steprail.assist.llama.model_process import ModelProcess
from steprail.assist.models.reward_model import require_chat_model
from steprail.domain.trace import Kind, Trace

MOST_SAMPLES = 10_000
_LINE_BREAKS = re.compile(r"[ \t\r]*\n+")
_WRITER_FIELDS = ("model", "generator", "model_name", "model_id", "policy", "policy_model")
_FILE_DETAILS = re.compile(r"(?:[-_.](?:i?q\d\w*|b?fp?(?:16|32)|gguf|\d+-of-\d+))+$")
CHARACTERS_A_TOKEN = 3.0
_LEAST_LIMIT, _LEAST_THINKING_LIMIT = 256, 1024
"""A thinking model can spend 256 tokens on 7 + 5."""


class Prefix(NamedTuple):
    problem: str
    """With its documents, which are never cut."""
    text: str
    """The start of the reply."""
    thinks: bool = False
    """The reply begins with thinking."""
    marks: thinking.Marks = thinking.THINK

    @property
    def think_tag(self) -> str:
        """Many traces lack the opening tag, since it was the end of their prompt."""
        return self.marks.opened if self.thinks and self.marks.opening not in self.text else ""


class Sampling(NamedTuple):
    samples: int = 50
    max_tokens: int = 0
    """In one rollout. With 0 it follows the trace's length."""
    temperature: float = 0.7

    def fitted(self, trace: Trace) -> "Sampling":
        """A token for each character is about three times the trace's own length."""
        own = sum(step.end - step.start for step in trace.steps if step.graded)
        least = _LEAST_THINKING_LIMIT if thinking.marks_in(trace.text) else _LEAST_LIMIT
        return self._replace(max_tokens=self.max_tokens or max(least, own))


class Continuation(NamedTuple):
    text: str
    cut_off: bool


class Speed(NamedTuple):
    reading: float
    """Seconds for a token of the prefix."""
    writing: float
    """Seconds for a token of one completion, when all run together."""
    characters: float = CHARACTERS_A_TOKEN
    """In a token."""


class Policy(Protocol):
    """The model that writes the completions."""

    name: str
    hash: str
    caveat: str
    """Why its rollouts may not be what they seem, if there is a reason."""

    def load(self) -> None: ...

    def sample(self, prefix: Prefix, how: Sampling, seed: int) -> list[Continuation] | None:
        """None for a prefix that does not fit in the context. Unreadable ones are left out."""

    def speed(self, prefix: Prefix, count: int) -> Speed: ...

    def interrupt(self) -> None:
        """Safe from any thread. A call in flight raises SteprailError."""

    def close(self) -> None: ...


class LocalPolicy:
    def __init__(self, model: Path, samples: int, context: int, background: bool) -> None:
        self.name, self.hash, self.caveat, self._model = model.name, "", "", model
        require_chat_model(model)
        runner = "steprail.assist.llama.sampler:Sampler"
        self._worker = ModelProcess(runner, "rollouts", model, background, context, samples)

    def load(self) -> None:
        self._worker.call("ready")
        self.hash = file_hash(self._model)[:16]

    def sample(self, prefix: Prefix, how: Sampling, seed: int) -> list[Continuation] | None:
        found: list[Continuation] | None = self._worker.call("sample", prefix, how, seed)
        return found

    def speed(self, prefix: Prefix, count: int) -> Speed:
        return Speed(*self._worker.call("speed", prefix, count))

    def interrupt(self) -> None:
        self._worker.interrupt()

    def close(self) -> None:
        self._worker.close()


def obstacle(trace: Trace) -> str:
    """Why a model alone cannot continue the trace, if it cannot."""
    kinds = [step.kind for step in trace.steps]
    first = next((index for index, step in enumerate(trace.steps) if step.graded), None)
    if not can_judge(trace):
        return "images, which the model cannot see"
    if Kind.TOOL_CALL in kinds or Kind.OBSERVATION in kinds:
        return "tool calls, which only their environment can answer"
    if first is None:
        return "no step by the model"
    if kinds.count(Kind.USER) > 1 or not all(step.graded for step in trace.steps[first:]):
        return "several turns of a conversation"
    return "" if first or trace.problem.strip() else "no problem to start from"


def prefix_of(trace: Trace, steps: int) -> Prefix:
    """The prefix of so many steps, in a trace that has no `obstacle`."""
    context = [step for step in trace.steps if not step.graded]
    asked = [spoken(trace, step) for step in context]
    if not any(step.kind is Kind.USER for step in context):
        asked.append(trace.problem)
    start = trace.steps[len(context)].start if context else 0
    end = trace.steps[steps - 1].end if steps > len(context) else start
    # The break after a step is the model's own, and a tokenizer joins it to the full stop.
    if start < end and steps < len(trace.steps) and (gap := _LINE_BREAKS.match(trace.text, end)):
        end = gap.end()
    reply = trace.text[start:]
    marks = thinking.marks_in(reply) or thinking.THINK
    thinks = marks.closing in reply or reply.lstrip().startswith(marks.opening)
    text = trace.text[start:end]
    # One speaker's reply stays as it was written.
    if len({trace.speaker_of(step) for step in trace.steps[len(context) :]}) > 1:
        text = "".join(f"{spoken(trace, step)}\n\n" for step in trace.steps[len(context) : steps])
    return Prefix(with_documents("\n\n".join(asked), trace.documents).text, text, thinks, marks)


def writer_of(trace: Trace) -> str:
    """The model that the trace's meta names, if any."""
    named = (trace.meta.get(field) for field in _WRITER_FIELDS)
    return next((name for name in named if isinstance(name, str) and name.strip()), "")


def same_model(one: str, other: str) -> bool:
    """By name alone, without its owner, punctuation or quantisation."""

    def bare(name: str) -> str:
        last = name.strip().lower().replace("\\", "/").rpartition("/")[2][:200]
        return re.sub(r"[\W_]+", "", _FILE_DETAILS.sub("", last))

    return bare(one) == bare(other)
