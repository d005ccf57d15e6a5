"""What every part of a night works with."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from feedbench.jobs.bisect.goal import Goal
from feedbench.jobs.bisect.measurer import Bench
from feedbench.jobs.job import Job, Model
from feedbench.jobs.nightly.model import Quantity
from feedbench.report.publishing import write_document
from feedbench.targets.model import Target

TONIGHT = "tonight"  # the label of tonight's commit in every measurement
#: The quantities that a night watches, each with the goal of a search for a rise in it.
GOALS: dict[Quantity, Goal] = {
    "time": Goal.SLOWER,
    "memory": Goal.MEMORY,
    "retained": Goal.RETAINED,
}


@dataclass(frozen=True)
class Tonight:
    bench: Bench  # its plan has the night's chunking and dialects
    key: tuple[str, str]  # the night's name and its commit
    anchor: str
    folder: Path
    notes: list[str]  # for the report; each part adds its own
    backfilled: bool

    @property
    def commit(self) -> str:
        return self.key[1]

    @cached_property
    def target(self) -> Target:
        return self.bench.commits.target(self.commit, TONIGHT)

    def against(self, commit: str) -> list[Target]:
        return [self.bench.commits.target(commit, "earlier"), self.target]

    def subfolder(self, name: str) -> Path:
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.folder / name


def save_with_reports(job: Job[Model], folder: Path, model: Model) -> None:
    job.save(folder, model)
    write_document(folder, job.document(model))
