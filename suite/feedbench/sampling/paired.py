"""The default protocol: in each round, one fresh process a target, taking turns on one CPU."""

import queue
import random
import statistics
import threading
from collections.abc import Callable, Collection, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import psutil

from feedbench import system
from feedbench.errors import TargetError, UnsupportedError
from feedbench.sampling.inputs import Input
from feedbench.sampling.lasting import LastingWorker
from feedbench.sampling.machine import cpu_quota
from feedbench.sampling.records import Cell, Round
from feedbench.sampling.sampler import Sampler, Times
from feedbench.sampling.workers import as_finished
from feedbench.targets.model import Target
from feedbench.worker.timing import Parse

MAX_LANES = 8
# Short parses are the noisiest, and the cheapest to repeat.
_MAX_TURNS = 8
_TURNS_SECONDS = 0.02
# With fewer cases than this, starting the processes is most of a round, so each gets more turns.
_FEW_CASES = 4
_JUST_QUICKER = 0.95
# The limits that glibc reaches by itself in a long-lived server. Below them, whether it gives
# memory back after a parse, and faults it in again in the next, is the luck of a process's layout.
_STEADY_HEAP = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}
_WORKER_BYTES = 600 << 20  # enough for a peer that imports PyTorch


class Paired(Sampler):
    @cached_property
    def cpus(self) -> list[int]:
        """A CPU for each round that runs at once, as far as quota and memory allow."""
        lane_bytes = len(self.targets) * (_WORKER_BYTES + max(i.footprint for i in self.inputs))
        room = min(psutil.virtual_memory().available // lane_bytes, cpu_quota() or MAX_LANES)
        lanes = max(int(min(room, MAX_LANES)), 1)
        # The first tends to serve the interrupts, and a hybrid chip's slow cores come last.
        return system.one_cpu_per_core()[: lanes + 1][-lanes:]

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
        self._workers = {
            target.label: LastingWorker(
                sampler.workspace,
                target,
                sampler.plan.limits,
                cpu=cpu,
                variables=sampler.hash_seed(round_.number) | _STEADY_HEAP,
                cancelled=cancelled,
            )
            for target in sampler.targets
        }

    def run(self, cells: Collection[Cell]) -> Round:
        sampler = self._sampler
        inputs = list(sampler.inputs)
        random.shuffle(inputs)
        effort = max(_FEW_CASES / len({cell.case for cell in cells}), 1)
        try:
            for given in inputs:
                self._take_turns(given, sampler.wanted(given, cells), effort)
        finally:
            for worker in self._workers.values():
                worker.close()
        self._round.builds = {label: w.build for label, w in self._workers.items() if w.build}
        return self._round

    def _take_turns(self, given: Input, targets: Sequence[Target], effort: float) -> None:
        order = self._order(given, targets)
        parses: dict[str, list[Parse]] = {target.label: [] for target in targets}
        while parses and not _enough(parses.values(), effort):
            for target in order:
                if target.label not in parses:
                    continue
                if parse := self._turn(target, given):
                    parses[target.label].append(parse)
                else:
                    del parses[target.label]
        for target in targets:
            cell = Cell(given.case.name, target.label)
            if own := parses.get(target.label):
                self._sampler.record(self._round, cell, own, _best(own))
            self._sampler.on_step()

    def _order(self, given: Input, targets: Sequence[Target]) -> list[Target]:
        """Random, as a rhythm can lock onto the scheduler's; reversed every other round."""
        twin, mirrored = divmod(self._round.number, 2)
        shuffler = random.Random(f"{self._sampler.seed}/{twin}/{given.case.name}")
        order = shuffler.sample(targets, len(targets))
        return order[::-1] if mirrored else order

    def _turn(self, target: Target, given: Input) -> Parse | None:
        """None if the target could not do it."""
        try:
            parse: Parse = self._workers[target.label].ask("timing.parse", given)
        except (TargetError, UnsupportedError) as error:
            self._sampler.record_error(self._round, Cell(given.case.name, target.label), error)
            return None
        return parse


def _enough(turns: Collection[list[Parse]], effort: float) -> bool:
    """Each target's first parse is its warm-up."""
    return any(
        len(parses) > _MAX_TURNS * effort
        or sum(parse["elapsed"] for parse in parses[1:]) > _TURNS_SECONDS * effort
        for parses in turns
    )


def _best(parses: Sequence[Parse]) -> Times:
    """Noise only ever adds time, so the least is the truest. A wait is not noise."""
    warm_up, *timed = parses
    if waited := any(parse["waited"] for parse in timed):
        elapsed = statistics.fmean(parse["elapsed"] for parse in timed)
    else:
        elapsed = _least(warm_up["elapsed"], [parse["elapsed"] for parse in timed])
    return Times(_least(warm_up["cpu"], [parse["cpu"] for parse in timed]), elapsed, waited)


def _least(warm_up: float, timed: Sequence[float]) -> float:
    # A warm-up that was just quicker was evidently warm, and is a free second try. One that was
    # much quicker shows a parser that slows with use, which must not be hidden.
    least = min(timed)
    return warm_up if least * _JUST_QUICKER < warm_up < least else least
