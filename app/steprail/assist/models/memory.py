"""How much memory a model needs, from its shape.

llama.cpp rearranges four-bit weights as it loads them, so until the system takes back the file's
pages, a 3B model's process shows about 1.5 GB more.
"""

from typing import NamedTuple

from steprail.assist.models.header import Header
from steprail.domain.words import size_in_words
from steprail.system import capacity

DEFAULT_CONTEXT = 8192
_BATCH, _MOST_ANSWERS = 512, 24
_FOR_THE_PROCESS, _FOR_THE_SYSTEM = 150_000_000, 2_500_000_000
_LAPTOPS = (4, 8, 16, 32, 64)
_USABLE = 0.95
"""Of a laptop's memory. The firmware keeps the rest."""


class Shape(NamedTuple):
    cached: int = 0
    """The keys and values of one token, in all layers."""
    width: int = 0
    feed_forward: int = 0
    vocabulary: int = 0
    longest_context: int = 0

    @classmethod
    def of(cls, header: Header) -> "Shape":
        """A layer that sees only a window of the text is counted as if it saw all."""
        layers, width = header.size("block_count"), header.size("embedding_length")

        def by_layer(name: str) -> list[int]:
            value = header.values.get(f"{header.architecture}.{name}", 0)
            values = value if isinstance(value, tuple) else (value,) * min(layers, 1024)
            return [it for it in values if isinstance(it, int)]

        heads = by_layer("attention.head_count")
        head = width // max(heads) if any(heads) else 0
        key, value = (header.size(f"attention.{it}_length") or head for it in ("key", "value"))
        cached = (sum(by_layer("attention.head_count_kv")) or sum(heads)) * (key + value)
        experts = header.size("expert_used_count") * header.size("expert_feed_forward_length")
        feed_forward = max([experts, *by_layer("feed_forward_length")])
        return cls(cached, width, feed_forward, header.vocabulary, header.size("context_length"))


def needed(weights: int, shape: Shape, context: int = DEFAULT_CONTEXT) -> int:
    """By the model's process with its context full, in bytes."""
    tokens = min(context, shape.longest_context or context)
    cache = 2 * tokens * shape.cached
    states = 4 * tokens * shape.width
    batch = 4 * _BATCH * (3 * shape.feed_forward + 6 * shape.width + 2 * tokens)
    logits = 3 * 4 * _MOST_ANSWERS * shape.vocabulary
    return weights + cache + states + batch + logits + _FOR_THE_PROCESS


def warning(need: int) -> str:
    """Empty if it should fit."""
    need, there = need + _FOR_THE_SYSTEM, capacity.memory()
    if not there or need <= there:
        return ""
    return (
        f"With the system, this model needs about {size_in_words(need)} of memory, and this "
        f"machine has {size_in_words(there)}. It may slow everything down, or fail to load."
    )


def smallest_laptop(need: int) -> int:
    """Its memory as it is sold, in GB."""
    fitting = (it for it in _LAPTOPS if need + _FOR_THE_SYSTEM <= _USABLE * (it << 30))
    return next(fitting, 2 * _LAPTOPS[-1])
