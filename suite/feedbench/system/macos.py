"""What macOS adds to the portable layer."""

import ctypes
import subprocess
import sys

from feedbench.system import posix

assert sys.platform != "win32"

_RUSAGE_INFO_V4 = 4


class _Usage(ctypes.Structure):
    """rusage_info_v4 of <sys/resource.h>, of which one field is read."""

    _fields_ = (
        ("uuid", ctypes.c_uint8 * 16),
        ("earlier", ctypes.c_uint64 * 28),
        ("lifetime_max_phys_footprint", ctypes.c_uint64),
        ("later", ctypes.c_uint64 * 6),
    )


class MacOS(posix.Posix):
    name = "macos"

    def cpu_model(self) -> str:
        return _sysctl("machdep.cpu.brand_string") or super().cpu_model()

    def one_cpu_per_core(self) -> list[int]:
        """With no more rounds at once than there are fast cores, none is pushed to a slow one."""
        fast = _sysctl("hw.perflevel0.physicalcpu")
        return list(range(int(fast))) if fast else super().one_cpu_per_core()

    def peak_resident(self, pid: int) -> int:
        usage = _Usage()
        library = ctypes.CDLL("/usr/lib/libproc.dylib")
        if library.proc_pid_rusage(pid, _RUSAGE_INFO_V4, ctypes.byref(usage)):
            raise ProcessLookupError(pid)
        return int(usage.lifetime_max_phys_footprint)


def _sysctl(name: str) -> str:
    """Empty where this Mac has no such value."""
    done = subprocess.run(["/usr/sbin/sysctl", "-n", name], capture_output=True, text=True)
    return done.stdout.strip()
