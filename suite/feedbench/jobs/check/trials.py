"""One way of feeding a workload to a target, and what came of it."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from feedbench.errors import ProblemKind, TargetError, TimedOutError, UnsupportedError
from feedbench.jobs.check.model import Feeding
from feedbench.sampling.inputs import Input, Wanted
from feedbench.sampling.runner import TargetRunner
from feedbench.targets.workspace import Workspace
from feedbench_workloads import Turn, Workload

_TURN = re.compile(r"^turn \d+, ")


class Attempt(NamedTuple):
    verdict: Literal["right"] | ProblemKind
    message: str
    seconds: float
    output_hash: str | None = None
    streams: bool | None = None
    timed_out: bool = False

    @property
    def is_faulty(self) -> bool:
        return self.verdict in ("wrong", "failed")

    @property
    def symptom(self) -> str:
        """A message's first word is the exception, or the part of the output that differs."""
        return re.split(r"\W", _TURN.sub("", self.message), maxsplit=1)[0]


def fed_turns(wanted: Wanted, feeding: Feeding) -> list[Turn]:
    return [
        replace(turn, stream_tools=turn.stream_tools != feeding.stream_tools_reversed)
        for turn in wanted.workload.turns(feeding.size, wanted.dialect)
    ]


def trial_input(
    workspace: Workspace, wanted: Wanted, feeding: Feeding, turns: Sequence[Turn] = ()
) -> Input:
    """With `turns`, those stand in for the workload's own."""

    def build(size: int) -> Sequence[Turn]:
        return turns or fed_turns(wanted, Feeding(size, "", feeding.stream_tools_reversed))

    workload = Workload(wanted.workload.name, build)
    fed = wanted._replace(workload=workload, size=feeding.size, chunk=feeding.chunk)
    return Input(workspace, fed)


def attempt(runner: TargetRunner, input_: Input) -> Attempt:
    began = time.monotonic()
    try:
        runner.start()
        began = time.monotonic()  # or a slow import would pass for a slow parse
        seen = runner.inspect(input_)
    except (TargetError, UnsupportedError) as error:
        timed_out = isinstance(error, TimedOutError)
        return Attempt(error.kind, str(error), time.monotonic() - began, timed_out=timed_out)
    seconds = time.monotonic() - began
    return Attempt(
        "wrong" if seen.fault else "right",
        seen.fault or "",
        seconds,
        seen.output_hash,
        seen.streams,
    )
