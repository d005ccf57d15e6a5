"""The portable layer: no /proc, no affinity, and no call that only one system has."""

import contextlib
import fcntl
import os
import platform
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import IO, Any, Literal

import psutil

assert sys.platform != "win32"


class ProcessTree:
    """A process and all that it starts, which end when we do, even if we are killed."""

    def __init__(self, command: Sequence[str], **options: Any) -> None:
        self.process: subprocess.Popen[bytes] = subprocess.Popen(
            command, start_new_session=True, **options
        )
        # The guard's input ends when we die. Its own session spares it the signal that kills us.
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", f"read line; kill -s KILL -- -{self.process.pid}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def end(self) -> None:
        kill_tree(self.process.pid)
        self._release()
        self.process.wait()

    def _release(self) -> None:
        self._guard.communicate()


def kill_tree(leader: int) -> None:
    """Kill a process group, and those of its leader's descendants that have left it."""
    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(leader).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()
    # macOS answers "not permitted" for a group that holds only zombies.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


class Posix:
    name = "posix"
    # CPU time is safe only where a target's waits can be counted; see `worker.clocks`.
    preferred_clock: Literal["cpu", "elapsed"] = "elapsed"
    scheduling = dict.fromkeys(("paired", "pyperf"), "normal priority")
    venv_python = "bin/python"
    process_tree = ProcessTree

    def available_memory(self) -> int:
        return psutil.virtual_memory().available

    def cpu_limit(self) -> float | None:
        """How many CPUs' worth of time a container allows us."""
        return None

    def cpu_model(self) -> str:
        return platform.machine()

    def one_cpu_per_core(self) -> list[int]:
        """Of the fastest class of core that we may use."""
        return list(range(psutil.cpu_count(logical=False) or 1))

    def confine(self, pid: int, cpu: int) -> None:
        """Keep a process on one CPU. POSIX has no way to, so its scheduler chooses."""

    def pin(self, pid: int, cpu: int) -> None:
        """Confine a process that is to be timed."""
        self.confine(pid, cpu)

    def peak_resident(self, pid: int) -> int:
        """POSIX shows no other process's peak, so this is its size now."""
        return psutil.Process(pid).memory_info().rss

    def quote_command(self, words: Sequence[str]) -> str:
        return shlex.join(words)

    def take_lock(self, file: IO[bytes]) -> None:
        """Until the file is closed, or we die. Raises OSError if it is taken."""
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
