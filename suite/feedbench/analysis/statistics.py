"""From the log ratios of one comparison's rounds to its interval and verdict."""

import math
import statistics
from collections.abc import Sequence
from typing import Literal, NamedTuple

from scipy.special import stdtrit

Judgement = Literal["faster", "slower", "same", "unsure"]

#: The chance that a table of unchanged cases shows any `faster` or `slower`.
TABLE_ERROR_RATE = 0.05
# Most cases are decided early, so those looks get most of the error rate.
_SHARE_BY_LOOK = {4: 0.1, 8: 0.22, 10: 0.18, 12: 0.14, 14: 0.12, 18: 0.1, 24: 0.06}
_SHARE_BY_LOOK |= {32: 0.04, 44: 0.02, 70: 0.02}
#: The round counts at which a case may be decided. Even, so that each order comes equally often.
LOOKS = tuple(_SHARE_BY_LOOK)

# The mean has the narrower interval on calm rounds, and the trimmed mean among spikes. Each gets a
# share of the error rate, so both hold at once and the narrower may be taken. The shares add up to
# under 1 because, at such small rates, the trimmed mean's interval misses 1.6 times too often.
_SHARE_BY_TRIM = {0.0: 0.55, 0.2: 0.25}
# A few rounds can agree closely by luck, as when their processes all get the same memory layout.
# So with few rounds the spread is taken to be at least this, and only a large change is called.
_FEW_ROUNDS = 6
_SPREAD_OF_FEW = 0.02


class Estimate(NamedTuple):
    """Candidate over baseline. One round gives no interval."""

    ratio: float
    low: float | None
    high: float | None

    def covering(self, ratio: float) -> "Estimate":
        """With its interval stretched, if need be, to take this ratio in."""
        if self.low is None or self.high is None:
            return self
        return Estimate(self.ratio, min(self.low, ratio), max(self.high, ratio))


def error_rate(comparisons: int, rounds: int, *, fixed_count: bool = False) -> float:
    """The share of the table's error rate that one comparison may spend after this many rounds.

    A run that stops short of a look spends that look's share.
    """
    look = next((look for look in LOOKS if look >= rounds), LOOKS[-1])
    share = 1 if fixed_count else _SHARE_BY_LOOK[look]
    return TABLE_ERROR_RATE * share / comparisons


def estimate(log_ratios: Sequence[float], error_rate: float) -> Estimate:
    if len(log_ratios) == 1:
        return Estimate(math.exp(log_ratios[0]), None, None)
    reach, centre = min(
        _trimmed_mean(log_ratios, trim, error_rate * share)
        for trim, share in _SHARE_BY_TRIM.items()
    )
    reach = min(reach, 20)  # wider would only overflow
    return Estimate(math.exp(centre), math.exp(centre - reach), math.exp(centre + reach))


def resolution(spread: float, rounds: int, error_rate: float) -> float:
    """About how far an interval reaches, given the log ratios' standard deviation."""
    return _reach(spread, rounds, error_rate * _SHARE_BY_TRIM[0])


def judge(found: Estimate, margin: float) -> Judgement:
    ratio, low, high = found
    if low is None or high is None:
        return "unsure"
    if low > 1 and ratio > 1 + margin:
        return "slower"
    if high < 1 and ratio < 1 - margin:
        return "faster"
    return "same" if 1 - margin <= low and high <= 1 + margin else "unsure"


def _trimmed_mean(values: Sequence[float], trim: float, error_rate: float) -> tuple[float, float]:
    """Half the width of Tukey and McLaughlin's t interval, and its centre."""
    cut = int(trim * len(values))
    kept = sorted(values)[cut : len(values) - cut]
    winsorised = [kept[0]] * cut + kept + [kept[-1]] * cut
    mean = statistics.fmean(winsorised)
    spread = math.sqrt(sum((value - mean) ** 2 for value in winsorised) / (len(kept) - 1))
    if len(values) < _FEW_ROUNDS:
        spread = max(spread, _SPREAD_OF_FEW)
    return _reach(spread, len(kept), error_rate), statistics.fmean(kept)


def _reach(spread: float, count: int, error_rate: float) -> float:
    return float(stdtrit(count - 1, 1 - error_rate / 2)) * spread / math.sqrt(count)
