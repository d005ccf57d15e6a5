"""Well-formed turns that make a careless parser quadratic, whatever their dialect."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from feedbench_workloads.model import Call, Scenario
from feedbench_workloads.scenarios.standard import WRITE, write_call
from feedbench_workloads.variants import Variant

# Parsers limit depth, callstream to 100, so a larger size has more nests and not deeper ones.
_DEPTH = 64
# What these take in qwen-xml.
_PARAMETER_LENGTH = 43
_SMALL_CALL_LENGTH = 100

_SET_VARIABLES = {
    "name": "set_variables",
    "parameters": {"type": "object", "properties": {}, "additionalProperties": {"type": "string"}},
}
_STORE = {
    "name": "store",
    "parameters": {
        "type": "object",
        "properties": {"items": {"type": "array"}, "table": {"type": "object"}},
    },
}

_scenario = partial(Scenario, tools=(WRITE,))


def repeated(unit: str, size: int, variant: Variant) -> str:
    """As many copies as fit, one at least. Letters between « and » are free text."""
    return variant.repeat(unit, max(1, size // (len(unit) - 2 * unit.count("«"))))


def blank_runs(size: int, variant: Variant) -> list[Scenario]:
    breaks, blank = repeated("\n", size // 3, variant), repeated(" \n", size // 3, variant)
    word = partial(variant.filler, 8)
    return [
        _scenario(content=word() + breaks + word()),
        _scenario([write_call(word() + blank + word())]),
        _scenario(content=word(), reasoning=word() + breaks + word(), thinking=True),
    ]


def many_parameters(size: int, variant: Variant) -> list[Scenario]:
    arguments = _numbered(_words(size // _PARAMETER_LENGTH, 8, variant))
    return [Scenario([Call("set_variables", arguments)], tools=[_SET_VARIABLES])]


def false_starts(opener: str, size: int, variant: Variant) -> list[Scenario]:
    unit = f"{opener[:-1]}«nope»{opener[: len(opener) // 2]}{opener[0]}«nope»"
    return [_scenario(content=repeated(unit, size, variant))]


def one_chunk(size: int, variant: Variant) -> list[Scenario]:
    return [_scenario(list(map(write_call, _words(size // _SMALL_CALL_LENGTH, 16, variant))))]


def short_strings(size: int, variant: Variant) -> list[Scenario]:
    return _stored(items=_words(size // len('"ab", '), 2, variant))


def deep_nesting(size: int, variant: Variant) -> list[Scenario]:
    nests: list[Any] = _words(size // (len('{"a": []}') * _DEPTH // 2 + 12), 8, variant)
    for _ in range(_DEPTH // 2):
        nests = [{"a": [nest]} for nest in nests]
    return _stored(items=nests)


def dense_escapes(size: int, variant: Variant) -> list[Scenario]:
    return [_scenario([write_call(repeated('«a»"\\\\"\n\t\\«b»\x1b"\\«c»', size, variant))])]


def markers_in_strings(markers: Sequence[str], size: int, variant: Variant) -> list[Scenario]:
    """Letters follow each marker, which no grammar allows after the closer of a value."""
    unit = "".join(f"{marker}«abc»" for marker in markers)
    return [_scenario([write_call(repeated(unit, size, variant))])]


def long_object(size: int, variant: Variant) -> list[Scenario]:
    return _stored(table=_numbered(_words(size // len('"key_1000": "abcdefgh", '), 8, variant)))


def _stored(**arguments: Any) -> list[Scenario]:
    return [Scenario([Call("store", arguments)], tools=[_STORE])]


def _words(count: int, length: int, variant: Variant) -> list[str]:
    filler = variant.filler(max(1, count) * length)
    return [filler[start : start + length] for start in range(0, len(filler), length)]


def _numbered(values: list[str]) -> dict[str, str]:
    return {f"key_{index}": value for index, value in enumerate(values)}
