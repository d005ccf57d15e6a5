"""Qwen2.5, Qwen3 and the Hermes models: a JSON object between two tags."""

from feedbench_workloads.dialects.base import THINK_TAGS, Dialect, as_json, joined
from feedbench_workloads.model import Scenario


class Hermes(Dialect):
    name = "hermes"
    opener, closer = "<tool_call>", "</tool_call>"
    markers = single_tokens = (opener, closer, *THINK_TAGS)
    stop = "<|im_end|>"

    def thought(self, reasoning: str) -> str:
        return f"<think>\n{reasoning}\n</think>\n\n"

    def with_calls(self, scenario: Scenario) -> str:
        calls = (f"<tool_call>\n{as_json(call._asdict())}\n</tool_call>" for call in scenario.calls)
        return joined("\n", scenario.content, *calls)
