"""The default protocol: in each round, one fresh process a target, taking turns on one CPU."""

import math
import queue
import random
import threading
from collections.abc import Callable, Collection, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from feedbench import system
from feedbench.errors import TargetError, UnsupportedError
from feedbench.sampling.inputs import Input
from feedbench.sampling.records import Cell, Round
from feedbench.sampling.runner import TargetRunner, TimedParse
from feedbench.sampling.sampler import Sampler
from feedbench.sampling.survey import patience
from feedbench.sampling.workers import as_finished
from feedbench.targets.model import Target

MAX_LANES = 8
# Short parses are the noisiest, and the cheapest to repeat.
_MOST_PARSES = 8
_PARSES_SECONDS = 0.025
# With fewer cases than this, starting the processes is most of a round, so each gets more parses.
_FEW_CASES = 4
# In a shorter parse, the first touch of its memory would show. So it has a full-size warm-up.
_SHORT_PARSE = 0.01
_COLUMN_ROUNDS = 8  # memory hardly varies, and is slow to trace
_WORKER_BYTES = 600 << 20  # enough for a peer that imports PyTorch


class PairedSampler(Sampler):
    @cached_property
    def cpus(self) -> list[int]:
        """A CPU for each round that runs at once, as far as quota and memory allow."""
        largest = max(input_.published.footprint for input_ in self.survey.inputs)
        lane_bytes = len(self.targets) * (_WORKER_BYTES + largest)
        room = min(system.available_memory() // lane_bytes, system.cpu_limit() or MAX_LANES)
        lanes = max(int(min(room, MAX_LANES)), 1)
        return system.one_cpu_per_core()[: lanes + 1][-lanes:]  # the first serves the interrupts

    @property
    def lanes(self) -> int:
        return len(self.cpus)

    def rounds(
        self, numbers: range, cells: Collection[Cell], in_time: Callable[[], bool]
    ) -> Generator[Round]:
        cancelled = threading.Event()
        free: queue.SimpleQueue[int] = queue.SimpleQueue()
        for cpu in self.cpus:
            free.put(cpu)

        def run(number: int) -> Round | None:
            if cancelled.is_set() or not in_time():
                return None
            lane = _Lane(self, Round(number), free.get(), cancelled)
            try:
                return lane.run(cells)
            finally:
                free.put(lane.cpu)

        with ThreadPoolExecutor(self.lanes) as pool:
            try:
                yield from filter(None, as_finished(pool.submit(run, n) for n in numbers))
            finally:
                cancelled.set()


class _Lane:
    """One round, with its workers."""

    def __init__(self, sampler: Sampler, round_: Round, cpu: int, cancelled: threading.Event):
        self.cpu = cpu
        self._sampler = sampler
        self._round = round_
        self._runners = {
            target.label: TargetRunner(
                sampler.workspace,
                target,
                sampler.plan.limits,
                cpu=cpu,
                variables=sampler.hash_seed(round_.number),
                cancelled=cancelled,
                round_=round_.number,
            )
            for target in sampler.targets
        }
        for runner in self._runners.values():
            runner.timeout = patience(sampler.plan)

    def run(self, cells: Collection[Cell]) -> Round:
        sampler = self._sampler
        inputs = list(sampler.survey.inputs)
        random.shuffle(inputs)
        effort = max(_FEW_CASES / len({cell.case for cell in cells}), 1)
        try:
            for input_ in inputs:
                if targets := sampler.wanted(input_, cells):
                    self._take_turns(input_, targets, effort)
        finally:
            for runner in self._runners.values():
                runner.close()
        return self._round

    def _take_turns(self, input_: Input, targets: Sequence[Target], effort: float) -> None:
        sampler, name = self._sampler, input_.case.name
        order = [Cell(name, target.label) for target in self._order(input_, targets)]
        warm_ups, timed = self._counts(input_, order, effort)
        parses: dict[Cell, list[TimedParse]] = {cell: [] for cell in order}
        for _ in range(warm_ups + timed):
            for cell in list(parses):
                if parse := self._turn(cell, input_):
                    parses[cell].append(parse)
                else:
                    del parses[cell]
        columns = sampler.plan.columns if self._round.number < _COLUMN_ROUNDS else []
        for cell in order:
            if cell in parses:
                other_values = self._runners[cell.target].column_values(input_, columns)
                sampler.record(self._round, cell, parses[cell][warm_ups:], other_values)
            sampler.on_step()

    def _counts(self, input_: Input, cells: Sequence[Cell], effort: float) -> tuple[int, int]:
        """The full-size warm-ups and the timed parses, which are the same for every target."""
        survey = self._sampler.survey
        cycle, seconds = survey.cycles[input_.case.name], [survey.seconds[cell] for cell in cells]
        for cell in cells:
            self._runners[cell.target].expect_cycle(input_, cycle)
        if not input_.varies:  # each parse takes a process
            return 0, cycle
        wanted = min(_PARSES_SECONDS / max(*seconds, 1e-6), _MOST_PARSES) * effort
        warm_ups = int(min(seconds) < _SHORT_PARSE and max(seconds) < 10 * _SHORT_PARSE)
        return warm_ups, math.ceil(wanted / cycle) * cycle

    def _order(self, input_: Input, targets: Sequence[Target]) -> list[Target]:
        """Random, as a rhythm can lock onto the scheduler's; reversed every other round."""
        twin, mirrored = divmod(self._round.number, 2)
        shuffler = random.Random(f"{self._sampler.seed}/{twin}/{input_.case.name}")
        order = shuffler.sample(targets, len(targets))
        return order[::-1] if mirrored else order

    def _turn(self, cell: Cell, input_: Input) -> TimedParse | None:
        """None if the target could not do it, or did it wrongly."""
        try:
            parse = self._runners[cell.target].parse(input_)
        except (TargetError, UnsupportedError) as error:
            self._sampler.record_error(self._round, cell, error)
            return None
        return parse if self._sampler.passes(self._round, cell, parse) else None
