"""The `pyperf` protocol: every sample from a pyperf worker of its own, one process at a time."""

import contextlib
import json
from collections.abc import Callable, Collection, Generator
from pathlib import Path

import psutil
import pyperf

from feedbench.errors import TargetError, UnsupportedError
from feedbench.sampling.inputs import Input
from feedbench.sampling.processes import WorkerProcess, WorkerSetup
from feedbench.sampling.records import Cell, Round
from feedbench.sampling.runner import TargetRunner, timed_parse
from feedbench.sampling.sampler import Sampler
from feedbench.sampling.workers import at_import, source_of
from feedbench.targets.model import Target

WARM_UPS = 2
# Not pyperf's --timeout, which crashes on Windows. Its manager would scrub the environment.
_OPTIONS = ("--processes=1", "--loops=1", f"--warmups={WARM_UPS}", "--values=1", "--copy-env")


class PyperfSampler(Sampler):
    def rounds(
        self, numbers: range, cells: Collection[Cell], in_time: Callable[[], bool]
    ) -> Generator[Round]:
        for number in numbers:
            if not in_time():
                return
            round_ = Round(number)
            for input_ in self.scouting.inputs:
                targets = self.wanted(input_, cells)
                for target in targets[::-1] if number % 2 else targets:
                    cell = Cell(input_.case.name, target.label)
                    try:
                        self._sample(round_, cell, target, input_)
                    except (TargetError, UnsupportedError) as error:
                        self.record_error(round_, cell, error)
                    self.on_step()
            yield round_

    def _sample(self, round_: Round, cell: Cell, target: Target, input_: Input) -> None:
        job = self.workspace.new_path(".json")
        # A target's interpreter need not have these; it borrows ours if so.
        lent = {p.__name__: str(Path(p.__file__ or "").parent) for p in (psutil, pyperf)}
        order = {
            "source": source_of(target),
            "case": str(input_.published.path),
            "lent_packages": lent,
        }
        job.write_text(json.dumps(order))
        text, limits = input_.published, self.plan.limits
        setup = WorkerSetup(self.workspace, target, limits, self.slot(round_.number))
        with WorkerProcess(setup, ["pyperf_worker", str(job), *_OPTIONS]) as process:
            with at_import():
                process.reply()
            parses = [timed_parse(text, process.reply(text.footprint)) for _ in range(WARM_UPS + 1)]
        if all(self.passes(round_, cell, parse) for parse in parses):
            with contextlib.closing(TargetRunner(self.workspace, target, limits)) as runner:
                self.record(
                    round_, cell, parses[-1:], runner.column_values(input_, self.plan.columns)
                )
