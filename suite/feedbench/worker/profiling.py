"""Parses under a profiler: cProfile in this process, or py-spy from outside it."""

import contextlib
import cProfile
import linecache
import os
import sys
from types import CodeType
from typing import Any, TypedDict

from feedbench.worker import clocks, timing
from feedbench.worker.session import Session
from feedbench.worker.timing import collector_off

_HARNESS = os.path.dirname(__file__) + os.sep
_MOMENT = 0.1
_PR_SET_PTRACER = 0x59616D61


class Traced(TypedDict):
    """A function that ran. Its counts are as `jobs.profile.records.Counts` holds them."""

    path: str
    file: str  # from the folder that it was imported from
    line: int
    name: str
    source: list[str]
    counts: list[float]
    callees: list[tuple[int, list[float]]]  # by their place in the reply


def trace(session: Session, case: str) -> list[Traced]:
    """One parse under cProfile, less the harness. Time in C counts toward its caller."""
    turns = timing.prepare(session.adapter, session.case(case))
    profiler = cProfile.Profile(builtins=False)
    with collector_off():
        profiler.runcall(timing.drive, turns)
    entries: list[Any] = [
        entry
        for entry in profiler.getstats()
        if isinstance(entry.code, CodeType) and not entry.code.co_filename.startswith(_HARNESS)
    ]
    places = {id(entry.code): place for place, entry in enumerate(entries)}
    return [
        {
            "path": entry.code.co_filename,
            "file": _import_path(entry.code.co_filename),
            "line": entry.code.co_firstlineno,
            "name": getattr(entry.code, "co_qualname", entry.code.co_name),
            "source": _source(entry.code),
            "counts": _counts(entry, _seconds_in_c(entry)),
            "callees": [
                (places[id(call.code)], _counts(call))
                for call in entry.calls or ()
                if id(call.code) in places
            ],
        }
        for entry in entries
    ]


def admit(session: Session, harness: int) -> None:
    """Let that process's children attach, where Linux would allow only our own ancestors."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_PTRACER, ctypes.c_ulong(harness), 0, 0, 0)


def repeat(session: Session, case: str) -> float:
    """Whole parses for a moment, for py-spy to watch. Returns the CPU time that they got."""
    turns = timing.prepare(session.adapter, session.case(case))
    with collector_off():
        began, end = clocks.cpu(), clocks.elapsed() + _MOMENT
        while clocks.elapsed() < end:
            timing.drive(turns)
        return clocks.cpu() - began


def _seconds_in_c(entry: Any) -> float:
    """Python 3.15 lists C functions apart even when it is asked not to."""
    return float(sum(call.inlinetime for call in entry.calls or () if isinstance(call.code, str)))


def _counts(entry: Any, more_own_seconds: float = 0.0) -> list[float]:
    return [
        entry.callcount,
        entry.reccallcount,
        entry.inlinetime + more_own_seconds,
        entry.totaltime,
    ]


def _source(code: CodeType) -> list[str]:
    last = max((line for *_, line in code.co_lines() if line), default=code.co_firstlineno)
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : last]
    return [line.rstrip() for line in lines]


def _import_path(path: str) -> str:
    folders = [os.path.join(folder, "") for folder in sys.path if folder]
    inner = [path.removeprefix(folder) for folder in folders if path.startswith(folder)]
    return min(inner, key=len, default=os.path.basename(path)).replace(os.sep, "/")
