"""What a program may answer. docs/native.md describes it for those who write one."""

import json
from collections.abc import Callable, Collection
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from feedbench.errors import ProtocolError, TargetError
from feedbench.worker import inspection, outputs
from feedbench.worker.adapters import Log
from feedbench.worker.cases import CaseData
from feedbench.worker.server import PROTOCOL
from feedbench.worker.streaming import stretches
from feedbench.worker.timing import SHORTEST_TIME, Parse

Seconds = Annotated[float, Meta(ge=0, le=1e6)]
Count = Annotated[int, Meta(ge=0, le=1 << 60)]
Name = Annotated[str, Meta(max_length=100, pattern=r"\A[ -~]*\Z")]
Kind = Literal["reasoning", "content", "tool_start", "tool_args", "tool_call"]
Event = tuple[Kind, int | str | None, str | tuple[str, Any]]
Reply = TypeVar("Reply")

_LONGEST_MESSAGE = 1000


class _Version(Struct):
    protocol: Count


class _Greeting(Struct):
    pid: Annotated[int, Meta(gt=0, lt=1 << 31)]


class Abilities(Struct):
    dialects: Collection[Name]
    runtime: Name = "a program"
    switches: frozenset[Name] = frozenset({"thinking", "stream_tools"})
    completes: bool = False
    whole_tags: bool = False
    confirms_calls: bool = False
    stand_ins: list[Name] = []


# In the replies below, every field is a list with an item for each turn.
class _Parsed(Struct):
    cpu: list[Seconds]
    elapsed: list[Seconds]
    waited: list[bool]
    events: list[list[Event]]


class _Inspected(Struct):
    feeds: list[list[tuple[Seconds, Count]]]  # each one's time, and the events up to its end
    events: list[list[Event]]


class _Allocated(Struct):
    peaks: list[list[Count]]  # for each feed
    retained: list[Count]


def read(value: Any, form: type[Reply]) -> Reply:
    try:
        return msgspec.convert(value, form)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise ProtocolError(error) from error


def outcome(line: bytes) -> tuple[str, Any]:
    """The status and the value of any worker's reply."""
    try:
        status, value = read(json.loads(line), tuple[Literal["ok", "unsupported", "failed"], Any])
    except (ValueError, RecursionError) as error:
        raise ProtocolError("it is no JSON") from error
    except ProtocolError as error:
        raise ProtocolError('it is not ["ok", value], nor an error with its message') from error
    return status, value if status == "ok" else read(value, str)[:_LONGEST_MESSAGE]


def greeting(value: Any) -> int:
    """The id of the process that parses."""
    if (version := read(value, _Version).protocol) != PROTOCOL:
        raise TargetError(f"it speaks protocol {version}, not {PROTOCOL}")
    return read(value, _Greeting).pid


def parse(value: Any, case: CaseData, abilities: Abilities) -> Parse:
    reply = _read_turns(value, _Parsed, case)
    return {
        "cpu": [max(seconds, SHORTEST_TIME) for seconds in reply.cpu],
        "elapsed": [max(seconds, SHORTEST_TIME) for seconds in reply.elapsed],
        "waited": any(reply.waited),
        "checked": _checked(reply.events, case, abilities),
    }


def inspect(value: Any, case: CaseData, abilities: Abilities) -> inspection.Inspection:
    reply = _read_turns(value, _Inspected, case)
    checked = _checked(reply.events, case, abilities)
    flows = map(inspection.flow, case["turns"], _feed_logs(reply, case))
    return inspection.summed_up(checked, flows, sum(_feed_times(reply, case)))


def feed_times(value: Any, case: CaseData, _: Abilities) -> list[float]:
    return _feed_times(_read_turns(value, _Inspected, case), case)


def held_back(value: Any, case: CaseData, _: Abilities) -> list[int]:
    logs = _feed_logs(_read_turns(value, _Inspected, case), case)
    held = [each for turn in map(inspection.held_back, case["turns"], logs) for each in turn]
    return list(map(max, stretches(held)))


def allocation(value: Any, case: CaseData, _: Abilities) -> dict[str, Any]:
    reply = _read_turns(value, _Allocated, case)
    peaks = stretches(_each_feed(reply.peaks, case))
    return {"peaks": list(map(max, peaks)), "retained": sum(reply.retained)}


#: For each operation of a Python worker that a program can stand in for: the request that it is
#: sent, and what makes the Python worker's answer of its reply.
OPERATIONS: dict[str, tuple[str, Callable[[Any, CaseData, Abilities], Any]]] = {
    "parse": ("parse", parse),
    "inspect": ("inspect", inspect),
    "streaming.feed_times": ("inspect", feed_times),
    "streaming.held_back": ("inspect", held_back),
    "streaming.allocation": ("allocate", allocation),
}


def _read_turns(value: Any, form: type[Reply], case: CaseData) -> Reply:
    reply, turns = read(value, form), len(case["turns"])
    assert isinstance(reply, Struct)
    for name, items in msgspec.structs.asdict(reply).items():
        if len(items) != turns:
            raise ProtocolError(f"`{name}` has {len(items)} items, and the case {turns} turns")
    return reply


def _each_feed(turns: list[list[Reply]], case: CaseData) -> list[Reply]:
    if list(map(len, turns)) != [len(turn["chunks"]) + 1 for turn in case["turns"]]:
        raise ProtocolError("a turn needs an item for each of its chunks, and one for its end")
    return [feed for turn in turns for feed in turn]


def _feed_times(reply: _Inspected, case: CaseData) -> list[float]:
    return [max(seconds, SHORTEST_TIME / 100) for seconds, _ in _each_feed(reply.feeds, case)]


def _checked(turns: list[list[Event]], case: CaseData, abilities: Abilities) -> outputs.Checked:
    return outputs.check(case, map(_log, turns), abilities.confirms_calls)


def _feed_logs(reply: _Inspected, case: CaseData) -> list[inspection.Feeds]:
    _each_feed(reply.feeds, case)
    turns = []
    for feeds, events in zip(reply.feeds, reply.events, strict=True):
        log, ends = _log(events), [count for _, count in feeds]
        if ends != sorted(ends) or ends[-1] != len(events):
            raise ProtocolError("the counts in `feeds` must rise to the number of `events`")
        turns.append(inspection.Feeds(log, [3 * end for end in ends]))
    return turns


def _log(events: list[Event]) -> Log:
    if any((kind == "tool_call") == isinstance(value, str) for kind, _, value in events):
        raise ProtocolError("a tool_call's value is [name, arguments], and any other's is text")
    return [item for event in events for item in event]
