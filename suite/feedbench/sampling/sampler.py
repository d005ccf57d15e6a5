"""What the two protocols share: which cells are still sampled, and the check of every parse."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Hashable, Mapping, Sequence

from msgspec.structs import replace

from feedbench.errors import ImportFailedError, ProblemKind, TargetError, UnsupportedError
from feedbench.sampling.corpus import public_message
from feedbench.sampling.inputs import Input
from feedbench.sampling.processes import Slot
from feedbench.sampling.records import Cell, Plan, Problem, Round
from feedbench.sampling.runner import TimedParse, as_sample
from feedbench.sampling.scouting import Scouting
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace


class Sampler(ABC):
    """The first target is the baseline. `on_step` is called each time a cell has had its turn."""

    def __init__(
        self,
        workspace: Workspace,
        plan: Plan,
        targets: Sequence[Target],
        scouting: Scouting,
        on_step: Callable[[], None],
    ) -> None:
        self.workspace = workspace
        self.plan = plan
        self.targets = targets
        self.scouting = scouting
        self.on_step = on_step
        # A new one each run: a fixed seed would repeat any luck in its orders and hash seeds.
        self.seed = random.getrandbits(32)
        self._dropped = {problem.cell for problem in scouting.problems}
        self._behaviours = dict(scouting.behaviours)
        self._hashes: dict[Hashable, str] = {}

    @property
    def lanes(self) -> int:
        """How many rounds run side by side."""
        return 1

    @abstractmethod
    def rounds(
        self, numbers: range, cells: Collection[Cell], in_time: Callable[[], bool]
    ) -> Generator[Round]:
        """Yield each round as it finishes. None is begun once `in_time` says no."""

    def slot(self, number: int, cpu: int | None = None) -> Slot:
        """Every process of a round has the same hash seed, and the next round has another."""
        return Slot(number, random.Random(f"{self.seed}/{number}").randrange(1, 1 << 32), cpu)

    def wanted(self, input_: Input, cells: Collection[Cell]) -> list[Target]:
        return [
            target
            for target in self.targets
            if (cell := Cell(input_.case.name, target.label)) in cells and cell not in self._dropped
        ]

    def has_dropped(self, cell: Cell) -> bool:
        return cell in self._dropped

    def record_error(
        self, round_: Round, cell: Cell, error: TargetError | UnsupportedError
    ) -> None:
        for case in (input_.case for input_ in self.scouting.inputs):
            if isinstance(error, ImportFailedError) or case.name == cell.case:
                dropped = Cell(case.name, cell.target)
                self._drop(round_, dropped, error.kind, public_message(error, case))

    def passes(self, round_: Round, cell: Cell, parse: TimedParse) -> bool:
        """Notes a fault that only a variant shows, which a partner may share like any other.

        Targets that have been wrong alike must stay alike. One that does not is dropped.
        """
        seen, output_hash = self._behaviours[cell], parse.checked["output_hash"]
        if (fault := parse.checked["fault"]) and not seen.fault:
            fault = self.workspace.anonymous(fault)
            self._behaviours[cell] = replace(seen, output_hash=output_hash, fault=fault)
            round_.behaviours.append(self._behaviours[cell])
            return True
        text = cell.case, seen.output_hash, seen.fault, parse.text.path
        if self._hashes.setdefault(text, output_hash) == output_hash:
            return True
        unsteady = "its output differs from one parse to the next, or from its partner's"
        self._drop(round_, cell, "wrong", f"{seen.fault}; {unsteady}" if seen.fault else unsteady)
        return False

    def record(
        self,
        round_: Round,
        cell: Cell,
        parses: Sequence[TimedParse],
        other_values: Sequence[Mapping[str, float]] = (),
    ) -> None:
        output_hash = self.scouting.behaviours[cell].output_hash
        round_.samples.append(as_sample(cell, round_.number, parses, output_hash, other_values))

    def _drop(self, round_: Round, cell: Cell, kind: ProblemKind, message: str) -> None:
        self._dropped.add(cell)
        round_.problems.append(Problem(cell, kind, message))
