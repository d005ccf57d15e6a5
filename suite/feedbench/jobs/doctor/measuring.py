"""Reads this machine's settings, and measures identical code against itself."""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator

import psutil

from feedbench.analysis.comparison import comparisons
from feedbench.analysis.statistics import LOOKS, error_rate, resolution
from feedbench.errors import TargetError
from feedbench.jobs.doctor.model import STANDARD_CASES, Check, Examination
from feedbench.pipeline import measure
from feedbench.progress import Progress
from feedbench.result.model import Result
from feedbench.sampling.machine import Machine
from feedbench.sampling.planning import planned_inputs
from feedbench.sampling.records import Plan
from feedbench.targets.resolve import resolve_all
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace
from feedbench.units import count

_PROBE = Plan(
    workloads=["buffered", "streamed", "many-calls", "unbroken-line"],
    sizes=[32 << 10],
    chunks=["16"],
    samples=12,
)
_QUICK_ROUNDS = 12
_BUSY_PERCENT = 15


def examine(progress: Progress) -> Examination:
    load = _load()  # before we add to it
    result = _compare_identical_code(progress)
    spread = statistics.median(statistics.stdev(c.log_ratios) for c in comparisons(result))
    resolutions = {
        rounds: resolution(spread, rounds, error_rate(STANDARD_CASES, rounds))
        for rounds in (_QUICK_ROUNDS, LOOKS[-1])
    }
    noise = _noise(spread, resolutions[LOOKS[-1]], result.plan.margin)
    checks = [load, *_tuning(), *_power(result.machine), _clock(result), noise]
    return Examination(checks, spread, resolutions)


def _compare_identical_code(progress: Progress) -> Result:
    with Workspace() as workspace:
        targets = resolve_all([Spec("rescan")] * 2, workspace)
        plan, inputs = planned_inputs(workspace, _PROBE, targets)
        result = measure(workspace, plan, targets, inputs, progress=progress)
    if result.problems:
        raise TargetError(f"a built-in parser cannot run here: {result.problems[0].message}")
    return result


def _load() -> Check:
    percent = psutil.cpu_percent(interval=0.3)
    state = f"{percent:.0f}% of {count(psutil.cpu_count() or 1, 'CPU')} in use"
    remedy = "Stop other programs. Verdicts stay right beside them, but take longer."
    return Check("load", state, remedy if percent > _BUSY_PERCENT else "")


def _tuning() -> Iterator[Check]:
    shown = subprocess.run(
        [sys.executable, "-m", "pyperf", "system", "show"],
        capture_output=True,
        text=True,
        env=os.environ | {"LC_ALL": "C"},
    ).stdout
    state, _, advice = shown.partition("Warnings\n")[0].partition("Advices\n")
    for check, topic in (("governor", "CPU scaling governor"), ("turbo", "Turbo Boost")):
        lines = re.compile(rf"^{topic}.*?: (.*)", re.MULTILINE)
        remedy = "".join(
            f"{line}: sudo python -m pyperf system tune" for line in lines.findall(advice)
        )
        yield Check(check, "; ".join(lines.findall(state)) or "not exposed here", remedy)


def _power(machine: Machine) -> Iterator[Check]:
    if machine.cpu_quota is None:
        yield Check("CPU quota", "none")
    else:
        remedy = "Give the container a whole CPU: at its quota it is paused in mid-parse."
        yield Check(
            "CPU quota", f"{machine.cpu_quota:g} CPUs", remedy if machine.cpu_quota < 1 else ""
        )
    if machine.on_battery:
        yield Check("battery", "in use", "Plug the machine in: on battery, clock speeds vary.")
    else:
        yield Check("battery", "not in use")


def _clock(result: Result) -> Check:
    name, shown = ("process_time", "CPU") if result.clock == "cpu" else ("perf_counter", "elapsed")
    read = getattr(time, name)
    start = read()
    while not (tick := read() - start):  # a clock may claim a finer tick than it has
        pass
    remedy = "Use --protocol pyperf, which takes elapsed time, or larger sizes."
    return Check(
        "clock", f"{shown} time, in steps of {tick * 1e6:.1f} µs", remedy if tick > 1e-4 else ""
    )


def _noise(spread: float, finest: float, margin: float) -> Check:
    state = f"identical code differs by {spread:.1%} from round to round"
    remedy = f"Use a quieter machine, or --margin {finest * 2:.0%}: many cases will end unsure."
    return Check("noise", state, remedy if finest > margin else "")
