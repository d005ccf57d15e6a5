"""gpt-oss: messages on channels, where a call is a message to a function."""

from dataclasses import replace

from feedbench_workloads.dialects.base import Dialect, as_json
from feedbench_workloads.model import Scenario, Turn

_NEXT_MESSAGE = "<|start|>assistant"


class Harmony(Dialect):
    name = "harmony"
    opener = "<|end|>"
    closer = stop = "<|call|>"
    markers = single_tokens = (
        *("<|start|>", "<|channel|>", "<|constrain|>", "<|message|>"),
        *(opener, closer, "<|return|>"),
    )

    def live_turns(self, scenario: Scenario) -> list[Turn]:
        """Generation stops at the end of a call, so each further call takes a turn."""
        bare = replace(scenario, content="", reasoning="", thinking=False)
        first = replace(scenario, calls=scenario.calls[:1])
        further = [replace(bare, calls=[call]) for call in scenario.calls[1:]]
        return list(map(self.write, [first, *further]))

    def text(self, scenario: Scenario) -> str:
        if not scenario.calls:
            scenario = replace(scenario, content=f"<|channel|>final<|message|>{scenario.content}")
        return super().text(scenario)

    def thought(self, reasoning: str) -> str:
        return f"<|channel|>analysis<|message|>{reasoning}<|end|>{_NEXT_MESSAGE}"

    def with_calls(self, scenario: Scenario) -> str:
        header = "<|channel|>commentary to=functions.{} <|constrain|>json"
        if scenario.layout == "recipient-first":
            header = " to=functions.{}<|channel|>commentary json"
        calls = f"<|call|>{_NEXT_MESSAGE}".join(
            f"{header.format(name)}<|message|>{as_json(arguments)}"
            for name, arguments in scenario.calls
        )
        if not scenario.content:
            return calls
        return f"<|channel|>commentary<|message|>{scenario.content}<|end|>{_NEXT_MESSAGE}{calls}"
