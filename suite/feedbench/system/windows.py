"""The Windows layer, which does not build on the portable one."""

import ctypes
import functools
import msvcrt
import os
import platform
import re
import struct
import subprocess
import sys
import winreg
from collections.abc import Sequence
from ctypes import wintypes
from typing import IO, Any, Final

import psutil

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_MAY_ASSIGN_TO_JOB = 0x0100 | 0x0001  # PROCESS_SET_QUOTA and PROCESS_TERMINATE
# Of SYSTEM_CPU_SET_INFORMATION: its size, group, CPU, core and efficiency class.
_CPU_SET = struct.Struct("<I8xHBB2xB")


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
        started = psutil.Process(self.process.pid)
        started.cpu_affinity(list(_fastest_cpus()))
        started.resume()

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


class Windows:
    """`posix.Posix` says what each of these is for."""

    name = "windows"
    # The CPU clocks tick every 15.6 ms, which is longer than most parses.
    preferred_clock: Final = "elapsed"
    scheduling: Final = {
        "paired": "above-normal priority",
        "pyperf": "the highest priority allowed",
    }
    venv_python = "Scripts/python.exe"
    process_tree = ProcessTree

    def available_memory(self) -> int:
        return psutil.virtual_memory().available

    def cpu_limit(self) -> float | None:
        return None

    def cpu_model(self) -> str:
        path = r"HARDWARE\DESCRIPTION\System\CentralProcessor\0"
        try:
            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
                return str(winreg.QueryValueEx(key, "ProcessorNameString")[0]).strip()
        except OSError:
            return platform.machine()

    def one_cpu_per_core(self) -> list[int]:
        by_core: dict[int, int] = {}
        for cpu, core in _fastest_cpus().items():
            by_core.setdefault(core, cpu)
        return list(by_core.values())

    def confine(self, pid: int, cpu: int) -> None:
        psutil.Process(pid).cpu_affinity([cpu])

    def pin(self, pid: int, cpu: int) -> None:
        self.confine(pid, cpu)
        # Elapsed time counts every interruption.
        psutil.Process(pid).nice(psutil.ABOVE_NORMAL_PRIORITY_CLASS)

    def peak_resident(self, pid: int) -> int:
        return int(psutil.Process(pid).memory_info().peak_wset)

    def quote_command(self, words: Sequence[str]) -> str:
        return " ".join(map(_quoted, words))

    def take_lock(self, file: IO[bytes]) -> None:
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)


@functools.cache
def _fastest_cpus() -> dict[int, int]:
    size = wintypes.ULONG()
    _kernel.GetSystemCpuSetInformation(None, 0, ctypes.byref(size), None, 0)
    records = ctypes.create_string_buffer(size.value)
    filled = _kernel.GetSystemCpuSetInformation(records, size, ctypes.byref(size), None, 0)
    return fastest(records.raw if filled else b"", psutil.Process().cpu_affinity())


def fastest(cpu_sets: bytes, allowed: Sequence[int]) -> dict[int, int]:
    """The core of each allowed CPU of the highest efficiency class, which is the fastest."""
    by_class: dict[int, dict[int, int]] = {}
    while cpu_sets:
        size, group, cpu, core, efficiency = _CPU_SET.unpack_from(cpu_sets)
        if group == 0 and cpu in allowed:  # an affinity spans one group
            by_class.setdefault(efficiency, {})[cpu] = core
        cpu_sets = cpu_sets[size or len(cpu_sets) :]
    return by_class[max(by_class)] if by_class else {cpu: cpu for cpu in allowed}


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
