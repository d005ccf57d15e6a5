"""What sampling is asked to do, and what it finds. A stored result is made of these."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from feedbench.errors import ProblemKind
from feedbench.units import short_size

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
    table_cases: int = 0  # in all the shards together, which share one error rate


class Plan(Struct, frozen=True, kw_only=True):
    workloads: list[str]  # names, groups and files, as they were given
    sizes: list[int]
    chunks: list[str]
    dialects: list[str] = []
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

    @property
    def is_recorded(self) -> bool:
        return self.answer_hash is None

    @property
    def name(self) -> str:
        return f"{self.workload}/{short_size(self.size)}/{self.chunk}"


class Cell(NamedTuple):
    """One target on one case, by their names."""

    case: str
    target: str


class Sample(Struct, frozen=True):
    """What one fresh process gave for one case."""

    cell: Cell
    round: int
    cpu: Seconds
    elapsed: Seconds
    waited: bool  # the target slept or blocked, which CPU time does not show
    outputs: int  # how many were checked, warm-ups included
    output_hash: str

    def seconds(self, clock: Clock) -> float:
        return self.cpu if clock == "cpu" else self.elapsed


class Strain(Struct, frozen=True):
    """The two figures of a parse that its total time hides."""

    cell: Cell
    peak_bytes: int  # that the parser had allocated
    worst_feed: float  # seconds; `finish` counts as a feed


class Problem(Struct, frozen=True):
    cell: Cell
    kind: ProblemKind
    message: str


class Build(Struct, frozen=True):
    """What a worker found when it imported a target."""

    python: str
    version: str
    source_hash: str  # of the target's imported files
    streams: bool


class Round(Struct):
    number: int
    samples: list[Sample] = []
    problems: list[Problem] = []
    builds: dict[str, Build] = {}
