"""Rollouts by a model behind an endpoint, which is given each prefix as the start of its reply."""

import time

from steprail.assist.endpoint.client import Endpoint
from steprail.assist.endpoint.url_and_key import Remote
from steprail.assist.judges.replies import TooLong, turn
from steprail.assist.rollouts.local_rollouts import (
    CHARACTERS_A_TOKEN,
    Continuation,
    Prefix,
    Sampling,
    Speed,
)

_PROBE_SAMPLES, _PROBE_TOKENS, _PROBE_CHARACTERS = 8, 12, 400


class RemotePolicy:
    def __init__(self, remote: Remote) -> None:
        self._endpoint = Endpoint(*remote)
        self.name, self.hash, self.caveat = remote.name, "", ""

    def load(self) -> None:
        self._endpoint.load()
        self.name = self._endpoint.name
        if not self._endpoint.server:
            self.caveat = (
                "This server is not one known to continue a reply that has been begun. If it "
                "starts a new one instead, the values mean nothing."
            )

    def sample(self, prefix: Prefix, how: Sampling, seed: int) -> list[Continuation] | None:
        begun = prefix.text and prefix.think_tag + prefix.text
        try:
            replies = self._endpoint.chat(
                [turn("user", prefix.problem), turn("assistant", begun)],
                how.max_tokens,
                how.temperature,
                how.samples,
                seed,
                continue_final=True,
                think=prefix.thinks,
            )
        except TooLong:
            return None
        return [Continuation(reply.text, reply.cut_off) for reply in replies]

    def speed(self, prefix: Prefix, count: int) -> Speed:
        """A server's reading cannot be told from its delay, so both are counted as writing."""
        probe = Sampling(min(count, _PROBE_SAMPLES), _PROBE_TOKENS)
        started = time.perf_counter()
        found = self.sample(Prefix(prefix.problem[:_PROBE_CHARACTERS], ""), probe, 0) or ()
        written = sum(
            _PROBE_TOKENS if cut_off else 1 + len(text) / CHARACTERS_A_TOKEN
            for text, cut_off in found
        )
        return Speed(0, (time.perf_counter() - started) / max(1, written))

    def interrupt(self) -> None:
        self._endpoint.interrupt()

    def close(self) -> None:
        self._endpoint.close()
