"""Follows a parse feed by feed, untimed, for what its total hides: when each event came out."""

import copy
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any, TypedDict

from feedbench.worker import clocks, outputs
from feedbench.worker.adapters import Adapter, Log, stand_ins
from feedbench.worker.cases import CaseData, Request, TurnData, requests
from feedbench.worker.session import Session

#: A log for each feed of a turn; `finish` counts as the last.
Feeds = Sequence[Log]

_ESCAPE = re.compile(r"(?:\\ud[89ab]..)?\\u....|\\.")
_LONG_VALUE = 200  # characters; a shorter one may come whole from a parser that streams
_CHUNKS_TO_TELL = 8


class Inspection(TypedDict):
    checked: outputs.Checked
    streams: bool | None  # whether a long value went out as it came; None if nothing could tell
    held_back: int | None  # the most characters that had come and not yet been passed on
    seconds: float  # about what a parse takes


def inspect(session: Session, case: str) -> Inspection:
    return inspected(session.adapter, session.case(case))


def inspected(adapter: Adapter, case: CaseData) -> Inspection:
    flows: list[tuple[bool | None, int | None]] = []
    changes, seconds = [], []

    def logs() -> Iterator[Log]:
        for turn, request in zip(case["turns"], requests(adapter, case), strict=True):
            waits, cpu, elapsed = clocks.waits(), clocks.cpu(), clocks.elapsed()
            returned, feeds = follow(adapter, request)
            # Not elapsed time alone, or other programs' load would decide what size fits.
            by_cpu = clocks.COUNTS_WAITS and clocks.waits() == waits
            seconds.append(clocks.cpu() - cpu if by_cpu else clocks.elapsed() - elapsed)
            log: Log = []
            adapter.relay(chain.from_iterable(returned), log)
            if feeds is not None:
                changes.append(_change(adapter, returned, feeds))
            # An adapter that needs whole turns may miss the pieces in a single feed.
            seen = feeds and ("tool_args" not in log or any("tool_args" in each for each in feeds))
            flows.append(flow(turn, feeds) if feeds and seen else (None, None))
            yield log

    checked = outputs.check(case, logs(), adapter.confirms_calls)
    checked["fault"] = next(filter(None, changes), checked["fault"])
    return summed_up(checked, flows, sum(seconds))


def summed_up(
    checked: outputs.Checked, flows: Iterable[tuple[bool | None, int | None]], seconds: float
) -> Inspection:
    streams, held = ([value for value in each if value is not None] for each in zip(*flows))  # noqa: B905
    return {
        "checked": checked,
        "streams": any(streams) if streams else None,
        "held_back": max(held, default=None),
        "seconds": seconds,
    }


def follow(adapter: Adapter, request: Request) -> tuple[list[list[Any]], Feeds | None]:
    """Each feed's items, and its events as they stood then; None if those cannot be read alone."""
    start, pieces = request
    returned, feeds = [], []
    with stand_ins.guard():
        feed, finish = start()
        for items in chain(map(feed, pieces), (last() for last in [finish])):
            returned.append(items := list(items))
            log = _relayed(adapter, items)
            feeds.append(copy.deepcopy(log) if log and "tool_call" in log else log)
    return returned, None if None in feeds else [log for log in feeds if log is not None]


def flow(turn: TurnData, feeds: Feeds) -> tuple[bool | None, int]:
    """Whether the turn's longest value was streamed, and the most characters held back."""
    texts, arguments = _lengths(feeds)
    fed = [*map(len, turn["chunks"]), 0]
    calls = turn["answer"]["calls"] if turn["answer"] else []
    longest = max((len(v) for _, own in calls for v in own.values() if type(v) is str), default=0)
    tells = longest >= max(_LONG_VALUE, _CHUNKS_TO_TELL * max(fed))
    delivered = sum(arguments) >= longest * 0.9  # a value that was cut short tells nothing
    streams = max(arguments) < longest / 2 if tells and delivered else None
    return streams, max(backlog(fed, map(int.__add__, texts, arguments)))


def held_back(turn: TurnData, feeds: Feeds) -> list[int]:
    """After each feed, the characters that had come and had not been passed on."""
    return backlog([*map(len, turn["chunks"]), 0], map(int.__add__, *_lengths(feeds)))


def _relayed(adapter: Adapter, items: list[Any]) -> Log | None:
    log: Log = []
    try:
        if items:
            adapter.relay(items, log)
    except Exception:  # `read` need only manage whole turns, and any other error will recur
        return None
    return log


def _change(adapter: Adapter, returned: list[list[Any]], feeds: Feeds) -> str | None:
    for items, then in zip(returned, feeds, strict=True):
        if items and (_relayed(adapter, items) or [])[2::3] != then[2::3]:
            return "it changed an event after it had returned it"
    return None


def _lengths(feeds: Feeds) -> tuple[list[int], list[int]]:
    """For each feed, the characters of text and of arguments that it passed on."""
    texts, arguments = [0] * len(feeds), [0] * len(feeds)
    in_pieces = False
    for number, log in enumerate(feeds):
        for place in range(0, len(log), 3):
            kind, value = log[place], log[place + 2]
            if kind == "tool_args":
                arguments[number] += _unescaped_length(value)
                in_pieces = True
            elif kind == "tool_call":
                if not in_pieces:
                    arguments[number] += _unescaped_length(json.dumps(value[1], default=repr))
                in_pieces = False
            elif kind != "tool_start":
                texts[number] += len(value)
    return texts, arguments


def _unescaped_length(piece: str) -> int:
    return len(_ESCAPE.sub("?", piece) if "\\" in piece else piece)


def backlog(fed: Sequence[int], passed_on: Iterable[int]) -> list[int]:
    """After each feed: what has come since the last output, or more if later output shows a lag.

    Input less output also counts markup, which never comes out; so only the part of it that is
    made good later is a lag.
    """
    emitted = list(passed_on)
    unanswered = list(accumulate(map(int.__sub__, fed, emitted)))
    least_later = list(accumulate(reversed(unanswered), min))[::-1]
    held, silence = [], 0
    for got, gave, now, later in zip(fed, emitted, unanswered, least_later, strict=True):
        silence = 0 if gave else silence + got
        held.append(silence if silence > now - later else now - later)
    return held
