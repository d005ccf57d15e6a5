"""A stored result beside its repeat, with what became of each claim."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from feedbench.analysis.claims import Claim, claims
from feedbench.report import data
from feedbench.report.joined import Remarks, joined_page, joined_report, row_keys
from feedbench.report.output import Report
from feedbench.result.model import Result
from feedbench.sampling.records import Cell
from feedbench.units import count

_FIGURES = ("baseline_ms", "median_ms", "ratio", "low", "high", "samples", "verdict")


def reproduction_report(original: Result, repeat: Result) -> Report:
    found = claims(original, repeat)
    rows = list(_rows(original, repeat, found))
    document = {
        "reproduced": all(claim.stands for claim in found),
        "cases": rows,
        "notes": list(_summary(original, repeat, found)),
    }
    return replace(joined_report(*_side_by_side(original, repeat)), document=document, rows=rows)


def write_reproduction_report(folder: Path, original: Result, repeat: Result) -> None:
    html = joined_page(*_side_by_side(original, repeat))
    reproduction_report(original, repeat).write(folder, html, [])


def _side_by_side(original: Result, repeat: Result) -> tuple[dict[str, Result], Remarks]:
    found = claims(original, repeat)
    by_row = dict.fromkeys(row_keys(repeat, [original]), "not in the original")
    by_row.update(zip(row_keys(original, [original]), map(_remark, found), strict=True))
    remarks = Remarks("Claim", by_row, list(_summary(original, repeat, found)))
    return {"Original": original, "Here": repeat}, remarks


def _remark(claim: Claim) -> str:
    return claim.outcome + "".join(f"; other {name}" for name in claim.differing)


def _summary(original: Result, repeat: Result, found: Sequence[Claim]) -> Iterator[str]:
    tally = Counter(claim.outcome for claim in found).most_common()
    yield f"Of {count(len(found), 'row')}: {', '.join(f'{n} {word}' for word, n in tally)}."
    for label, theirs in original.builds.items():
        ours = repeat.builds.get(label, theirs)
        if ours.source_hash != theirs.source_hash:
            hashes = f"{ours.source_hash[:12]} here, {theirs.source_hash[:12]} in the original"
            yield f"The source of {label} differs ({hashes}): this is not the code it measured."
        if ours.python != theirs.python:
            yield f"{label} ran on {ours.python} here, and on {theirs.python} in the original."
    for name in ("input", "output"):
        if differing := sum(name in claim.differing for claim in found):
            yield f"The {name} hash differs in {count(differing, 'row')}."
    if not any(claim.differing for claim in found):
        if unchecked := sum(None in claim.hashes.values() for claim in found):
            yield f"No hash differs, but some are missing for {count(unchecked, 'row')}."
        else:
            yield "All source, input and output hashes match the original's."


def _rows(original: Result, repeat: Result, found: Sequence[Claim]) -> Iterator[dict[str, Any]]:
    """As `compare` gives them for the repeat, with the original's figures and the claim added."""
    labels = [target.label for target in repeat.candidates or repeat.targets]
    cells = [Cell(case.name, label) for case in repeat.cases for label in labels]
    ours = dict(zip(cells, data.case_rows(repeat), strict=True))
    for claim, theirs in zip(found, data.case_rows(original), strict=True):
        unmeasured = theirs | dict.fromkeys([*_FIGURES, "clock", "problem"])
        yield {
            **ours.get(claim.cell, unmeasured),
            **{f"original_{name}": theirs[name] for name in _FIGURES},
            "claim": claim.outcome,
            **{f"same_{name}": matched for name, matched in claim.hashes.items()},
        }
