"""Correctness alone: the workloads under many chunkings, and the replay of a corpus."""

from feedbench.jobs.check.document import document
from feedbench.jobs.check.measuring import check_outputs
from feedbench.jobs.check.model import Check, Outcome, exit_code
from feedbench.jobs.job import Job

JOB = Job("check", Check, document, exit_code)

__all__ = ["JOB", "Check", "Outcome", "check_outputs"]
