"""Compares a parser's output with the known answer.

Right parsers differ in two ways, so each has a rule. Streamed JSON counts by its value, not its
spelling. In a turn with calls or reasoning, whitespace at the ends of the reasoning and of each
passage of content is ignored. All else must be equal, types included.
"""

import hashlib
import json
import marshal
import operator
import re
import reprlib
from collections.abc import Iterable
from itertools import takewhile
from typing import Any, TypedDict

from feedbench.worker.adapters import Output

_SPACE = re.compile(r"\s*")


class Answer(TypedDict):
    reasoning: str
    content: list[str]
    calls: list[list[Any]]


def expected(answer: Answer) -> dict[str, Any]:
    """The answer in the form that is compared and hashed."""
    return {
        "calls": answer["calls"],
        "streamed": [arguments for _, arguments in answer["calls"]],
        "content": "".join(answer["content"]),
        "reasoning": answer["reasoning"].strip(),
    }


def observed(output: Output, answer: Answer) -> dict[str, Any]:
    """The output in that form. A call that came whole stands for its own pieces."""
    content = output["content"]
    if (answer["calls"] or answer["reasoning"]) and _holds_passages(content, answer["content"]):
        content = "".join(answer["content"])
    calls = zip(output["calls"], output["streamed"], strict=True)
    return {
        "calls": output["calls"],
        "streamed": [_json_value(pieces) if pieces else whole for (_, whole), pieces in calls],
        "content": content,
        "reasoning": output["reasoning"].strip(),
    }


def trimmed_calls(calls: list[list[Any]]) -> list[str]:
    """Calls as a corpus labels them: values without their outer whitespace."""
    return [spelled([name, _trimmed(arguments)]) for name, arguments in calls]


def digest(value: Any) -> str:
    return hashlib.sha256(spelled(value).encode()).hexdigest()


def joint_digest(spellings: Iterable[str]) -> str:
    """The `digest` of the list of the values that are spelled so, without building that list."""
    joint = hashlib.sha256(b"[")
    for number, spelling in enumerate(spellings):
        joint.update((f", {spelling}" if number else spelling).encode())
    joint.update(b"]")
    return joint.hexdigest()


def first_difference(want: Any, got: Any, where: str = "") -> str | None:
    if _identical(want, got) or spelled(want) == spelled(got):
        return None
    if isinstance(want, str) and isinstance(got, str):
        at = sum(takewhile(bool, map(operator.eq, want, got)))
        shown = slice(max(at - 10, 0), at + 30)
        return f"{where}, character {at}: expected {want[shown]!r}, got {got[shown]!r}"
    if isinstance(want, dict) and isinstance(got, dict) and want.keys() == got.keys():
        parts = [(want[key], got[key], f"{where}.{key}".lstrip(".")) for key in want]
    elif isinstance(want, list) and isinstance(got, list):
        if len(want) != len(got):
            return f"{where}: expected {len(want)}, got {len(got)}"
        parts = [(want[n], got[n], f"{where}[{n}]") for n in range(len(want))]
    else:
        return f"{where}: expected {reprlib.repr(want)}, got {reprlib.repr(got)}"
    return next(filter(None, (first_difference(*part) for part in parts)))


def _identical(want: Any, got: Any) -> bool:
    """Far quicker than spelling both, and it too tells types apart."""
    try:
        return marshal.dumps(want, 2) == marshal.dumps(got, 2)  # later versions record sharing
    except ValueError:  # it holds objects of the parser's own classes
        return False


def spelled(value: Any) -> str:
    # Unlike ==, JSON tells 1, 1.0 and True apart.
    return json.dumps(value, sort_keys=True, default=repr)


def _trimmed(arguments: Any) -> Any:
    if not isinstance(arguments, dict):
        return arguments
    return {k: v.strip() if isinstance(v, str) else v for k, v in arguments.items()}


def _json_value(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return f"not JSON: {text}"


def _holds_passages(content: str, passages: list[str]) -> bool:
    position = 0
    for passage in map(str.strip, passages):
        space = _SPACE.match(content, position)
        assert space
        if not content.startswith(passage, space.end()):
            return False
        position = space.end() + len(passage)
    return not content[position:].strip()
