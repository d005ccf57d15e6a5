"""Follows a parse feed by feed, untimed, for what its total hides: when each event came out."""

import copy
import json
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple, TypedDict

from feedbench.worker import clocks, outputs
from feedbench.worker.adapters import Adapter, Log, stand_ins
from feedbench.worker.cases import CaseData, Request, TurnData, requests
from feedbench.worker.session import Session

_ESCAPE = re.compile(r"(?:\\ud[89ab]..)?\\u....|\\.")
_LONG_VALUE = 200  # characters; a shorter one may come whole from a parser that streams
_CHUNKS_TO_TELL = 8


class Feeds(NamedTuple):
    """What a turn's feeds gave, in one list: a list for each would keep the collector busy."""

    given: list[Any]
    ends: list[int]  # how long that list was after each feed; `finish` counts as the last

    def each(self) -> Iterator[list[Any]]:
        return (self.given[start:end] for start, end in pairwise([0, *self.ends]))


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
            stopwatch = clocks.Stopwatch()
            items, events = follow(adapter, request)
            lap = stopwatch.lap()
            # Leave out other programs' load if possible, or it would decide what size fits.
            seconds.append(lap.cpu + lap.asleep if clocks.COUNTS_WAITS else lap.elapsed)
            log: Log = []
            adapter.relay(items.given, log)
            if events and log != events.given:
                changes.append(_change(adapter, items, events))
            # An adapter that needs whole turns may miss the pieces in a single feed.
            missed = events and "tool_args" in log[::3] and "tool_args" not in events.given[::3]
            flows.append(flow(turn, events) if events and not missed else (None, None))
            yield log

    checked = outputs.check(case, logs(), adapter.confirms_calls)
    checked["fault"] = next(filter(None, changes), checked["fault"])
    return summed_up(checked, flows, sum(seconds))


def summed_up(
    checked: outputs.Checked, flows: Iterable[tuple[bool | None, int | None]], seconds: float
) -> Inspection:
    flows = list(flows)
    streams = [each for each, _ in flows if each is not None]
    held = [each for _, each in flows if each is not None]
    return {
        "checked": checked,
        "streams": any(streams) if streams else None,
        "held_back": max(held, default=None),
        "seconds": seconds,
    }


def follow(adapter: Adapter, request: Request) -> tuple[Feeds, Feeds | None]:
    """The feeds' items, and a log of them as they stood then; None if that takes a whole turn."""
    start, pieces = request
    items, item_ends = list[Any](), []
    events, event_ends, readable = list[Any](), [], True
    with stand_ins.guard():
        feed, finish = start()
        for returned in chain(map(feed, pieces), (last() for last in [finish])):
            if own := list(returned):
                items += own
                if (log := _relayed(adapter, own)) is None:
                    readable = False
                else:
                    events += copy.deepcopy(log) if "tool_call" in log else log
            item_ends.append(len(items))
            event_ends.append(len(events))
    return Feeds(items, item_ends), Feeds(events, event_ends) if readable else None


def flow(turn: TurnData, events: Feeds) -> tuple[bool | None, int]:
    """Whether the turn's longest value was streamed, and the most characters held back."""
    fed, (passed_on, of_arguments) = _fed(turn), _lengths(events.given)
    calls = turn["answer"]["calls"] if turn["answer"] else []
    longest = max((len(v) for _, own in calls for v in own.values() if type(v) is str), default=0)
    tells = longest >= max(_LONG_VALUE, _CHUNKS_TO_TELL * max(fed))
    delivered = sum(of_arguments) >= longest * 0.9  # a value that was cut short tells nothing
    streams = max(_by_feed(of_arguments, events)) < longest / 2 if tells and delivered else None
    return streams, max(backlog(fed, _by_feed(passed_on, events)))


def held_back(turn: TurnData, events: Feeds) -> list[int]:
    """After each feed, the characters that had come and had not been passed on."""
    return backlog(_fed(turn), _by_feed(_lengths(events.given)[0], events))


def backlog(fed: Sequence[int], passed_on: Sequence[int]) -> list[int]:
    """After each feed: what has come since the last output, or more if later output shows a lag.

    Input less output also counts markup, which never comes out; so only the part of it that is
    made good later is a lag.
    """
    silence = 0
    held = [silence := 0 if gave else silence + got for got, gave in zip(fed, passed_on)]  # noqa: B905
    unanswered = list(accumulate(map(operator.sub, fed, passed_on)))
    least_later = unanswered[-1]
    for place in reversed(range(len(held))):
        if (lag := unanswered[place] - least_later) < 0:
            least_later += lag
        elif lag > held[place]:
            held[place] = lag
    return held


def _relayed(adapter: Adapter, items: list[Any]) -> Log | None:
    log: Log = []
    try:
        adapter.relay(items, log)
    except Exception:  # `read` need only manage whole turns, and any other error will recur
        return None
    return log


def _change(adapter: Adapter, items: Feeds, events: Feeds) -> str | None:
    for own, then in zip(items.each(), events.each(), strict=True):
        if own and (_relayed(adapter, own) or [])[2::3] != then[2::3]:
            return "it changed an event after it had returned it"
    return None


def _fed(turn: TurnData) -> list[int]:
    return [*map(len, turn["chunks"]), 0]


def _lengths(log: Log) -> tuple[list[int], list[int]]:
    """For each event, the characters that it passed on, and how many of those were arguments."""
    passed_on, of_arguments = [], []
    in_pieces = False
    for kind, value in zip(log[::3], log[2::3], strict=True):
        text = arguments = 0
        if kind == "tool_args":
            arguments, in_pieces = _unescaped_length(value), True
        elif kind == "tool_call":
            if not in_pieces:
                arguments = _unescaped_length(json.dumps(value[1], default=repr))
            in_pieces = False
        elif kind != "tool_start":
            text = len(value)
        passed_on.append(text + arguments)
        of_arguments.append(arguments)
    return passed_on, of_arguments


def _by_feed(by_event: list[int], events: Feeds) -> list[int]:
    totals = [0, *accumulate(by_event)]
    so_far = [totals[end // 3] for end in events.ends]
    return list(map(operator.sub, so_far, [0, *so_far]))


def _unescaped_length(piece: str) -> int:
    return len(_ESCAPE.sub("?", piece) if "\\" in piece else piece)
