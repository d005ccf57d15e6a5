"""From a parser's times at doubling sizes to its exponent and verdict.

The verdict looks at the cost of one character, which is level for a linear parser. Caches, page
faults and the allocator lift it in steps, by a few nanoseconds, and then it is level again. A
superlinear term lifts it at every doubling, and without bound.
"""

import math
import statistics
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from scipy.special import stdtrit

#: How many of the largest sizes the exponent is fitted to. Fewer give no verdict.
FITTED_SIZES = 4

#: Moving a character through main memory, and faulting its page in, costs less than this.
_MEMORY_COST = 10e-9
#: The factor by which a character's cost must have grown, by how many doublings in a row it rose.
_PROOF = {1: 8.0, 2: 4.0, 3: 2.0}
_RISING = 1.12  # the exponent from which a doubling counts as a rise; n log n stays under it
_STILL_RISING = 1.25  # the same for the last doubling, since a cache's effect would be flattening
#: A quadratic term adds twice as much to a character's cost at each doubling. Nothing else does
#: so three times in a row, and therefore less growth is proof.
_PROOF_OF_QUADRATIC = 1.25
_ABOUT_TWICE = 1.5, 4.0  # it is more than twice while the copied text outgrows a cache
#: A cost that has risen by this factor over the last three sizes puts a curve in doubt.
_SUSPECT = 1.12
_SUSPECT_IF_STEADY = 1.04  # enough if it rose at each of them
_BEYOND_DOUBT = 2  # times the proof


class Point(NamedTuple):
    characters: int
    seconds: float

    @property
    def cost(self) -> float:
        return self.seconds / self.characters


class Exponent(NamedTuple):
    """The k in time ~ size^k, with its 95% interval."""

    value: float
    low: float
    high: float


def fit_exponent(points: Sequence[Point]) -> Exponent:
    """Least squares on log-log axes. A curve that still bends gets a wide interval."""
    xs = [math.log(point.characters) for point in points[-FITTED_SIZES:]]
    ys = [math.log(point.seconds) for point in points[-FITTED_SIZES:]]
    # scipy.stats has this fit too, but takes longer to import than a small run takes to measure.
    slope, intercept = statistics.linear_regression(xs, ys)
    squares = sum((y - slope * x - intercept) ** 2 for x, y in zip(xs, ys, strict=True))
    freedom = len(xs) - 2
    error = math.sqrt(squares / freedom / (statistics.pvariance(xs) * len(xs)))
    reach = float(stdtrit(freedom, 0.975)) * error
    return Exponent(slope, slope - reach, slope + reach)


def cost_rise(points: Sequence[Point]) -> float:
    """What the verdict rests on: a character's last cost, over its least in the last five sizes."""
    return points[-1].cost / min(point.cost for point in points[-5:])


def is_superlinear(points: Sequence[Point]) -> bool:
    return _evidence(points) >= 1


def in_doubt(points: Sequence[Point]) -> bool:
    """Whether a character's cost has lately risen, but not so far as to settle the matter."""
    costs = [point.cost for point in points[-3:]]
    steady = all(after - before > _MEMORY_COST for before, after in pairwise(costs))
    suspect = min(costs) * (_SUSPECT_IF_STEADY if steady else _SUSPECT)
    rose = costs[-1] > max(suspect, min(costs) + _MEMORY_COST / 4)
    return rose and _evidence(points) < _BEYOND_DOUBT


def last_exponent(points: Sequence[Point]) -> float:
    """The exponent to expect of the next doubling, and at least 1."""
    return max(_exponent(*points[-2:]), 1.0) if len(points) > 1 else 1.0


def size_at(seconds: float, points: Sequence[Point]) -> int:
    """The characters at which a parse takes this long: between two sizes, or beyond them all."""
    if points[0].seconds >= seconds:
        return points[0].characters
    for before, after in pairwise(points):
        if before.seconds < seconds <= after.seconds:
            return _extended(before, _exponent(before, after), seconds)
    return _extended(points[-1], last_exponent(points) if is_superlinear(points) else 1, seconds)


def _evidence(points: Sequence[Point]) -> float:
    """The growth of a character's cost, as a share of what would prove it superlinear."""
    rise = cost_rise(points)
    if points[-1].cost * (1 - 1 / rise) < _MEMORY_COST:
        return 0.0
    if _looks_quadratic(points[-4:]):
        return rise / _PROOF_OF_QUADRATIC
    steps = [_exponent(*pair) for pair in pairwise(points[-4:])][::-1]
    if steps[0] < _STILL_RISING:
        return 0.0
    in_a_row = next((n for n, step in enumerate(steps) if step < _RISING), len(steps))
    return rise / _PROOF[in_a_row]


def _looks_quadratic(points: Sequence[Point]) -> bool:
    rises = [after.cost - before.cost for before, after in pairwise(points)]
    low, high = _ABOUT_TWICE
    return rises[0] > _MEMORY_COST and all(low * a < b < high * a for a, b in pairwise(rises))


def _exponent(before: Point, after: Point) -> float:
    return math.log(after.seconds / before.seconds, after.characters / before.characters)


def _extended(point: Point, exponent: float, seconds: float) -> int:
    return round(point.characters * math.pow(seconds / point.seconds, 1 / exponent))
