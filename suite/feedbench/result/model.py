"""Everything that a run found. Analysis and reports need nothing else."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from msgspec import Meta, Struct

from feedbench import __version__, system
from feedbench.sampling.machine import Machine, describe_machine
from feedbench.sampling.records import (
    Behaviour,
    Build,
    Case,
    Cell,
    Clock,
    Plan,
    Problem,
    Round,
    Sample,
)
from feedbench.targets.model import Identity, Target
from feedbench.worker.clocks import LEAST_WAIT

_WAITING_SAMPLES = 0.25  # waits in fewer than this share are the machine's doing: a page read in


class Result(Struct, kw_only=True):
    feedbench: str = __version__
    started: str  # UTC, ISO 8601
    plan: Plan
    targets: Annotated[list[Identity], Meta(min_length=1)]  # the baseline first
    cases: Annotated[list[Case], Meta(min_length=1)]
    machine: Machine
    other_machines: list[Machine] = []  # where merged shards ran on several kinds
    platforms: list[str] = []  # all that were merged into one table with this one
    clock: Clock  # the one shown, unless a target waits
    lanes: int
    # A sample is a server's cost for unseen text; in format 1, the least of repeated parses.
    method: Literal["server", "least"] = "server"
    # The cases that share one error rate, where they are more than this result's own.
    table_size: Annotated[int, Meta(gt=0)] | None = None
    complete: bool = False
    seconds: float = 0.0
    builds: dict[str, Build] = {}
    problems: list[Problem] = []
    behaviours: list[Behaviour] = []
    samples: list[Sample] = []

    @classmethod
    def begun(
        cls, plan: Plan, targets: Sequence[Target], cases: list[Case], lanes: int = 1
    ) -> Self:
        """The result of a run that starts now, on this machine."""
        return cls(
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            plan=plan,
            targets=[target.identity for target in targets],
            cases=cases,
            machine=describe_machine(plan.protocol),
            clock=system.PREFERRED_CLOCK if plan.protocol == "paired" else "elapsed",
            lanes=lanes,
        )

    @property
    def baseline(self) -> Identity:
        return self.targets[0]

    @property
    def candidates(self) -> list[Identity]:
        return self.targets[1:]

    @property
    def rounds(self) -> int:
        return len({sample.round for sample in self.samples})

    def add(self, round_: Round) -> None:
        self.samples += round_.samples
        if round_.behaviours:
            by_cell = {each.cell: each for each in (*self.behaviours, *round_.behaviours)}
            self.behaviours = list(by_cell.values())
        known = self.problem_by_cell()
        self.problems += {p.cell: p for p in round_.problems if p.cell not in known}.values()

    def problem_by_cell(self) -> dict[Cell, Problem]:
        return {problem.cell: problem for problem in self.problems}

    def samples_by_cell(self) -> defaultdict[Cell, list[Sample]]:
        found: defaultdict[Cell, list[Sample]] = defaultdict(list)
        for sample in sorted(self.samples, key=lambda sample: sample.round):
            found[sample.cell].append(sample)
        return found

    def clock_by_case(self) -> dict[str, Clock]:
        """CPU time cannot see a wait, so a case in which any target waits is in elapsed time."""
        clocks = {case.name: self.clock for case in self.cases}
        totals = Counter(sample.cell for sample in self.samples)
        for cell, waits in Counter(each.cell for each in self.samples if _waited(each)).items():
            if waits > _WAITING_SAMPLES * totals[cell]:
                clocks[cell.case] = "elapsed"
        return clocks


def _waited(sample: Sample) -> bool:
    return sample.waited and sample.seconds("elapsed") > sample.seconds("cpu") * (1 + LEAST_WAIT)
