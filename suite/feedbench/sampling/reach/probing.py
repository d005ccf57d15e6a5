"""Traces one version of a project on small cases."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from feedbench.errors import TargetError, UnsupportedError
from feedbench.sampling.case_files import CaseFile
from feedbench.sampling.inputs import Input
from feedbench.sampling.reach.cover import Line
from feedbench.sampling.reach.model import Route
from feedbench.sampling.runner import TargetRunner
from feedbench.worker.tracing import Traced

Place = tuple[str, int]  # a file and a line's number


@dataclass
class Seen:
    """What one target ran in one dialect. `worker.tracing.Traced` explains the fields."""

    ran: set[Place] = field(default_factory=set)
    ran_by_workload: dict[str, set[Place]] = field(default_factory=dict)
    set_up: set[Place] = field(default_factory=set)
    entered: set[str] = field(default_factory=set)
    parsed: bool = False
    failed: bool = False


class Prober:
    def __init__(self, runner: TargetRunner, differing: Iterable[str]) -> None:
        self.runner = runner
        self.label = runner.target.label
        self.seen: dict[str, Seen] = defaultdict(Seen)
        self.loaded: set[str] = set()
        self.loaded_late: set[str] = set()
        self.code: dict[Place, str] = {}  # each line's function
        self.routes: dict[Line, Route] = {}
        self._differing = sorted(differing)

    def trace_table(self, inputs: Sequence[Input]) -> None:
        """Raises TargetError if it cannot be imported, or does not survive the first dialect."""
        self.runner.start()
        fatal = set()  # a hang is waited for only once in a dialect
        for input_ in (each for each in inputs if each.case.dialect not in fatal):
            seen = self.seen[input_.case.dialect]
            try:
                warm_up = input_.published if input_.varies else None
                traced = self._trace(input_.variant(1), warm_up)
            except UnsupportedError:
                continue
            except TargetError:
                if input_.case.dialect == inputs[0].case.dialect:
                    raise
                fatal.add(input_.case.dialect)
                seen.failed = True
                continue
            ran = _places(traced["ran"])
            seen.ran |= ran
            seen.ran_by_workload.setdefault(input_.case.workload, set()).update(ran)
            seen.set_up |= _places(traced["set_up"])
            seen.entered.update(traced["entered"])
            seen.parsed |= not traced["raised"]
            seen.failed |= traced["raised"]
        at_import, self.loaded_late = map(set, self.runner.start().ask("tracing.loaded_files"))
        self.loaded = at_import | self.loaded_late

    def parser_files(self) -> set[str]:
        """The differing files that a parse uses, and the imported ones in the same folders.

        In a folder whose modules are imported on demand, the others count too: they are other
        models' parsers.
        """
        entered = {file for seen in self.seen.values() for file in seen.entered}
        used = entered | {file for seen in self.seen.values() for file, _ in seen.ran}
        folders = set(map(posixpath.dirname, entered))
        on_demand = set(map(posixpath.dirname, entered & self.loaded_late))
        return {
            file
            for file in self._differing
            if file in used
            or posixpath.dirname(file) in (folders if file in self.loaded else on_demand)
        }

    def read_code(self, files: Iterable[str]) -> None:
        root = self.runner.target.root
        assert root
        present = [file for file in files if (root / file).is_file()]
        found = self.runner.start().ask("tracing.code_lines", files=present)
        self.code = {(file, line): function for file in found for line, function in found[file]}

    def find_routes(self, missed: set[Line], others: Iterable[Callable[[], Input]]) -> None:
        """Note the first of the other cases that runs each of its own lines among the missed."""
        wanted = {(line.file, line.number): line for line in missed if line.target == self.label}
        for build in others:
            if not wanted or self.runner.lost:
                return
            with suppress(TargetError, UnsupportedError):
                input_ = build()
                if wanted.keys().isdisjoint(_places(self._trace(input_.published)["ran"])):
                    continue
                # Traced again, since a line that only the first request runs is never timed.
                for place in _places(self._trace(input_.variant(1))["ran"]) & wanted.keys():
                    case = input_.case
                    self.routes[wanted.pop(place)] = Route(case.workload, case.chunk, case.dialect)

    def _trace(self, case: CaseFile, warm_up: CaseFile | None = None) -> Traced:
        first = warm_up and str(warm_up.path)
        traced: Traced = self.runner.ask(
            "tracing.trace", case, warm_up=first, files=self._differing
        )
        return traced


def _places(lines: Mapping[str, Iterable[int]]) -> set[Place]:
    return {(file, number) for file, numbers in lines.items() for number in numbers}
