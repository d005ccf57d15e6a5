"""Mistral: a marker, the name, a marker and a JSON object, with no closer."""

from feedbench_workloads.dialects.base import Dialect, as_json
from feedbench_workloads.model import Scenario


class Mistral(Dialect):
    name = "mistral"
    opener = closer = "[TOOL_CALLS]"
    markers = single_tokens = (opener, "[CALL_ID]", "[ARGS]", "[THINK]", "[/THINK]")
    stop = "</s>"

    def thought(self, reasoning: str) -> str:
        return f"[THINK]{reasoning}[/THINK]"

    def with_calls(self, scenario: Scenario) -> str:
        parts = [scenario.content]
        for number, (name, arguments) in enumerate(scenario.calls, 1):
            call_id = f"[CALL_ID]call{number:05}" if scenario.layout == "call-ids" else ""
            parts.append(f"{self.opener}{name}{call_id}[ARGS]{as_json(arguments)}")
        return "".join(parts)
