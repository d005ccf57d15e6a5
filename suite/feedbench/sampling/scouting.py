"""The untimed pass before the rounds: what each target does on each case, and what size fits."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from msgspec.structs import replace

from feedbench import system
from feedbench.errors import (
    ImportFailedError,
    InputError,
    TargetError,
    TimedOutError,
    UnsupportedError,
)
from feedbench.sampling.corpus import public_message
from feedbench.sampling.inputs import Input
from feedbench.sampling.records import Behaviour, Build, Cell, Plan, Problem
from feedbench.sampling.runner import TargetRunner
from feedbench.sampling.workers import as_finished
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.worker.inspection import Inspection

Failure = TargetError | UnsupportedError
T = TypeVar("T")

_SAFE_SIZE = 2 << 10  # no real parser is too slow for this
_LEAST_PATIENCE = 5.0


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
    scouts = [_Scout(workspace, target, plan, cancelled) for target in targets]
    found = Scouting()
    with ThreadPoolExecutor(len(system.one_cpu_per_core())) as pool:

        def each(action: Callable[[_Scout], T]) -> list[T]:
            futures = [pool.submit(action, scout) for scout in scouts]
            return [outcome for future in futures for outcome in as_finished([future])]

        def slowest(input_: Input) -> float:
            outcomes = each(lambda scout: scout.inspect(input_))
            return max((o["seconds"] for o in outcomes if isinstance(o, dict)), default=0)

        try:
            longest = _longest_parse(plan, len(inputs))
            fits = (fitted(input_, longest, slowest) for input_ in inputs)
            found.inputs = list({input_.case.name: input_ for input_ in fits}.values())
            for input_ in found.inputs:
                _record(found, input_, scouts, each(lambda scout: scout.examine(input_)))  # noqa: B023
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


def patience(plan: Plan) -> float:
    """How long a parse may take, so that a hang cannot use up several budgets."""
    if plan.samples or plan.corpus:
        return plan.limits.timeout
    return min(plan.limits.timeout, max(plan.budget / 2, _LEAST_PATIENCE))


class _Scout:
    """One target's part. Its process starts only if something is not yet known."""

    def __init__(
        self, workspace: Workspace, target: Target, plan: Plan, cancelled: threading.Event
    ) -> None:
        self.label = target.label
        self.runner = TargetRunner(workspace, target, plan.limits, cancelled=cancelled)
        self.runner.timeout = patience(plan)
        self._deadline = time.monotonic() + plan.budget
        self._hangs = 0
        self._streams = False
        key = (target.python, target.root, target.layout, target.python_path)
        self._known: dict[Hashable, Any] = workspace.shared(_earlier_scouting).setdefault(key, {})

    def inspect(self, input_: Input) -> Inspection | Failure:
        case = input_.case
        family = case.workload, case.chunk, case.dialect
        size, failure = self._known.get(family, (math.inf, None))
        if case.size > size and isinstance(failure, Failure):
            return failure
        if self._hangs > 1 and time.monotonic() > self._deadline:
            return TimedOutError("not tried, since it kept timing out and the budget is spent")
        found = self._once((case.name, case.input_hash), lambda: self.runner.inspection(input_))
        if isinstance(found, TimedOutError | UnsupportedError):  # so it is at any larger size
            self._known[family] = case.size, found
        return found

    def examine(self, input_: Input) -> tuple[Inspection, int] | Failure:
        """With the length of its cycle."""
        if isinstance(found := self.inspect(input_), Failure):
            return found
        self._streams |= bool(found["streams"])
        cycle = self._once((input_.case.name, "cycle"), lambda: self.runner.cycle(input_))
        return cycle if isinstance(cycle, Failure) else (found, cycle)

    def build(self) -> Build | None:
        with contextlib.suppress(TargetError):
            self._known["build"] = self.runner.build or self._known.get("build")
        known: Build | None = self._known.get("build")
        return known and replace(known, streams=self._streams)

    def _once(self, key: Hashable, action: Callable[[], T]) -> T | Failure:
        if key not in self._known:
            try:
                if self.runner.lost:
                    self.runner.start()
                    self.build()  # in case that no process of it lives to the end
                self._known[key] = action()
            except (TargetError, UnsupportedError) as error:
                self._known[key] = error
                if isinstance(error, TimedOutError):
                    self._hangs += 1
                    self.runner.timeout = min(self.runner.timeout, _LEAST_PATIENCE)
        known: T | Failure = self._known[key]
        return known


def _earlier_scouting(_: Workspace) -> dict[Hashable, dict[Hashable, Any]]:
    """By target. A search measures the same commits again and again."""
    return {}


def _longest_parse(plan: Plan, cases: int) -> float:
    """The seconds that leave room for eight rounds of a table's few slowest cases."""
    limit = patience(plan) / 4
    if plan.samples:
        return limit
    return min(limit, max(plan.budget / min(max(2.5 * cases, 8), 30), 1))


def fitted(input_: Input, longest: float, seconds_of: Callable[[Input], float]) -> Input:
    """The case at the largest of its halvings that takes `longest`; a failure takes no time."""
    asked = input_.case.size
    sizes = list(_halvings(asked))
    if input_.case.is_recorded or len(sizes) < 2:
        return input_
    size, exponent, before = sizes[0], 0.0, None
    while size < asked:
        try:
            smaller = input_.resized(size)
        except InputError:  # a user's workload need not have every size
            return input_
        seconds = seconds_of(smaller)
        if before and seconds:
            exponent = math.log(seconds / before[1], size / before[0])
        before = (size, seconds) if seconds else None
        # A long stride assumes the worst; a single doubling goes by the growth so far.
        safe = [other for other in sizes if seconds * (other / size) ** 2 <= longest]
        if exponent > 0.5 and seconds * 2**exponent > longest:
            return smaller
        size = max(*safe, sizes[sizes.index(size) + 1], 0)
    return input_


def _halvings(size: int) -> Iterator[int]:
    """Smallest first."""
    return (size >> n for n in reversed(range(max(size // _SAFE_SIZE, 1).bit_length())))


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
