"""What a `Result` claims, without its samples: the rows of its table, and how to repeat it."""

import math
from typing import Annotated, Literal, NamedTuple, get_args

from msgspec import Meta, Struct
from msgspec.structs import replace

from feedbench.analysis.comparison import Comparison, Timing, Verdict, comparisons, timings
from feedbench.errors import ProblemKind
from feedbench.report.wording import describe_machine
from feedbench.result.model import Result
from feedbench.sampling.quantities import TIME
from feedbench.sampling.records import Build, Case, Cell, Plan
from feedbench.targets.model import Identity

# A paste is someone else's data, and these bounds keep its numbers from overflowing.
Factor = Annotated[float, Meta(gt=1e-100, lt=1e100)]
Median = Annotated[float, Meta(ge=0, lt=1e100)]
Size = Annotated[int, Meta(gt=0, lt=1 << 50)]

_HASH_LENGTH = 12


class Place(NamedTuple):
    """A case, as any result would name it."""

    dialect: str
    workload: str
    chunk: str
    size: Size

    @classmethod
    def of(cls, case: Case) -> "Place":
        return cls(case.dialect, case.workload, case.chunk, case.size)


class Row(Struct, frozen=True, array_like=True):
    """One candidate on one case, or with no candidates the only target."""

    place: Place
    asked_size: Size | None
    target: str
    verdict: Verdict | None
    # The baseline's and the candidate's, or the only target's.
    medians: Annotated[list[Median | None], Meta(min_length=1, max_length=2)]
    estimate: tuple[Factor, Factor | None, Factor | None] | None
    samples: int
    input_hash: str
    output_hashes: list[str | None]
    unavailable: bool = False  # as in `Comparison`; older pastes lack it

    @property
    def no_side_runs(self) -> bool:
        return self.unavailable or (self.verdict == "unsupported" and not any(self.medians))

    @property
    def lacks_baseline(self) -> bool:
        """The candidate was timed, so the problem in the verdict is the baseline's."""
        return self.verdict in get_args(ProblemKind) and self.medians[-1] is not None

    @property
    def log_ratio(self) -> float:
        """0 where there is no estimate."""
        return math.log(self.estimate[0]) if self.estimate else 0


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All that `reproduce` needs. A paste carries it."""

    feedbench: str
    method: Literal["server", "least"] = "server"
    system: str
    machine: str
    plan: Plan
    targets: Annotated[list[Identity], Meta(min_length=1)]
    builds: dict[str, Build]
    rows: Annotated[list[Row], Meta(min_length=1)]


def record_of(result: Result) -> Record:
    return Record(
        feedbench=result.feedbench,
        method=result.method,
        system=result.machine.system,
        machine=describe_machine(result.machine),
        plan=replace(result.plan, reach=None),
        targets=result.targets,
        builds={label: _with_short_hashes(build) for label, build in result.builds.items()},
        rows=rows_of(result),
    )


def rows_of(result: Result, quantity: str = TIME) -> list[Row]:
    """In the table's order."""
    outputs = {each.cell: each.output_hash[:_HASH_LENGTH] for each in result.samples}
    outputs |= {each.cell: each.output_hash[:_HASH_LENGTH] for each in result.behaviours}
    if result.candidates:
        return [_compared_row(each, outputs) for each in comparisons(result, quantity)]
    return [_row([each], outputs) for each in timings(result, quantity).values()]


def _compared_row(found: Comparison, outputs: dict[Cell, str]) -> Row:
    return replace(
        _row([found.before, found.after], outputs),
        verdict=found.verdict,
        estimate=found.estimate and tuple(found.estimate),
        samples=len(found.log_ratios),
        unavailable=found.unavailable,
    )


def _row(sides: list[Timing], outputs: dict[Cell, str]) -> Row:
    own = sides[-1]
    return Row(
        place=Place.of(own.case),
        asked_size=own.case.asked_size,
        target=own.target,
        verdict=own.problem.kind if own.problem else None,
        medians=[side.median for side in sides],
        estimate=None,
        samples=len(own.by_round),
        input_hash=own.case.input_hash[:_HASH_LENGTH],
        output_hashes=[outputs.get(side.cell) for side in sides],
    )


def _with_short_hashes(build: Build) -> Build:
    source, imported = build.source_hash[:_HASH_LENGTH], build.import_hash[:_HASH_LENGTH]
    return replace(build, source_hash=source, import_hash=imported)
