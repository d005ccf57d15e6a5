"""GLM: the name after the opening tag, then pairs of a key and a value."""

from feedbench_workloads.dialects.base import THINK_TAGS, Dialect, as_text, joined
from feedbench_workloads.model import Call, Scenario


class _Glm(Dialect):
    opener, closer = "<tool_call>", "</tool_call>"
    markers = single_tokens = (
        *(opener, closer, *THINK_TAGS),
        *("<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>"),
    )
    gap: str

    def with_calls(self, scenario: Scenario) -> str:
        return joined(self.gap, scenario.content, *map(self._call, scenario.calls))

    def _call(self, call: Call) -> str:
        parts = [f"<tool_call>{call.name}"]
        for key, value in call.arguments.items():
            parts += f"<arg_key>{key}</arg_key>", f"<arg_value>{as_text(value)}</arg_value>"
        return self.gap.join([*parts, "</tool_call>"])


class Glm45(_Glm):
    name = "glm-4.5"
    gap = "\n"

    def thought(self, reasoning: str) -> str:
        return f"\n<think>{reasoning}</think>\n"


class Glm47(_Glm):
    name = "glm-4.7"
    gap = ""
    thinking_prefill = "<think>"
