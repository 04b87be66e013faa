"""Limits on input, far above real use."""

RECORD_CHARS = 16_000_000
DEPTH = 100
TOO_LARGE = f"the record is larger than the limit of {RECORD_CHARS:,} characters"
TOO_DEEP = f"the record is nested deeper than the limit of {DEPTH} levels"

_UNPACKED_BYTES = 512 * 2**20
_UNPACKED_RATIO = 300
TOO_LARGE_UNPACKED = (
    f"it unpacks to over {_UNPACKED_BYTES >> 20} MB and over {_UNPACKED_RATIO} times its size, "
    "which is the limit."
)


def most_unpacked(packed_bytes: int) -> int:
    return max(_UNPACKED_BYTES, _UNPACKED_RATIO * packed_bytes)
