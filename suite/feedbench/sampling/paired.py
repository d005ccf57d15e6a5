"""The default protocol: in each round, one fresh process a target, taking turns on one CPU."""

import contextlib
import math
import queue
import random
import threading
from collections import Counter
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from feedbench import system
from feedbench.errors import TargetError, UnsupportedError
from feedbench.sampling.cycles import common_cycle
from feedbench.sampling.inputs import Input
from feedbench.sampling.records import Cell, Round
from feedbench.sampling.runner import TargetRunner, TimedParse
from feedbench.sampling.sampler import Sampler
from feedbench.sampling.sizing import patience
from feedbench.sampling.workers import as_finished
from feedbench.targets.model import Target

_MOST_LANES = 8
# Short parses are the noisiest, and the cheapest to repeat.
_MOST_PARSES = 8
_PARSES_SECONDS = 0.025
# With fewer cases than this, starting the processes is most of a round, so each gets more parses.
_FEW_CASES = 4
# A parse shorter than this gets a full-size warm-up, or its first page faults would show.
_SHORT_PARSE = 0.01
# Ratios of two targets' times. Under the first they parse at once; under the second, equally often.
_ALIKE, _FAR = 1.5, 8
_INSTANT = 1e-6
_COLUMN_ROUNDS = 8  # memory hardly varies, and is slow to trace
_WORKER_BYTES = 600 << 20  # enough for a peer that imports PyTorch

Parses = dict[Cell, list[TimedParse]]


class PairedSampler(Sampler):
    @cached_property
    def waits(self) -> Counter[str]:
        """For each case, the rounds in which a target was seen to sleep or block."""
        return Counter()

    @cached_property
    def cpus(self) -> list[int]:
        """A CPU for each round that runs at once, as far as quota and memory allow."""
        largest = max(input_.published.footprint for input_ in self.scouting.inputs)
        lane_bytes = len(self.targets) * (_WORKER_BYTES + largest)
        room = min(system.available_memory() // lane_bytes, system.cpu_limit() or _MOST_LANES)
        lanes = max(int(min(room, _MOST_LANES)), 1)
        return system.one_cpu_per_core()[: lanes + 1][-lanes:]  # spare CPU 0, for interrupts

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

    def __init__(self, sampler: PairedSampler, round_: Round, cpu: int, cancelled: threading.Event):
        self.cpu = cpu
        self._sampler = sampler
        self._round = round_
        workspace, limits = sampler.workspace, sampler.plan.limits
        slot = sampler.slot(round_.number, cpu)
        self._runners = {
            target.label: TargetRunner(workspace, target, limits, slot=slot, cancelled=cancelled)
            for target in sampler.targets
        }
        for runner in self._runners.values():
            runner.timeout = patience(sampler.plan)

    def run(self, cells: Collection[Cell]) -> Round:
        sampler = self._sampler
        inputs = list(sampler.scouting.inputs)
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
        counts = {cell: self._count(input_, cell, order, effort) for cell in order}
        parses = self._at_once(input_, counts) or self._in_turn(
            input_, {cell: n for cell, n in counts.items() if not sampler.has_dropped(cell)}
        )
        columns = sampler.plan.columns if self._round.number < _COLUMN_ROUNDS else []
        for cell in order:
            if cell in parses:
                other_values = self._runners[cell.target].column_values(input_, columns)
                sampler.record(self._round, cell, parses[cell], other_values)
            sampler.on_step()

    def _at_once(self, input_: Input, counts: Mapping[Cell, int]) -> Parses | None:
        """Lets the scheduler alternate the targets every few milliseconds, even within a parse.

        Both then meet the same changes in the machine's speed, which halves the noise. None where
        that would not be sound: it takes CPU time, parses of like length, and no waiting.
        """
        sampler, name, cells = self._sampler, input_.case.name, list(counts)
        seconds = [sampler.scouting.seconds[cell] for cell in cells]
        alike = len(cells) > 1 and max(seconds) < _ALIKE * min(seconds)
        sound = system.PREFERRED_CLOCK == "cpu" and input_.varies and sampler.waits[name] < 2
        if not (alike and sound):
            return None
        for cell in cells:
            with contextlib.suppress(TargetError):  # its first parse reports this
                self._runners[cell.target].start()  # so that no import runs beside a parse
        with ThreadPoolExecutor(len(cells)) as pool:
            shares = list(pool.map(lambda c: self._in_turn(input_, {c: counts[c]}), cells))
        parses = {cell: own for share in shares for cell, own in share.items()}
        if any(parse.waited for own in parses.values() for parse in own):
            sampler.waits[name] += 1
            return None
        everyones = [
            sum(each.values["cpu"] for each in turn) for turn in zip(*parses.values(), strict=True)
        ]
        for own in parses.values():
            for parse, shared in zip(own, everyones, strict=True):
                cpu = parse.values["cpu"]  # the partners' time on the CPU is no part of its own
                parse.values["elapsed"] = max(parse.values["elapsed"] - (shared - cpu), cpu)
        return parses

    def _in_turn(self, input_: Input, counts: Mapping[Cell, int]) -> Parses:
        """Without the cells that drop out."""
        parses: Parses = {cell: [] for cell in counts}
        for number in range(max(counts.values(), default=0)):
            for cell in [cell for cell in parses if number < counts[cell]]:
                if parse := self._turn(cell, input_, not number and self._is_short(cell, input_)):
                    parses[cell].append(parse)
                else:
                    del parses[cell]
        return parses

    def _count(self, input_: Input, cell: Cell, cells: Sequence[Cell], effort: float) -> int:
        """How many parses make its sample: as many as its rivals', unless they are far slower."""
        seconds, cycles = self._sampler.scouting.seconds, self._sampler.scouting.cycles
        own = max(seconds[cell], _INSTANT)
        rivals = [c for c in cells if 1 / _FAR < max(seconds[c], _INSTANT) / own < _FAR]
        cycle = common_cycle(cycles[rival] for rival in rivals)
        self._runners[cell.target].expect_cycle(input_, cycle)
        if not input_.varies:  # each parse takes a process
            return cycle
        slowest = max(_INSTANT, *(seconds[rival] for rival in rivals))
        return math.ceil(min(_PARSES_SECONDS / slowest, _MOST_PARSES) * effort / cycle) * cycle

    def _is_short(self, cell: Cell, input_: Input) -> bool:
        """Targets of like speed are all short or all long, so that none has an advantage."""
        seconds = self._sampler.scouting.seconds
        quickest = min(seconds.get(Cell(cell.case, label), math.inf) for label in self._runners)
        return input_.varies and quickest < _SHORT_PARSE and seconds[cell] < 10 * _SHORT_PARSE

    def _order(self, input_: Input, targets: Sequence[Target]) -> list[Target]:
        """Random, so that it cannot fall in step with the scheduler; reversed in the next round."""
        twin, mirrored = divmod(self._round.number, 2)
        shuffler = random.Random(f"{self._sampler.seed}/{twin}/{input_.case.name}")
        order = shuffler.sample(targets, len(targets))
        return order[::-1] if mirrored else order

    def _turn(self, cell: Cell, input_: Input, warm_up: bool) -> TimedParse | None:
        """None if the target could not do it, or did it wrongly."""
        try:
            if warm_up:  # just before, as an allocator gives idle memory back
                self._runners[cell.target].warm_up(input_)
            parse = self._runners[cell.target].parse(input_)
        except (TargetError, UnsupportedError) as error:
            self._sampler.record_error(self._round, cell, error)
            return None
        return parse if self._sampler.passes(self._round, cell, parse) else None
