"""The untimed pass before the rounds: what each target does on each case."""

import contextlib
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from feedbench import system
from feedbench.errors import (
    ImportFailedError,
    TargetError,
    TimedOutError,
    UnsupportedError,
)
from feedbench.sampling.corpus import public_message
from feedbench.sampling.inputs import Input
from feedbench.sampling.processes import Slot
from feedbench.sampling.records import Behaviour, Build, Cell, Plan, Problem
from feedbench.sampling.runner import TargetRunner
from feedbench.sampling.sizing import LEAST_PATIENCE, fitted_table, patience
from feedbench.sampling.workers import as_finished
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.worker.inspection import Inspection

Failure = TargetError | UnsupportedError
T = TypeVar("T")


@dataclass
class Scouting:
    inputs: list[Input] = field(default_factory=list)
    behaviours: dict[Cell, Behaviour] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    builds: dict[str, Build] = field(default_factory=dict)
    import_errors: dict[str, ImportFailedError] = field(default_factory=dict)
    seconds: dict[Cell, float] = field(default_factory=dict)  # about, for one parse
    cycles: dict[Cell, int] = field(default_factory=dict)


def scouted(
    workspace: Workspace,
    plan: Plan,
    targets: Sequence[Target],
    inputs: Sequence[Input],
    on_step: Callable[[], None],
) -> Scouting:
    """Targets are scouted side by side, since nothing here is a sample."""
    cancelled = threading.Event()
    # As if in different rounds, so that both fork servers start now, side by side.
    scouts = [
        _Scout(
            TargetRunner(workspace, target, plan.limits, slot=Slot(n % 2), cancelled=cancelled),
            plan,
        )
        for n, target in enumerate(targets)
    ]
    found = Scouting()
    with ThreadPoolExecutor(len(system.one_cpu_per_core())) as pool:

        def each(action: Callable[[_Scout], T]) -> list[T]:
            futures = [pool.submit(action, scout) for scout in scouts]
            return [outcome for future in futures for outcome in as_finished([future])]

        def slowest(input_: Input) -> float:
            outcomes = each(lambda scout: scout.inspect(input_))
            return max((o["seconds"] for o in outcomes if isinstance(o, dict)), default=0)

        try:
            found.inputs = fitted_table(plan, inputs, slowest)
            for input_ in found.inputs:
                _record(found, input_, scouts, each(partial(_Scout.examine, input_=input_)))
                on_step()
            for scout, build in zip(scouts, each(_Scout.build), strict=True):
                if build:
                    found.builds[scout.label] = build
                if scout.runner.import_error:
                    found.import_errors[scout.label] = scout.runner.import_error
        finally:
            cancelled.set()
            pool.shutdown()
            for scout in scouts:
                scout.runner.close()
    return found


@dataclass
class _Findings:
    """What is known of one target. A search measures the same commits again and again."""

    build: Build | None = None
    inspections: dict[Hashable, Inspection | Failure] = field(default_factory=dict)
    cycles: dict[Hashable, int | Failure] = field(default_factory=dict)
    # By family of cases: a size, and a failure there that every larger size would have too.
    limits: dict[Hashable, tuple[int, Failure]] = field(default_factory=dict)


def _findings_by_target(_: Workspace) -> defaultdict[Hashable, _Findings]:
    return defaultdict(_Findings)


class _Scout:
    """One target's part. Its process starts only if something is not yet known."""

    def __init__(self, runner: TargetRunner, plan: Plan) -> None:
        workspace, target = runner.workspace, runner.target
        self.label = target.label
        self.runner = runner
        self.runner.timeout = patience(plan)
        self._deadline = time.monotonic() + plan.budget
        self._hangs = 0
        self._streams = False
        key = (target.python, target.root, target.layout, target.python_path)
        self._known = workspace.shared(_findings_by_target)[key]

    def inspect(self, input_: Input) -> Inspection | Failure:
        case, known = input_.case, self._known
        if (limit := known.limits.get(case.family)) and case.size > limit[0]:
            return limit[1]
        if self._hangs > 1 and time.monotonic() > self._deadline:
            return TimedOutError("not tried, since it kept timing out and the budget is spent")
        if (key := (case.name, case.input_hash)) not in known.inspections:
            known.inspections[key] = self._attempt(self.runner.inspection, input_)
        if isinstance(found := known.inspections[key], TimedOutError | UnsupportedError):
            known.limits[case.family] = case.size, found
        return found

    def examine(self, input_: Input) -> tuple[Inspection, int] | Failure:
        """Its inspection, and the length of its cycle."""
        if isinstance(found := self.inspect(input_), Failure):
            return found
        self._streams |= bool(found["streams"])
        if (family := input_.case.family) not in self._known.cycles:
            self._known.cycles[family] = self._attempt(self.runner.cycle, input_)
        cycle = self._known.cycles[family]
        return cycle if isinstance(cycle, Failure) else (found, cycle)

    def build(self) -> Build | None:
        with contextlib.suppress(TargetError):
            self._known.build = self.runner.build or self._known.build
        return self._known.build and replace(self._known.build, streams=self._streams)

    def _attempt(self, action: Callable[[Input], T], input_: Input) -> T | Failure:
        try:
            if self.runner.lost:
                self.runner.start()
                self.build()  # now, because this process may not live to the end
            return action(input_)
        except (TargetError, UnsupportedError) as error:
            if isinstance(error, TimedOutError):
                self._hangs += 1
                self.runner.timeout = min(self.runner.timeout, LEAST_PATIENCE)
            return error


def _record(
    found: Scouting,
    input_: Input,
    scouts: Sequence[_Scout],
    outcomes: Sequence[tuple[Inspection, int] | Failure],
) -> None:
    case, baseline = input_.case, outcomes[0]
    for scout, outcome in zip(scouts, outcomes, strict=True):
        cell = Cell(case.name, scout.label)
        if not isinstance(outcome, tuple):
            found.problems.append(Problem(cell, outcome.kind, public_message(outcome, case)))
        elif isinstance(baseline, tuple) and (worse := _worse_reading(baseline[0], outcome[0])):
            found.problems.append(Problem(cell, "wrong", worse))
        else:
            found.behaviours[cell] = scout.runner.behaviour(input_, outcome[0])
            found.seconds[cell], found.cycles[cell] = outcome[0]["seconds"], outcome[1]


def _worse_reading(baseline: Inspection, candidate: Inspection) -> str | None:
    """No parser reads all of a recording, so a candidate is judged by the baseline's reading."""
    before, after = baseline["checked"], candidate["checked"]
    advice = "feedbench check --corpus shows them"
    if broken := set(after["misread"]) - set(before["misread"]):
        return f"it misreads {len(broken)} of the turns that the baseline reads; {advice}"
    if changed := sum(map(str.__ne__, before["unlabelled"], after["unlabelled"])):
        return f"its output is not the baseline's in {changed} of the unlabelled turns; {advice}"
    return None
