"""How a schema and a value's text give the argument."""

import json
import random
import sys

import pytest

from callstream import OutputParser
from parser.promises import exactly, joined, parse, tool

INTEGER, STRING, NULL = {"type": "integer"}, {"type": "string"}, {"type": "null"}
ARRAY, OBJECT, NUMBER = {"type": "array"}, {"type": "object"}, {"type": "number"}
TEXT = ...  # stands for the text itself, and has the same test id in every process


def call_text(**values):
    parameters = "".join(f"<parameter={k}>\n{v}\n</parameter>\n" for k, v in values.items())
    return f"<tool_call>\n<function=f>\n{parameters}</function>\n</tool_call>"


def argument(parameters, text):
    tools = [{"name": "f", "parameters": parameters}]
    whole, streamed = parse([call_text(v=text)], tools), parse(call_text(v=text), tools)
    assert exactly(whole) == exactly(streamed)
    return whole[2][0][1]["v"]


def nested(depth):
    return "[" * depth + "]" * depth


@pytest.mark.parametrize(
    ("schema", "text", "expected"),
    [
        ({"type": ["string", "null"]}, "null", None),
        ({"type": ["string", "null"]}, "null\n", TEXT),
        ({"type": ["string", "null"]}, "nul", TEXT),
        ({"type": ["string", "null"]}, "None", TEXT),
        ({"type": ["string", "null"], "enum": ["C", "F"]}, "null", None),
        ({"oneOf": [STRING, NULL]}, '"a"', TEXT),
        ({"allOf": [STRING], "nullable": True}, "null", None),
        ({"enum": ["1", "2"]}, "1", TEXT),
        ({"enum": [1, "two"]}, "1.0", 1),
        ({"enum": [1, "two"]}, "true", TEXT),
        ({"const": "7"}, "7", TEXT),
        ({"const": True}, "True", True),
        ({"allOf": [{"type": ["string", "integer"]}, STRING]}, "7", TEXT),
        ({"allOf": [NUMBER, INTEGER]}, "7.0", 7),
        ({"anyOf": [STRING, {}]}, "[1]", [1]),
        ({}, " 25.0 ", 25.0),
        ({}, '"a"', "a"),
        ({}, "True", TEXT),
        ({}, "trueish", TEXT),
        ({}, '"a\nb"', TEXT),
        ({"type": "any"}, "True", TEXT),
        ({"type": ["string", "integer"]}, '"7"', TEXT),
        ({"type": ["string", "integer"]}, "7.5", TEXT),
        ({"type": ["string", "number"]}, "7", 7),
        (INTEGER, "7.5", 7.5),
        (INTEGER, "[7]", [7]),
        (INTEGER, "-9007199254740991.0", -(2**53) + 1),
        (INTEGER, "-9007199254740992.0", -(2.0**53)),
        (NUMBER, "25.0", 25.0),
        (ARRAY, "  ['a', None]", ["a", None]),
        (ARRAY, r"['\d']", ["\\d"]),
        (ARRAY, "(1, 2)", TEXT),
        (ARRAY, "[{1}]", TEXT),
        (ARRAY, "[b'a', 1j, ...]", TEXT),
        (ARRAY, "[1e999]", TEXT),
        (ARRAY, "[NaN]", TEXT),
        (ARRAY, "[True, 1e999]", TEXT),
        (ARRAY, "[\0]", TEXT),
        (ARRAY, "['\ud800']", TEXT),
        (OBJECT, "{1: 2}", TEXT),
        (OBJECT, "{[]: 2}", TEXT),
        (OBJECT, "print('run')", TEXT),
    ],
    ids=ascii,
)
@pytest.mark.filterwarnings("error")
def test_typing(schema, text, expected):
    expected = text if expected is TEXT else expected
    assert exactly(argument({"properties": {"v": schema}}, text)) == exactly(expected)


@pytest.mark.parametrize(
    ("largest", "too_large"),
    [
        (nested(100), nested(101)),
        (f"[True, {nested(99)}]", f"[True, {nested(100)}]"),
        ("[" + "[]," * 200 + "0]", nested(5000)),
        ("[-" + "9" * 4300 + "]", "[-" + "9" * 4301 + "]"),
        ("0xff", "0x" + "f" * 4000),
        ("['" + "a" * 4092 + "']", "['" + "a" * 4093 + "']"),
        ("-1", "-" * 4000 + "1"),
    ],
    ids=["depth", "literal depth", "wide or deep", "digits", "hex", "literal length", "signs"],
)
def test_limits(largest, too_large):
    parameters = {"properties": {"v": ARRAY}}
    assert not isinstance(argument(parameters, largest), str)
    assert argument(parameters, too_large) == too_large


def test_the_digit_limit_does_not_depend_on_the_interpreters():
    limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        assert argument({"properties": {"v": INTEGER}}, "9" * 4301) == "9" * 4301
    finally:
        sys.set_int_max_str_digits(limit)


HAS_STRING = {"properties": {"v": STRING}}


@pytest.mark.parametrize(
    "parameters",
    [
        {"$ref": "#/$defs/A", "$defs": {"A": HAS_STRING}},
        {"allOf": [{"properties": {"w": INTEGER}}, HAS_STRING]},
        {"anyOf": [{"properties": {"w": INTEGER}}, HAS_STRING]},
        {"properties": {"v": {}}, "oneOf": [HAS_STRING, {"$ref": "#"}]},
        {"properties": {"v": {"$ref": "#/a~1b/c%20d/1"}}, "a/b": {"c d": [INTEGER, STRING]}},
    ],
)
def test_the_type_is_found_through_references_and_combinations(parameters):
    assert argument(parameters, "7") == "7"


def test_shared_and_endless_references_are_affordable():
    doubling = {str(n): {"anyOf": [{"$ref": f"#/{n + 1}"} for _ in range(2)]} for n in range(50)}
    chain = {str(n): {"$ref": f"#/{n + 1}"} for n in range(5000)}
    start = {"properties": {"v": {"$ref": "#/0"}}}
    assert argument({**start, **doubling, "50": STRING}, "7") == "7"
    assert argument({**start, **chain}, "7") == 7


def junk(rng, depth=0):
    words = ["type", "properties", "v", "required", "enum", "const", "nullable", "$ref", "allOf"]
    words += ["anyOf", "oneOf", "string", "null", "integer", "#", "#/properties/v", "#/anyOf/0"]
    shape = rng.choice(["dict", "dict", "list", "leaf"]) if depth < 4 else "leaf"
    if shape == "dict":
        return {rng.choice(words[:11]): junk(rng, depth + 1) for _ in range(rng.randint(0, 4))}
    if shape == "list":
        return [junk(rng, depth + 1) for _ in range(rng.randint(0, 2))]
    return rng.choice([*words, True, False, None, 1, 2.5])


def test_no_schema_loses_a_call():
    rng = random.Random(0)
    for _ in range(1500):
        schema = rng.choice([junk(rng), {"properties": {"v": junk(rng)}}])
        tools = [{"name": "g", "parameters": junk(rng)}, {"name": "f", "parameters": schema}]
        calls = parse([call_text(v="7", w="x")], tools, recover=True)[2]
        assert calls in ([["f", {"v": 7, "w": "x"}]], [["f", {"v": "7", "w": "x"}]])


def test_streamed_json_is_spelled_as_json_dumps_spells_it():
    rng = random.Random(0)
    tools = [tool("f", a=STRING, b=ARRAY, c={"type": ["string", "null"]}, d={})]
    for _ in range(300):
        text = "".join(rng.choices([*map(chr, range(128)), "null", "\r\n"], k=rng.randint(0, 6)))
        values = {"a": text, "b": json.dumps([text, 1e22, {"é": None}]), "c": text, "d": text}
        parser = OutputParser(False, tools, stream_tools=True)
        events = [event for character in call_text(**values) for event in parser.feed(character)]
        arguments = events[-1].call.arguments
        assert arguments["a"] == text
        assert joined(events, "tool_args") == json.dumps(arguments, separators=(",", ":"))
