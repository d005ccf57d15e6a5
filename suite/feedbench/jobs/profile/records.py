"""What `profile` stores."""

from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from feedbench.result.model import Result
from feedbench.sampling.records import Seconds

Series = Annotated[list[int], Meta(min_length=1)]


class Counts(NamedTuple):
    """From one parse under cProfile, which slows calls down."""

    calls: int
    recursive_calls: int
    own_seconds: float
    total_seconds: float


class Function(Struct, frozen=True):
    file: str  # as in the target's checkout; a library's, from where it is imported
    line: int
    name: str  # with its class, from Python 3.11 on
    in_target: bool
    source: list[str]
    counts: Counts
    callees: list[tuple[int, Counts]]  # by their place in `Profile.functions`

    @property
    def plain_name(self) -> str:
        return self.name.rpartition(".")[2]

    def text(self, line: int) -> str:
        known = self.line <= line < self.line + len(self.source)
        return self.source[line - self.line].strip() if known else ""


class Frame(NamedTuple):
    function: int  # its place in `Profile.functions`
    line: int


class Stack(Struct, frozen=True):
    frames: list[Frame]  # outermost first; none where the harness itself was running
    samples: Annotated[int, Meta(gt=0)]


class Latency(Struct, frozen=True):
    """Seconds for one feed. Each list has a value for each stretch of the stream."""

    feeds: int
    median: float
    p99: float
    worst: float
    worst_at: int  # characters into the stream
    characters_along: Series
    median_along: list[float]
    worst_along: list[float]


class Profile(Struct, frozen=True, kw_only=True):
    target: str
    root: str  # what its own files' names have before their import path
    seconds: Seconds  # one parse, with no profiler
    functions: list[Function]
    stacks: list[Stack]
    unsampled: str | None  # why py-spy gave no stacks
    latency: Latency
    allocated_along: Series
    held_along: Series | None  # None if the adapter cannot read part of a turn
    resident_after_import: int
    resident_peak: int

    def __post_init__(self) -> None:
        named = {frame.function for stack in self.stacks for frame in stack.frames}
        named |= {place for function in self.functions for place, _ in function.callees}
        if not named <= set(range(len(self.functions))):
            raise ValueError("it names a function that it does not list")
        times = self.latency
        series = times.median_along, times.worst_along, self.allocated_along, self.held_along
        if any(each is not None and len(each) != len(times.characters_along) for each in series):
            raise ValueError("its series differ in length")


class Profiles(Result, kw_only=True):
    """A result of one case, with a profile for each target that has no problem."""

    profiles: list[Profile] = []  # noqa: RUF012  (msgspec copies it)
