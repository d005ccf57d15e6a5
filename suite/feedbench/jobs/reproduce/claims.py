"""Whether a result's claims held when its plan was repeated. Only ratios are compared."""

import math
from dataclasses import dataclass
from typing import Literal

from feedbench.jobs.compare.model import Record, Row
from feedbench.peers import NAMES

Outcome = Literal["held", "weaker", "did not hold", "unsure", "no claim"]
Hash = Literal["source", "input", "output"]

# Machines differ, so a claim gets this much leeway: a change may be half of the least one claimed,
# in logarithms, and the interval of a `same` may reach twice as far as the margin.
_LEEWAY = 2
_CHANGES = ("faster", "slower", "delayed")


@dataclass(frozen=True)
class Claim:
    """One row of the original's table."""

    row: Row
    again: Row | None  # the same row here
    outcome: Outcome
    hashes: dict[Hash, bool | None]  # whether each matched; None where that cannot be told

    @property
    def differing(self) -> list[Hash]:
        return [name for name, matched in self.hashes.items() if matched is False]

    @property
    def may_be_weaker(self) -> bool:
        """It held, but the interval here still takes in changes that would be too small."""
        if self.outcome != "held" or self.row.verdict not in _CHANGES or not self.again:
            return False
        return _reach(self.again, self.row)[0] < _least_enough(self.row)

    @property
    def stands(self) -> bool:
        return self.outcome in ("held", "no claim") and not self.differing


def claims(original: Record, repeat: Record) -> list[Claim]:
    """One for each row of the original's table. The two records have the same labels."""
    repeated = {(row.place, row.target): row for row in repeat.rows}
    sources, baseline = same_sources(original, repeat), original.targets[0].label
    found = []
    for row in original.rows:
        again = repeated.get((row.place, row.target))
        outputs = zip(row.output_hashes, again.output_hashes, strict=False) if again else ()
        hashes: dict[Hash, bool | None] = {
            "source": _all([sources.get(baseline), sources.get(row.target)]),
            "input": row.input_hash == again.input_hash if again else None,
            "output": _all([a == b if a and b else None for a, b in outputs if a or b] or [None]),
        }
        found.append(Claim(row, again, _outcome(row, again, original.plan.margin), hashes))
    return found


def same_sources(original: Record, repeat: Record) -> dict[str, bool | None]:
    """By label. A hash of the import alone can show a difference, but not that there is none."""
    found: dict[str, bool | None] = {}
    for target in repeat.targets:
        theirs, ours = (record.builds.get(target.label) for record in (original, repeat))
        if not (theirs and ours):
            continue
        if original.method == "server" and theirs.source_hash:
            found[target.label] = theirs.source_hash == ours.source_hash
        # The built-ins and the peers' adapters, and so what they import, change with feedbench.
        elif target.kind != "built-in" and target.project not in NAMES:
            found[target.label] = None if theirs.import_hash == ours.import_hash else False
    return found


def _all(matches: list[bool | None]) -> bool | None:
    """None stands for unknown."""
    return False if False in matches else None if None in matches else True


def _outcome(claimed: Row, found: Row | None, margin: float) -> Outcome:
    if len(claimed.medians) == 1 or claimed.verdict == "unsure" or claimed.no_side_runs:
        return "no claim"
    if not found:
        return "unsure"
    if claimed.verdict in _CHANGES and found.estimate:
        return _outcome_of_change(claimed, found)
    if found.verdict == "unsure" and claimed.verdict == "same":
        return "held" if _nearly_same(found, margin) else "unsure"
    return "held" if found.verdict == claimed.verdict else "did not hold"


def _outcome_of_change(claimed: Row, found: Row) -> Outcome:
    least, most = _reach(found, claimed)
    too_small = most < _least_enough(claimed)
    if found.verdict == claimed.verdict:
        return "weaker" if too_small else "held"
    if too_small or found.verdict in _CHANGES:
        return "did not hold"
    if least > 0:  # a change near the margin falls on either side of it by chance
        return "held"
    return "unsure" if found.verdict == "unsure" else "did not hold"


def _nearly_same(found: Row, margin: float) -> bool:
    _, low, high = found.estimate or (1, None, None)
    return bool(low and high and max(high - 1, 1 - low) <= _LEEWAY * margin)


def _least_enough(claimed: Row) -> float:
    return _reach(claimed, claimed)[0] / _LEEWAY


def _reach(row: Row, claimed: Row) -> tuple[float, float]:
    """The ends of the row's interval as logarithms, positive in the direction of the claim."""
    _, low, high = row.estimate or (1, None, None)
    if not (low and high):
        return -math.inf, math.inf
    ends = math.log(low), math.log(high)
    return ends if claimed.verdict == "slower" else (-ends[1], -ends[0])
