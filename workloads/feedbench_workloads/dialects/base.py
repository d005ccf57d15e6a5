"""What every dialect has, and the two ways in which most of them write a value."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from feedbench_workloads.model import Scenario, Turn

THINK_TAGS = ("<think>", "</think>")

as_json = json.JSONEncoder(ensure_ascii=False).encode


def as_text(value: Any) -> str:
    """A string raw, anything else as JSON."""
    return value if isinstance(value, str) else as_json(value)


class Dialect(ABC):
    """The way a model family writes reasoning and tool calls."""

    name: str
    #: The fixed strings of its markup. One like `<invoke name="` is the start of a tag.
    markers: Sequence[str]
    #: What the family's tokenizer never cuts.
    single_tokens: Sequence[str]
    #: The marker that leads from content to calls.
    opener: str
    #: The marker that a careless parser searches for to find a call's end.
    closer: str
    #: The token that ends a turn with calls. It is not in the text.
    stop = ""
    #: Markers that no string can hold.
    reserved: Sequence[str] = ()
    thinking_prefill = ""

    def prefill(self, thinking: bool) -> str:
        """What the prompt has already written of the turn. It is not in the text."""
        return self.thinking_prefill if thinking else ""

    def write(self, scenario: Scenario) -> Turn:
        """The scenario's text in this dialect, with its answer."""
        return Turn(
            self.text(scenario),
            calls=scenario.calls,
            content=[scenario.content] if scenario.content else (),
            reasoning=scenario.reasoning,
            tools=scenario.tools,
            thinking=scenario.thinking,
            stream_tools=scenario.stream_tools,
            recover=scenario.recover,
            dialect=self.name,
            scenario=scenario,
        )

    def live_turns(self, scenario: Scenario) -> list[Turn]:
        """The turns that a model needs to generate the scenario."""
        return [self.write(scenario)]

    def text(self, scenario: Scenario) -> str:
        thought = self.thought(scenario.reasoning) if scenario.thinking else ""
        return thought + (self.with_calls(scenario) if scenario.calls else scenario.content)

    def thought(self, reasoning: str) -> str:
        return f"{reasoning}</think>"

    @abstractmethod
    def with_calls(self, scenario: Scenario) -> str:
        """The content and the calls of a scenario that has some."""

    @property
    def tag_pattern(self) -> str:
        """Matches a marker, and with the start of a tag the rest of that tag."""
        starts = [marker for marker in self.markers if marker.endswith('="')]
        tags = [re.escape(start) + r"[^<>\n]{1,256}>" for start in starts]
        return "|".join([*tags, _any_of([*self.markers, *self.single_tokens])])

    @property
    def token_pattern(self) -> str:
        """Matches what the chunking `tokens` keeps in one piece."""
        return _any_of(self.single_tokens)


def joined(separator: str, *parts: str) -> str:
    """The parts that are not empty."""
    return separator.join(filter(None, parts))


def _any_of(literals: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(dict.fromkeys(literals), key=len, reverse=True)))
