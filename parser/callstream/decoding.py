"""Reads JSON and Python literals, refusing what a client could not read back as JSON."""

import json
import warnings
from collections.abc import Callable
from json.scanner import make_scanner
from math import isfinite
from typing import Any, Final

DEPTH_LIMIT: Final = 100
SHORT: Final = 2 * DEPTH_LIMIT  # too short to pass a limit
_DIGIT_LIMIT: Final = 4300
_LITERAL_LIMIT: Final = 4096
_LITERAL_FILE: Final = "<callstream>"


def _finite(text: str) -> float:
    number = float(text)
    if not isfinite(number):
        raise ValueError("not a finite number")
    return number


def _integer(text: str) -> int:
    # A server may have lifted the interpreter's own limit, past which `int` is quadratic.
    if len(text) > _DIGIT_LIMIT and len(text.lstrip("-")) > _DIGIT_LIMIT:
        raise ValueError("too many digits")
    return int(text)


def _scanner(strict: bool, integer: Callable[[str], int]) -> Callable[[str, int], tuple[Any, int]]:
    decoder: Any = json.JSONDecoder(
        strict=strict, parse_float=_finite, parse_constant=_finite, parse_int=integer
    )
    return make_scanner(decoder)


# By `strict`. A text too short to pass the digit limit is spared a Python call for each integer.
_SHORT_SCANNERS: Final = _scanner(False, int), _scanner(True, int)
_LONG_SCANNERS: Final = _scanner(False, _integer), _scanner(True, _integer)

to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def read_json(text: str, strict: bool = False, depth: int = DEPTH_LIMIT) -> Any:
    """The JSON value, or ValueError. Unless `strict`, its strings may hold raw line breaks."""
    text = text.strip(" \t\r\n")  # as `decode` would, with two slower pattern matches
    length = len(text)
    try:
        value, end = (_LONG_SCANNERS if length > _DIGIT_LIMIT else _SHORT_SCANNERS)[strict](text, 0)
    except StopIteration:
        raise json.JSONDecodeError("Expecting value", text, 0) from None
    except RecursionError:
        raise ValueError("nested too deep") from None
    if end < length:
        raise json.JSONDecodeError("Extra data", text, end)
    if length > 2 * depth and text.count("[") + text.count("{") > depth:
        _check_depth(value, depth)
    return value


def read_start(text: str) -> tuple[Any, int]:
    """The strict JSON value that a text of at most `SHORT` starts with, and its end; else end 0."""
    try:
        return _SHORT_SCANNERS[True](text, 0)
    except (StopIteration, ValueError, RecursionError):
        return None, 0


def read_json_or_literal(text: str) -> Any:
    """The JSON value, else the Python literal of JSON's types, else ValueError."""
    try:
        return read_json(text)
    except json.JSONDecodeError:
        if len(text) > _LITERAL_LIMIT:
            raise
    import ast  # slow to import, and seldom needed

    # The compiler warns of the model's odd escapes, which the server can do nothing about.
    warnings.filterwarnings("ignore", module=_LITERAL_FILE)
    try:
        literal = ast.literal_eval(ast.parse(text.strip(), _LITERAL_FILE, "eval"))
        value = read_json(to_json(literal))
    except (SyntaxError, TypeError, OverflowError, MemoryError, RecursionError):
        raise ValueError("not a Python literal") from None
    if value != literal:
        raise ValueError("holds a tuple, or a key that is no string")
    return value


def _check_depth(value: Any, limit: int) -> None:
    containers: list[Any] = [[value]]
    for _ in range(limit + 1):
        containers = [
            item.values() if type(item) is dict else item
            for container in containers
            for item in container
            if type(item) in (dict, list)
        ]
        if not containers:
            return
    raise ValueError("nested too deep")
