"""Several parsers in every dialect that they read, as one matrix."""

from feedbench.jobs.job import Job
from feedbench.jobs.survey.document import document
from feedbench.jobs.survey.measuring import Surveyor
from feedbench.jobs.survey.model import USUAL_PLAN, Survey, exit_code

JOB = Job("survey", Survey, document, exit_code)

__all__ = ["JOB", "USUAL_PLAN", "Survey", "Surveyor"]
