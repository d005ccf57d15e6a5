"""What the history keeps of one nightly job. The samples stay in that job's own folder."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from feedbench import __version__
from feedbench.errors import ProblemKind
from feedbench.sampling.records import Case, Shard

FORMAT = 1

Hash = Annotated[str, Meta(pattern="^[0-9a-f]{40,64}$")]
Ratio = Annotated[float, Meta(gt=0)]


class Commit(Struct, frozen=True):
    hash: Hash
    subject: str

    @property
    def short(self) -> str:
        return self.hash[:10]


class Change(Struct, frozen=True):
    """Tonight's commit over an earlier one, both measured in the same job."""

    since: Hash
    verdict: Literal["faster", "slower", "same", "unsure"] | ProblemKind
    ratio: Ratio | None = None
    low: Ratio | None = None
    high: Ratio | None = None


class Regression(Struct, frozen=True):
    """A slowdown of one case that has been neither fixed nor accepted."""

    kind: Literal["step", "creep"]
    first_seen: tuple[str, str]  # that night's key
    found: Change  # as it was then
    now: Change | None  # None: the commit before it is no longer to be had
    suspects: list[Commit] = []  # one, where the culprit is known


class Row(Struct, frozen=True, omit_defaults=True):
    case: Case
    step: Change | None = None  # since last night
    drift: Change | None = None  # since the anchor
    regressions: list[Regression] = []
    problem: ProblemKind | None = None  # of tonight's commit


class Growth(Struct, frozen=True):
    workload: str
    exponent: float
    verdict: str
    regressed: bool


class Fault(Struct, frozen=True):
    """Wrong output, a crash or a time-out of tonight's commit."""

    workloads: list[str]
    text: str
    suspects: list[Commit] = []


class Night(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    feedbench: str = __version__
    name: str  # with the commit, what the platforms, shards and reruns of one night share
    started: Annotated[str, Meta(pattern=r"^\d{4}-\d\d-\d\dT")]  # UTC, ISO 8601
    platform: str
    shard: Shard | None = None
    commit: Commit
    anchor: Commit
    pin: Hash  # the anchor as it was chosen; another stands in if a rewritten branch loses it
    margin: float
    rows: Annotated[list[Row], Meta(min_length=1)]
    growth: list[Growth] = []
    faults: list[Fault] = []
    notes: list[str] = []
    facts: list[tuple[str, str]] = []

    @property
    def key(self) -> tuple[str, str]:
        return self.name, self.commit.hash

    @property
    def date(self) -> str:
        return self.started[:10]

    @property
    def regressed(self) -> bool:
        return any(row.regressions for row in self.rows) or any(g.regressed for g in self.growth)
