"""Whether a result's claims held when its plan was repeated. Only ratios are compared."""

import math
from dataclasses import dataclass
from typing import Literal

from feedbench.jobs.compare.model import Record, Row
from feedbench.peers import NAMES

Outcome = Literal["held", "weaker", "did not hold", "unsure", "no claim"]
Hash = Literal["source", "input", "output"]

#: Machines differ, so a change has held if it may be this part of the claimed one, in logarithms.
_ENOUGH = 0.5


@dataclass(frozen=True)
class Claim:
    """One row of the original's table."""

    row: Row
    outcome: Outcome
    hashes: dict[Hash, bool | None]  # whether each matched; None where that cannot be told

    @property
    def differing(self) -> list[Hash]:
        return [name for name, matched in self.hashes.items() if matched is False]

    @property
    def stands(self) -> bool:
        return self.outcome in ("held", "no claim") and not self.differing


def claims(original: Record, repeat: Record) -> list[Claim]:
    """The two have the same labels. In the order of the original's table."""
    repeated = {(row.place, row.target): row for row in repeat.rows}
    sources, baseline = same_sources(original, repeat), original.targets[0].label
    found = []
    for row in original.rows:
        again = repeated.get((row.place, row.target))
        outputs = zip(row.output_hashes, again.output_hashes, strict=False) if again else ()
        hashes: dict[Hash, bool | None] = {
            "source": _all([sources.get(baseline), sources.get(row.target)]),
            "input": row.input_hash == again.input_hash if again else None,
            "output": _all([a == b if a and b else None for a, b in outputs] or [None]),
        }
        found.append(Claim(row, _outcome(row, again), hashes))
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
    return False if False in matches else None if None in matches else True


def _outcome(claimed: Row, found: Row | None) -> Outcome:
    if len(claimed.medians) == 1 or claimed.verdict == "unsure" or claimed.is_empty:
        return "no claim"
    if not found:
        return "unsure"
    if claimed.verdict in ("faster", "slower", "delayed") and found.estimate:
        short = _falls_short(claimed, found)
        if found.verdict == claimed.verdict:
            return "weaker" if short else "held"
        return "unsure" if found.verdict == "unsure" and not short else "did not hold"
    if found.verdict == "unsure" and claimed.verdict == "same":
        return "unsure"
    return "held" if found.verdict == claimed.verdict else "did not hold"


def _falls_short(claimed: Row, found: Row) -> bool:
    """Even at its kindest, what was found is well below the least that was claimed."""
    sign = 1 if claimed.verdict == "slower" else -1
    theirs, ours = (
        [sign * math.log(end) for end in (row.estimate or ())[1:] if end]
        for row in (claimed, found)
    )
    return bool(theirs and ours) and max(ours) < _ENOUGH * min(theirs)
