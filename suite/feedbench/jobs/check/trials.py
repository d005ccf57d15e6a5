"""One way of feeding a workload to a target, and what came of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from feedbench.errors import ProblemKind, TargetError, UnsupportedError
from feedbench.sampling.inputs import Input, build_input
from feedbench.sampling.lasting import LastingWorker
from feedbench.sampling.records import Plan
from feedbench.targets.workspace import Workspace
from feedbench_workloads import Turn, Workload

Verdict = Literal["right"] | ProblemKind

#: Small enough to feed a quadratic parser one character at a time.
SWEEP_SIZE = 2 << 10
_SWEEP_CHUNKS = ("1", "tokens", "7", "16", "tags:16", "random")


class Trial(NamedTuple):
    workload: Workload
    size: int
    chunk: str
    flipped: bool = False  # `stream_tools` is the opposite of what the workload says

    def turns(self) -> list[Turn]:
        return [
            replace(turn, stream_tools=turn.stream_tools != self.flipped)
            for turn in self.workload.build(self.size)
        ]

    def of(self, turn: Turn) -> "Trial":
        """This trial with one of its turns, or an edited one, in place of them all."""
        return Trial(replace(self.workload, build=lambda _: [turn]), self.size, self.chunk)

    def input(self, workspace: Workspace) -> Input:
        workload = replace(self.workload, build=lambda _: self.turns())
        return build_input(workspace, workload, self.size, self.chunk)


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    message: str = ""
    output_hash: str | None = None
    streamed_matches: bool | None = None


def sweep_chunks(plan: Plan) -> list[str]:
    return list(dict.fromkeys(["whole", *(plan.chunks or _SWEEP_CHUNKS)]))


def planned_trials(workload: Workload, plan: Plan, usual_chunks: Sequence[str]) -> Iterator[Trial]:
    """The simplest first, since the first to fail is the one that is shown."""
    small = min(SWEEP_SIZE, *plan.sizes)
    sweep = dict.fromkeys([*sweep_chunks(plan), workload.chunking or "whole"])
    for flipped in (False, True):
        yield from (Trial(workload, small, chunk, flipped) for chunk in sweep)
    usual = [workload.chunking] if workload.chunking else usual_chunks
    for size in sorted(set(plan.sizes) - {small}):
        yield from (Trial(workload, size, chunk) for chunk in dict.fromkeys(["whole", *usual]))


def attempt(worker: LastingWorker, given: Input, cuts: list[int] | None = None) -> Outcome:
    try:
        found = worker.ask("checking.examine", given, cuts=cuts)
    except (TargetError, UnsupportedError) as error:
        return Outcome(error.kind, str(error))
    difference = worker.workspace.anonymous(found.pop("difference") or "")
    return Outcome("wrong" if difference else "right", difference, **found)
