"""What `survey` stores: only times and hashes, so that a whole matrix is small enough to commit."""

import statistics
from typing import Annotated

from msgspec import Meta, Struct, field

from feedbench.errors import Exit
from feedbench.jobs import faults
from feedbench.jobs.faults import Fault
from feedbench.jobs.scale import growth
from feedbench.result.model import Result
from feedbench.sampling.records import Clock, Plan, Seconds
from feedbench_workloads.dialects import DIALECTS

AGENT, SOURCE_FILE = "agent", "source-code"
#: The budget is for each curve, and is also about the longest that a source file may take.
USUAL_PLAN = Plan(
    workloads=[AGENT, SOURCE_FILE],
    sizes=[64 << 10],
    chunks=["tokens"],
    dialects=list(DIALECTS),
    samples=6,
    budget=2.5,
)

Count = Annotated[int, Meta(gt=0)]


class Times(Struct, frozen=True):
    """One target on one case, with a time for each round."""

    size: Count
    tokens: Count
    output_hash: str
    seconds: Annotated[list[Seconds], Meta(min_length=1)]
    # In the same rounds. Empty unless both outputs are right, and for the baseline itself.
    baseline_seconds: list[Seconds]
    clock: Clock = "cpu"

    def __post_init__(self) -> None:
        if len(self.baseline_seconds) not in (0, len(self.seconds)):
            raise ValueError("its rounds do not pair up")

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


class BlamedLine(Struct, frozen=True):
    file: str
    line: int
    function: str
    share: float


class Entry(Struct, kw_only=True):
    """One target in one dialect that it reads."""

    target: str
    dialect: str
    times: dict[str, Times] = {}  # by workload; it lacks those that failed
    faults: dict[str, Fault] = {}  # by workload
    streams: bool | None = None
    curve: list[growth.Point] = []  # on the source file; empty if it gave no verdict
    profile_command: str | None = None  # these two only where the curve is superlinear
    blamed: BlamedLine | None = None

    def __post_init__(self) -> None:
        sizes = [point.characters for point in self.curve]
        rises = sizes == sorted(set(sizes)) and all(min(point) > 0 for point in self.curve)
        if self.curve and not (rises and len(sizes) >= growth.FITTED_SIZES):
            raise ValueError("it has a curve that cannot be fitted")

    @property
    def growth(self) -> str | None:
        if not self.curve:
            return None
        return "superlinear" if growth.is_superlinear(self.curve) else "linear"


class Survey(Result, kw_only=True):
    """Its cases hold the hashes of every input that was timed."""

    entries: list[Entry] = field(default_factory=list)

    def __post_init__(self) -> None:
        labels = {target.label for target in self.targets}
        if any(e.target not in labels or e.dialect not in self.plan.dialects for e in self.entries):
            raise ValueError("it has an entry for a target or dialect that it does not list")


def asked_size(plan: Plan, workload: str) -> int:
    """An agent's calls get a quarter of the size, which even the slowest parsers can take whole."""
    return plan.sizes[0] if workload == SOURCE_FILE else max(plan.sizes[0] // 4, 1)


def exit_code(survey: Survey, _: bool) -> Exit:
    found = (fault for entry in survey.entries for fault in entry.faults.values())
    return faults.exit_code(found, measured=any(e.times for e in survey.entries), gate=False)
