"""The scenarios of the default table."""

from functools import partial
from typing import Any

from feedbench_workloads.model import Call, Scenario
from feedbench_workloads.variants import Variant

WRITE: dict[str, Any] = {
    "name": "write",
    "parameters": {"type": "object", "properties": {"text": {"type": "string"}}},
}

_scenario = partial(Scenario, tools=(WRITE,), layout="tight")


def write_call(text: str) -> Call:
    return Call("write", {"text": text})


def buffered(size: int, variant: Variant) -> list[Scenario]:
    return [_scenario([write_call(variant.filler(size))], stream_tools=False)]


def streamed(size: int, variant: Variant) -> list[Scenario]:
    return [_scenario([write_call(variant.filler(size))])]


def many_calls(size: int, variant: Variant) -> list[Scenario]:
    return [_scenario([write_call(variant.filler(16)) for _ in range(max(1, size // 256))])]


def literal_closer(closer: str, size: int, variant: Variant) -> list[Scenario]:
    return [_scenario([write_call(closer + variant.filler(size))])]


def recovery(size: int, variant: Variant) -> list[Scenario]:
    return [_scenario([write_call(variant.filler(size))], recover=True)]


def unbroken_line(size: int, variant: Variant) -> list[Scenario]:
    return [_scenario(content=variant.filler(4 * size))]
