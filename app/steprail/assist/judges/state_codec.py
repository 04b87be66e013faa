"""What the critic is given of a step: the model's hidden state, in little room."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

DEPTH = 0.6
"""Which layer is kept, as a share of the model's depth."""
STATE_BYTES = 384
_LEVELS_A_UNIT = 32


def pack_state(vectors: NDArray[np.float32]) -> bytes:
    """STATE_BYTES for vectors of any width, an equal part for each.

    A few dimensions of a hidden state are a hundred times the rest, so a square root evens them
    out before distant dimensions are summed into one byte.
    """
    count, width = vectors.shape
    part = STATE_BYTES // count
    vectors = np.nan_to_num(vectors, posinf=0, neginf=0)
    size = np.abs(vectors).mean(1, keepdims=True)
    even = np.sign(vectors) * np.sqrt(np.abs(vectors) / np.where(size > 0, size, 1))
    folded = np.pad(even, ((0, 0), (0, -width % part))).reshape(count, -1, part)
    levels = folded.sum(1) * _LEVELS_A_UNIT / np.sqrt(folded.shape[1])
    return bytes(np.clip(levels.round(), -127, 127).astype(np.int8).tobytes())


def unpack_states(states: Sequence[bytes]) -> NDArray[np.float64]:
    whole = b"".join(state[:STATE_BYTES].ljust(STATE_BYTES, b"\0") for state in states)
    return np.frombuffer(whole, np.int8).reshape(-1, STATE_BYTES) / _LEVELS_A_UNIT
