"""How a parser's cost grows with the size of its input."""

from feedbench.jobs.job import Job
from feedbench.jobs.scale.curves import Curve, curves, exit_code
from feedbench.jobs.scale.document import document
from feedbench.jobs.scale.leads import profile_command, profile_plan
from feedbench.jobs.scale.measuring import measure_scaling, planned_ladders
from feedbench.jobs.scale.model import USUAL_PLAN, Scaling, from_format_1

JOB = Job("scale", Scaling, document, exit_code, from_format_1)

__all__ = [
    "JOB",
    "USUAL_PLAN",
    "Curve",
    "Scaling",
    "curves",
    "measure_scaling",
    "planned_ladders",
    "profile_command",
    "profile_plan",
]
