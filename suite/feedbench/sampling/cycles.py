"""Finds work that a parser does only every few requests, so that a sample can span it."""

import math
from collections.abc import Iterable, Iterator, Sequence

#: How many small requests are timed to look for it. A prime, so that a rhythm of the scheduler's,
#: which starts again with each batch, is out of step in the next.
PROBED_REQUESTS = 53
# The length taken when costly requests come at random. It also spans most short cycles.
_IRREGULAR = 12
_LONGEST = 16
_LEAST_REPEATS = 3
# Interruptions slow single requests down too, but neither in a rhythm nor often and by much.
_SLOWER = 1.08
_FAR_SLOWER = 1.5
_OFTEN = 0.12
_COLD_CACHES = 3e-4  # seconds that a request may lose when another process has had the CPU


def confirmed_cycle(batches: Iterator[Sequence[float]]) -> int:
    """The cycle in a batch of requests' times, if it goes on in step through the next batch.

    On a busy machine the scheduler makes a rhythm too, but not one that counts requests.
    """
    first = next(batches)
    return cycle_length([*first, *next(batches)]) if cycle_length(first) > 1 else 1


def common_cycle(lengths: Iterable[int]) -> int:
    """One that spans several targets' cycles, or else the longest of them."""
    own = [1, *lengths]
    return common if (common := math.lcm(*own)) <= 2 * _LONGEST else max(own)


def cycle_length(times: Sequence[float]) -> int:
    """How many requests in a row it takes to meet the average cost, judging by these times."""
    warm = times[1:]
    # Against its neighbours, since the machine's own speed drifts.
    rises = [own / min(a, b) for a, own, b in zip(warm, warm[1:], warm[2:], strict=False)]
    for length in range(2, min(len(rises) // _LEAST_REPEATS, _LONGEST) + 1):
        few = len(rises) // length <= _LEAST_REPEATS + 1
        if any(min(rises[n::length]) > (_FAR_SLOWER if few else _SLOWER) for n in range(length)):
            return length
    spikes = sum(
        rise > _FAR_SLOWER and own - own / rise > _COLD_CACHES
        for own, rise in zip(warm[1:], rises, strict=False)
    )
    return _IRREGULAR if spikes >= max(_OFTEN * len(rises), _LEAST_REPEATS) else 1
