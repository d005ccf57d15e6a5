"""A result for programs, as JSON and CSV hold it."""

from typing import Any

from feedbench.analysis.comparison import Comparison, Timing, comparisons, timings
from feedbench.analysis.notes import notes
from feedbench.result.model import Result


def case_rows(result: Result) -> list[dict[str, Any]]:
    if result.candidates:
        return [_row(comparison.after, comparison) for comparison in comparisons(result)]
    return [_row(timing, None) for timing in timings(result).values()]


def result_document(result: Result) -> dict[str, Any]:
    return {
        "baseline": result.baseline.label if result.candidates else None,
        "partial": not result.complete,
        "cases": case_rows(result),
        "notes": [note.text for note in notes(result)],
    }


def _row(timing: Timing, comparison: Comparison | None) -> dict[str, Any]:
    ratio, low, high = (comparison and comparison.estimate) or (None, None, None)
    problem = timing.problem or (comparison and comparison.before.problem)
    before = comparison.before if comparison else None
    return {
        "workload": timing.case.workload,
        "size": timing.case.size,
        "chunk": timing.case.chunk,
        "target": timing.target,
        "baseline_ms": before and _milliseconds(before),
        "median_ms": _milliseconds(timing),
        "ratio": ratio,
        "low": low,
        "high": high,
        "samples": len(comparison.log_ratios if comparison else timing.by_round),
        "verdict": comparison.verdict if comparison else problem and problem.kind,
        "clock": timing.clock,
        "problem": problem and f"{problem.cell.target}: {problem.message}",
        **_strain("baseline_", before),
        **_strain("", timing),
    }


def _strain(prefix: str, timing: Timing | None) -> dict[str, float | None]:
    strain: Any = None
    return {
        f"{prefix}peak_bytes": strain.peak_bytes if strain else None,
        f"{prefix}worst_feed_ms": round(strain.worst_feed * 1000, 6) if strain else None,
    }


def _milliseconds(timing: Timing) -> float | None:
    return None if timing.median is None else round(timing.median * 1000, 6)
