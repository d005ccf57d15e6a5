"""One target's way up a ladder, as far as the budget allows."""

import time

from feedbench.errors import InputError, TargetError, TimedOutError, UnsupportedError
from feedbench.jobs.faults import Fault
from feedbench.jobs.judging import Failure, Judge
from feedbench.jobs.scale import growth
from feedbench.jobs.scale.curves import points
from feedbench.jobs.scale.ladder import Ladder
from feedbench.jobs.scale.model import WIDE_CHUNKS, Scaling
from feedbench.sampling.case_files import CaseFile
from feedbench.sampling.inputs import Input
from feedbench.sampling.records import Cell, Sample
from feedbench.sampling.runner import TargetRunner, as_sample
from feedbench.units import long_size
from feedbench.worker.outputs import Checked

# How many budgets a curve may take.
_BUDGETS_IN_DOUBT = 5
_BUDGETS_IF_SHALLOW = 3
_BUDGETS_IF_WIDE = 0.5
_BUDGETS_IF_DEEP = 0.4

# A shallow curve ends below this size, although its longest parse is a small share of the budget.
_SHALLOW_SIZE = 128 << 10
_SHALLOW_SHARE = 0.02
# A deep one has reached this size, which is more than a model writes in a turn.
_DEEP_SIZE = 512 << 10

_SLOW_CHARACTER = 200e-9  # seconds; a faster parser gets far enough without wide chunks
# A size is parsed up to this often, for up to this long.
_SHORT_PARSES = 5
_SHORT_SECONDS = 0.05
_STEPS_WITH_REVIEW = 2.5  # a new size may be parsed again in the review, with the sizes below it
_LEAST_PATIENCE = 2.0  # seconds for a parse, however small the budget
_SURPRISE = 16  # a parse that takes this many times as long as the one before is given up


class Climb:
    """Measures one curve, or with `wide` the same workload again in wide chunks.

    A target that has hung before gets one budget for a parse, and not several.
    """

    def __init__(
        self,
        result: Scaling,
        judge: Judge,
        runner: TargetRunner,
        ladder: Ladder,
        *,
        wide: bool = False,
        has_hung: bool = False,
    ) -> None:
        self.fault: Fault | None = None
        self.hung = False
        self._plan, self._clock = result.plan, result.clock
        self._judge, self._runner, self._ladder, self._wide = judge, runner, ladder, wide
        budgets = 1 if has_hung else _BUDGETS_IN_DOUBT
        self._patience = max(self._plan.budget, _LEAST_PATIENCE) * budgets
        self._samples: list[list[Sample]] = []  # by rung
        self._at = 0
        self._spent = 0.0
        self._last_step = 0.0

    @property
    def samples(self) -> list[Sample]:
        return [sample for own in self._samples for sample in own]

    def run(self) -> None:
        if not (first := self._ladder.rung(0)):
            raise InputError(f"the workload {self._ladder.name} has no text")
        try:
            self._limit_parses()
            self._runner.cycle(first.input)  # outside the budget, with the import
            self._climb()
        except (TargetError, UnsupportedError) as error:
            timed_out = isinstance(error, TimedOutError)
            # A parse that outgrows its time is what a steep curve predicts, not another fault.
            if not (timed_out and self._has_verdict() and growth.is_superlinear(self._points())):
                self.hung = timed_out
                self._note_failure(error)

    def needs_wide_chunks(self) -> bool:
        """Whether a high cost for each feed may be hiding a superlinear term."""
        if (self.fault and self.fault.kind != "wrong") or growth.is_superlinear(self._points()):
            return False
        return self._points()[-1].cost > _SLOW_CHARACTER

    def _climb(self) -> None:
        budget = self._plan.budget
        while not self._has_verdict():
            if not self._step():
                raise UnsupportedError("the workload does not grow enough with its size")
        # By now a value is long enough to tell whether it streams, and a parse is still cheap.
        self._note_output(self._input.published, self._runner.inspection(self._input)["checked"])
        while self._affords(budget * self._usual_budgets()) and self._step():
            pass
        self._review()
        while self._in_doubt() and self._affords(budget * _BUDGETS_IN_DOUBT) and self._step():
            self._review()
        if self._in_doubt() and self._spent < budget * _BUDGETS_IN_DOUBT:
            self._review()

    def _step(self) -> bool:
        """Measure the next size, if there is one."""
        number, before = len(self._samples), self._spent
        if not (rung := self._ladder.rung(number)):
            return False
        self._limit_parses()
        # Each target pays for the input, so that its curve is much the same in any company.
        self._spent += rung.seconds_to_build
        began = time.monotonic()
        samples = [self._sample(number)]
        self._last_step = self._spent - before
        while len(samples) < _SHORT_PARSES and time.monotonic() - began < _SHORT_SECONDS:
            samples.append(self._sample(number))
        self._samples.append(samples)
        return True

    def _review(self) -> None:
        """Time the largest sizes once more, so that no slow moment can bend the curve."""
        deciding = range(len(self._samples))[-growth.FITTED_SIZES - 1 :]
        # Noise only adds time, so it cannot hide a rise at the largest size, which costs the most.
        for number in reversed(deciding[:-1] if self._is_level() else deciding):
            self._samples[number].append(self._sample(number))

    def _sample(self, number: int) -> Sample:
        self._at = number
        if not self._input.varies:  # it needs a new process, whose import would use up the budget
            self._runner.close()
            self._runner.start()
        began = time.monotonic()
        parses = self._runner.parses(self._input)
        self._spent += time.monotonic() - began
        for parse in parses:
            self._note_output(parse.text, parse.checked)
        cell = Cell(self._input.case.name, self._runner.target.label)
        return as_sample(cell, 0, parses, parses[0].checked["output_hash"])

    @property
    def _input(self) -> Input:
        return self._ladder.rungs[self._at].input

    def _limit_parses(self) -> None:
        longest = max(self._patience, self._last_step * _SURPRISE)
        self._runner.timeout = min(self._plan.limits.timeout, round(longest, 1))

    def _affords(self, budget: float) -> bool:
        step = self._last_step * 2 ** growth.last_exponent(self._points())
        in_time = step < self._plan.limits.timeout / 2
        return in_time and self._spent + step * _STEPS_WITH_REVIEW < budget

    def _has_verdict(self) -> bool:
        return len(self._samples) >= growth.FITTED_SIZES

    def _usual_budgets(self) -> float:
        """How many budgets the curve may take, by what it has shown so far."""
        last = self._points()[-1]
        quick = last.seconds < self._plan.budget * _SHALLOW_SHARE
        if quick and last.characters < _SHALLOW_SIZE and not growth.is_superlinear(self._points()):
            return _BUDGETS_IF_SHALLOW  # the time went on overheads, as on a busy machine
        if self._wide:
            return _BUDGETS_IF_WIDE
        return _BUDGETS_IF_DEEP if last.characters >= _DEEP_SIZE and self._is_level() else 1

    def _is_level(self) -> bool:
        return not (self._in_doubt() or growth.is_superlinear(self._points()))

    def _in_doubt(self) -> bool:
        return growth.in_doubt(self._points())

    def _points(self) -> list[growth.Point]:
        cases = (rung.input.case for rung in self._ladder.rungs)
        return points(list(zip(cases, self._samples, strict=False)), self._clock)

    def _note_output(self, text: CaseFile, checked: Checked) -> None:
        if checked["fault"] and not self.fault:
            placed = checked.copy()
            placed["fault"] = f"{self._place()}{checked['fault']}"
            self.fault = self._judge.wrong(self._runner, text, placed)

    def _note_failure(self, error: Failure) -> None:
        placed = error.kind != "unsupported" and not self._runner.import_error
        message = f"{self._place() if placed else ''}{error}"
        if self.hung and self._runner.timeout < self._plan.limits.timeout:
            message += "; a larger --budget allows more"
        fault = self._judge.failure(self._runner, self._input, error, message)
        if not (self.fault and self.fault.blame == "change" and fault.blame != "change"):
            self.fault = fault

    def _place(self) -> str:
        chunks = f" in chunks of {WIDE_CHUNKS}" if self._wide else ""
        return f"at {long_size(self._input.case.size)}{chunks}, "
