"""What `scale` stores."""

from typing import Any

from msgspec import field

from feedbench.jobs.faults import Fault, faults_from_format_1
from feedbench.result.model import Result
from feedbench.sampling.records import Cell, Plan, Sample

#: The budget is for each curve.
USUAL_PLAN = Plan(workloads=["standard", "hostile"], sizes=[16 << 20], chunks=["16"], budget=2.5)

#: A parser with slow feeds uses up its budget at sizes where a quadratic term is still too small to
#: see. Wide chunks make fewer feeds, so it is measured again with these and gets much further.
WIDE_CHUNKS = "tags:512"

_MOST_CHARACTERS = 1 << 40
_LEAST_SECONDS, _MOST_SECONDS = 1e-10, 1e9


class Scaling(Result, kw_only=True):
    """Its cases are the sizes that were reached."""

    wide_samples: list[Sample] = field(default_factory=list)  # in `WIDE_CHUNKS`
    faults: list[tuple[Cell, Fault]] = field(default_factory=list)  # at most one for each curve

    def __post_init__(self) -> None:
        """Refuses a damaged file, whose curves could not be fitted."""
        reached: dict[tuple[str, str, str], int] = {}
        for case in self.cases:
            ladder = case.workload, case.dialect, case.chunk
            if not reached.get(ladder, 0) < case.characters < _MOST_CHARACTERS:
                raise ValueError("its sizes do not rise")
            reached[ladder] = case.characters
        samples = self.samples + self.wide_samples
        times = (each.values[clock] for each in samples for clock in ("cpu", "elapsed"))
        if not all(_LEAST_SECONDS < seconds < _MOST_SECONDS for seconds in times):
            raise ValueError("it holds a time that no parse takes")


def from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """It kept the samples in wide chunks among the others, as round 1."""
    fields = faults_from_format_1(fields)
    return fields | {
        "samples": [each for each in fields["samples"] if not each["round"]],
        "wide_samples": [each | {"round": 0} for each in fields["samples"] if each["round"]],
    }
