"""What the samplers have in common: py-spy for Python, pprof for Go and perf for Rust."""

import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

SAMPLES_A_SECOND = 1000
FEWEST_SAMPLES = 20

# CPU time, because a worker that is kept waiting shows the same stack over and over.
_CPU_SECONDS = 0.9
_MOST_SECONDS = 4


class SamplerError(Exception):
    """A sampler gave no stacks. The message says why, and becomes a note of the report."""


class RawFrame(NamedTuple):
    path: str
    name: str
    line: int


#: How often each stack was seen. Its outermost frame comes first.
RawStacks = Counter[tuple[RawFrame, ...]]

#: Runs whole parses, since a part would favour one end of the stream. It returns their CPU time,
#: or None when it has no more.
Parses = Callable[[], float | None]


def parse_enough(parses: Parses) -> None:
    ran, end = 0.0, time.monotonic() + _MOST_SECONDS
    while ran < _CPU_SECONDS and time.monotonic() < end and (more := parses()) is not None:
        ran += more


def reason(said: bytes, status: int) -> str:
    """Why a sampler failed, in one line."""
    return " ".join(said.decode(errors="replace").split())[:200] or f"it exited with {status}"
