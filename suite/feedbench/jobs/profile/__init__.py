"""Where a parser's time and memory go, and what a streaming client feels of it."""

from feedbench.jobs.profile.findings import exit_code, report, write
from feedbench.jobs.profile.measuring import FILE, load, measure_profiles, planned_input

__all__ = ["FILE", "exit_code", "load", "measure_profiles", "planned_input", "report", "write"]
