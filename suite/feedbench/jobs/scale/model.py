"""What `scale` stores."""

from typing import Any

from msgspec import field

from feedbench.jobs.faults import Fault, faults_from_format_1
from feedbench.result.model import Result
from feedbench.sampling.records import Cell, Plan, Sample

#: The budget is for each curve. At this one, a linear parser's curves take about a minute in all.
USUAL_PLAN = Plan(workloads=["standard", "hostile"], sizes=[16 << 20], chunks=["16"], budget=2.5)

#: Dear feeds keep a parser to sizes at which a quadratic term is still lost among them. Wide
#: chunks make fewer feeds, so a second look with these reaches much further.
WIDE_CHUNKS = "tags:512"


class Scaling(Result, kw_only=True):
    """Its cases are the sizes that were reached."""

    wide_samples: list[Sample] = field(default_factory=list)  # of the second looks
    faults: list[tuple[Cell, Fault]] = field(default_factory=list)  # at most one for each curve


def from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """It kept the second looks among the other samples, as round 1."""
    fields = faults_from_format_1(fields)
    return fields | {
        "samples": [each for each in fields["samples"] if not each["round"]],
        "wide_samples": [each | {"round": 0} for each in fields["samples"] if each["round"]],
    }
