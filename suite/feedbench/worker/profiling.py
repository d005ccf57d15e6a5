"""Parses under a profiler: cProfile in this process, or py-spy from outside it."""

import contextlib
import cProfile
import linecache
import os
import sys
import time
from types import CodeType
from typing import Any, TypedDict

from feedbench.worker import clocks, timing
from feedbench.worker.adapters import stand_ins
from feedbench.worker.cases import requests
from feedbench.worker.session import Session

HARNESS = os.path.dirname(os.path.dirname(__file__)) + os.sep  # with the peers' adapters
_PR_SET_PTRACER = 0x59616D61


class Traced(TypedDict):
    """A function that ran. Its counts are as `jobs.profile.model.Counts` holds them."""

    path: str
    file: str  # from the folder that it was imported from
    line: int
    name: str
    source: list[str]
    counts: list[float]
    callees: list[tuple[int, list[float]]]  # by their place in the reply


def trace(session: Session, case: str, own_thread_only: bool) -> list[Traced]:
    """One parse under cProfile, less the harness. Time in C counts toward its caller.

    By this thread's CPU time, a wait for work that is done elsewhere costs nothing.
    """
    profiler = (
        cProfile.Profile(time.thread_time, builtins=False)
        if own_thread_only
        else cProfile.Profile(builtins=False)
    )
    for request in requests(session.adapter, session.case(case)):
        timing.set_aside_heap()
        with stand_ins.guard():
            profiler.runcall(timing.serve, session.adapter, request, [])
    entries: list[Any] = [
        entry
        for entry in profiler.getstats()
        if isinstance(entry.code, CodeType) and not entry.code.co_filename.startswith(HARNESS)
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


def watch(session: Session, case: str, seconds: float = 0.0) -> tuple[float, float]:
    """A parse for py-spy to watch, and the same again until `seconds` have passed.

    Returns the CPU time that they took in this thread, and in all of the process's threads.
    """
    own = whole = 0.0
    end = clocks.elapsed() + seconds
    while True:
        for request in requests(session.adapter, session.case(case)):
            timing.set_aside_heap()
            with stand_ins.guard():
                own, whole = own - time.thread_time(), whole - clocks.cpu()
                timing.serve(session.adapter, request, [])
                whole, own = whole + clocks.cpu(), own + time.thread_time()
        if clocks.elapsed() >= end:
            return own, whole


def _seconds_in_c(entry: Any) -> float:
    """Python 3.15 lists C functions apart even when it is asked not to."""
    return float(sum(call.inlinetime for call in entry.calls or () if isinstance(call.code, str)))


def _counts(entry: Any, more_own_seconds: float = 0.0) -> list[float]:
    return [
        entry.callcount,
        entry.reccallcount,
        max(entry.inlinetime + more_own_seconds, 0),  # a thread's clock, read from another
        max(entry.totaltime, 0),
    ]


def _source(code: CodeType) -> list[str]:
    last = max((line for *_, line in code.co_lines() if line), default=code.co_firstlineno)
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : last]
    return [line.rstrip() for line in lines]


def _import_path(path: str) -> str:
    folders = [os.path.join(folder, "") for folder in sys.path if folder]
    inner = [path.removeprefix(folder) for folder in folders if path.startswith(folder)]
    return min(inner, key=len, default=os.path.basename(path)).replace(os.sep, "/")
