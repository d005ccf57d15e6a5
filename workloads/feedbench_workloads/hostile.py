"""Inputs that make a careless parser quadratic.

A family with several shapes gives each a turn and an equal share of the size.
"""

import json
from functools import partial

from feedbench_workloads.markup import WRITE, filler, spaced_call, tight_call
from feedbench_workloads.model import Call, Turn, Workload

_SMALL = Call("write", {"text": filler(16)})
_SMALL_TEXT = spaced_call(_SMALL)
_OPENING = "<tool_call><function=write><parameter=text>"
_CLOSING = "</parameter></function></tool_call>"
_SET_VARIABLES = {
    "name": "set_variables",
    "parameters": {"type": "object", "properties": {}, "additionalProperties": {"type": "string"}},
}

_turn = partial(Turn, tools=(WRITE,), stream_tools=True)


def _times(unit: str, size: int) -> int:
    return max(1, size // len(unit))


def _repeat(unit: str, size: int) -> str:
    return unit * _times(unit, size)


def _value(text: str) -> Turn:
    call = Call("write", {"text": text})
    return _turn(spaced_call(call), calls=[call])


def _content(text: str) -> Turn:
    return _turn(text, content=[text])


def _blank_runs(size: int) -> list[Turn]:
    """Whitespace wherever a parser may hold it back to see what follows."""
    breaks, blank = _repeat("\n", size // 4), _repeat(" \n", size // 4)
    thought = f"First{breaks}second."
    return [
        _content(f"Before{breaks}after."),
        _value(f"before{blank}after"),
        _turn(_SMALL_TEXT.replace("</function>", blank + "</function>"), calls=[_SMALL]),
        _turn(f"{thought}</think>Done.", reasoning=thought, content=["Done."], thinking=True),
    ]


def _many_parameters(size: int) -> list[Turn]:
    count = _times("<parameter=key_1000>\nabcdefgh\n</parameter>\n", size)
    call = Call("set_variables", {f"key_{index}": "abcdefgh" for index in range(count)})
    return [_turn(spaced_call(call), calls=[call], tools=[_SET_VARIABLES])]


def _many_closers(size: int) -> list[Turn]:
    blank = _repeat(" \n", size // 2)
    return [
        _value(_repeat("a</parameter>b</function>c</tool_call>d", size // 2)),
        _value(f"before</parameter>{blank}after"),
    ]


def _quoted_calls(size: int) -> list[Turn]:
    """Side by side, nested, and nested but cut off, which leaves the whole call as content."""
    depth = _times(_OPENING + _CLOSING, size // 3)
    unfinished = _repeat(_OPENING, size // 3)
    return [
        _value(_repeat(f"Like this: {_SMALL_TEXT}.", size // 3)),
        _value(f"Nested: {_OPENING * depth}{_CLOSING * depth}."),
        _turn(unfinished, content=[unfinished], stream_tools=False, finish="length"),
    ]


def _calls_in_code(size: int) -> list[Turn]:
    fenced = _repeat(_SMALL_TEXT + "\n", size // 3)
    return [
        _content(f"```xml\n{fenced}```"),
        _content(_repeat(f"Or `{tight_call(_SMALL)}`.", size // 3)),
        _content(f"Ticks: {_repeat('`', size // 3)}."),
    ]


def _calls_in_reasoning(size: int) -> list[Turn]:
    """Every call might be real until the last words show that they were drafts."""
    thought = _repeat(_SMALL_TEXT + "\n", size) + "No, none of these."
    return [_turn(f"{thought}</think>Done.", reasoning=thought, content=["Done."], thinking=True)]


def _false_starts(size: int) -> list[Turn]:
    return [
        _content(_repeat("<tool_call>no<function<tool_<", size // 3)),
        _content(f"<tool_call>{_repeat(' ', size // 3)}no"),
        _content(f"<tool_call><function={filler(size // 3)}"),
    ]


def _json_body(size: int) -> list[Turn]:
    call = Call("write", {"text": _repeat('{"key": ["a\\b", "}"]},', size * 3 // 4)})
    text = f"<tool_call>{json.dumps(call._asdict())}</tool_call>"
    return [_turn(text, calls=[call], recover=True)]


def _one_chunk(size: int) -> list[Turn]:
    count = _times(_SMALL_TEXT, size)
    return [_turn("\n".join([_SMALL_TEXT] * count), calls=[_SMALL] * count)]


_workload = partial(Workload, group="hostile")

HOSTILE = [
    _workload("blank-runs", _blank_runs, "long whitespace in content, a value, a call, reasoning"),
    _workload("many-parameters", _many_parameters, "one call with a parameter per 43 characters"),
    _workload("many-closers", _many_closers, "values full of closing tags that close nothing"),
    _workload("quoted-calls", _quoted_calls, "values that quote whole calls, also nested"),
    _workload("calls-in-code", _calls_in_code, "calls in fences and inline code; a backtick run"),
    _workload("calls-in-reasoning", _calls_in_reasoning, "drafted calls that stay reasoning"),
    _workload("false-starts", _false_starts, "content that keeps looking like a call's start"),
    _workload("json-body", _json_body, "one large JSON call, full of braces and escapes"),
    _workload("one-chunk", _one_chunk, "many calls that arrive in one chunk", chunking="whole"),
]
