"""What a `Result` claims, without its samples: the rows of its table, and how to repeat it."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from feedbench.analysis.comparison import Timing, Verdict, comparisons, timings
from feedbench.analysis.statistics import Estimate
from feedbench.report.wording import describe_machine
from feedbench.result.model import Result
from feedbench.sampling.quantities import TIME
from feedbench.sampling.records import Build, Case, Cell, Plan
from feedbench.targets.model import Identity

Ratio = Annotated[float, Meta(gt=1e-100, lt=1e100)]
Figure = Annotated[float, Meta(ge=0, lt=1e100)]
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
    medians: Annotated[
        list[Figure | None], Meta(min_length=1, max_length=2)
    ]  # the target's is last
    estimate: tuple[Ratio, Ratio | None, Ratio | None] | None
    samples: int
    input_hash: str
    output_hashes: list[str | None]

    @property
    def is_empty(self) -> bool:
        """No side can run it."""
        return self.verdict == "unsupported" and not any(self.medians)


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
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
        return [
            _row([c.before, c.after], c.verdict, c.estimate, len(c.log_ratios), outputs)
            for c in comparisons(result, quantity)
        ]
    return [
        _row([each], each.problem.kind if each.problem else None, None, len(each.by_round), outputs)
        for each in timings(result, quantity).values()
    ]


def _row(
    sides: list[Timing],
    verdict: Verdict | None,
    estimate: Estimate | None,
    samples: int,
    outputs: dict[Cell, str],
) -> Row:
    case = sides[-1].case
    return Row(
        place=Place.of(case),
        asked_size=case.asked_size,
        target=sides[-1].target,
        verdict=verdict,
        medians=[side.median for side in sides],
        estimate=estimate and (estimate.ratio, estimate.low, estimate.high),
        samples=samples,
        input_hash=case.input_hash[:_HASH_LENGTH],
        output_hashes=[outputs.get(side.cell) for side in sides],
    )


def _with_short_hashes(build: Build) -> Build:
    source, imported = build.source_hash[:_HASH_LENGTH], build.import_hash[:_HASH_LENGTH]
    return replace(build, source_hash=source, import_hash=imported)
