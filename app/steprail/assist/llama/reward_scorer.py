"""A process reward model: one read of a trace, and a score at the end of each step."""

import unicodedata
from base64 import b64decode
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from steprail.assist.judges.state_codec import DEPTH, pack_state
from steprail.assist.llama.engine import BATCH, Engine, Logits, largest
from steprail.assist.llama.hidden_states import pooled
from steprail.assist.llama.specimen import Reading
from steprail.assist.llama.step_scorer import window_starts
from steprail.assist.models.convert.tensors import Floats, widened
from steprail.assist.models.reward_model import HEAD_KEY, recipe_of
from steprail.domain.errors import InputError
from steprail.domain.trace import Trace

Score = tuple[float, int, bytes]
"""The probability of an error, the first step that was read with this one, and its state."""


class RewardScorer:
    def __init__(self, path: str, threads: int, context: int) -> None:
        self._path, self._recipe = path, recipe_of(Path(path))
        self._profile = profile = self._recipe.profile
        self.engine = Engine(path, threads, context, 1, (DEPTH,), final=bool(self._recipe.head))
        self._head = self._layers()
        self._separator = self._tokens(profile.separator)
        self._answers = [self._token(it) for it in (profile.incorrect, profile.correct) if it]
        self._problem: list[int] = []
        self._steps: list[list[int]] = []
        self._as_first: list[list[int]] = []
        self._starts: list[int | None] = []
        self._scores: dict[int, Score] = {}

    def _layers(self) -> list[tuple[Floats, Floats]]:
        shapes, kind = self._recipe.head, self._recipe.head_kind
        values = widened(b64decode(self.engine.header_text(HEAD_KEY)), kind)
        if len(values) != sum(outputs * (inputs + 1) for outputs, inputs in shapes):
            raise InputError(self._path, None, "its score head is damaged. Add the model again.")
        layers = []
        for outputs, inputs in shapes:
            weight, bias, values = np.split(values, [outputs * inputs, outputs * (inputs + 1)])
            layers.append((weight.reshape(outputs, inputs), bias))
        return layers

    def _token(self, answer: str) -> int:
        if len(tokens := self._tokens(answer)) != 1:
            cause = f"its profile's answer {answer!r} is not one token of its vocabulary."
            raise InputError(self._path, None, cause)
        return tokens[0]

    def begin(self, problem: str, steps: Sequence[str]) -> bool:
        """Make this the trace that `score` speaks of. False if the problem crowds its steps out."""
        profile = self._profile
        self._problem = self._tokens(profile.problem, problem, opens=True)
        self._steps = self._as_first = self._each(profile.step, steps)
        if profile.first_step:
            self._as_first = self._each(profile.first_step, steps)
        lengths = [max(map(len, it)) for it in zip(self._steps, self._as_first, strict=True)]
        context = self.engine.context_size
        room = context - len(self._problem)
        self._starts, self._scores = window_starts(lengths, room), {}
        longest = max((it for it in lengths if it < context), default=0)
        return room >= max(longest, min(sum(lengths), context // 3))

    def _each(self, template: str, steps: Sequence[str]) -> list[list[int]]:
        found: list[list[int]] = []
        for number, step in enumerate(steps, 1):
            found.append([])
            for line in step.split("\n") if self._profile.line_by_line else [step]:
                found[-1] += self._tokens(template, line, number) + self._separator
        return found

    def _tokens(
        self, template: str, text: str = "", number: int = 0, opens: bool = False
    ) -> list[int]:
        tokenize, tokens = self.engine.tokenize, list[int]()
        form: Any = self._recipe.normal_form
        text = unicodedata.normalize(form, text) if form else text
        for piece in self._recipe.pieces(template, text, number):
            if isinstance(piece, int):
                tokens.append(piece)
            elif self._profile.one_text and not opens and len(line_break := tokenize("\n")) > 1:
                # SentencePiece puts a space before any text, which the middle of one does not have.
                tokens += tokenize("\n" + piece)[len(line_break) :]
            else:
                tokens += tokenize(piece)
        return tokens

    def score(self, index: int) -> Score | None:
        """None if the step cannot fit. The next steps that fill a batch are read along with it."""
        if (start := self._starts[index]) is None:
            return None
        if index not in self._scores:
            steps = [self._as_first[start], *self._steps[start + 1 :]]
            tokens = [*self._problem, *chain.from_iterable(steps[: index - start + 1])]
            ends, limit = {index: len(tokens)}, len(tokens) - len(steps[index - start]) + BATCH
            for later in range(index + 1, len(self._steps)):
                if self._starts[later] != start or len(tokens) + len(steps[later - start]) > limit:
                    break
                tokens += steps[later - start]
                ends[later] = len(tokens)
            outputs = self.engine.read_at(tokens, list(ends.values()))
            for (scored, end), output in zip(ends.items(), outputs, strict=True):
                state = self._state(end - max(1, len(steps[scored - start])), end)
                self._scores[scored] = self._p_incorrect(output), start, state
        return self._scores[index]

    def readings(self, trace: Trace) -> list[Reading]:
        """For a trial."""
        self.begin(trace.problem, [trace.text_of(step) for step in trace.steps])
        scores = filter(None, map(self.score, range(len(trace.steps))))
        return [Reading(p_incorrect, state) for p_incorrect, _, state in scores]

    def _p_incorrect(self, output: Logits) -> float:
        for number, (weight, bias) in enumerate(self._head):
            output = weight @ (np.maximum(output, 0) if number else output) + bias
        largest(output)
        if self._answers:
            incorrect, correct = output[self._answers]
        elif len(output) == 1:
            incorrect, correct = 0, output[0]
        else:
            incorrect, correct = output if self._recipe.correct_class else output[::-1]
        return float(np.exp(incorrect - np.logaddexp(incorrect, correct)))

    def _state(self, start: int, end: int) -> bytes:
        states = np.stack(self.engine.states[start:end])[:, 0]
        return pack_state(pooled(states, states[-1]))
