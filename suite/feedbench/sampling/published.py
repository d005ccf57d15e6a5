"""The `pyperf` protocol: every sample from a pyperf worker of its own, one process at a time."""

import json
from collections.abc import Callable, Collection, Generator
from pathlib import Path

import psutil
import pyperf

from feedbench.errors import TargetError, UnsupportedError
from feedbench.sampling.inputs import Input
from feedbench.sampling.records import Build, Cell, Round
from feedbench.sampling.sampler import Sampler, Times
from feedbench.sampling.watching import Watched
from feedbench.sampling.workers import at_import, source_of
from feedbench.targets.model import Target

WARM_UPS = 2
# Not pyperf's --timeout, which crashes on Windows. Its manager would scrub the environment.
_OPTIONS = ("--processes=1", "--loops=1", f"--warmups={WARM_UPS}", "--values=1", "--copy-env")


class Published(Sampler):
    def rounds(
        self, numbers: range, cells: Collection[Cell], in_time: Callable[[], bool]
    ) -> Generator[Round]:
        for number in numbers:
            if not in_time():
                return
            round_ = Round(number)
            for given in self.inputs:
                targets = self.wanted(given, cells)
                for target in targets[::-1] if number % 2 else targets:
                    cell = Cell(given.case.name, target.label)
                    try:
                        self._sample(round_, cell, target, given)
                    except (TargetError, UnsupportedError) as error:
                        self.record_error(round_, cell, error)
                    self.on_step()
            yield round_

    def _sample(self, round_: Round, cell: Cell, target: Target, given: Input) -> None:
        job = self.workspace.new_path(".json")
        # A target's interpreter need not have these; it borrows ours if so.
        lent = {p.__name__: str(Path(p.__file__ or "").parent) for p in (psutil, pyperf)}
        order = {"source": source_of(target), "case": str(given.file), "lent_packages": lent}
        job.write_text(json.dumps(order))
        program, hash_seed = ["published", str(job), *_OPTIONS], self.hash_seed(round_.number)
        with Watched(self.workspace, target, program, self.plan.limits, hash_seed) as run:
            with at_import():
                run.reply()
            round_.builds[target.label] = Build(**run.reply())
            parses = [run.reply(given.footprint) for _ in range(WARM_UPS + 1)]
        timed = parses[-1]
        self.record(round_, cell, parses, Times(timed["cpu"], timed["elapsed"], timed["waited"]))
