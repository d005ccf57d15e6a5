"""Follows a parse feed by feed, as a server would: each event is passed on, and none is kept.

A turn's `finish` counts as its last feed. Series are reduced to `STRETCHES` values, each for an
equal share of the feeds.
"""

import gc
import json
import re
import tracemalloc
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, TypeVar

from feedbench.worker import clocks, timing
from feedbench.worker.adapters import Adapter, Feed, Finish, Start
from feedbench.worker.adapters.native import Native
from feedbench.worker.session import Session

STRETCHES = 300

_PASSES = range(2, 8)
_PASSES_SECONDS = 0.3
_ESCAPE = re.compile(r"(?:\\ud[89ab]..)?\\u....|\\.")

#: Given `feed` and its chunk, or `finish` alone, makes the call and returns no events.
Step = Callable[..., Iterable[Any]]
Value = TypeVar("Value")


def discard(session: Session, case: str) -> None:
    """One parse that is neither timed nor checked, so that only the parser takes memory."""
    for turn in timing.prepare(session.adapter, session.case(case)):
        _follow(turn, lambda call, *chunk: deque(call(*chunk), maxlen=0))


def latency(session: Session, case: str) -> dict[str, Any]:
    """Seconds for one feed. Each takes the least of several parses, which drops interruptions."""
    data = session.case(case)
    turns = timing.prepare(session.adapter, data)
    end = clocks.elapsed() + _PASSES_SECONDS
    times = _feed_times(turns)
    for number in range(1, _PASSES.stop):
        if number < _PASSES.start or clocks.elapsed() < end:
            times = array("d", map(min, times, _feed_times(turns)))
    arrived = list(accumulate(n for _, chunks in turns for n in (*map(len, chunks), 0)))
    ordered = sorted(times)
    return {
        "feeds": len(times),
        "median": _median(ordered),
        "p99": ordered[len(ordered) * 99 // 100],
        "worst": ordered[-1],
        "worst_at": arrived[times.index(ordered[-1])],
        "characters_along": [stretch[-1] for stretch in _stretches(arrived)],
        "median_along": list(map(_median, _stretches(times))),
        "worst_along": list(map(max, _stretches(times))),
    }


def allocation(session: Session, case: str) -> list[int]:
    """The most bytes that the parser had allocated in each stretch."""
    turns = timing.prepare(session.adapter, session.case(case))
    peaks = array("q", [0]) * sum(len(chunks) + 1 for _, chunks in turns)
    places = iter(range(len(peaks)))

    def step(call: Any, *chunk: str) -> Iterable[Any]:
        # A server's chunks are new, so a parser that keeps them is what keeps them in memory.
        copy = [
            text.encode(errors="surrogatepass").decode(errors="surrogatepass") for text in chunk
        ]
        deque(call(*copy), maxlen=0)
        peaks[next(places)] = tracemalloc.get_traced_memory()[1]
        tracemalloc.reset_peak()
        return ()

    gc.collect()
    tracemalloc.start()
    try:
        for turn in turns:
            _follow(turn, step)
    finally:
        tracemalloc.stop()
    return list(map(max, _stretches(peaks)))


def held_back(session: Session, case: str) -> list[int]:
    """The most characters in each stretch that had arrived and not yet been answered."""
    data, adapter = session.case(case), session.adapter
    held: list[int] = []
    for turn, given in zip(timing.prepare(adapter, data), data["turns"], strict=True):
        streaming = adapter.streams and given["options"]["stream_tools"]
        held += backlog([*map(len, turn[1]), 0], _emitted_lengths(adapter, turn, streaming))
    return list(map(max, _stretches(held)))


def backlog(fed: Sequence[int], emitted: Sequence[int]) -> list[int]:
    """After each feed: what has come since the last output, or more if later output shows a lag.

    Input less output also counts markup, which never comes out; so only the part of it that is
    made good later is a lag.
    """
    unanswered = list(accumulate(got - gave for got, gave in zip(fed, emitted, strict=True)))
    least_later = list(accumulate(reversed(unanswered), min))[::-1]
    held, silence = [], 0
    for got, gave, now, later in zip(fed, emitted, unanswered, least_later, strict=True):
        silence = 0 if gave else silence + got
        held.append(max(silence, now - later))
    return held


def _follow(turn: tuple[Start, list[str]], step: Step) -> None:
    start, chunks = turn

    def start_followed() -> tuple[Feed, Finish]:
        feed, finish = start()
        return partial(step, feed), partial(step, finish)

    timing.drive([(start_followed, chunks)])


def _feed_times(turns: timing.Prepared) -> "array[float]":
    times, now = array("d"), clocks.elapsed

    def step(call: Any, *chunk: str) -> Iterable[Any]:
        began = now()
        for _ in call(*chunk):
            pass
        times.append(now() - began)
        return ()

    with timing.collector_off():
        for turn in turns:
            _follow(turn, step)
    return times


def _emitted_lengths(adapter: Adapter, turn: tuple[Start, list[str]], streaming: bool) -> list[int]:
    lengths = []

    def step(call: Any, *chunk: str) -> Iterable[Any]:
        events = list(call(*chunk))
        lengths.append(_length(adapter, events, streaming) if events else 0)
        return ()

    _follow(turn, step)
    return lengths


def _length(adapter: Adapter, events: list[Any], streaming: bool) -> int:
    """The characters of input that these events pass on to the client."""
    if isinstance(adapter, Native) and streaming:  # its `read` skips an unfinished call's pieces
        pieces = [event.text for event in events if event.kind == "tool_args"]
        output = adapter.read([event for event in events if event.kind != "tool_call"])
    else:
        output = adapter.read(events)
        whole = (json.dumps(arguments, default=repr) for _, arguments in output["calls"])
        pieces = output["streamed"] if any(output["streamed"]) else list(whole)
    return len(output["reasoning"] + output["content"] + _ESCAPE.sub("?", "".join(pieces)))


def _stretches(values: Sequence[Value]) -> list[Sequence[Value]]:
    count = min(STRETCHES, len(values))
    edges = (len(values) * number // count for number in range(count + 1))
    return [values[start:end] for start, end in pairwise(edges)]


def _median(values: Sequence[float]) -> float:
    return sorted(values)[len(values) // 2]
