"""Reads a result as curves: one target's times on one workload, at every size that it reached."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from feedbench.analysis.growth import FITTED_SIZES, Exponent, Point, fit_exponent, is_superlinear
from feedbench.errors import ProblemKind
from feedbench.result.model import Result
from feedbench.sampling.records import Case, Cell, Clock, Problem, Sample

Verdict = Literal["linear", "superlinear"] | ProblemKind
#: Each size that was measured, smallest first, with its samples.
Rungs = Sequence[tuple[Case, Sequence[Sample]]]

#: Dear feeds keep a parser to sizes at which a quadratic term is still lost among them. Wide
#: chunks make fewer feeds, so a second look with these reaches much further.
WIDE_CHUNKS = "tags:512"
#: The round of that look's samples.
WIDE_ROUND = 1

_COARSE_TICK = 0.016
_MOSTLY_ASLEEP = 10  # elapsed over CPU time, beyond what a crowded machine explains


@dataclass(frozen=True)
class Curve:
    workload: str
    chunk: str
    target: str
    points: list[Point]
    wide_points: list[Point]  # with `WIDE_CHUNKS`, where that look was taken
    problem: Problem | None

    @property
    def shows_only_wide(self) -> bool:
        judged = not self.problem and len(self.wide_points) >= FITTED_SIZES
        return judged and is_superlinear(self.wide_points)

    @property
    def deciding_points(self) -> list[Point]:
        return self.wide_points if self.shows_only_wide else self.points

    @property
    def verdict(self) -> Verdict:
        if self.problem:
            return self.problem.kind
        return "superlinear" if is_superlinear(self.deciding_points) else "linear"

    @property
    def exponent(self) -> Exponent | None:
        return None if self.problem else fit_exponent(self.deciding_points)


def curves(result: Result) -> list[Curve]:
    """In the table's order, without those that an interrupted run did not get to."""
    return [c for c in _all_curves(result) if c.problem or len(c.points) >= FITTED_SIZES]


def points(rungs: Rungs, clock: Clock) -> list[Point]:
    """The least time at each size, since noise only ever adds."""
    waits = bool(rungs) and all(_waited(sample, clock) for sample in rungs[-1][1])

    def seconds(sample: Sample) -> float:
        if waits:
            return sample.elapsed
        if clock == "cpu":
            return sample.cpu
        # Other processes stretch long parses more than short ones, which would bend the curve.
        return min(sample.elapsed, sample.cpu + _COARSE_TICK)

    return [Point(case.characters, min(map(seconds, samples))) for case, samples in rungs]


def _waited(sample: Sample, clock: Clock) -> bool:
    if clock == "cpu":
        return sample.waited
    return sample.elapsed > (sample.cpu + _COARSE_TICK) * _MOSTLY_ASLEEP


def _all_curves(result: Result) -> Iterator[Curve]:
    samples, problems = result.samples_by_cell(), result.problem_by_cell()
    ladders: defaultdict[tuple[str, str], list[Case]] = defaultdict(list)
    for case in result.cases:
        ladders[case.workload, case.chunk].append(case)

    def climbed(workload: str, chunk: str, target: str) -> Rungs:
        cases = ladders.get((workload, chunk), [])
        return [(case, own) for case in cases if (own := samples[Cell(case.name, target)])]

    for (workload, chunk), cases in ladders.items():
        for target in (each.label for each in result.targets):
            rungs, wide = climbed(workload, chunk, target), climbed(workload, WIDE_CHUNKS, target)
            wide = [(case, own) for case, own in wide if own[0].round == WIDE_ROUND]
            cells = (Cell(case.name, target) for case in cases)
            problem = next((problems[cell] for cell in cells if cell in problems), None)
            if chunk != WIDE_CHUNKS or not wide:  # a second look is no curve of its own
                found = points(rungs, result.clock), points(wide, result.clock)
                yield Curve(workload, chunk, target, *found, problem)
