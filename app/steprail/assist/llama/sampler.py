"""Many completions of one prefix, decoded together."""

import math
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

import llama_cpp as llama
import numpy as np

from steprail.assist.judges import thinking
from steprail.assist.judges.replies import turn
from steprail.assist.llama.chat_template import marked
from steprail.assist.llama.engine import Engine, Logits, _Entry, largest
from steprail.assist.llama.specimen import Reading
from steprail.assist.rollouts.local_rollouts import Continuation, Prefix, Sampling, Speed
from steprail.domain.trace import Trace

_MOST_AT_ONCE = 64
_HEADROOM = 32
"""A completion starts only while every running one has room for this many more tokens."""
_FULL_SPEED = 16
"""Completions at once. On a processor more gain under a tenth."""
_TILE = 4
"""llama.cpp multiplies this many tokens at a time, and what is left over one by one."""
_PROBE_TOKENS, _PROBE_ROUNDS = 128, 3


@dataclass
class _Draft:
    """Each has its own random numbers, so what it says does not depend on when it runs."""

    generator: np.random.Generator
    limit: int
    tokens: list[int] = field(default_factory=list)
    ended: bool = False

    @property
    def done(self) -> bool:
        return self.ended or len(self.tokens) >= self.limit


class Sampler(Engine):
    """The prefix is sequence 0, which stays cached for the next one. Completions branch off it."""

    def __init__(self, path: str, threads: int, context: int, samples: int) -> None:
        super().__init__(path, threads, context, branches=min(samples, _MOST_AT_ONCE))
        self._enough = _MOST_AT_ONCE if self.on_gpu else _FULL_SPEED

    def prompt(self, prefix: Prefix) -> list[int]:
        (before, _), _, (after, _) = self.layout([turn("user", "")], prefix.thinks)
        if prefix.thinks:  # Some templates open the thinking, and so do some traces.
            after = thinking.not_begun(after) + prefix.think_tag
        return [
            *self.begun(self.tokenize(before, special=True)),
            *self.tokenize(prefix.problem),
            *self.tokenize(after, special=True),
            *(token for part in marked(prefix.text) for token in self.tokenize(*part)),
        ]

    def sample(
        self, prefix: Prefix, how: Sampling, seed: int, together: bool = True
    ) -> list[Continuation] | None:
        """None for a prefix that leaves no room in the context."""
        prompt = self.prompt(prefix)
        limit = min(how.max_tokens, self.context_size - len(prompt))
        if limit < min(how.max_tokens, _HEADROOM):
            return None
        generators = np.random.default_rng(seed).spawn(how.samples)
        drafts = [_Draft(generator, limit) for generator in generators]
        self._choose(drafts, self.read(prompt, keep=len(prompt) - 1), how.temperature)
        finish = self._finish_together if together and self._rewinds else self._finish_in_turn
        finish(prompt, drafts, how.temperature)
        texts = (b"".join(map(self.piece, it.tokens)).decode(errors="replace") for it in drafts)
        return [Continuation(text, not it.ended) for text, it in zip(texts, drafts, strict=True)]

    def speed(self, prefix: Prefix, count: int) -> Speed:
        """Times a short read, and a few rounds of as many completions as `sample` runs at once."""
        prompt = self.prompt(prefix)[: min(_PROBE_TOKENS, self.context_size // 2)]
        self.read(prompt[:1])  # The first pass pages the weights in.
        started = time.perf_counter()
        self.read(prompt, keep=len(prompt) - 1)
        read = time.perf_counter()
        generator = np.random.default_rng(0)
        drafts = [
            _Draft(generator, 1 + _PROBE_ROUNDS, [token])  # Unlike each other, as most will be.
            for token in range(min(count, self.most_branches))
        ]
        (self._finish_together if self._rewinds else self._finish_in_turn)(prompt, drafts, 1)
        written = sum(len(it.tokens) - 1 + it.ended for it in drafts)
        writing, text = (time.perf_counter() - read) / written, prefix.problem + prefix.text
        return Speed((read - started) / len(prompt), writing, len(text) / len(self.tokenize(text)))

    def readings(self, trace: Trace) -> list[Reading]:
        """For a trial: how sure the model is of the next token, all through the first step.

        Samples are only timed, since the least difference in rounding sends one elsewhere.
        """
        prefix = Prefix(trace.problem, trace.text_of(trace.steps[0]))
        tokens = self.prompt(prefix)
        places = range(len(tokens) - len(self.tokenize(prefix.text)), len(tokens))
        likeliest = [1 / np.exp(it - largest(it)).sum() for it in self.read_at(tokens, places)]
        how = Sampling(min(self.most_branches, _FULL_SPEED), max_tokens=2 * len(trace.steps))
        self.sample(prefix._replace(text=""), how, seed=0)
        return [Reading(float(it)) for it in likeliest]

    def _choose(self, drafts: list[_Draft], logits: Logits, temperature: float) -> None:
        """The next token of each of these drafts, which are the same so far. Uses up `logits`."""
        logits -= largest(logits)
        logits *= 1 / temperature
        weights = np.exp(logits, out=logits)
        for draft in drafts:
            token = draw(weights, draft.generator.random())
            draft.ended = self.ends_reply(token)
            if not draft.ended:
                draft.tokens.append(token)

    def _finish_in_turn(self, prompt: list[int], drafts: list[_Draft], temperature: float) -> None:
        """For a recurrent or hybrid model, whose cache cannot branch."""
        for draft in drafts:
            while not draft.done:
                logits = self.read(prompt + draft.tokens, keep=len(prompt) - 1)
                self._choose([draft], logits, temperature)

    def _at_once(self, count: int, limit: int, room: int) -> int:
        """A completion that gives up its place is read twice. So beyond enough for full speed,
        only so many run as could all reach their limit, in waves of about one size."""
        most = max(self._enough, room // limit)
        if count <= most:
            return count
        most -= most % _TILE
        even = count / math.ceil(count / most)
        return _TILE * math.ceil(even / _TILE)

    def _finish_together(self, prompt: list[int], drafts: list[_Draft], temperature: float) -> None:
        """A token for each completion in every batch; one for all those that are still alike.

        When the context fills up, the newest completion gives up its place and is read again
        later. Dropping it instead would favour short completions.
        """
        waiting = deque(draft for draft in drafts if not draft.done)
        running: dict[int, _Draft] = {}
        at_once = self._at_once(len(waiting), drafts[0].limit, self.context_size - len(prompt))
        idle = list(range(min(at_once, self.most_branches), 0, -1))

        def room() -> int:
            return self.context_size - len(prompt) - sum(len(it.tokens) for it in running.values())

        def release(branch: int) -> _Draft:
            llama.llama_memory_seq_rm(self._memory, branch, -1, -1)
            idle.append(branch)
            return running.pop(branch)

        while waiting or running:
            while room() < 0:
                waiting.appendleft(release(next(reversed(running))))
            unread = {branch: len(draft.tokens) - 1 for branch, draft in running.items()}
            while waiting and idle:
                if running and room() < len(waiting[0].tokens) + _HEADROOM * (len(running) + 1):
                    break
                branch = idle.pop()
                running[branch], unread[branch] = waiting.popleft(), 0
                llama.llama_memory_seq_cp(self._memory, 0, branch, -1, -1)
            alike = defaultdict[tuple[int, tuple[int, ...]], list[int]](list)
            for branch, draft in running.items():
                alike[unread[branch], tuple(draft.tokens)].append(branch)
            entries = [
                _Entry(tokens[at], len(prompt) + at, branches, at == len(tokens) - 1)
                for (start, tokens), branches in alike.items()
                for at in range(start, len(tokens))
            ]
            for branches, logits in zip(alike.values(), self._decode(entries), strict=True):
                self._choose([running[branch] for branch in branches], logits, temperature)
            for branch in [branch for branch, draft in running.items() if draft.done]:
                release(branch)


def draw(weights: Logits, uniform: float) -> int:
    """An index in proportion to its weight. Blocks spare a running sum over the vocabulary."""
    block = 256
    totals = np.add.reduceat(weights, np.arange(0, len(weights), block)).cumsum(dtype=np.float64)
    target = uniform * totals[-1]
    chosen = int(totals.searchsorted(target, side="right"))
    before = totals[chosen - 1] if chosen else 0
    within = weights[chosen * block : (chosen + 1) * block].cumsum(dtype=np.float64)
    share = (target - before) / (totals[chosen] - before)
    return chosen * block + int(within.searchsorted(share * within[-1], side="right"))
