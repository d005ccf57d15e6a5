"""The records that every table, plot, gate and search is made from.

A comparison judges the change, not the project: a fault that both sides share is only marked.
"""

import math
import statistics
from dataclasses import dataclass
from typing import Literal

from feedbench.analysis.statistics import Estimate, Judgement, error_rate, estimate, judge
from feedbench.errors import ProblemKind
from feedbench.result.model import Result
from feedbench.sampling.quantities import QUANTITIES, TIME
from feedbench.sampling.records import Behaviour, Case, Cell, Clock, Problem

#: `fixed`: only the baseline is wrong. `lost`: the candidate no longer streams, or lacks something
#: else that the baseline has. `delayed`: it is faster, but holds text back much longer.
Verdict = Judgement | ProblemKind | Literal["fixed", "lost", "delayed"]

_LONGER = 4  # times the baseline's characters held back,
_MORE_CHARACTERS = 64  # and at least so many more: about a second of a model's output


@dataclass(frozen=True)
class Timing:
    """One quantity of one target on one case."""

    case: Case
    target: str
    clock: Clock
    measured: dict[int, float]  # by round
    problem: Problem | None  # it could not run, or its output is wrong and no partner's is alike
    behaviour: Behaviour | None = None  # None in format 1, and where it could not run
    median: float | None = None

    @property
    def cell(self) -> Cell:
        return Cell(self.case.name, self.target)

    @property
    def by_round(self) -> dict[int, float]:
        """Empty if it had a problem: its figures would mean nothing."""
        return {} if self.problem else self.measured

    @property
    def fault(self) -> str | None:
        return self.behaviour.fault if self.behaviour else None


@dataclass(frozen=True)
class Comparison:
    """One candidate against the baseline on one case."""

    before: Timing
    after: Timing
    verdict: Verdict
    log_ratios: list[float]  # wherever both were timed, whatever the verdict
    measured: Estimate | None
    unavailable: bool = False  # neither can run the case, and nothing about that got worse

    @property
    def case(self) -> Case:
        return self.after.case

    @property
    def target(self) -> str:
        return self.after.target

    @property
    def estimate(self) -> Estimate | None:
        """Only where the two did the same work."""
        timed = self.verdict in ("faster", "slower", "same", "unsure", "delayed")
        return self.measured if timed else None

    @property
    def shared_fault(self) -> bool:
        """Both give the same output, which is not the workload's answer."""
        return bool(self.after.fault and not self.after.problem)

    @property
    def holds_back_longer(self) -> bool:
        before, after = _held_back(self.before, self.after)
        return after > max(_LONGER * before, before + _MORE_CHARACTERS)


def timings(result: Result, quantity: str = TIME) -> dict[Cell, Timing]:
    """In the table's order: by case, then by target."""
    samples, clocks = result.samples_by_cell(), result.clock_by_case()
    behaviours = {behaviour.cell: behaviour for behaviour in result.behaviours}
    problems = result.problem_by_cell()
    paired = result.method == "server" and result.plan.protocol == "paired" and quantity == TIME
    found: dict[Cell, Timing] = {}
    for case in result.cases:
        cells = [Cell(case.name, target.label) for target in result.targets]
        clock = clocks[case.name]
        name = clock if quantity == TIME else quantity
        for cell in cells:
            own = {s.round: s.values[name] for s in samples[cell] if name in s.values}
            problem = problems.get(cell) or _unshared_fault(cell, cells, behaviours)
            baseline = found[cells[0]].by_round if paired and cell != cells[0] else {}
            median = None if problem else _median(own, baseline)
            found[cell] = Timing(
                case, cell.target, clock, own, problem, behaviours.get(cell), median
            )
    return found


def comparisons(result: Result, quantity: str = TIME) -> list[Comparison]:
    """For a quantity other than time, `slower` means more and `faster` less."""
    if not result.candidates:
        return []
    found = timings(result, quantity)
    return [
        _compare(found[Cell(cell.case, result.baseline.label)], timing, result, quantity)
        for cell, timing in found.items()
        if cell.target != result.baseline.label
    ]


def _median(own: dict[int, float], baseline: dict[int, float]) -> float | None:
    """A candidate's rounds are first scaled to the baseline's median.

    That takes out the machine's changes of speed, so the two medians differ as the pairs do.
    """
    if ratios := [value / baseline[number] for number, value in own.items() if number in baseline]:
        return statistics.median(baseline.values()) * statistics.median(ratios)
    return statistics.median(own.values()) if own else None


def _unshared_fault(
    cell: Cell, cells: list[Cell], behaviours: dict[Cell, Behaviour]
) -> Problem | None:
    """Wrong output is a problem, unless the other side of a comparison gives the same."""
    if not ((own := behaviours.get(cell)) and own.fault):
        return None
    partners = map(behaviours.get, cells[1:] if cell == cells[0] else cells[:1])
    alike = (p and (p.output_hash, p.fault) == (own.output_hash, own.fault) for p in partners)
    return None if len(cells) == 1 or any(alike) else Problem(cell, "wrong", own.fault)


def _compare(before: Timing, after: Timing, result: Result, quantity: str) -> Comparison:
    plan, defined = result.plan, QUANTITIES[before.clock if quantity == TIME else quantity]
    log_ratios = [
        math.log(max(value, defined.floor) / max(before.measured[number], defined.floor))
        for number, value in after.measured.items()
        if number in before.measured
    ]
    found = None
    if log_ratios:
        cases = result.table_size or (plan.shard and plan.shard.table_cases) or len(result.cases)
        rate = error_rate(
            cases * len(result.candidates), len(log_ratios), fixed_count=plan.samples is not None
        )
        found = estimate(log_ratios, rate)
        if result.method == "server" and quantity == TIME and before.median and after.median:
            found = found.covering(after.median / before.median)
    if before.problem and _neither_runs(before.problem, after, result):
        return Comparison(before, after, before.problem.kind, log_ratios, found, unavailable=True)
    verdict: Verdict | None = _qualitative(before, after, result)
    if not verdict:
        verdict = judge(found, max(plan.margin, defined.least_margin)) if found else "unsure"
    comparison = Comparison(before, after, verdict, log_ratios, found)
    gain = (verdict, quantity) == ("faster", TIME)
    if gain and comparison.holds_back_longer and _one_project(result, after.target):
        return Comparison(before, after, "delayed", log_ratios, found)
    return comparison


def _qualitative(before: Timing, after: Timing, result: Result) -> Verdict | None:
    """The verdict, where it is not a matter of speed."""
    versions = _one_project(result, after.target)
    if after.problem:
        if after.problem.kind != "unsupported":
            return after.problem.kind
        could = before.behaviour and not (before.problem and before.problem.kind != "wrong")
        return "lost" if could and versions else "unsupported"
    if before.problem:
        imported = before.target in result.builds
        mended = before.problem.kind != "unsupported" and imported and not after.fault
        return "fixed" if mended else before.problem.kind
    if before.fault and not after.fault:
        return "fixed"
    return "lost" if versions and _stopped_streaming(before, after) else None


def _stopped_streaming(before: Timing, after: Timing) -> bool:
    if not (before.behaviour and after.behaviour):
        return False
    if before.behaviour.streams and after.behaviour.streams is False:
        return True
    earlier, now = _held_back(before, after)
    characters = after.case.characters
    return earlier < characters / 10 and now > characters * 0.9


def _held_back(before: Timing, after: Timing) -> tuple[int, int]:
    """Zeros where either is not known."""
    earlier, now = (side.behaviour and side.behaviour.held_back for side in (before, after))
    return (earlier, now) if isinstance(earlier, int) and isinstance(now, int) else (0, 0)


def _one_project(result: Result, label: str) -> bool:
    """Another project's parser may do less without anything having been lost."""
    candidate = next(target for target in result.candidates if target.label == label)
    return result.method == "server" and candidate.project == result.baseline.project


def _neither_runs(before: Problem, after: Timing, result: Result) -> bool:
    """Given the baseline's problem: whether the candidate has one too, which is no worse."""
    if not after.problem or before.kind == "wrong":
        return False
    if after.fault:  # where the baseline gave no output, there was none to change
        return _one_project(result, after.target) and before.cell.target in result.builds
    # An exception's line moves from version to version, so only its first word, the type, counts.
    same_error = before.message.split()[:1] == after.problem.message.split()[:1]
    return before.kind == after.problem.kind and (before.kind == "unsupported" or same_error)
