"""The worker's view of time."""

import os
import sys
import time
from typing import NamedTuple

COUNTS_WAITS = sys.platform == "linux" and not os.environ.get("FEEDBENCH_PORTABLE")
#: Sleep under this share of a parse is not worth a change to the noisier clock.
LEAST_WAIT = 0.005

cpu = time.process_time
elapsed = time.perf_counter

if sys.platform == "linux" and COUNTS_WAITS:
    import resource

    def waits() -> int:
        """How often this thread has given up the CPU of its own accord: to sleep, or to block."""
        return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw

    def queued() -> float:
        """The seconds for which this thread was ready to run, and something else had the CPU."""
        try:
            with open("/proc/thread-self/schedstat", "rb", buffering=0) as file:
                return int(file.read().split()[1]) / 1e9
        except OSError:  # not every kernel keeps the figure
            return 0.0

else:

    def waits() -> int:
        """Only Linux counts them by thread. Others show elapsed time, which sees every wait."""
        return 0

    def queued() -> float:
        return 0.0


class Lap(NamedTuple):
    cpu: float
    elapsed: float
    asleep: float  # or blocked; always 0 where waits are not counted


class Stopwatch:
    """Runs from when it is made."""

    def __init__(self) -> None:
        self._queued, self._waits = queued(), waits()
        self._cpu, self._elapsed = cpu(), elapsed()

    def lap(self) -> Lap:
        passed, used = elapsed() - self._elapsed, cpu() - self._cpu
        if waits() == self._waits:
            return Lap(used, passed, 0.0)
        # On a busy machine most of the time off the CPU goes to other processes, and is no sleep.
        return Lap(used, passed, max(passed - used - (queued() - self._queued), 0.0))
