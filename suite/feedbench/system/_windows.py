import ctypes
import functools
import math
import os
import re
import subprocess
import sys
import winreg
from collections.abc import Sequence
from ctypes import wintypes
from typing import Any, Final

import psutil

assert sys.platform == "win32"

# The CPU clocks tick every 15.6 ms, which is longer than most parses.
PREFERRED_CLOCK: Final = "elapsed"
VENV_PYTHON = "Scripts/python.exe"
SCHEDULING = {"paired": "above-normal priority", "pyperf": "the highest priority allowed"}

_CREATE_SUSPENDED = 0x4
_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_MAY_ASSIGN_TO_JOB = 0x0100 | 0x0001  # PROCESS_SET_QUOTA and PROCESS_TERMINATE


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("process_limit", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE


class ProcessTree:
    """A process and all that it starts, which end when we do, even if we are killed."""

    def __init__(self, command: Sequence[str], **options: Any) -> None:
        _enter_a_job_ourselves()
        self._job = _new_job()
        # Suspended until it is in the job, as a virtual environment's python.exe starts a child.
        flags = _CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP
        self.process: subprocess.Popen[bytes] = subprocess.Popen(
            command, creationflags=flags, **options
        )
        _assign(self._job, self.process.pid)
        psutil.Process(self.process.pid).resume()

    def end(self) -> None:
        _kernel.TerminateJobObject(self._job, 1)
        self.process.wait()
        _kernel.CloseHandle(self._job)


@functools.cache
def _enter_a_job_ourselves() -> None:
    """Children inherit it, so one that is not yet in its own job still ends when we are killed."""
    _assign(_new_job(), os.getpid())


def _new_job() -> wintypes.HANDLE:
    job = wintypes.HANDLE(_checked(_kernel.CreateJobObjectW(None, None)))
    limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
    setting = _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
    _checked(_kernel.SetInformationJobObject(job, *setting))
    return job


def _assign(job: wintypes.HANDLE, pid: int) -> None:
    process = wintypes.HANDLE(_checked(_kernel.OpenProcess(_MAY_ASSIGN_TO_JOB, False, pid)))
    _checked(_kernel.AssignProcessToJobObject(job, process))
    _kernel.CloseHandle(process)


def pin(pid: int, cpu: int) -> None:
    process = psutil.Process(pid)
    process.cpu_affinity([cpu])
    process.nice(psutil.ABOVE_NORMAL_PRIORITY_CLASS)  # elapsed time counts every interruption


def peak_resident(pid: int) -> int:
    return int(psutil.Process(pid).memory_info().peak_wset)


def one_cpu_per_core() -> list[int]:
    """The CPUs that we may use, less those that share a core; siblings are numbered together."""
    siblings = math.ceil((psutil.cpu_count() or 1) / (psutil.cpu_count(logical=False) or 1))
    return psutil.Process().cpu_affinity()[::siblings]


def cpu_model() -> str:
    path = r"HARDWARE\DESCRIPTION\System\CentralProcessor\0"
    with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
        return str(winreg.QueryValueEx(key, "ProcessorNameString")[0]).strip()


def quote_command(words: Sequence[str]) -> str:
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    """For both shells where one spelling serves, else for PowerShell."""
    if re.fullmatch(r"[\w./\\:=+-]+|[\d.]+%", word):
        return word
    if re.search(r'[$`"%!“”„]|\\$', word):
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    return f'"{word}"'


def _checked(outcome: int | None) -> int:
    if not outcome:
        raise ctypes.WinError(ctypes.get_last_error())
    return outcome
