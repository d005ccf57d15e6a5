import contextlib
import fcntl
import os
import platform
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final

import psutil

assert sys.platform == "linux", "feedbench runs on Linux and Windows"

PREFERRED_CLOCK: Final = "cpu"
VENV_PYTHON = "bin/python"
SCHEDULING = {"paired": "normal priority", "pyperf": "normal priority"}

quote_command = shlex.join
cpu_model = platform.machine  # only asked where pyperf finds no model name


class ProcessTree:
    """A process and all that it starts, which end when we do, even if we are killed."""

    def __init__(self, command: Sequence[str], **options: Any) -> None:
        theirs, self._lifeline = os.pipe()
        try:
            self.process: subprocess.Popen[bytes] = subprocess.Popen(
                command, start_new_session=True, pass_fds=[theirs], **options
            )
            # When our end of this pipe closes, the kernel itself kills the process group.
            fcntl.fcntl(theirs, fcntl.F_SETOWN, -self.process.pid)
            fcntl.fcntl(theirs, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(theirs, fcntl.F_SETFL, os.O_ASYNC)
        finally:
            os.close(theirs)

    def end(self) -> None:
        for child in self._children():  # these may have left the group
            with contextlib.suppress(psutil.Error):
                child.kill()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self._lifeline)

    def _children(self) -> list[psutil.Process]:
        try:
            return psutil.Process(self.process.pid).children(recursive=True)
        except psutil.Error:
            return []


def pin(pid: int, cpu: int) -> None:
    for thread in psutil.Process(pid).threads():  # Linux keeps an affinity for each
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(thread.id, [cpu])


def peak_resident(pid: int) -> int:
    # Not getrusage, whose peak a process inherits from the one that started it.
    status = Path(f"/proc/{pid}/status").read_bytes()
    return int(status.partition(b"VmHWM:")[2].split()[0]) << 10


def one_cpu_per_core() -> list[int]:
    """The CPUs that we may use, less those that share a core with an earlier one."""
    by_core: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        by_core.setdefault(siblings.read_text() if siblings.exists() else str(cpu), cpu)
    return list(by_core.values())
