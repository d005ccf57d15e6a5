"""What the history keeps of one nightly job. The samples stay in that job's own folder."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct, field

from feedbench import __version__
from feedbench.errors import ProblemKind
from feedbench.jobs.bisect.model import Change, Commit, Hash
from feedbench.sampling.planning import MAX_CASES
from feedbench.sampling.quantities import TIME
from feedbench.sampling.records import Case, Shard
from feedbench_workloads.dialects import DEFAULT_DIALECT

Quantity = Literal["time", "memory", "retained"]
FaultKind = ProblemKind | Literal["lost"]


class Regression(Struct, frozen=True):
    """A rise in one case's time or memory that has been neither fixed nor accepted."""

    kind: Literal["step", "creep"]  # seen against last night, or only against the anchor
    first_seen: tuple[str, str]  # that night's key
    found: Change  # as measured on that night
    now: Change | None  # as measured tonight; None if the commit before it is gone
    suspects: list[Commit] = []  # one, where the culprit is known
    quantity: Quantity = "time"


class Changes(NamedTuple):
    step: Change | None = None  # since last night
    drift: Change | None = None  # since the anchor


class Row(Struct, frozen=True, omit_defaults=True):
    case: Case  # at the size asked for, so that its series goes on if it has to be made smaller
    step: Change | None = None  # in time, since last night
    drift: Change | None = None  # in time, since the anchor
    regressions: list[Regression] = []
    problem: FaultKind | None = None  # tonight's commit cannot be timed, or has a new fault
    memory: dict[Quantity, Changes] = {}
    sped_up_by: list[Commit] = []  # filled in only by `backfill`

    @property
    def never_runs(self) -> bool:
        """Neither tonight's commit nor an earlier one could be timed on it."""
        changes = filter(None, (self.step, self.drift))
        cannot = ("failed", "unsupported")
        return all(c.verdict in cannot and c.fault and not (c.before or c.after) for c in changes)

    def changes(self, quantity: Quantity) -> Changes:
        if quantity == TIME:
            return Changes(self.step, self.drift)
        return self.memory.get(quantity, Changes())


class Growth(Struct, frozen=True):
    workload: str
    exponent: float
    verdict: str
    regressed: bool
    dialect: str = DEFAULT_DIALECT


class Fault(Struct, frozen=True):
    """New wrong output, a new crash or time-out, or a feature that tonight's commit has lost."""

    workloads: list[str]
    text: str
    suspects: list[Commit] = []
    kind: FaultKind = "failed"


class Night(Struct, kw_only=True):
    feedbench: str = __version__
    name: str  # the platforms, shards and reruns of one night share this and the commit
    started: Annotated[str, Meta(pattern=r"\A[0-9]{4}-[0-9]{2}-[0-9]{2}T")]  # UTC, ISO 8601
    platform: str
    shard: Shard | None = None
    commit: Commit
    anchor: Commit
    pin: Hash  # the anchor that was chosen; `anchor` differs if a rewritten branch lost it
    margin: Annotated[float, Meta(gt=0, lt=1)]
    rows: Annotated[list[Row], Meta(min_length=1)]
    growth: list[Growth] = []
    faults: list[Fault] = []
    notes: list[str] = []
    setting: list[tuple[str, str]] = field(default_factory=list, name="facts")
    repository_url: str | None = None
    backfilled: bool = False  # a past commit, with its own date; its regressions fail no night
    complete: bool = True

    def __post_init__(self) -> None:
        if not 1 <= self.share[0] <= self.share[1] <= MAX_CASES:
            raise ValueError("its shard is out of range")

    @property
    def key(self) -> tuple[str, str]:
        return self.name, self.commit.hash

    @property
    def date(self) -> str:
        return self.started[:10]

    @property
    def share(self) -> tuple[int, int]:
        """Its shard's number, and the count of shards."""
        return (self.shard.number, self.shard.of) if self.shard else (1, 1)

    @property
    def state(self) -> Literal["failed", "regressed", "passed", "stopped"]:
        if any(fault.kind != "lost" for fault in self.faults):
            return "failed"
        slower = any(row.regressions for row in self.rows) or any(g.regressed for g in self.growth)
        return "regressed" if slower or self.faults else "passed" if self.complete else "stopped"
