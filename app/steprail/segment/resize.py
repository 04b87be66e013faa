"""Merging neighbours, for `min_step_chars` and `max_steps`."""

import heapq

from steprail.domain.trace import Step


def join_short(steps: list[Step], shortest: int) -> list[Step]:
    """A short step joins the one before; a short first step joins the next."""
    joined: list[Step] = []
    for step in steps:
        if joined and min(step.end - step.start, joined[-1].end - joined[-1].start) < shortest:
            joined[-1] = joined[-1]._replace(end=step.end)
        else:
            joined.append(step)
    return joined


def limit_count(steps: list[Step], most: int) -> list[Step]:
    """Merge the shortest pair of neighbours until `most` are left; unlike kinds merge last."""
    if len(steps) <= most:
        return steps
    alive = dict(enumerate(steps))
    following = list(range(1, len(steps) + 1))
    preceding = list(range(-1, len(steps)))

    def pair(left: int) -> tuple[bool, int, int] | None:
        if left not in alive or following[left] not in alive:
            return None
        first, second = alive[left], alive[following[left]]
        return first.kind is not second.kind, second.end - first.start, left

    heap = sorted(filter(None, map(pair, alive)))
    while len(alive) > most:
        entry = heapq.heappop(heap)
        left = entry[2]
        if pair(left) != entry:
            continue  # One of the two has merged since.
        right = following[left]
        alive[left] = alive[left]._replace(end=alive.pop(right).end)
        following[left] = following[right]
        preceding[following[left]] = left
        for changed in filter(None, (pair(preceding[left]), pair(left))):
            heapq.heappush(heap, changed)
    return list(alive.values())
