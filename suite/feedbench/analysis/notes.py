"""What a reader of the table should know about some of its cells, with what to do about it."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from msgspec.structs import astuple, replace

from feedbench.analysis.comparison import comparisons, timings
from feedbench.result.model import Result
from feedbench.sampling.records import Cell, Problem, Sample
from feedbench.sampling.selection import skip_word
from feedbench.units import long_size

_CROWDED = 0.1  # the share of a parse's elapsed time that went to other processes
_NOISY_SPREAD = 0.04
_ENOUGH_TO_JUDGE_NOISE = 6


@dataclass(frozen=True)
class Note:
    text: str
    cells: frozenset[Cell]  # none: it is about the whole table


def notes(result: Result) -> list[Note]:
    finders = (_problems, _faults, _streaming, _sizes, _waits, _doubts)
    cells: defaultdict[str, set[Cell]] = defaultdict(set)
    for text, cell in chain(*(find(result) for find in finders)):
        cells[text].add(cell)
    about_cells = [Note(text, frozenset(found)) for text, found in cells.items()]
    return about_cells + [Note(text, frozenset()) for text in _conditions(result)]


def problem_text(problem: Problem) -> str:
    verbs = {"wrong": "gave wrong output", "failed": "failed", "unsupported": "cannot run this"}
    return f"{problem.cell.target} {verbs[problem.kind]}: {problem.message}"


def _crowding(samples: list[Sample]) -> float:
    """The share of elapsed time in which a parse could have run, and something else did."""
    running = [sample for sample in samples if not sample.waited]
    elapsed = sum(sample.seconds("elapsed") for sample in running)
    return (
        max(1 - sum(sample.seconds("cpu") for sample in running) / elapsed, 0) if running else 0.0
    )


def _problems(result: Result) -> Iterator[tuple[str, Cell]]:
    """Targets that fare alike share a note."""
    found = [timing.problem for timing in timings(result).values() if timing.problem]
    labels: defaultdict[tuple[str, str, str], list[str]] = defaultdict(list)
    for (case, target), kind, message in map(astuple, found):
        labels[case, kind, message].append(target)
    for problem in found:
        own = labels[problem.cell.case, problem.kind, problem.message]
        who = " and ".join(own) if len(own) < 4 else f"{len(own)} targets"
        yield problem_text(replace(problem, cell=Cell(problem.cell.case, who))), problem.cell


def _faults(result: Result) -> Iterator[tuple[str, Cell]]:
    text = "The output is not the workload's answer; feedbench check shows how."
    if result.candidates:
        text = "Both sides give the same output, which is not the workload's answer."
    for timing in timings(result).values():
        if timing.fault and not timing.problem:
            yield text, timing.cell


def _streaming(result: Result) -> Iterator[tuple[str, Cell]]:
    for each in comparisons(result):
        before, after = each.before.behaviour, each.after.behaviour
        if not (before and after) or each.before.problem or each.after.problem:
            continue
        if each.verdict == "lost":
            yield f"{each.target} has stopped streaming, so no gain is shown.", each.after.cell
        elif {before.streams, after.streams} == {True, False}:
            whole = each.after if before.streams else each.before
            who = whole.target if len(result.candidates) == 1 else "It"
            yield f"{who} delivers arguments whole, which is less work than streaming.", whole.cell
        elif each.holds_back_longer:
            who = each.target if len(result.candidates) == 1 else "It"
            yield f"{who} holds text back much longer than {each.before.target}.", after.cell


def _sizes(result: Result) -> Iterator[tuple[str, Cell]]:
    option = "--timeout" if result.plan.samples else "--budget"
    for case in result.cases:
        if case.asked_size:
            text = (
                f"Measured at the largest size that {option} allows: {long_size(case.asked_size)}"
                " would take a target too long."
            )
            yield from ((text, Cell(case.name, target.label)) for target in result.targets)


def _waits(result: Result) -> Iterator[tuple[str, Cell]]:
    text = "Elapsed time, because a target sleeps or blocks here and CPU time would not show it."
    for case, clock in result.clock_by_case().items():
        if clock != result.clock:
            yield from ((text, Cell(case, target.label)) for target in result.targets)


def _doubts(result: Result) -> Iterator[tuple[str, Cell]]:
    remedy = "More --samples" if result.plan.samples else "A larger --budget"
    for comparison in comparisons(result):
        if comparison.verdict != "unsure" or not result.complete:
            continue
        ratios = comparison.log_ratios
        if len(ratios) < _ENOUGH_TO_JUDGE_NOISE:
            text = f"Too few samples to call. {remedy} may decide it."
        elif statistics.stdev(ratios) > _NOISY_SPREAD:
            text = (
                f"Noise: the ratio varied by over {_NOISY_SPREAD:.0%} from round to round."
                f" {remedy} may decide it, and feedbench doctor looks for the cause."
            )
        else:
            text = f"Too close to the margin to call. {remedy} may decide it."
        yield text, comparison.after.cell


def _conditions(result: Result) -> Iterator[str]:
    streams = {
        t.label: build.streams for t in result.targets if (build := result.builds.get(t.label))
    }
    if len(set(streams.values())) > 1 and not result.behaviours:  # format 1 only declared it
        whole, streamed = (", ".join(t for t in streams if streams[t] is s) for s in (False, True))
        yield f"Streams arguments: {streamed}. Delivers them whole, which is less work: {whole}."
    for repeat in result.plan.reach.repeats if result.plan.reach else ():
        if skip_word(repeat) in result.plan.skip:
            yield (
                f"{repeat.workload} is left out in {repeat.dialect}, where it has the same text as"
                f" in {repeat.same_as} and runs no other changed line."
            )
    if result.machine.on_battery:
        yield "The machine was on battery, where clock speeds vary. Plug it in."
    # Elsewhere CPU time ticks too coarsely to show this.
    if result.machine.system == "Linux" and (share := _crowding(result.samples)) > _CROWDED:
        effect = "CPU time leaves that out" if result.clock == "cpu" else "the times include that"
        yield (
            f"Other processes held the CPU for {share:.0%} of the time; {effect}, and the intervals"
            " allow for the rest. Stop them for a quicker, tighter run."
        )
