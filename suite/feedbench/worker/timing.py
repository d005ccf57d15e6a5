"""The one timed loop. It does what a server does with a request."""

import gc
from collections.abc import Iterator
from itertools import chain
from typing import Any, TypedDict

from feedbench.worker import clocks, outputs
from feedbench.worker.adapters import Adapter, Log, stand_ins
from feedbench.worker.cases import CaseData, Request, requests
from feedbench.worker.session import Session

SHORTEST_TIME = 1e-7  # a clock may not tick at all during a parse, and ratios need more than zero


class Parse(TypedDict):
    """One timed pass over a case. Its times are in seconds, one for each turn."""

    cpu: list[float]
    elapsed: list[float]
    waited: bool
    checked: outputs.Checked


def parse(session: Session, case: str) -> Parse:
    return timed(session.adapter, session.case(case))


def timed(adapter: Adapter, case: CaseData) -> Parse:
    laps: list[clocks.Lap] = []

    def logs() -> Iterator[Log]:
        for request in requests(adapter, case):
            log: Log = []
            set_aside_heap()
            with stand_ins.guard():
                stopwatch = clocks.Stopwatch()
                serve(adapter, request, log)
                laps.append(stopwatch.lap())
            yield log

    checked = outputs.check(case, logs(), adapter.confirms_calls)
    asleep, busy = sum(lap.asleep for lap in laps), sum(lap.cpu for lap in laps)
    return {
        "cpu": [max(lap.cpu, SHORTEST_TIME) for lap in laps],
        "elapsed": [max(lap.elapsed, SHORTEST_TIME) for lap in laps],
        "waited": asleep > clocks.LEAST_WAIT * busy,
        "checked": checked,
    }


def set_aside_heap() -> None:
    """Leave the collector only what the coming request makes, as a server that freezes does."""
    gc.collect()
    gc.freeze()


def serve(adapter: Adapter, request: Request, log: Log) -> None:
    """All that is timed: the parse, the reading of its events, and the freeing of its garbage."""
    adapter.relay(chain.from_iterable(_returns(request)), log)
    gc.collect()


def _returns(request: Request) -> Iterator[Any]:
    """Lazy, so that each feed's events are read and dropped before the next feed."""
    start, pieces = request
    feed, finish = start()
    yield from map(feed, pieces)
    yield finish()
