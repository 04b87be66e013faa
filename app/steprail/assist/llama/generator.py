"""The quick judge's model, writing whole replies too."""

import time
from collections.abc import Generator

import numpy as np

from steprail.assist.judges.replies import Ask, Reply, ReplyToken
from steprail.assist.llama.engine import largest
from steprail.assist.llama.step_scorer import QuickJudge

_RIVALS = 20
_SLICE_SECONDS = 0.1


class LocalModel(QuickJudge):
    """A reply is written a slice at a time, so that its caller can drop it for other work."""

    _writing: Generator[None, None, Reply] | None = None

    def start_reply(self, ask: Ask) -> bool:
        """False if the prompt leaves too little of the context for the reply."""
        engine = self.engine
        parts = engine.layout(ask.messages, ask.think)
        prompt = engine.begun([token for part in parts for token in engine.tokenize(*part)])
        room = engine.context_size - len(prompt)
        if room < min(ask.max_tokens, engine.context_size // 3):
            return False
        opened = parts[-1].markup and parts[-1].text.rstrip().endswith("<think>")
        ask = ask._replace(max_tokens=min(ask.max_tokens, room))
        self._writing = self._write(prompt, ask, "<think>" if opened else "")
        return True

    def more_reply(self) -> Reply | None:
        """None until it is finished."""
        assert self._writing
        until = time.monotonic() + _SLICE_SECONDS
        try:
            while time.monotonic() < until:
                next(self._writing)
        except StopIteration as finished:
            reply: Reply = finished.value
            return reply
        return None

    def _write(self, prompt: list[int], ask: Ask, text: str) -> Generator[None, None, Reply]:
        engine, generator = self.engine, np.random.default_rng(ask.seed)
        keep, said, tokens = len(prompt) - 1, text.encode(), list[ReplyToken]()
        for _ in range(ask.max_tokens):
            logits = engine.read(prompt, keep)
            most = largest(logits)
            best = logits.argpartition(-_RIVALS)[-_RIVALS:]
            scores = logits[best] - most - np.log(np.exp(logits - most).sum())
            # The largest after Gumbel noise is a draw at that temperature.
            token = int(best[(scores + ask.temperature * generator.gumbel(size=_RIVALS)).argmax()])
            if engine.ends_reply(token):
                return Reply(text, False, tokens)
            rivals = zip(map(self._spelling, best.tolist()), scores.tolist(), strict=True)
            tokens.append(ReplyToken(self._spelling(token), list(rivals)))
            prompt.append(token)
            said += engine.piece(token)
            text = said.decode(errors="replace")
            if ask.stop and ask.stop in text:
                return Reply(text.partition(ask.stop)[0], False, tokens)
            yield
        return Reply(text, True, tokens)

    def _spelling(self, token: int) -> str:
        return self.engine.piece(token).decode(errors="replace")
