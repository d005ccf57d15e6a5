"""Reads a result as curves: one target's times on one workload, at every size that it reached."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from feedbench.errors import Exit, ProblemKind
from feedbench.jobs import faults
from feedbench.jobs.scale.growth import FITTED_SIZES, Exponent, Point, fit_exponent, is_superlinear
from feedbench.jobs.scale.model import WIDE_CHUNKS, Scaling
from feedbench.jobs.times import typical_seconds, waits
from feedbench.sampling.records import Case, Cell, Clock, Sample

Growth = Literal["linear", "superlinear"]
#: Each size that was measured, smallest first, with its samples.
Rungs = Sequence[tuple[Case, Sequence[Sample]]]


@dataclass(frozen=True)
class Curve:
    workload: str
    dialect: str
    chunk: str
    target: str
    points: list[Point]
    wide_points: list[Point]  # with `WIDE_CHUNKS`, if it was measured in those
    fault: faults.Fault | None

    @property
    def shows_only_wide(self) -> bool:
        return len(self.wide_points) >= FITTED_SIZES and is_superlinear(self.wide_points)

    @property
    def deciding_points(self) -> list[Point]:
        return self.wide_points if self.shows_only_wide else self.points

    @property
    def growth(self) -> Growth | None:
        """A wrong output still has a cost; a parse that fails has none."""
        if len(self.points) < FITTED_SIZES or (self.fault and self.fault.kind != "wrong"):
            return None
        return "superlinear" if is_superlinear(self.deciding_points) else "linear"

    @property
    def verdict(self) -> Growth | ProblemKind:
        if self.fault and (self.fault.blame == "change" or not self.growth):
            return self.fault.kind
        assert self.growth
        return self.growth

    @cached_property
    def exponent(self) -> Exponent | None:
        return fit_exponent(self.deciding_points) if self.growth else None


def curves(result: Scaling) -> list[Curve]:
    """In the table's order, without those that an interrupted run did not get to."""
    return [curve for curve in _all_curves(result) if curve.fault or curve.growth]


def exit_code(result: Scaling, fail_on_superlinear: bool) -> Exit:
    growths = {curve.growth for curve in curves(result)}
    found = (fault for _, fault in result.faults)
    code = faults.exit_code(found, measured=any(growths), gate=fail_on_superlinear)
    trips = fail_on_superlinear and "superlinear" in growths
    return Exit.GATE_TRIPPED if trips and code == Exit.DONE else code


def points(rungs: Rungs, clock: Clock) -> list[Point]:
    """All sizes are on one clock, which the largest decides."""
    asleep = bool(rungs) and waits(rungs[-1][1], clock)
    return [Point(case.characters, typical_seconds(own, clock, asleep)) for case, own in rungs]


def _all_curves(result: Scaling) -> Iterator[Curve]:
    ladders: defaultdict[tuple[str, str, str], list[Case]] = defaultdict(list)
    for case in result.cases:
        ladders[case.workload, case.dialect, case.chunk].append(case)
    usual, wide, fault_at = (
        _by_cell(result.samples),
        _by_cell(result.wide_samples),
        dict(result.faults),
    )

    def climbed(cases: list[Case], target: str, samples: dict[Cell, list[Sample]]) -> list[Point]:
        rungs = [(case, own) for case in cases if (own := samples.get(Cell(case.name, target)))]
        return points(rungs, result.clock)

    for (workload, dialect, chunk), cases in ladders.items():
        wide_cases = ladders.get((workload, dialect, WIDE_CHUNKS), [])
        for target in (each.label for each in result.targets):
            fault = next(filter(None, (fault_at.get(Cell(c.name, target)) for c in cases)), None)
            found = climbed(cases, target, usual), climbed(wide_cases, target, wide)
            yield Curve(workload, dialect, chunk, target, *found, fault)


def _by_cell(samples: Sequence[Sample]) -> dict[Cell, list[Sample]]:
    found: dict[Cell, list[Sample]] = {}
    for sample in samples:
        found.setdefault(sample.cell, []).append(sample)
    return found
