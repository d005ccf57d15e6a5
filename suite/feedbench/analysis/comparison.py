"""The records that every table, plot, gate and search is made from."""

import math
import statistics
from dataclasses import dataclass

from feedbench.analysis.statistics import Estimate, Judgement, error_rate, estimate, judge
from feedbench.errors import ProblemKind
from feedbench.result.model import Result
from feedbench.sampling.records import Case, Cell, Clock, Plan, Problem, Strain

Verdict = Judgement | ProblemKind


@dataclass(frozen=True)
class Timing:
    """One target on one case. One that had a problem has no times: they would mean nothing."""

    case: Case
    target: str
    clock: Clock
    by_round: dict[int, float]
    problem: Problem | None
    strain: Strain | None = None

    @property
    def cell(self) -> Cell:
        return Cell(self.case.name, self.target)

    @property
    def median(self) -> float | None:
        return statistics.median(self.by_round.values()) if self.by_round else None


@dataclass(frozen=True)
class Comparison:
    """One candidate against the baseline on one case."""

    before: Timing
    after: Timing
    log_ratios: list[float]
    estimate: Estimate | None
    verdict: Verdict

    @property
    def case(self) -> Case:
        return self.after.case

    @property
    def target(self) -> str:
        return self.after.target


def timings(result: Result) -> dict[Cell, Timing]:
    """In the table's order: by case, then by target."""
    samples, problems = result.samples_by_cell(), result.problem_by_cell()
    clocks, strains = result.clock_by_case(), {strain.cell: strain for strain in result.strains}
    found = {}
    for case in result.cases:
        for target in result.targets:
            cell, clock = Cell(case.name, target.label), clocks[case.name]
            times = {} if cell in problems else {s.round: s.seconds(clock) for s in samples[cell]}
            found[cell] = Timing(
                case, target.label, clock, times, problems.get(cell), strains.get(cell)
            )
    return found


def comparisons(result: Result) -> list[Comparison]:
    if not result.candidates:
        return []
    found, plan = timings(result), result.plan
    cases = plan.shard.table_cases if plan.shard else len(result.cases)
    table_size = cases * len(result.candidates)
    return [
        _compare(found[Cell(cell.case, result.baseline.label)], timing, table_size, plan)
        for cell, timing in found.items()
        if cell.target != result.baseline.label
    ]


def _compare(before: Timing, after: Timing, table_size: int, plan: Plan) -> Comparison:
    if problem := after.problem or before.problem:
        return Comparison(before, after, [], None, problem.kind)
    log_ratios = [
        math.log(seconds / before.by_round[number])
        for number, seconds in after.by_round.items()
        if number in before.by_round
    ]
    if not log_ratios:
        return Comparison(before, after, [], None, "unsure")
    rate = error_rate(table_size, len(log_ratios), fixed_count=plan.samples is not None)
    found = estimate(log_ratios, rate)
    return Comparison(before, after, log_ratios, found, judge(found, plan.margin))
