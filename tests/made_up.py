"""Results with known ratios, for tests that need not measure."""

import math

from feedbench.result.model import Result
from feedbench.sampling.machine import Machine
from feedbench.sampling.records import Behaviour, Build, Case, Cell, Plan, Problem, Sample
from feedbench.targets.model import Identity


def made_up(ratios, *, labels=("new",), sizes=(1024, 4096), dialects=("qwen-xml",), **choices):
    """`ratios` are by workload; a second candidate's are double. `old` takes 1 ms a KiB."""
    rounds, wobble = choices.pop("rounds", 8), choices.pop("wobble", 0.002)
    system, crowding = choices.pop("system", "Linux"), choices.pop("crowding", 1)
    cases = [
        Case(name, size, "16", size, "in", "out", dialect)
        for dialect in dialects
        for name in ratios
        for size in sizes
    ]
    samples = []
    for case in cases:
        for place, label in enumerate(("old", *labels)):
            for number in range(rounds):
                ratio = ratios[case.workload] * place * math.exp(wobble * (number % 3 - 1))
                seconds = case.size / 1024e3 * (ratio or 1)
                values = {"cpu": seconds, "elapsed": seconds * crowding}
                samples.append(Sample(Cell(case.name, label), number, values, False, 2, "out"))
    candidates = [Identity(label, "folder", label, project="own") for label in labels]
    targets = [Identity("old", "ref", "old", "a" * 40, project="own"), *candidates]
    build = Build("CPython 3.12.1", "", "f" * 64, True, "e" * 64)
    fields = {
        "feedbench": "1.0",
        "started": "2027-01-01T00:00:00+00:00",
        "plan": Plan(workloads=[*ratios], sizes=[*sizes], chunks=["16"], dialects=[*dialects]),
        "targets": targets,
        "cases": cases,
        "machine": Machine("Some CPU", 4, system, f"{system}-6", "normal priority"),
        "clock": "cpu",
        "lanes": 2,
        "complete": True,
        "builds": {target.label: build for target in targets},
        "behaviours": [Behaviour(Cell(c.name, t.label), "out") for c in cases for t in targets],
        "samples": samples,
    }
    return Result(**fields | choices)


def behaving(result, case, label, output_hash="out", **seen):
    cell = Cell(case, label)
    result.behaviours = [each for each in result.behaviours if each.cell != cell]
    result.behaviours.append(Behaviour(cell, output_hash, **seen))
    return result


def troubled(result, case, label, kind, message="it broke"):
    cell = Cell(case, label)
    result.problems.append(Problem(cell, kind, message))
    result.samples = [each for each in result.samples if each.cell != cell]
    result.behaviours = [each for each in result.behaviours if each.cell != cell]
    return result
