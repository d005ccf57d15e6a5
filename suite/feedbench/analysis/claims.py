"""Whether a result's claims held when its plan was repeated. Only ratios are compared."""

import math
from dataclasses import dataclass
from typing import Literal

from feedbench.analysis.comparison import Comparison, comparisons
from feedbench.analysis.statistics import Estimate
from feedbench.result.model import Result
from feedbench.sampling.records import Cell

Outcome = Literal["held", "weaker", "did not hold", "unsure", "no claim"]
Hash = Literal["source", "input", "output"]

#: Machines differ, so a change has held if it may be this part of the claimed one, in logarithms.
_ENOUGH = 0.5


@dataclass(frozen=True)
class Claim:
    """One row of the original's table."""

    cell: Cell
    outcome: Outcome
    hashes: dict[Hash, bool | None]  # whether each matched; None where a side has none

    @property
    def differing(self) -> list[Hash]:
        return [name for name, matched in self.hashes.items() if matched is False]

    @property
    def stands(self) -> bool:
        return self.outcome in ("held", "no claim") and not self.differing


def claims(original: Result, repeat: Result) -> list[Claim]:
    """The two have the same labels. In the order of the original's table."""
    claimed = {each.after.cell: each for each in comparisons(original)}
    found = {each.after.cell: each for each in comparisons(repeat)}
    theirs, ours = _hashes(original), _hashes(repeat)
    rows = []
    for case in original.cases:
        for target in original.candidates or original.targets:
            cell = Cell(case.name, target.label)
            sides = {cell, Cell(case.name, original.baseline.label)}
            hashes = {name: _match(theirs[name], ours[name], sides) for name in theirs}
            rows.append(Claim(cell, outcome(claimed.get(cell), found.get(cell)), hashes))
    return rows


def outcome(claimed: Comparison | None, found: Comparison | None) -> Outcome:
    if not claimed or claimed.verdict == "unsure":
        return "no claim"
    if not found:
        return "unsure"
    if claimed.verdict in ("faster", "slower") and claimed.estimate and found.estimate:
        short = _falls_short(claimed.estimate, found.estimate)
        if found.verdict == claimed.verdict:
            return "weaker" if short else "held"
        return "unsure" if found.verdict == "unsure" and not short else "did not hold"
    if found.verdict == "unsure" and claimed.verdict == "same":
        return "unsure"
    return "held" if found.verdict == claimed.verdict else "did not hold"


def _falls_short(claimed: Estimate, found: Estimate) -> bool:
    """Even at its kindest, what was found is well below the least that was claimed."""
    if not (claimed.low and claimed.high and found.low and found.high):
        return False
    sign = 1 if claimed.ratio > 1 else -1
    least = min(sign * math.log(end) for end in (claimed.low, claimed.high))
    return max(sign * math.log(end) for end in (found.low, found.high)) < _ENOUGH * least


def _hashes(result: Result) -> dict[Hash, dict[Cell, str]]:
    builds = result.builds.items()
    return {
        "source": {Cell(c.name, t): b.source_hash for c in result.cases for t, b in builds},
        "input": {
            Cell(c.name, t.label): c.input_hash for c in result.cases for t in result.targets
        },
        "output": {sample.cell: sample.output_hash for sample in result.samples},
    }


def _match(theirs: dict[Cell, str], ours: dict[Cell, str], cells: set[Cell]) -> bool | None:
    known = cells & theirs.keys() & ours.keys()
    if any(theirs[cell] != ours[cell] for cell in known):
        return False
    return True if known == cells else None
