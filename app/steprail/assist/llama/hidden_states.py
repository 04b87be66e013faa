"""Copying hidden states out of llama.cpp as it computes them.

Its embeddings API gives the last layer alone, and makes every token of a batch an output, which
costs a pass through the vocabulary for each. The evaluation callback costs a copy.
"""

import ctypes
from collections.abc import Sequence
from typing import Any

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

from steprail.assist.llama import backends

States = NDArray[np.float32]
_FINAL = b"result_norm"


def _of_a_tensor(name: str, result: Any, *arguments: Any) -> Any:
    return backends.ggml(name, result, ctypes.c_void_p, *arguments)


def pooled(step: States, last: States) -> States:
    """What is kept of a step: the state where it is judged, and the mean of its tokens' own."""
    size = np.sqrt((step**2).mean(-1, keepdims=True))
    return np.stack([last, (step / np.where(size > 0, size, 1)).mean(0)])


class HiddenStates:
    """Listens to the output of some layers, numbered from 0, between `start` and `take`."""

    def __init__(self, layers: Sequence[int], width: int, final: bool = False) -> None:
        self._final = [_FINAL] if final else []
        self.width = width
        self._names = [b"l_out-%d" % layer for layer in layers]
        self._heard: dict[bytes, list[States]] = {}
        self._name_of = _of_a_tensor("ggml_get_name", ctypes.c_char_p)
        self._count = _of_a_tensor("ggml_nelements", ctypes.c_int64)
        self._size = _of_a_tensor("ggml_nbytes", ctypes.c_size_t)
        self._copy = _of_a_tensor(
            "ggml_backend_tensor_get", None, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t
        )
        self.callback = llama.ggml_backend_sched_eval_callback(self._hear)

    def start(self) -> None:
        self._heard = {name: [] for name in self._names + self._final}

    def final(self) -> list[States]:
        """Before `take`: what the output layer was given, for each token that has logits."""
        return [row for part in self._heard[_FINAL] for row in part.reshape(-1, self.width)]

    def take(self, tokens: int) -> States:
        """Tokens by layers by width. A layer that this architecture does not offer is zeros."""
        states = np.zeros((tokens, len(self._names), self.width), np.float32)
        for slot, name in enumerate(self._names):
            parts = self._heard[name]
            if sum(map(len, parts)) == tokens * self.width:
                states[:, slot] = np.concatenate(parts).reshape(tokens, self.width)
        self._heard = {}
        return states

    def _hear(self, tensor: int, asking: bool, _: Any) -> bool:
        parts = self._heard.get(self._name_of(tensor))
        if asking:
            return parts is not None
        values = np.empty(self._count(tensor), np.float32)
        if parts is not None and values.nbytes == self._size(tensor):
            self._copy(tensor, values.ctypes.data, 0, values.nbytes)
            parts.append(values)
        return True
