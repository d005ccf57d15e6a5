"""What a workload is: model output, with the answer that any right parser gives for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class Call(NamedTuple):
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Turn:
    """One response of a model, which one new parser reads."""

    text: str

    calls: Sequence[Call] = ()
    # One string for each passage between calls, since parsers differ on whitespace beside a call.
    content: Sequence[str] = ()
    reasoning: str = ""

    tools: Sequence[Mapping[str, Any]] = ()
    thinking: bool = False
    stream_tools: bool = False
    recover: bool = False
    finish: str = "stop"


@dataclass(frozen=True)
class Workload:
    """A family of inputs. `build(size)` gives the same turns for a size, everywhere."""

    name: str
    build: Callable[[int], Sequence[Turn]]
    summary: str = ""
    group: str = "custom"
    # Streaming is the job being measured, so a parser that delivers arguments whole cannot do it.
    needs_streaming: bool = False
    # Set where the cuts are the point of the workload; it then overrides the run's chunking.
    chunking: str | None = None
