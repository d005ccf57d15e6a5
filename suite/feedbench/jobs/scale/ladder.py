"""One workload at doubling sizes, and one target's climb up them."""

import time
from dataclasses import dataclass

from msgspec.structs import replace

from feedbench.analysis import growth
from feedbench.analysis.curves import WIDE_CHUNKS, WIDE_ROUND, points
from feedbench.errors import InputError, TargetError, UnsupportedError
from feedbench.result.model import Result
from feedbench.sampling.inputs import Input, Wanted, build_input, check_limits
from feedbench.sampling.lasting import LastingWorker
from feedbench.sampling.records import Cell, Problem, Sample
from feedbench.targets.workspace import Workspace
from feedbench.units import long_size

SMALLEST_SIZE = 128
#: How many budgets a curve may take while its verdict is in doubt.
BUDGETS_IN_DOUBT = 5

_DEAR_CHARACTER = 200e-9  # seconds; a cheaper parser gets far enough with the chunks that it has
_WIDE_BUDGET = 0.5
_LEAST_GROWTH = 1.5  # an input that is hardly longer than the last would only add noise
_SHORT_PARSES = 5
_SHORT_SECONDS = 0.02
# A new size is parsed again in the review, and so are the sizes below it.
_STEPS_WITH_REVIEW = 2.5


@dataclass(frozen=True)
class Rung:
    given: Input
    seconds_to_build: float


class Ladder:
    """Builds each input when the first target gets that far. `wanted.size` is the largest."""

    def __init__(self, workspace: Workspace, wanted: Wanted) -> None:
        self.name = wanted.workload.name
        self.rungs: list[Rung] = []
        self._workspace = workspace
        self._wanted = wanted
        halvings = range((wanted.size // SMALLEST_SIZE).bit_length())
        self._sizes = (wanted.size >> n for n in reversed(halvings))

    def rung(self, number: int) -> Rung | None:
        """None past the top."""
        while number >= len(self.rungs) and (size := next(self._sizes, None)):
            self._build(size)
        return self.rungs[number] if number < len(self.rungs) else None

    def clear(self) -> None:
        for rung in self.rungs:
            rung.given.file.unlink()

    def _build(self, size: int) -> None:
        workload, _, chunk = self._wanted
        try:
            check_limits(size, chunk)
        except InputError:
            return
        began = time.monotonic()
        given = build_input(self._workspace, workload, size, chunk)
        least = self.rungs[-1].given.case.characters * _LEAST_GROWTH if self.rungs else 1
        if given.case.characters >= least:
            self.rungs.append(Rung(given, time.monotonic() - began))
        else:
            given.file.unlink()


class Climb:
    """Measures one curve, or with `wide` the second look at one."""

    def __init__(
        self, result: Result, worker: LastingWorker, ladder: Ladder, wide: bool = False
    ) -> None:
        self.problem: Problem | None = None
        self._result = result
        self._worker = worker
        self._ladder = ladder
        self._wide = wide
        self._samples: list[list[Sample]] = []  # by rung
        self._at = 0
        self._spent = 0.0
        self._last_step = 0.0
        self._last_parse = 0.0

    def run(self) -> None:
        """Add the curve's samples to the result."""
        if not self._ladder.rung(0):
            raise InputError(f"the workload {self._ladder.name} has no text")
        try:
            self._worker.start()  # outside the budget, which a peer's import would use up
            self._climb()
        except (TargetError, UnsupportedError) as error:
            # A parse that outgrows the timeout is what a steep curve predicts, not another fault.
            timed_out = self._last_parse >= self._result.plan.limits.timeout
            if not (timed_out and self._judged() and growth.is_superlinear(self._points())):
                self._note(error)
        self._result.samples += [sample for samples in self._samples for sample in samples]

    def may_hide_a_term(self) -> bool:
        if self.problem or growth.is_superlinear(found := self._points()):
            return False
        return found[-1].cost > _DEAR_CHARACTER

    def _climb(self) -> None:
        budget = self._result.plan.budget
        while not self._judged():
            if not self._step():
                raise UnsupportedError("the workload does not grow enough with its size")
        while self._affords(budget * (_WIDE_BUDGET if self._wide else 1)) and self._step():
            pass
        self._review()
        while self._in_doubt() and self._affords(budget * BUDGETS_IN_DOUBT) and self._step():
            self._review()
        if self._in_doubt() and self._spent < budget * BUDGETS_IN_DOUBT:
            self._review()

    def _step(self) -> bool:
        """Measure the next size, if there is one."""
        number = len(self._samples)
        if not (rung := self._ladder.rung(number)):
            return False
        # Each target pays for the input, so that its curve is the same in any company.
        self._spent += rung.seconds_to_build
        samples = [self._sample(number)]
        self._last_step = rung.seconds_to_build + self._last_parse
        while len(samples) < _SHORT_PARSES and sum(s.elapsed for s in samples) < _SHORT_SECONDS:
            samples.append(self._sample(number))
        self._samples.append(samples)
        return True

    def _review(self) -> None:
        """Time the sizes that decide once more, so that no slow moment can bend the curve."""
        for number in reversed(range(len(self._samples))[-growth.FITTED_SIZES - 1 :]):
            self._samples[number].append(self._sample(number))

    def _sample(self, number: int) -> Sample:
        self._at = number
        began = time.monotonic()
        try:
            sample = self._worker.sample(self._ladder.rungs[number].given)
        finally:
            self._last_parse = time.monotonic() - began
            self._spent += self._last_parse
        return replace(sample, round=WIDE_ROUND) if self._wide else sample

    def _affords(self, budget: float) -> bool:
        step = self._last_step * 2 ** growth.last_exponent(self._points())
        in_time = step < self._result.plan.limits.timeout / 2
        return in_time and self._spent + step * _STEPS_WITH_REVIEW < budget

    def _judged(self) -> bool:
        return len(self._samples) >= growth.FITTED_SIZES

    def _in_doubt(self) -> bool:
        return growth.in_doubt(self._points())

    def _points(self) -> list[growth.Point]:
        cases = (rung.given.case for rung in self._ladder.rungs)
        return points(list(zip(cases, self._samples, strict=False)), self._result.clock)

    def _note(self, error: TargetError | UnsupportedError) -> None:
        case, kind = self._ladder.rungs[self._at].given.case, error.kind
        chunks = f" in chunks of {WIDE_CHUNKS}" * self._wide
        place = (
            f"at {long_size(case.size)}{chunks}, " if self._spent and kind != "unsupported" else ""
        )
        cell = Cell(case.name, self._worker.target.label)
        self.problem = Problem(cell, kind, f"{place}{error}")
