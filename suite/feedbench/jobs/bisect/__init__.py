"""Finds the commit that made a parser slower, faster or wrong. Start at `measuring.bisect`."""

from feedbench.errors import Exit
from feedbench.jobs.bisect.document import document
from feedbench.jobs.bisect.model import Bisection
from feedbench.jobs.job import Job

JOB = Job("bisect", Bisection, document, lambda found, gate: Exit.DONE)
