"""Turns a value's text into the type that its schema asks for."""

from typing import Any, Final

from .decoding import read_json, read_json_or_literal

Types = frozenset[str]

STRING: Final = frozenset({"string"})
STRING_OR_NULL: Final = frozenset({"string", "null"})
# "any" tells a schema that says nothing from one that lists every type.
ANYTHING: Final = frozenset(
    {"string", "null", "boolean", "integer", "number", "array", "object", "any"}
)
STREAMABLE: Final = frozenset({STRING, STRING_OR_NULL, ANYTHING})

_INTERNED: Final = {types: types for types in STREAMABLE}
_KEYWORD_STARTS: Final = {word[:end] for word in ("true", "false", "null") for end in range(5)}
_BOOLEANS: Final = {"true": True, "false": False}
_EXACT_FLOAT_LIMIT: Final = 2**53
TYPE_NAMES: Final = {
    str: "string",
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
}


def interned(types: Types) -> Types:
    """The constant that equals `types`, if one does: this module tells them apart by identity."""
    return _INTERNED.get(types, types)


def type_name(value: object) -> str | None:
    return TYPE_NAMES.get(type(value))


def convert(text: str, types: Types) -> Any:
    """The value that `text` stands for; the text itself wherever that is in doubt."""
    # Failing to read JSON costs more than all the rest of a small parameter.
    if types is STRING or (types is ANYTHING and stays_text(text, types)):
        return text
    if types is STRING_OR_NULL:
        return None if text == "null" else text
    try:
        if types is ANYTHING:
            return read_json(text, strict=True)
        value = read_json_or_literal(text)
    except ValueError:
        is_boolean = "boolean" in types and "string" not in types
        return _BOOLEANS.get(text.strip().lower(), text) if is_boolean else text
    if type(value) is float and "integer" in types and "number" not in types:
        value = int(value) if value.is_integer() and abs(value) < _EXACT_FLOAT_LIMIT else value
    if "string" in types and type_name(value) not in types - STRING:
        return text
    return value


def stays_text(start: str, types: Types) -> bool:
    """Whether `convert` leaves every text that starts this way as it is, so that it can stream."""
    if types is STRING:
        return True
    if types is STRING_OR_NULL:
        return not "null\r\n".startswith(start) and start != "null\n"
    if types is ANYTHING:
        start = start.lstrip()
        if start and start[0] not in "tfn":
            return start[0] not in '{["-0123456789'
        return start[:4] not in _KEYWORD_STARTS
    return False
