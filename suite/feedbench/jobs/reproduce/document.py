"""A stored result beside its repeat, with what became of each claim."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from feedbench.jobs.compare.data import as_milliseconds, case_rows
from feedbench.jobs.compare.document import title
from feedbench.jobs.compare.model import Place, Record, Row
from feedbench.jobs.compare.side_by_side import CAPTION, Side, about, side_of, side_table
from feedbench.jobs.reproduce.claims import Claim, claims, same_sources
from feedbench.jobs.reproduce.model import Reproduction
from feedbench.report.document import Block, Document, Folded, Notes, Paragraph, Span, Style, Text
from feedbench.report.wording import describe_targets, labelled, listed
from feedbench.units import count

_STYLES: dict[str, Style] = {"held": "good", "did not hold": "bad", "no claim": "quiet"}
_SAME_HELD = "The interval here is within twice the margin, which is enough to confirm a same."
_CHANGE_HELD = "The change here is within the margin, but its interval is on the claimed side."


def document(found: Reproduction) -> Document:
    original, here = found.original, side_of(found.repeat)
    judged = claims(original, here.record)
    for claim in judged:
        if claim.outcome != "unsure" and claim.again and claim.again.verdict == "unsure":
            # Sampling stopped on purpose, so the advice to sample more would mislead.
            here.footnotes.pop((claim.row.place, claim.row.target), None)
    tally = Counter(claim.outcome for claim in judged).most_common()
    counts = listed((f"{number:,} {word}" for word, number in tally), len(tally))
    outcome = f"Of {count(len(judged), 'row')}: {counts}."
    remarks = [*_sources(original, here.record), *_hashes(judged)]
    differences = list(_differences(original, here.record))
    words: defaultdict[tuple[Place, str], Text] = defaultdict(lambda: "not in the original")
    words |= {(claim.row.place, claim.row.target): _words(claim) for claim in judged}
    theirs = [*describe_targets(original.targets, original.builds), ("Machine", original.machine)]
    blocks: list[Block] = [
        Paragraph([Span(outcome, "strong"), " ", " ".join(remarks)]),
        *side_table({"Original": Side(original, defaultdict(list)), "Here": here}, words),
        Paragraph(CAPTION),
        Notes(differences),
        Folded("Original: what it measured", [Notes([labelled(*entry) for entry in theirs])]),
        about("Here", found.repeat, here),
    ]
    rows = list(_data_rows(here.record.rows, case_rows(found.repeat), judged))
    data = {
        "reproduced": all(claim.stands for claim in judged),
        "cases": rows,
        "notes": [outcome, *remarks, *differences],
    }
    return Document(f"{title(found.repeat)}, repeated", blocks, data, rows)


def _words(claim: Claim) -> Text:
    others = "".join(f"; other {name}" for name in claim.differing)
    word = Span(claim.outcome, _STYLES.get(claim.outcome, "doubt"))
    if claim.outcome == "held" and claim.again and claim.again.verdict != claim.row.verdict:
        word = word._replace(
            footnotes=[_SAME_HELD if claim.row.verdict == "same" else _CHANGE_HELD]
        )
    return [word, Span(others, "fault")]


def _sources(original: Record, repeat: Record) -> Iterator[str]:
    sources = same_sources(original, repeat)
    if labels := listed(label for label, same in sources.items() if same is False):
        yield f"The source of {labels} differs: this is not the code that the original measured."


def _hashes(judged: Sequence[Claim]) -> Iterator[str]:
    for name in ("input", "output"):
        if differing := sum(name in claim.differing for claim in judged):
            yield f"The {name} hash differs in {count(differing, 'row')}."
    if not any(claim.differing for claim in judged):
        run = [claim for claim in judged if not claim.row.no_side_runs] or judged
        matching = [name for name in judged[0].hashes if all(c.hashes[name] for c in run)]
        if matching:
            yield f"All {listed(matching)} hashes match the original's."
        if unknown := [name for name in judged[0].hashes if name not in matching]:
            yield f"Not every {listed(unknown)} hash could be compared."


def _differences(original: Record, repeat: Record) -> Iterator[str]:
    if original.method != repeat.method:
        yield (
            "The original took the least of repeated parses of one text, and hashed only the source"
            " that its import loaded. Ratios can differ for that reason alone."
        )
    versions: set[tuple[str, str]] = set()
    for label, theirs in original.builds.items():
        ours = repeat.builds.get(label, theirs)
        versions.add((ours.runtime or ours.python, theirs.runtime or theirs.python))
        versions.update(
            (f"{name} {ours.dependencies[name]}", f"{name} {theirs.dependencies[name]}")
            for name in theirs.dependencies.keys() & ours.dependencies.keys()
        )
    others = (f"{here} in place of {there}" for here, there in sorted(versions) if here != there)
    if named := listed(others):
        yield f"The environment here has {named}."


def _data_rows(
    rows: Sequence[Row], data: Sequence[dict[str, Any]], judged: Sequence[Claim]
) -> Iterator[dict[str, Any]]:
    """As `compare` gives them for the repeat, with the original's figures and the claim added."""
    ours = {(row.place, row.target): own for row, own in zip(rows, data, strict=True)}
    for claim in judged:
        row = claim.row
        unmeasured = dict.fromkeys(data[0]) | row.place._asdict() | {"target": row.target}
        ratio, low, high = row.estimate or (None, None, None)
        yield {
            **ours.get((row.place, row.target), unmeasured),
            "original_baseline_ms": as_milliseconds(row.medians[0]) if row.medians[1:] else None,
            "original_median_ms": as_milliseconds(row.medians[-1]),
            "original_ratio": ratio,
            "original_low": low,
            "original_high": high,
            "original_samples": row.samples,
            "original_verdict": row.verdict,
            "claim": claim.outcome,
            **{f"same_{name}": matched for name, matched in claim.hashes.items()},
        }
