"""What can be measured of a parse. Tables, plots and verdicts follow these definitions."""

import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

from feedbench.sampling.records import Column

#: Stands for whichever clock a case is shown in.
TIME = "time"


class Quantity(NamedTuple):
    name: str
    heading: str
    unit: str
    #: From the values of a round's parses to its sample.
    reduce: Callable[[Sequence[float]], float]
    #: The `--column` that asks for it; None if it is always measured.
    column: Column | None = None
    #: Smaller values count as this one in a ratio, since no server would notice the difference.
    floor: float = 0.0
    least_margin: float = 0.0


QUANTITIES = {
    quantity.name: quantity
    for quantity in (
        # The mean, since a server pays for the work that comes only every few requests as well.
        Quantity("cpu", "CPU time", "second", statistics.fmean),
        Quantity("elapsed", "Elapsed time", "second", statistics.fmean),
        Quantity("memory", "Peak memory", "byte", max, "memory", 4096, 0.05),
        Quantity("retained", "Left behind", "byte", statistics.fmean, "memory", 4096, 0.05),
        Quantity("worst-feed", "Worst feed", "second", min, "worst-feed", 1e-5, 0.25),
    )
}


def asked_for(columns: Sequence[Column]) -> list[Quantity]:
    return [quantity for quantity in QUANTITIES.values() if quantity.column in columns]
