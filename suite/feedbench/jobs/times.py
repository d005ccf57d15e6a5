"""Reduces the samples of a target that is timed alone, as in `scale` and `profile`, to one time."""

from collections.abc import Sequence

from feedbench.sampling.records import Clock, Sample

_COARSE_TICK = 0.016
_MOSTLY_ASLEEP = 10  # elapsed over CPU time, beyond what a crowded machine explains


def waits(samples: Sequence[Sample], clock: Clock) -> bool:
    """Whether the target sleeps or blocks, which CPU time does not show."""
    if clock == "cpu":
        return all(sample.waited for sample in samples)
    return all(
        sample.values["elapsed"] > (sample.values["cpu"] + _COARSE_TICK) * _MOSTLY_ASLEEP
        for sample in samples
    )


def typical_seconds(samples: Sequence[Sample], clock: Clock, asleep: bool) -> float:
    """The least, since each sample is an average over requests already and noise only adds."""

    def seconds(cpu: float, elapsed: float) -> float:
        if asleep:
            return elapsed
        # Other processes stretch long parses more than short ones, which would bend a curve.
        return cpu if clock == "cpu" else min(elapsed, cpu + _COARSE_TICK)

    return min(seconds(each.values["cpu"], each.values["elapsed"]) for each in samples)
