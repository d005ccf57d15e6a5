"""Runs one target, in processes that have never seen the text that they are timed on."""

import contextlib
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from feedbench import system
from feedbench.errors import ImportFailedError, TargetError, UnsupportedError
from feedbench.sampling.case_files import CaseFile
from feedbench.sampling.cycles import PROBED_REQUESTS, confirmed_cycle
from feedbench.sampling.inputs import Input
from feedbench.sampling.processes import Slot, WorkerSetup
from feedbench.sampling.programs import ProgramWorker
from feedbench.sampling.quantities import QUANTITIES
from feedbench.sampling.records import Behaviour, Build, Cell, Column, Limits, Sample
from feedbench.sampling.workers import Worker
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.worker.inspection import Inspection
from feedbench.worker.outputs import Checked
from feedbench.worker.timing import Parse

_WARM_UP_REQUESTS = 2
_PROBE_SECONDS = 0.4
_LEAST_PROBED = 12


class TimedParse(NamedTuple):
    text: CaseFile
    values: dict[str, float]
    waited: bool
    checked: Checked


class TargetRunner:
    """One target's worker. It is started when needed, and again unless its import failed."""

    def __init__(
        self,
        workspace: Workspace,
        target: Target,
        limits: Limits,
        *,
        slot: Slot | None = None,
        cancelled: threading.Event | None = None,
    ) -> None:
        self.workspace = workspace
        self.target = target
        self.timeout = limits.timeout  # for a parse; a job may shorten it to keep its budget
        self.import_error: ImportFailedError | None = None
        self._setup = WorkerSetup(
            workspace, target, limits, slot or Slot(), cancelled or threading.Event()
        )
        self._worker: Worker | None = None
        self._described: Build | None = None
        self._streams = False
        self._uses: Counter[str] = Counter()  # of each case's text, by the present worker
        self._restarts = 0
        self._cycles: dict[tuple[str, str, str], int] = {}

    @property
    def lost(self) -> bool:
        """Whether the last request ended the process."""
        return not self._worker or self._worker.closed

    @property
    def build(self) -> Build | None:
        """Covers the code that its parses so far have loaded. None if it was never imported."""
        if self._worker and not self._worker.closed:
            self._described = msgspec.convert(self._worker.ask("describe"), Build)
        return self._described and msgspec.structs.replace(self._described, streams=self._streams)

    def start(self) -> Worker:
        if self.import_error:
            raise self.import_error
        if not self._worker or self._worker.closed:
            self._uses.clear()
            try:
                self._worker = (ProgramWorker if self.target.program else Worker)(self._setup)
            except ImportFailedError as error:
                self.import_error = error
                raise
        return self._worker

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def ask(self, operation: str, on: CaseFile, **arguments: Any) -> Any:
        """As `Worker.ask`."""
        worker = self.start()
        worker.limits = msgspec.structs.replace(worker.limits, timeout=self.timeout)
        return worker.ask(operation, on, **arguments)

    def inspection(self, input_: Input) -> Inspection:
        self._uses[input_.case.name] += not input_.varies
        found: Inspection = self.ask("inspect", input_.published)
        self._streams |= bool(found["streams"])
        require_streaming(input_, found)
        return found

    def behaviour(self, input_: Input, found: Inspection) -> Behaviour:
        fault = found["checked"]["fault"]
        return Behaviour(
            Cell(input_.case.name, self.target.label),
            found["checked"]["output_hash"],
            fault and self.workspace.anonymous(fault),
            found["streams"],
            found["held_back"],
        )

    def inspect(self, input_: Input) -> Behaviour:
        """Follow the case's published text feed by feed, untimed."""
        return self.behaviour(input_, self.inspection(input_))

    def cycle(self, input_: Input) -> int:
        """How many parses in a row it takes to cover work that comes only every few requests."""
        if (key := input_.case.family) not in self._cycles:
            self._cycles[key] = 1
            if first := self._small_times(input_, _WARM_UP_REQUESTS, batch=3):
                affordable = int(_PROBE_SECONDS / min(first))
                count = next((n for n in (PROBED_REQUESTS, _LEAST_PROBED) if n <= affordable), 0)
                if count:
                    batches = (self._small_times(input_, count, batch) for batch in (1, 2))
                    self._cycles[key] = confirmed_cycle(batches)
        return self._cycles[key]

    def fresh(self, input_: Input) -> CaseFile:
        """Text for the case that the worker has not seen, with the worker warmed up for it.

        A workload with only one text gets a new worker each time. Those are warmed up by different
        numbers of requests, so that the next request is at another place in any cycle.
        """
        name, requests = input_.case.name, _WARM_UP_REQUESTS
        if not input_.varies:
            if self._uses.total():  # another case may share its text
                self.close()
            requests += self._restarts % max(self._cycles.values(), default=1)
            self._restarts += 1
        self.start()
        if not self._uses[name]:
            self._small_times(input_, requests)
        self._uses[name] += 1
        return input_.variant(self._uses[name])

    def expect_cycle(self, input_: Input, length: int) -> None:
        """Take a cycle that another runner has found."""
        self._cycles[input_.case.family] = length

    def warm_up(self, input_: Input) -> None:
        """A full-size parse, of a variant that is never timed."""
        self.ask("parse", input_.variant(-1))

    def parse(self, input_: Input) -> TimedParse:
        text = self.fresh(input_)
        return timed_parse(text, self.ask("parse", text))

    def parses(self, input_: Input) -> list[TimedParse]:
        """As many as one sample needs."""
        return [self.parse(input_) for _ in range(self.cycle(input_))]

    def sample(self, input_: Input) -> Sample:
        """For jobs that need no fresh process for each sample. Wrong output is timed too."""
        parses = self.parses(input_)
        cell = Cell(input_.case.name, self.target.label)
        return as_sample(cell, 0, parses, parses[0].checked["output_hash"])

    def column_values(self, input_: Input, columns: Sequence[Column]) -> list[dict[str, float]]:
        """From passes of their own, since both instruments slow a parse."""
        found: list[dict[str, float]] = []
        # Tracing allocations can push a slow parse past the timeout; its times still stand.
        with contextlib.suppress(TargetError, UnsupportedError):
            for _ in range(self.cycle(input_) if "memory" in columns else 0):
                used = self.ask("streaming.allocation", self.fresh(input_))
                found.append({"memory": max(used["peaks"]), "retained": used["retained"]})
            for _ in range(2 if "worst-feed" in columns else 0):
                times = self.ask("streaming.feed_times", self.fresh(input_))
                found.append({"worst-feed": max(times)})
        return found

    def _small_times(self, input_: Input, count: int, batch: int = 0) -> list[float]:
        """Empty if it cannot parse them: they need not be in a form that this target reads."""
        try:
            parse: Parse = self.ask("parse", input_.small_requests(count, batch))
        except (TargetError, UnsupportedError):
            if self.lost:
                raise
            return []
        return parse["cpu"] if system.PREFERRED_CLOCK == "cpu" else parse["elapsed"]


def require_streaming(input_: Input, found: Inspection) -> None:
    if found["streams"] is False and input_.wanted.workload.needs_streaming:
        raise UnsupportedError("it does not stream arguments")


def timed_parse(text: CaseFile, parse: Parse) -> TimedParse:
    def total(times: Sequence[float]) -> float:
        return sum(seconds * weight for seconds, weight in zip(times, text.weights, strict=True))

    values = {"cpu": total(parse["cpu"]), "elapsed": total(parse["elapsed"])}
    return TimedParse(text, values, parse["waited"], parse["checked"])


def as_sample(
    cell: Cell,
    round_: int,
    parses: Sequence[TimedParse],
    output_hash: str,
    other_values: Sequence[Mapping[str, float]] = (),
) -> Sample:
    """Each quantity reduced by its own rule, which is the same for every target."""
    measured = [*(parse.values for parse in parses), *other_values]
    values = {
        name: quantity.reduce(own)
        for name, quantity in QUANTITIES.items()
        if (own := [each[name] for each in measured if name in each])
    }
    waited = any(parse.waited for parse in parses)
    return Sample(cell, round_, values, waited, len(parses), output_hash)
