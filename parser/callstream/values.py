"""Turns a value's text into the type that its schema asks for."""

import json
import warnings
from math import isfinite
from typing import Any

Types = frozenset[str]

STRING = frozenset({"string"})
STRING_OR_NULL = frozenset({"string", "null"})
# "any" tells a schema that says nothing from one that lists every type.
ANYTHING = frozenset({"string", "null", "boolean", "integer", "number", "array", "object", "any"})

DEPTH_LIMIT = 100
_LITERAL_LIMIT = 4096
_INTEGER_LIMIT = 10**4300
_EXACT_FLOAT_LIMIT = 2**53
_LITERAL_FILE = "<callstream>"
_TYPE_NAMES = {
    str: "string",
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
}

_strict_json = json.JSONDecoder().decode
_lenient_json = json.JSONDecoder(strict=False).decode
to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def type_name(value: object) -> str | None:
    return _TYPE_NAMES.get(type(value))


def convert(text: str, types: Types) -> Any:
    """The value that `text` stands for; the text itself wherever that is in doubt."""
    if types == STRING:
        return text
    if types == STRING_OR_NULL:
        return None if text == "null" else text
    try:
        if types == ANYTHING:
            return read_json(text, strict=True)
        value = _read_json_or_literal(text)
    except ValueError:
        return text
    if type(value) is float and "integer" in types and "number" not in types:
        value = int(value) if value.is_integer() and abs(value) < _EXACT_FLOAT_LIMIT else value
    if "string" in types and type_name(value) not in types - STRING:
        return text
    return value


def stays_text(start: str, types: Types) -> bool:
    """Whether `convert` leaves every text that starts this way as it is, so that it can stream."""
    if types == STRING:
        return True
    if types == STRING_OR_NULL:
        return not "null".startswith(start)
    if types == ANYTHING:
        start = start.lstrip()[:4]
        is_keyword = any(word.startswith(start) for word in ("true", "false", "null"))
        return not is_keyword and start[0] not in '{["-0123456789'
    return False


def read_json(text: str, *, strict: bool = False, depth: int = DEPTH_LIMIT) -> Any:
    """Raises ValueError unless the text is JSON that any client can read back."""
    try:
        value = _strict_json(text) if strict else _lenient_json(text)
    except RecursionError:
        raise ValueError("nested too deep") from None
    _check_portable(value, depth)
    return value


def _read_json_or_literal(text: str) -> Any:
    try:
        return read_json(text)
    except json.JSONDecodeError:
        if len(text) > _LITERAL_LIMIT:
            raise
    import ast  # slow to import, and seldom needed

    # The compiler warns of escapes such as '\d', which are the model's and not the server's.
    warnings.filterwarnings("ignore", module=_LITERAL_FILE)
    try:
        value = ast.literal_eval(ast.parse(text.strip(), _LITERAL_FILE, "eval"))
    except (SyntaxError, TypeError, OverflowError, MemoryError, RecursionError):
        raise ValueError("not a Python literal") from None
    _check_portable(value, DEPTH_LIMIT)
    return value


def _check_portable(value: Any, depth: int) -> None:
    """Raises ValueError for anything but JSON's types, finite and within the limits."""
    level = [value]
    while level:
        below: list[Any] = []
        for item in level:
            kind = type(item)
            if kind is str:
                continue
            if kind is list and depth:
                below += item
            elif kind is dict and depth and all(type(key) is str for key in item):
                below += item.values()
            elif not (
                (kind is int and abs(item) < _INTEGER_LIMIT)
                or (kind is float and isfinite(item))
                or kind is bool
                or item is None
            ):
                raise ValueError("not portable as JSON")
        level = below
        depth -= 1
