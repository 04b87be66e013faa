"""Finding one's place in a queue of trace numbers, in import order or any other."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence


class Ranked(list[int]):
    """A queue that is not in import order."""

    def __init__(self, numbers: Iterable[int]) -> None:
        super().__init__(numbers)
        self.rows = {number: row for row, number in enumerate(self)}


def row_of(queue: Sequence[int], number: int) -> int | None:
    if isinstance(queue, Ranked):
        return queue.rows.get(number)
    row = bisect_left(queue, number)
    return row if row < len(queue) and queue[row] == number else None


def row_after(queue: Sequence[int], number: int) -> int:
    """Where the queue goes on after this trace, which need not be in it."""
    if isinstance(queue, Ranked):
        return queue.rows.get(number, -1) + 1
    return bisect_left(queue, number + 1)


def row_before(queue: Sequence[int], number: int) -> int:
    """-1 if no trace comes before this one."""
    return row_after(queue, number) - 1 - (row_of(queue, number) is not None)
