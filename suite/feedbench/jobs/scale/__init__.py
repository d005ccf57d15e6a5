"""How a parser's cost grows with the size of its input."""

from feedbench.jobs.scale.findings import exit_code, report, write
from feedbench.jobs.scale.measuring import FILE, load, measure_scaling, planned_ladders

__all__ = ["FILE", "exit_code", "load", "measure_scaling", "planned_ladders", "report", "write"]
