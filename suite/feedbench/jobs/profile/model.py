"""What `profile` stores."""

import re
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct, field

from feedbench.errors import Exit
from feedbench.jobs import faults
from feedbench.jobs.faults import Fault
from feedbench.result.model import Result
from feedbench.sampling.records import Build, Case, Cell, Plan, Seconds
from feedbench_workloads.dialects import DEFAULT_DIALECT

#: The budget only sets the size: it is halved until eight parses fit.
USUAL_PLAN = Plan(workloads=["buffered"], sizes=[128 << 10], chunks=["16"], budget=10)
PARSES_IN_BUDGET = 8

Series = Annotated[list[int], Meta(min_length=1)]


class Counts(NamedTuple):
    """From one parse under cProfile, which slows calls down. Zero where it did not count."""

    calls: int
    recursive_calls: int
    own_seconds: float
    total_seconds: float


class Function(Struct, frozen=True):
    """With no file it stands for work that no instrument saw into, such as a child process's."""

    file: str  # as in the target's checkout; a library's, from where it is imported
    line: int
    name: str  # with its class, from Python 3.11 on
    in_target: bool
    source: list[str]
    counts: Counts
    callees: list[tuple[int, Counts]]  # by their place in `Profile.functions`

    @property
    def plain_name(self) -> str:
        return re.split(r"\.|::(?!{)", self.name)[-1]  # a Rust closure keeps its function's name

    def where(self, line: int) -> str:
        return f"{self.file}:{line}" if self.file else ""

    def text(self, line: int) -> str:
        known = self.line <= line < self.line + len(self.source)
        return self.source[line - self.line].strip() if known else ""


class Frame(NamedTuple):
    function: int  # its place in `Profile.functions`
    line: int


class Stack(Struct, frozen=True):
    frames: list[Frame]  # outermost first; none where the harness itself was running
    samples: Annotated[int, Meta(gt=0)]


class Attribution(NamedTuple):
    """The fields of a `Profile` that say where its time went."""

    functions: list[Function]
    stacks: list[Stack]
    unsampled: str | None = None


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

    def __post_init__(self) -> None:
        if not len(self.characters_along) == len(self.median_along) == len(self.worst_along):
            raise ValueError("its series differ in length")


class Profile(Struct, frozen=True, kw_only=True):
    """What an instrument could not measure is None. Each series spans the whole stream."""

    target: str
    dialect: str = DEFAULT_DIALECT
    root: str  # what its own files' names have before their import path
    seconds: Seconds  # one parse, with no profiler
    is_python: bool = True  # or else it is a program, whose calls are not counted
    functions: list[Function]
    stacks: list[Stack]
    unsampled: str | None  # why there are no stacks
    latency: Latency | None
    allocated_along: Series | None
    held_along: Series | None
    most_held: int | None = None  # where there is no series
    resident_after_import: int
    resident_peak: int

    def __post_init__(self) -> None:
        named = {frame.function for stack in self.stacks for frame in stack.frames}
        named |= {place for function in self.functions for place, _ in function.callees}
        if not named <= set(range(len(self.functions))):
            raise ValueError("it names a function that it does not list")

    @property
    def most_held_back(self) -> int | None:
        return max(self.held_along) if self.held_along else self.most_held


class Profiles(Result, kw_only=True):
    """One case for each dialect, with a profile for each target that could parse it."""

    profiles: list[Profile] = field(default_factory=list)
    faults: list[tuple[Cell, Fault]] = field(default_factory=list)

    def __post_init__(self) -> None:
        dialects, labels = {c.dialect for c in self.cases}, {t.label for t in self.targets}
        if any(p.dialect not in dialects or p.target not in labels for p in self.profiles):
            raise ValueError("it has a profile of a case or target that it does not list")

    def case_of(self, profile: Profile) -> Case:
        return next(case for case in self.cases if case.dialect == profile.dialect)


def is_go(build: Build | None) -> bool:
    return bool(build and build.runtime.startswith("Go"))


def exit_code(stored: Profiles, _: bool) -> Exit:
    found = (fault for _, fault in stored.faults)
    return faults.exit_code(found, measured=bool(stored.profiles), gate=False)
