"""Gemma 4: objects like JSON's, with bare keys and raw strings between two marks."""

from typing import Any

from feedbench_workloads.dialects.base import Dialect, as_json
from feedbench_workloads.model import Scenario

_QUOTE = '<|"|>'


class Gemma(Dialect):
    name = "gemma-4"
    opener, closer = "<|tool_call>", "<tool_call|>"
    markers = single_tokens = (opener, closer, _QUOTE, "<|channel>", "<channel|>")
    stop = "<|tool_response>"
    reserved = (_QUOTE,)

    def thought(self, reasoning: str) -> str:
        return f"<|channel>thought\n{reasoning}\n<channel|>"

    def with_calls(self, scenario: Scenario) -> str:
        """The template puts the content last, and sorts keys."""
        calls = (
            f"{self.opener}call:{name}{_value(arguments)}{self.closer}"
            for name, arguments in scenario.calls
        )
        return "".join([*calls, scenario.content])


def _value(value: Any) -> str:
    match value:
        case str():
            return f"{_QUOTE}{value}{_QUOTE}"
        case dict():
            return "{" + ",".join([f"{key}:{_value(value[key])}" for key in sorted(value)]) + "}"
        case list():
            return "[" + ",".join(map(_value, value)) + "]"
    return as_json(value)
