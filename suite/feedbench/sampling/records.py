"""What sampling is asked to do, and what it finds. A stored result is made of these."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from feedbench.errors import ProblemKind
from feedbench.sampling.reach.model import Reach
from feedbench.units import short_size
from feedbench_workloads.model import DEFAULT_DIALECT

Protocol = Literal["paired", "pyperf"]
Column = Literal["memory", "worst-feed"]
Clock = Literal["cpu", "elapsed"]
Seconds = Annotated[float, Meta(gt=0)]

DEFAULT_SIZES = [32 << 10, 128 << 10]
PUBLISHED_SAMPLES = 7
MAX_SAMPLES = 1000


class Limits(Struct, frozen=True):
    timeout: float = 60.0  # seconds for one parse or import
    memory: int = 4 << 30  # bytes for one worker, beyond what holding its case takes


class Shard(Struct, frozen=True):
    """One machine's share of a table's cases."""

    number: int  # from 1
    of: int
    # In all the shards together, which share one error rate.
    table_cases: Annotated[int, Meta(ge=0)] = 0


class Plan(Struct, frozen=True, kw_only=True):
    workloads: list[str]  # names, groups and files, as they were given
    sizes: list[int]
    chunks: list[str]
    dialects: list[str] = []  # none: they are still to be chosen
    reach: Reach | None = None  # why those dialects, if the changed lines chose them
    skip: list[str] = []
    tokenizer: str | None = None
    corpus: str | None = None
    protocol: Protocol = "paired"
    samples: int | None = None  # None: until each case is decided
    margin: Annotated[float, Meta(gt=0, lt=1)] = 0.02
    budget: float = 60.0
    limits: Limits = Limits()
    shard: Shard | None = None
    columns: list[Column] = []


class Case(Struct, frozen=True):
    workload: str
    size: Annotated[int, Meta(gt=0)]
    chunk: str
    characters: int
    input_hash: str
    answer_hash: str | None  # None for a corpus, which no parser need read perfectly
    dialect: str = DEFAULT_DIALECT
    asked_size: int | None = None  # a larger one, at which a target was too slow for the budget

    @property
    def is_recorded(self) -> bool:
        return self.answer_hash is None

    @property
    def family(self) -> tuple[str, str, str]:
        """What it shares with the same case at other sizes."""
        return self.workload, self.chunk, self.dialect

    @property
    def name(self) -> str:
        name = f"{self.workload}/{short_size(self.size)}/{self.chunk}"
        return name if self.dialect == DEFAULT_DIALECT else f"{name}/{self.dialect}"


class Cell(NamedTuple):
    """One target on one case, by their names."""

    case: str
    target: str


class Sample(Struct, frozen=True):
    """What one fresh process gave for one case."""

    cell: Cell
    round: int
    values: dict[str, Annotated[float, Meta(ge=0)]]  # by the names in `quantities.QUANTITIES`
    waited: bool  # the target slept or blocked, which CPU time does not show
    outputs: int  # how many were checked
    output_hash: str  # of its output for the case's published text

    def __post_init__(self) -> None:
        if not (self.values.get("cpu") and self.values.get("elapsed")):
            raise ValueError("a sample needs positive times")

    def seconds(self, clock: Clock) -> float:
        return self.values[clock]


class Behaviour(Struct, frozen=True):
    """What an untimed pass saw of one target on one case, feed by feed."""

    cell: Cell
    output_hash: str
    fault: str | None = None  # how its output differs from the answer, or its stream is broken
    streams: bool | None = None  # None where the case has no long value in small chunks
    held_back: int | None = None  # the most characters; None if its adapter needs whole turns


class Problem(Struct, frozen=True):
    cell: Cell
    kind: ProblemKind
    message: str


class Build(Struct, frozen=True):
    """What a worker found when it ran a target."""

    python: str
    version: str
    source_hash: str  # of the target's files that had been loaded once every case was parsed
    streams: bool = False  # in any case
    import_hash: str = ""  # of those that its import alone loads, so the same for any plan
    dependencies: dict[str, str] = {}  # the versions of the other packages that it loaded
    stand_ins: list[str] = []
    runtime: str = ""  # what a program says it is written in; its `python` is empty


class Round(Struct):
    number: int
    samples: list[Sample] = []
    problems: list[Problem] = []
    behaviours: list[Behaviour] = []  # these replace the cells' earlier ones
