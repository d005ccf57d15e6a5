"""What Linux adds to the portable layer. Any file of /proc or /sys may be missing."""

import contextlib
import fcntl
import functools
import os
import re
import signal
import subprocess
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil

from feedbench.system import posix

assert sys.platform == "linux"

_SAME_CLASS = 0.9  # a chip's favoured cores are rated a few percent above their equals
# Of each cgroup version: the limits, the use, and the part of that which the kernel can take back.
_MEMORY_FILES = (
    (("memory.max", "memory.high"), "memory.current", "inactive_file"),
    (("memory.limit_in_bytes",), "memory.usage_in_bytes", "total_inactive_file"),
)


class ProcessTree(posix.ProcessTree):
    """Needs no guard process, and keeps to one class of core."""

    def __init__(self, command: Sequence[str], **options: Any) -> None:
        theirs, self._lifeline = os.pipe()
        try:
            self.process = subprocess.Popen(
                command, start_new_session=True, pass_fds=[theirs], **options
            )
            kill_when_closed(theirs, self.process.pid)
        finally:
            os.close(theirs)
        with contextlib.suppress(OSError):
            os.sched_setaffinity(self.process.pid, _our_fastest_cpus())

    def _release(self) -> None:
        os.close(self._lifeline)


def kill_when_closed(reading_end: int, group: int) -> None:
    """Have the kernel kill a process group, which holds this end of a pipe, when the other closes.

    Each pipe serves one group. The group need not be our child.
    """
    fcntl.fcntl(reading_end, fcntl.F_SETOWN, -group)
    fcntl.fcntl(reading_end, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(reading_end, fcntl.F_SETFL, os.O_ASYNC)


class Linux(posix.Posix):
    name = "linux"
    preferred_clock = "cpu"
    process_tree = ProcessTree

    def __init__(self, root: Path = Path("/")) -> None:
        self._root = root

    def available_memory(self) -> int:
        room = [super().available_memory()]
        for group in self._cgroups("memory"):
            for limits, usage, cache in _MEMORY_FILES:
                cached = re.search(rf"(?m)^{cache} (\d+)", _read(group / "memory.stat"))
                used = _number(group / usage) - (int(cached[1]) if cached else 0)
                room += [limit - used for name in limits if (limit := _number(group / name))]
        return max(min(room), 0)

    def cpu_limit(self) -> float | None:
        limits = []
        for group in self._cgroups("cpu"):
            first_version = (_read(group / f"cpu.cfs_{part}_us") for part in ("quota", "period"))
            setting = _read(group / "cpu.max") or " ".join(first_version)
            if limited := re.fullmatch(r"(\d+) (\d+)", setting):
                limits.append(int(limited[1]) / int(limited[2]))
        return min(limits, default=None)

    def one_cpu_per_core(self) -> list[int]:
        by_core: dict[str, int] = {}
        for cpu in self.fastest(os.sched_getaffinity(0)):
            siblings = _read(self._cpu(cpu) / "topology/thread_siblings_list")
            by_core.setdefault(siblings or str(cpu), cpu)
        return list(by_core.values())

    def fastest(self, allowed: Collection[int]) -> list[int]:
        """Those of the fastest class. Intel lists its kinds; other chips rate each core."""
        spans = re.findall(r"(\d+)(?:-(\d+))?", _read(self._root / "sys/devices/cpu_core/cpus"))
        listed = {cpu for low, high in spans for cpu in range(int(low), int(high or low) + 1)}
        cpus = sorted(listed.intersection(allowed) or allowed)
        for rating in ("cpu_capacity", "cpufreq/cpuinfo_max_freq"):
            speeds = {cpu: _number(self._cpu(cpu) / rating) for cpu in cpus}
            best = max(speeds.values())
            cpus = [cpu for cpu in cpus if speeds[cpu] >= best * _SAME_CLASS]
        return cpus

    def confine(self, pid: int, cpu: int) -> None:
        for thread in psutil.Process(pid).threads():  # Linux keeps an affinity for each
            with contextlib.suppress(OSError):  # it has ended, or a sandbox forbids this
                os.sched_setaffinity(thread.id, [cpu])

    def peak_resident(self, pid: int) -> int:
        # Not getrusage, whose peak a process inherits from the one that started it.
        peak = re.search(r"VmHWM:\s*(\d+)", _read(self._root / f"proc/{pid}/status"))
        return int(peak[1]) << 10 if peak else super().peak_resident(pid)

    def _cpu(self, number: int) -> Path:
        return self._root / f"sys/devices/system/cpu/cpu{number}"

    def _cgroups(self, controller: str) -> Iterator[Path]:
        """Our cgroup and its parents, whose limits also hold. A container may see only its own."""
        rows = re.findall(r"(?m)^\d+:([^:]*):/(.*)", _read(self._root / "proc/self/cgroup"))
        for controllers, path in rows:
            if not controllers or controller in controllers.split(","):
                top = self._root / "sys/fs/cgroup" / (controller if controllers else "")
                yield from (top / group for group in (path, *Path(path).parents))


@functools.cache
def _our_fastest_cpus() -> list[int]:
    return Linux().fastest(os.sched_getaffinity(0))


def _read(file: Path) -> str:
    try:
        return file.read_text(errors="replace").strip()
    except OSError:
        return ""


def _number(file: Path) -> int:
    """0 where there is none, as for a limit of "max"."""
    text = _read(file)
    return int(text) if text.isdigit() else 0
