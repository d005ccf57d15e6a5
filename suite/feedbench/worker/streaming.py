"""Instruments that watch each feed: its time, the memory in use and the text held back.

A turn's `finish` counts as its last feed. Series are reduced to `STRETCHES` values, each for an
equal share of the feeds.
"""

import gc
import tracemalloc
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, TypeVar

from feedbench.worker import clocks, inspection, timing
from feedbench.worker.adapters import Adapter
from feedbench.worker.cases import CaseData, Request, requests
from feedbench.worker.session import Session

STRETCHES = 300

#: Given `feed` and its chunk, or `finish` alone, makes the call and returns no events.
Step = Callable[..., Iterable[Any]]
Value = TypeVar("Value")


def discard(session: Session, case: str) -> None:
    """One parse that is neither timed nor checked, so that only the parser takes memory."""
    for request in requests(session.adapter, session.case(case)):
        _follow(request, lambda call, *chunk: deque(call(*chunk), maxlen=0))


def feed_times(session: Session, case: str) -> list[float]:
    """Seconds for each feed, with the reading of its events."""
    adapter, times, now = session.adapter, array("d"), clocks.elapsed
    read = adapter.relay if type(adapter).relay is not Adapter.relay else _exhaust

    def step(call: Any, *chunk: Any) -> Iterable[Any]:
        began = now()
        read(call(*chunk), [])
        times.append(now() - began)
        return ()

    for request in requests(adapter, session.case(case)):
        timing.set_aside_heap()
        _follow(request, step)
    return times.tolist()


def latency(case: CaseData, passes: Sequence[Sequence[float]]) -> dict[str, Any]:
    """From several passes' `feed_times`. Each feed takes its least, which drops interruptions."""
    times = [min(each) for each in zip(*passes, strict=False)]
    lengths = (n for turn in case["turns"] for n in (*map(len, turn["chunks"]), 0))
    arrived, ordered = list(accumulate(lengths))[: len(times)], sorted(times)
    return {
        "feeds": len(times),
        "median": _median(ordered),
        "p99": ordered[len(ordered) * 99 // 100],
        "worst": ordered[-1],
        "worst_at": arrived[times.index(ordered[-1])],
        "characters_along": [stretch[-1] for stretch in stretches(arrived)],
        "median_along": list(map(_median, stretches(times))),
        "worst_along": list(map(max, stretches(times))),
    }


def allocation(session: Session, case: str) -> dict[str, Any]:
    """The most bytes that a request held in each stretch, and all that the requests left behind."""
    data = session.case(case)
    peaks = array("q", [0]) * sum(len(turn["chunks"]) + 1 for turn in data["turns"])
    places, retained = iter(range(len(peaks))), 0

    def step(call: Any, *chunk: Any) -> Iterable[Any]:
        deque(call(*[_renewed(each) for each in chunk]), maxlen=0)
        peaks[next(places)] = tracemalloc.get_traced_memory()[1]
        tracemalloc.reset_peak()
        return ()

    for request in requests(session.adapter, data):
        timing.set_aside_heap()
        tracemalloc.start()
        try:
            _follow(request, step)
            gc.collect()
            retained += tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()
    return {"peaks": list(map(max, stretches(peaks))), "retained": retained}


def held_back(session: Session, case: str) -> list[int] | None:
    """The most characters in each stretch; None if the adapter needs whole turns."""
    data, adapter = session.case(case), session.adapter
    held: list[int] = []
    for turn, request in zip(data["turns"], requests(adapter, data), strict=True):
        if (feeds := inspection.follow(adapter, request)[1]) is None:
            return None
        held += inspection.held_back(turn, feeds)
    return list(map(max, stretches(held)))


def stretches(values: Sequence[Value]) -> list[Sequence[Value]]:
    count = min(STRETCHES, len(values))
    edges = (len(values) * number // count for number in range(count + 1))
    return [values[start:end] for start, end in pairwise(edges)]


def _follow(request: Request, step: Step) -> None:
    start, pieces = request
    feed, finish = start()
    deque(map(partial(step, feed), pieces), maxlen=0)
    step(finish)


def _exhaust(items: Iterable[Any], _: object) -> None:
    deque(items, maxlen=0)


def _renewed(piece: Any) -> Any:
    """A server's chunks are new, so a parser that keeps them is what keeps them in memory."""
    if isinstance(piece, str):
        return piece.encode(errors="surrogatepass").decode(errors="surrogatepass")
    return tuple(map(_renewed, piece)) if type(piece) is tuple else piece


def _median(values: Sequence[float]) -> float:
    return sorted(values)[len(values) // 2]
