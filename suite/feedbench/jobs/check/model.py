"""What `check` stores. Of a recording it holds each row's line, id and count, and no text."""

from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct, field

from feedbench import __version__
from feedbench.errors import Exit, ProblemKind
from feedbench.jobs import faults
from feedbench.jobs.faults import Fault
from feedbench.sampling.records import Build, Plan
from feedbench.targets.model import Identity

#: Small enough to feed a quadratic parser one character at a time.
SWEEP_SIZE = 2 << 10
_SWEEP_CHUNKS = ("1", "tokens", "7", "16", "tags:16", "random")

# Readings of a recorded turn. The worker words the other ways to misread one.
AS_INTENDED, WRONG_CALL, RAISED = "as intended", "wrong call", "raised"
BROKEN_STREAM = "broken stream"
UNLABELLED, CHANGED = "unlabelled", "changed output"  # against the first target's

Size = Annotated[int, Meta(gt=0)]


class Feeding(Struct, frozen=True):
    """One way of feeding a workload."""

    size: Size
    chunk: str
    stream_tools_reversed: bool = False


class Example(Struct, frozen=True):
    """A turn with its answer, cut into the chunks on which a target fails."""

    chunks: list[str]
    text: str
    calls: list[tuple[str, dict[str, Any]]]
    content: list[str]
    reasoning: str
    tools: list[dict[str, Any]]
    thinking: bool
    stream_tools: bool
    recover: bool
    finish: str


class Outcome(Struct, frozen=True):
    """One target on one workload. What could not be tested is None."""

    target: str
    workload: str
    dialect: str
    fault: Fault | None = None
    fixed: bool = False  # the first version of its project has a fault here
    chunking_matters: bool | None = None
    stream_tools_matters: bool | None = None
    streamed_equals_final: bool | None = None
    first_failure: Feeding | None = None
    example: Example | None = None
    lowered_to: Size | None = None  # the size that stood in for one at which a target is too slow

    @property
    def verdict(self) -> Literal["right"] | ProblemKind:
        return self.fault.kind if self.fault else "right"


class RecordedRow(NamedTuple):
    line: int
    id: str
    weight: Size
    is_labelled: bool


class Replay(Struct, frozen=True):
    target: str
    readings: list[str]  # one for each row; none if it could not be scored
    fault: Fault | None = None  # why there are none, or that it raised on some row


class Check(Struct, kw_only=True):
    feedbench: str = __version__
    plan: Plan  # its chunks are those that the user named
    usual_chunks: list[str]  # for the corpus, and for workloads at the plan's sizes
    targets: Annotated[list[Identity], Meta(min_length=1)]
    complete: bool = False
    builds: dict[str, Build] = field(default_factory=dict)
    outcomes: list[Outcome] = field(default_factory=list)
    rows: list[RecordedRow] = field(default_factory=list)
    replays: list[Replay] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.plan.sizes or min(self.plan.sizes) < 1:
            raise ValueError("its plan has no size")
        if any(len(each.readings) not in (0, len(self.rows)) for each in self.replays):
            raise ValueError("its readings do not match its rows")


def sweep_size(plan: Plan) -> int:
    return min(SWEEP_SIZE, *plan.sizes)


def sweep_chunks(plan: Plan) -> list[str]:
    return list(dict.fromkeys(["whole", *(plan.chunks or _SWEEP_CHUNKS)]))


def exit_code(check: Check, _: bool) -> Exit:
    """Misreading a recorded turn lowers a score, and is no failure; raising on one is."""
    found = [each.fault for each in check.outcomes] + [each.fault for each in check.replays]
    ran = any(each.verdict in ("right", "wrong") for each in check.outcomes)
    return faults.exit_code(
        filter(None, found), measured=ran or any(each.readings for each in check.replays), gate=True
    )
