"""Runs the stages in order. Every comparison of targets comes through `measure`."""

import contextlib
import time
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from feedbench.analysis.statistics import LOOKS
from feedbench.analysis.stopping import overdue, unsettled
from feedbench.errors import InputError
from feedbench.peers import owner_of
from feedbench.progress import Progress
from feedbench.result import manifest
from feedbench.result.model import Result
from feedbench.sampling.inputs import Input
from feedbench.sampling.paired import PairedSampler
from feedbench.sampling.pyperf_protocol import PyperfSampler
from feedbench.sampling.records import Cell, Plan, Round
from feedbench.sampling.scouting import Scouting, scouted
from feedbench.targets.interpreters import import_advice
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.units import count

#: Given the result so far, the cells to go on sampling.
StoppingRule = Callable[[Result], Collection[Cell]]
#: As `Sampler.rounds`.
Rounds = Callable[[range, Collection[Cell], Callable[[], bool]], Generator[Round]]


class Policy(NamedTuple):
    """What a search through commits may do differently from a table."""

    rule: StoppingRule = unsettled
    looks: Sequence[int] = LOOKS  # the numbers of rounds after which the rule is asked
    table_size: int | None = None  # see `Result.table_size`
    any_commit: bool = False  # a target that lacks a dependency has failed; it is no bad input


_FOR_A_TABLE = Policy()


def measure(
    workspace: Workspace,
    plan: Plan,
    targets: Sequence[Target],
    inputs: Sequence[Input],
    *,
    folder: Path | None = None,
    progress: Progress | None = None,
    policy: Policy = _FOR_A_TABLE,
) -> Result:
    """Sample until the rule is met or the budget is spent. The first target is the baseline.

    With a folder, each round is stored as it finishes, so an interrupted run can be reported.
    """
    began = time.monotonic()
    progress = progress or Progress()
    progress.stage(f"Checking the outputs of {count(len(inputs), 'case')}", steps=len(inputs))
    seen = scouted(workspace, plan, targets, inputs, progress.step)
    if not policy.any_commit:
        _require_dependencies(targets, seen)
    protocol = PairedSampler if plan.protocol == "paired" else PyperfSampler
    sampler = protocol(workspace, plan, targets, seen, progress.step)
    result = Result.begun(plan, targets, [input_.case for input_ in seen.inputs], sampler.lanes)
    result.builds, result.problems = seen.builds, list(seen.problems)
    result.behaviours, result.table_size = list(seen.behaviours.values()), policy.table_size
    if folder:
        manifest.begin(folder, result)
    deadline = began + plan.budget
    for round_ in sample(result, sampler.rounds, policy.rule, policy.looks, deadline, progress):
        if folder and round_.behaviours:
            manifest.begin(folder, result)  # which is where they are kept
        if folder:
            manifest.append(folder, round_)
    result.complete, result.seconds = True, round(time.monotonic() - began, 2)
    if folder:
        manifest.save(folder, result)
    return result


def sample(
    result: Result,
    rounds: Rounds,
    rule: StoppingRule,
    looks: Sequence[int],
    deadline: float,
    progress: Progress,
) -> Iterator[Round]:
    """Add batches of rounds to the result, looking at it after each."""
    cells: Collection[Cell] = {behaviour.cell for behaviour in result.behaviours}
    done, regardless = 0, True  # the first batch always runs

    def in_time() -> bool:
        return regardless or time.monotonic() < deadline

    for look in [result.plan.samples] if result.plan.samples else looks:
        if not cells:
            return
        numbers = range(done, look)
        cases = count(len({cell.case for cell in cells}), "case")
        progress.stage(f"Rounds {done + 1} to {look}, {cases}", steps=len(numbers) * len(cells))
        with contextlib.closing(rounds(numbers, cells, in_time)) as batch:
            for round_ in batch:
                result.add(round_)
                yield round_
        done, cells = look, rule(result)
        if regardless := time.monotonic() >= deadline:
            cells = overdue(result).intersection(cells)


def _require_dependencies(targets: Sequence[Target], seen: Scouting) -> None:
    """An environment that lacks them is the user's to mend, and no finding about the parser."""
    for target in targets:
        error = seen.import_errors.get(target.label)
        everywhere = owner_of(target.layout.package) or len(seen.import_errors) == len(targets)
        message = str(error).removeprefix("at import: ")
        if error and everywhere and (advice := import_advice(target, message)):
            raise InputError(advice)
