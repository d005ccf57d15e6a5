"""How fit this machine is for measuring. It reads settings and changes none."""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass

import psutil
from rich.console import Group

from feedbench.analysis.comparison import comparisons
from feedbench.analysis.statistics import LOOKS, error_rate, resolution
from feedbench.errors import TargetError
from feedbench.pipeline import measure
from feedbench.progress import Progress
from feedbench.report import pages
from feedbench.report.output import Report
from feedbench.report.terminal import grid, plain
from feedbench.result.model import Result
from feedbench.sampling.inputs import planned_inputs
from feedbench.sampling.machine import Machine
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
_STANDARD_CASES = 12
_QUICK_ROUNDS = 12
_BUSY_PERCENT = 15


@dataclass(frozen=True)
class Finding:
    check: str
    state: str
    remedy: str = ""  # empty where all is well


def examine(progress: Progress) -> Report:
    load = _load()  # before we add to it
    result = _compare_identical_code(progress)
    spread = statistics.median(statistics.stdev(c.log_ratios) for c in comparisons(result))
    quick, finest = (
        resolution(spread, rounds, error_rate(_STANDARD_CASES, rounds))
        for rounds in (_QUICK_ROUNDS, LOOKS[-1])
    )
    findings = [
        load,
        *_tuning(),
        *_power(result.machine),
        _clock(result),
        _noise(spread, finest, result.plan.margin),
    ]
    summary = (
        f"In a table of {_STANDARD_CASES} cases, the smallest change that this machine can resolve"
        f" is about {quick:.1%} after {_QUICK_ROUNDS} rounds, and {finest:.1%} after {LOOKS[-1]}."
    )
    remedies = [finding for finding in findings if finding.remedy]
    rows = [asdict(finding) for finding in findings]
    view = Group(
        grid(
            ["check", "", "state"],
            ((f.check, "!" if f.remedy else "ok", f.state) for f in findings),
        ),
        plain(""),
        plain(summary, "bold"),
        *(plain(f"{finding.check}: {finding.remedy}") for finding in remedies),
    )
    markdown = pages.render("doctor.md", findings=findings, summary=summary)
    return Report(view, markdown, {"checks": rows, "noise": spread, "resolution": finest}, rows)


def _compare_identical_code(progress: Progress) -> Result:
    with Workspace() as workspace:
        targets = resolve_all([Spec("rescan")] * 2, workspace)
        plan, inputs = planned_inputs(workspace, _PROBE, targets)
        result = measure(workspace, plan, targets, inputs, progress=progress)
    if result.problems:
        raise TargetError(f"a built-in parser cannot run here: {result.problems[0].message}")
    return result


def _load() -> Finding:
    percent = psutil.cpu_percent(interval=0.3)
    state = f"{percent:.0f}% of {count(psutil.cpu_count() or 1, 'CPU')} in use"
    remedy = "Stop other programs. Verdicts stay right beside them, but take longer."
    return Finding("load", state, remedy if percent > _BUSY_PERCENT else "")


def _tuning() -> Iterator[Finding]:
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
        yield Finding(check, "; ".join(lines.findall(state)) or "not exposed here", remedy)


def _power(machine: Machine) -> Iterator[Finding]:
    if machine.cpu_quota is None:
        yield Finding("CPU quota", "none")
    else:
        remedy = "Give the container a whole CPU: at its quota it is paused in mid-parse."
        yield Finding("CPU quota", f"{machine.cpu_quota:g} CPUs", remedy * (machine.cpu_quota < 1))
    if machine.on_battery:
        yield Finding("battery", "in use", "Plug the machine in: on battery, clock speeds vary.")
    else:
        yield Finding("battery", "not in use")


def _clock(result: Result) -> Finding:
    name, shown = ("process_time", "CPU") if result.clock == "cpu" else ("perf_counter", "elapsed")
    read = getattr(time, name)
    start = read()
    while not (tick := read() - start):  # a clock may claim a finer tick than it has
        pass
    remedy = "Use --protocol pyperf, which takes elapsed time, or larger sizes."
    return Finding(
        "clock", f"{shown} time, in steps of {tick * 1e6:.1f} µs", remedy * (tick > 1e-4)
    )


def _noise(spread: float, finest: float, margin: float) -> Finding:
    state = f"identical code differs by {spread:.1%} from round to round"
    remedy = f"Use a quieter machine, or --margin {finest * 2:.0%}: many cases will end unsure."
    return Finding("noise", state, remedy * (finest > margin))
