"""What a workload is: model output, with the answer that any right parser gives for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from feedbench_workloads.variants import Variant

DEFAULT_DIALECT = "qwen-xml"
_PROBE_SIZE = 1024


class Call(NamedTuple):
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Scenario:
    """A turn that knows no dialect: reasoning if `thinking`, then content, then calls."""

    calls: Sequence[Call] = ()
    content: str = ""
    reasoning: str = ""

    tools: Sequence[Mapping[str, Any]] = ()
    thinking: bool = False
    stream_tools: bool = True
    recover: bool = False
    # A second way to lay out a call. A dialect with none of this name follows its template.
    layout: str = "template"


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

    dialect: str = DEFAULT_DIALECT
    # What the dialect wrote the text from; None for text that was recorded or written directly.
    scenario: Scenario | None = field(default=None, compare=False, repr=False)


Writer = Callable[[int, Variant], Sequence[Turn]]


@dataclass(frozen=True, eq=False)
class Writers:
    """The `build` of a workload that varies. Called, it gives variant 0 in its first dialect."""

    by_dialect: Mapping[str, Writer]

    def __call__(self, size: int) -> Sequence[Turn]:
        return next(iter(self.by_dialect.values()))(size, Variant())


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

    @property
    def varies(self) -> bool:
        """Whether each variant has text of its own."""
        return isinstance(self.build, Writers)

    @property
    def dialects(self) -> tuple[str, ...]:
        """Those it exists in. For a user's this calls `build`, and raises what that raises."""
        if isinstance(self.build, Writers):
            return tuple(self.build.by_dialect)
        return tuple(dict.fromkeys(turn.dialect for turn in self.build(_PROBE_SIZE)))

    def turns(self, size: int, dialect: str = DEFAULT_DIALECT, variant: int = 0) -> Sequence[Turn]:
        """Empty in a dialect that the workload does not exist in."""
        if not isinstance(self.build, Writers):
            return [turn for turn in self.build(size) if turn.dialect == dialect]
        writer = self.build.by_dialect.get(dialect)
        seed = f"{self.name} {size} {dialect} {variant}" if variant else None
        return writer(size, Variant(seed)) if writer else []


def written(name: str, writers: Mapping[str, Writer], summary: str, **fields: Any) -> Workload:
    return Workload(name, Writers(writers), summary, **fields)
