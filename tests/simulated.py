"""Measurements of made-up costs, which go through the real stopping rules."""

import math

from feedbench import pipeline
from feedbench.analysis.statistics import LOOKS
from feedbench.progress import Progress
from feedbench.result.model import Result
from feedbench.sampling.machine import Machine
from feedbench.sampling.records import Behaviour, Build, Cell, Problem, Round, Sample

MACHINE = Machine("CPU", 2, "Linux", "Linux", "normal priority")


def simulated(plan, identities, cases, state, values, rule, looks=LOOKS):
    """`state` and `values` take a label and a case.

    A state is None, `failed`, `unsupported`, `buffers`, or the name of a wrong output.
    """
    result = Result(
        started="2026-01-01T00:00:00+00:00",
        plan=plan,
        targets=identities,
        cases=list(cases),
        machine=MACHINE,
        clock="cpu",
        lanes=1,
        builds={each.label: Build("CPython 3", "", "-") for each in identities},
    )
    by_name = {case.name: case for case in cases}
    for cell in (Cell(name, each.label) for name in by_name for each in identities):
        own = state(cell.target, by_name[cell.case])
        if own in ("failed", "unsupported"):
            result.problems.append(Problem(cell, own, "it cannot"))
        else:
            fault = None if own == "buffers" else own
            result.behaviours.append(Behaviour(cell, fault or "right", fault, own != "buffers"))
    runnable = [behaviour.cell for behaviour in result.behaviours]

    def rounds(numbers, cells, in_time):
        for n in numbers:
            own = ((c, values(c.target, by_name[c.case])) for c in runnable if c in cells)
            yield Round(n, [Sample(cell, n, figures, False, 1, "-") for cell, figures in own])

    list(pipeline.sample(result, rounds, rule, looks, math.inf, Progress()))
    result.complete = True
    return result
