"""What `reproduce` stores."""

from typing import NamedTuple

from feedbench.jobs.compare.model import Record
from feedbench.result.model import Result


class Reproduction(NamedTuple):
    original: Record
    repeat: Result  # its targets have the original's labels
