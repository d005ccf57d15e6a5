"""What the two protocols share: the order of turns, and the judgement of each outcome."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Sequence
from typing import NamedTuple

from feedbench.errors import ImportFailedError, ProblemKind, TargetError, UnsupportedError
from feedbench.sampling.corpus import public_message
from feedbench.sampling.inputs import Input
from feedbench.sampling.records import Cell, Plan, Problem, Round, Sample
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.worker.timing import Parse


class Times(NamedTuple):
    cpu: float
    elapsed: float
    waited: bool


class Sampler(ABC):
    """The first target is the baseline. `on_step` is called each time a cell has had its turn."""

    def __init__(
        self,
        workspace: Workspace,
        plan: Plan,
        targets: Sequence[Target],
        inputs: Sequence[Input],
        on_step: Callable[[], None],
    ) -> None:
        self.workspace = workspace
        self.plan = plan
        self.targets = targets
        self.inputs = inputs
        self.on_step = on_step
        # A new one each run: a fixed seed would repeat any luck in its orders and hash seeds.
        self.seed = random.getrandbits(32)
        self._dropped: set[Cell] = set()
        self._first: dict[Cell, Parse] = {}

    @property
    def lanes(self) -> int:
        """How many rounds run side by side."""
        return 1

    @abstractmethod
    def rounds(
        self, numbers: range, cells: Collection[Cell], in_time: Callable[[], bool]
    ) -> Generator[Round]:
        """Yield each round as it finishes. None is begun once `in_time` says no."""

    def hash_seed(self, number: int) -> dict[str, str]:
        """The same for every process of a round, and another in the next."""
        seed = random.Random(f"{self.seed}/{number}").randrange(1, 1 << 32)
        return {"PYTHONHASHSEED": str(seed)}

    def wanted(self, given: Input, cells: Collection[Cell]) -> list[Target]:
        return [
            target
            for target in self.targets
            if (cell := Cell(given.case.name, target.label)) in cells and cell not in self._dropped
        ]

    def record_error(
        self, round_: Round, cell: Cell, error: TargetError | UnsupportedError
    ) -> None:
        for case in (given.case for given in self.inputs):
            if isinstance(error, ImportFailedError) or case.name == cell.case:
                dropped = Cell(case.name, cell.target)
                self._drop(round_, dropped, error.kind, public_message(error, case))

    def record(self, round_: Round, cell: Cell, parses: Sequence[Parse], times: Times) -> None:
        """Keep these times as a sample, if every parse, warm-ups included, came out right."""
        if fault := self._fault(cell, parses):
            self._drop(round_, cell, "wrong", self.workspace.anonymous(fault))
            return
        round_.samples.append(
            Sample(cell, round_.number, *times, len(parses), parses[0]["output_hash"])
        )

    def _fault(self, cell: Cell, parses: Sequence[Parse]) -> str | None:
        first = self._first.setdefault(cell, parses[0])
        for parse in parses:
            if parse["difference"]:
                return parse["difference"]
            if parse["output_hash"] != first["output_hash"]:
                return "its output differs from one parse to the next"
        baseline = self._first.get(Cell(cell.case, self.targets[0].label), first)
        if broken := set(first["misread"]) - set(baseline["misread"]):
            return (
                f"it misreads {len(broken)} of the turns that the baseline reads;"
                " feedbench check --corpus shows them"
            )
        return None

    def _drop(self, round_: Round, cell: Cell, kind: ProblemKind, message: str) -> None:
        self._dropped.add(cell)
        round_.problems.append(Problem(cell, kind, message))
