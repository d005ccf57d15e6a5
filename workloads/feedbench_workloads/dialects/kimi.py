"""Kimi K2: a section of calls, each an id and a JSON object."""

from feedbench_workloads.dialects.base import THINK_TAGS, Dialect, as_json
from feedbench_workloads.model import Scenario

_CALL = "<|tool_call_begin|>"
_ARGUMENTS = "<|tool_call_argument_begin|>"
_SECTION_END = "<|tool_calls_section_end|>"


class Kimi(Dialect):
    name = "kimi-k2"
    opener, closer = "<|tool_calls_section_begin|>", "<|tool_call_end|>"
    markers = single_tokens = (opener, _CALL, _ARGUMENTS, closer, _SECTION_END, *THINK_TAGS)
    stop = "<|im_end|>"

    def thought(self, reasoning: str) -> str:
        return f"<think>{reasoning}</think>"

    def with_calls(self, scenario: Scenario) -> str:
        calls = (
            f"{_CALL}functions.{name}:{index}{_ARGUMENTS}{as_json(arguments)}{self.closer}"
            for index, (name, arguments) in enumerate(scenario.calls)
        )
        return "".join([scenario.content, self.opener, *calls, _SECTION_END])
