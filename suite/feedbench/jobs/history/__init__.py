"""Where the nights are kept, a file for each job, and the site that is made of them."""

from feedbench.errors import Exit
from feedbench.jobs.history.document import document
from feedbench.jobs.history.model import Site
from feedbench.jobs.job import Job

JOB = Job("history", Site, document, lambda site, gate: Exit.DONE)
