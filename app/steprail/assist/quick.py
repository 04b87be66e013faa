"""The quick judge: one read of a trace, a question after each step. Worker process only."""

import re
import tomllib
from collections.abc import Sequence
from itertools import chain

import numpy as np

from steprail.assist import chat
from steprail.assist.engine import Engine
from steprail.domain.errors import InputError
from steprail.domain.labels import Reward
from steprail.domain.trace import GRADED_KINDS, Kind

_REASON_TOKENS = 72
_REASON_END = re.compile(r"\w.{30,}?[^\d\s][.!?](?=\s)|\S.*?(?=\n\n)", re.S)
_QUESTION_ROOM = 24
_LEAST_MASS = 0.001


class QuickJudge:
    def __init__(self, path: str, threads: int, context: int, prompt: str, rule: str) -> None:
        self.engine = engine = Engine(path, threads, context)
        self._prompt = tomllib.loads(prompt)
        try:
            frame = chat.frame(engine.chat_template, *engine.boundary_texts)
        except ValueError as error:
            raise InputError(path, None, f"{error}.") from error
        opening = engine.tokenize(frame.before, special=True)
        if opening[: len(engine.first_tokens)] != engine.first_tokens:
            opening = engine.first_tokens + opening
        self._opening = opening + engine.tokenize(self._prompt["instruction"].format(rule=rule))
        self._closing = engine.tokenize(frame.after, special=True)
        self._omitted = engine.tokenize(self._prompt["omitted"])
        yes, no = self._first_tokens("yes"), self._first_tokens("no")
        self._yes, self._no = [t for t in yes if t not in no], [t for t in no if t not in yes]
        if not self._yes or not self._no:
            raise InputError(path, None, "its vocabulary cannot tell Yes from No.")
        self._head: list[int] = []
        self._steps: list[list[int]] = []
        self._window_starts: list[int | None] = []

    def _first_tokens(self, answer: str) -> list[int]:
        firsts = (self.engine.tokenize(word)[0] for word in self._prompt[answer])
        return [token for token in dict.fromkeys(firsts) if self.engine.piece(token).strip()]

    def ready(self) -> None:
        """Nothing: calling it waits until the model has loaded."""

    def begin(self, problem: str, steps: Sequence[tuple[str, Kind]]) -> None:
        """Make this the trace that `verdict` and `reason` speak of."""
        tokenize, prompt = self.engine.tokenize, self._prompt
        self._head = self._opening + tokenize(problem + prompt["solution"])
        self._steps = []
        for number, (text, kind) in enumerate(steps, 1):
            lead = prompt["step"] if kind in GRADED_KINDS else prompt["context"][kind]
            repeats_problem = kind is Kind.USER and text == problem
            self._steps.append(
                [] if repeats_problem else tokenize(lead.format(number=number) + text)
            )
        fixed = len(self._head) + len(self._omitted) + len(self._closing)
        room = self.engine.context_size - fixed - _QUESTION_ROOM - _REASON_TOKENS
        self._window_starts = window_starts([len(step) for step in self._steps], room)

    def prompt_for(self, index: int) -> tuple[list[int], int] | None:
        """The tokens that ask about a step, and how many come before the question."""
        start = self._window_starts[index]
        if start is None:
            return None
        gap = self._omitted if start else []
        read = [*self._head, *gap, *chain.from_iterable(self._steps[start : index + 1])]
        question = self.engine.tokenize(self._prompt["question"].format(number=index + 1))
        return read + question + self._closing, len(read)

    def verdict(self, index: int) -> tuple[float, str] | None:
        """The probability that the step is incorrect, and a note; None if it cannot fit."""
        prompt = self.prompt_for(index)
        if prompt is None:
            return None
        logits = self.engine.read(*prompt).astype(np.float64)
        if not np.isfinite(logits.max()):
            raise ArithmeticError("the model's output is not a number; its file may be damaged")
        yes, no = (np.logaddexp.reduce(logits[tokens]) for tokens in (self._yes, self._no))
        either = np.logaddexp(yes, no)
        notes = []
        if start := self._window_starts[index]:
            notes.append(f"Judged without steps 1 to {start}, which did not fit in the context.")
        if np.exp(either - logits.max()) < _LEAST_MASS:
            notes.append("The model would not have answered yes or no; treat this as a guess.")
        return float(np.exp(no - either)), " ".join(notes)

    def reason(self, index: int, reward: Reward) -> str:
        """The model's own account of its verdict, in a sentence."""
        prompt = self.prompt_for(index)
        if prompt is None:
            return ""
        tokens, keep = prompt
        lead = (
            self._prompt["no" if reward is Reward.INCORRECT else "yes"][0] + self._prompt["because"]
        )
        tokens = tokens + self.engine.tokenize(lead)
        said = b""
        for _ in range(_REASON_TOKENS - 8):
            token = int(self.engine.read(tokens, keep).argmax())
            if self.engine.ends_reply(token):
                return lead + said.decode(errors="ignore").rstrip()
            tokens.append(token)
            said += self.engine.piece(token)
            text = said.decode(errors="ignore")
            if sentence := _REASON_END.search(text):
                return lead + text[: sentence.end()]
        return lead + said.decode(errors="ignore").rstrip() + "…"


def window_starts(lengths: Sequence[int], room: int) -> list[int | None]:
    """For each step, the first step that is read with it; None if it alone exceeds `room`.

    When the context fills up it restarts a quarter full, so that the cost stays linear.
    """
    starts: list[int | None] = []
    start = used = 0
    for index, length in enumerate(lengths):
        used += length
        if used > room:
            while start < index and used > max(length, min(room, length + room // 4)):
                used -= lengths[start]
                start += 1
        starts.append(start if used <= room else None)
    return starts
