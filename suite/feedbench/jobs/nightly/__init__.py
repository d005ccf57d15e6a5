"""One night's job: tonight's commit against earlier ones, all measured on tonight's machine."""

from feedbench.errors import Exit
from feedbench.jobs.job import Job
from feedbench.jobs.nightly.document import document
from feedbench.jobs.nightly.model import Night

_EXIT_CODES = {"failed": Exit.TARGET_FAILED, "regressed": Exit.GATE_TRIPPED}

JOB = Job("nightly", Night, document, lambda night, gate: _EXIT_CODES.get(night.state, Exit.DONE))
