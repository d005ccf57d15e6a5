"""One pass for each instrument, so that none disturbs another, and each on unseen text."""

import contextlib
import json
import time
from collections.abc import Iterator
from typing import Any

import msgspec

from feedbench import system
from feedbench.errors import UnsupportedError
from feedbench.jobs.profile.model import Latency, Profile
from feedbench.jobs.profile.program_stacks import attribute_program
from feedbench.jobs.profile.stacks import attribute, root_of
from feedbench.jobs.times import typical_seconds, waits
from feedbench.sampling.inputs import Input
from feedbench.sampling.runner import TargetRunner
from feedbench.worker import streaming
from feedbench.worker.inspection import Inspection

_MOST_PASSES = 7
_PASSES_SECONDS = 0.3


def profile_of(runner: TargetRunner, input_: Input, seen: Inspection) -> Profile:
    """A figure that the target cannot give, as a program may not, is None."""

    def optional(operation: str) -> Any:
        with contextlib.suppress(UnsupportedError):
            return runner.ask(operation, runner.fresh(input_))

    runner.close()  # a process's peak size never falls, so this is measured first and in a new one
    pid = runner.start().pid
    after_import, text = system.peak_resident(pid), runner.fresh(input_)
    try:
        runner.ask("streaming.discard", text)
    except UnsupportedError:
        runner.ask("parse", text)
    resident_peak = system.peak_resident(pid)
    runner.cycle(input_)
    samples = [runner.sample(input_) for _ in _passes(least=1)]
    asleep = waits(samples, system.PREFERRED_CLOCK)
    seconds = typical_seconds(samples, system.PREFERRED_CLOCK, asleep)
    latency = None
    if all(passes := [optional("streaming.feed_times") for _ in _passes(least=3)]):
        case = json.loads(input_.published.path.read_bytes())
        latency = msgspec.convert(streaming.latency(case, passes), Latency)
    allocation, held = optional("streaming.allocation"), optional("streaming.held_back")
    is_python = not runner.target.program
    code = (attribute if is_python else attribute_program)(runner, input_)
    return Profile(
        target=runner.target.label,
        dialect=input_.case.dialect,
        root=root_of(runner.target),
        seconds=seconds,
        is_python=is_python,
        functions=code.functions,
        stacks=code.stacks,
        unsampled=code.unsampled,
        latency=latency,
        allocated_along=allocation and allocation["peaks"],
        held_along=held,
        most_held=None if held else seen["held_back"],
        resident_after_import=after_import,
        resident_peak=resident_peak,
    )


def _passes(least: int) -> Iterator[int]:
    end = time.monotonic() + _PASSES_SECONDS
    for number in range(_MOST_PASSES):
        if number < least or time.monotonic() < end:
            yield number
