"""Where a parser's time and memory go, and how evenly it streams."""

from feedbench.jobs.faults import faults_from_format_1
from feedbench.jobs.job import Job
from feedbench.jobs.profile.document import document
from feedbench.jobs.profile.measuring import measure_profiles, profiled_inputs
from feedbench.jobs.profile.model import USUAL_PLAN, Profiles, exit_code

JOB = Job("profile", Profiles, document, exit_code, faults_from_format_1)

__all__ = ["JOB", "USUAL_PLAN", "Profiles", "measure_profiles", "profiled_inputs"]
