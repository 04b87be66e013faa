"""The quick judge: one read of a trace, a question after each step.

Each question is a branch off the KV cache at the end of its step, so nothing later sees it. Steps
and their questions share batches, so asking for one verdict also computes the next few. With
quantised weights, a probability can move by a few hundredths with the way that tokens were batched.
"""

import re
import tomllib
from collections.abc import Sequence
from itertools import chain, compress

import numpy as np

from steprail.assist.judges.evidence import left_out_note, longest_fitting
from steprail.assist.judges.parse_verdict import LEAST_SHARE, MOST_MARKUP, is_markup
from steprail.assist.judges.replies import turn
from steprail.assist.judges.state_codec import DEPTH, pack_state
from steprail.assist.llama.engine import BATCH, Engine, Logits, largest
from steprail.assist.llama.hidden_states import States
from steprail.domain.errors import InputError
from steprail.domain.labels import Reward
from steprail.domain.trace import GRADED_KINDS, Document, Kind

_REASON_TOKENS = 72
_REASON_END = re.compile(r"\w.{30,}?[^\d\s][.!](?=\s)|\w.{10,}?\?|\S.*?(?=\n\n)", re.S)
_MOST_CHARACTERS_A_TOKEN = 16
"""A text that is longer than this allows is not even tokenized."""


class QuickJudge:
    def __init__(
        self,
        path: str,
        threads: int,
        context: int,
        prompt: str,
        rule: str,
        question: str | None = None,
    ) -> None:
        """A `question` is a calibration's, and replaces the prompt's except for reasons.

        That calibration was fitted to every step's first token, whatever the model would say.
        """
        self._measured = question is not None
        self.engine = engine = Engine(path, threads, context, depths=(DEPTH,))
        self._prompt = tomllib.loads(prompt)
        (before, _), _, (after, _) = engine.layout([turn("user", "")], think=False)
        opening = engine.begun(engine.tokenize(before, special=True))
        self._opening = opening + engine.tokenize(self._prompt["instruction"].format(rule=rule))
        to_reply = engine.tokenize(after, special=True)
        self._in_full = engine.tokenize(self._prompt["question"]) + to_reply
        self.question = self._in_full if question is None else engine.tokenize(question) + to_reply
        self._omitted = engine.tokenize(self._prompt["omitted"])
        yes, no = self._first_tokens("yes"), self._first_tokens("no")
        self._yes, self._no = [t for t in yes if t not in no], [t for t in no if t not in yes]
        if not self._yes or not self._no:
            raise InputError(path, None, "its vocabulary cannot tell Yes from No.")
        self._head: list[int] = []
        self._documents_note = ""
        self._steps: list[list[int]] = []
        self._graded: list[bool] = []
        self._window_starts: list[int | None] = []
        self._verdicts: dict[int, tuple[float | None, str]] = {}
        self.pooled: dict[int, States] = {}
        """For each judged step: the hidden state at its verdict, and the mean of its own."""

    def _first_tokens(self, answer: str) -> list[int]:
        firsts = (self.engine.tokenize(word)[0] for word in self._prompt[answer])
        return [token for token in dict.fromkeys(firsts) if self.engine.piece(token).strip()]

    def with_solution(self, problem: str, solution: str) -> str:
        return f"{problem}{self._prompt['reference']}{solution}"

    def begin(
        self, problem: str, steps: Sequence[tuple[str, Kind]], documents: Sequence[Document] = ()
    ) -> None:
        """Make this the trace that `verdict` and `reason` speak of."""
        tokenize, prompt = self.engine.tokenize, self._prompt
        self._steps = []
        for text, kind in steps:
            lead = prompt["step"] if kind in GRADED_KINDS else prompt["context"][kind]
            repeats_problem = kind is Kind.USER and text == problem
            self._steps.append([] if repeats_problem else tokenize(lead + text))
        self._graded = [kind in GRADED_KINDS for _, kind in steps]
        self._verdicts, self.pooled = {}, {}
        fixed = len(self._opening) + len(self._omitted) + len(self._in_full) + _REASON_TOKENS
        room = self.engine.context_size - fixed
        asked = self._asked(problem, documents, room)
        self._head = self._opening + asked
        self._window_starts = window_starts([len(it) for it in self._steps], room - len(asked))

    def _asked(self, problem: str, documents: Sequence[Document], room: int) -> list[int]:
        """The problem, with as much of its documents as leaves room for the steps.

        Every step that fits beside the bare problem still fits, and the steps keep a third.
        """

        def tokens(text: str) -> list[int]:
            return self.engine.tokenize(text + self._prompt["solution"])

        free = room - len(tokens(problem))
        lengths = [len(step) for step in self._steps]
        judged = (it for it in compress(lengths, self._graded) if it <= free)
        most = room - max(max(judged, default=0), min(sum(lengths), free // 3))

        def fits(text: str) -> bool:
            return len(text) <= most * _MOST_CHARACTERS_A_TOKEN and len(tokens(text)) <= most

        text, self._documents_note = longest_fitting(problem, documents, fits)
        return tokens(text)

    def text_up_to(self, index: int) -> list[int]:
        """The tokens that come before the question about a step which fits."""
        start = self._window_starts[index]
        gap = self._omitted if start else []
        return [*self._head, *gap, *chain.from_iterable(self._steps[start : index + 1])]

    def verdict(self, index: int) -> tuple[float | None, str] | None:
        """The probability that the step is incorrect, and a note; None if it cannot fit.

        The probability is None if the model would have said neither yes nor no.
        """
        if self._window_starts[index] is None:
            return None
        if index not in self._verdicts:
            places = self._batch_from(index)
            text = self.text_up_to(max(places))
            answers = self.engine.ask(text, list(places.values()), self.question)
            for (judged, end), state in zip(places.items(), self.engine.answer_states, strict=True):
                own = self.engine.states[end - len(self._steps[judged]) : end]
                self.pooled[judged] = _pooled(np.stack(own)[:, 0], state[0])
            for judged, logits in zip(places, answers, strict=True):
                self._verdicts[judged] = self._weigh(judged, logits)
        return self._verdicts[index]

    def verdict_and_state(self, index: int) -> tuple[float | None, str, bytes] | None:
        verdict = self.verdict(index)
        return (*verdict, pack_state(self.pooled[index])) if verdict else None

    def _batch_from(self, first: int) -> dict[int, int]:
        """This step and the next ones that fill a batch, each with where its question goes."""
        place = len(self.text_up_to(first))
        places = {first: place}
        end = min(place - len(self._steps[first]) + BATCH, self.engine.context_size)
        for index in range(first + 1, len(self._steps)):
            place += len(self._steps[index])
            if (
                len(places) == self.engine.most_branches
                or place + (len(places) + 1) * len(self.question) > end
                or self._window_starts[index] != self._window_starts[first]
            ):
                break
            if self._graded[index]:
                places[index] = place
        return places

    def _weigh(self, index: int, logits: Logits) -> tuple[float | None, str]:
        """A model that would open with markup, as in **No**, is read again after it."""
        note = f"{self._documents_note} {left_out_note(self._window_starts[index] or 0)}".strip()
        markup: list[int] = []
        p_incorrect = None
        while True:
            most = largest(logits)
            total = most + np.log(np.exp(logits - most).sum())
            yes, no = (np.logaddexp.reduce(logits[tokens]) for tokens in (self._yes, self._no))
            either = np.logaddexp(yes, no)
            if self._measured:
                return float(np.exp(no - either)), note
            if np.exp(either - total) >= LEAST_SHARE:
                p_incorrect = float(np.exp(no - either))
                if np.exp(most - total) < 0.5:  # No markup can hold most of the probability.
                    return p_incorrect, note
            markup.append(int(logits.argmax()))
            spelling = b"".join(map(self.engine.piece, markup)).decode(errors="replace")
            if len(markup) > MOST_MARKUP or not is_markup(spelling):
                return p_incorrect, note
            text = self.text_up_to(index)
            logits = self.engine.read(text + self.question + markup, len(text))

    def reason(self, index: int, reward: Reward | None) -> str:
        """The model's account of this verdict in a sentence or, for none, what to check."""
        if self._window_starts[index] is None:
            return ""
        tokens = self.text_up_to(index)
        keep = len(tokens)
        answer = self._prompt["no" if reward is Reward.INCORRECT else "yes"][0]
        lead: str = self._prompt["unsure"] if reward is None else answer + self._prompt["because"]
        tokens += self._in_full + self.engine.tokenize(lead)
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


def _pooled(step: States, verdict: States) -> States:
    size = np.sqrt((step**2).mean(-1, keepdims=True))
    return np.stack([verdict, (step / np.where(size > 0, size, 1)).mean(0)])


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
