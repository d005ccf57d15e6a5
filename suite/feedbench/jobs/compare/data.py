"""A result for programs, as JSON and CSV hold it."""

from collections.abc import Sequence
from typing import Any

import msgspec

from feedbench.analysis.comparison import Comparison, Timing, comparisons, timings
from feedbench.analysis.notes import Note
from feedbench.result.model import Result
from feedbench.sampling.quantities import QUANTITIES, TIME
from feedbench.sampling.records import Cell

# For each quantity that --column adds: the stem of its keys, and the suffix for its unit.
_KEYS = {
    "memory": ("peak", "bytes"),
    "worst-feed": ("worst_feed", "ms"),
    "retained": ("retained", "bytes"),
}

_FIRST_COLUMNS = (
    *("workload", "size", "chunk", "target", "baseline_ms", "median_ms", "ratio", "low", "high"),
    *("samples", "verdict", "clock", "problem", "baseline_peak_bytes", "baseline_worst_feed_ms"),
    *("peak_bytes", "worst_feed_ms", "partial"),
)

Judged = tuple[Timing, Comparison | None]


def result_data(result: Result, notes: Sequence[Note]) -> dict[str, Any]:
    return {
        "baseline": result.baseline.label if result.candidates else None,
        "partial": not result.complete,
        "method": result.method,
        "reach": msgspec.to_builtins(result.plan.reach),
        "cases": case_rows(result),
        "notes": [note.text for note in notes],
    }


def case_rows(result: Result) -> list[dict[str, Any]]:
    asked = [name for name in _KEYS if QUANTITIES[name].column in result.plan.columns]
    others = {name: _judged(result, name) for name in asked}
    rows = []
    for cell, (timing, comparison) in _judged(result, TIME).items():
        row = _row(timing, comparison)
        for name in _KEYS:
            row |= _other_quantity(name, *(others[name][cell] if name in others else (None, None)))
        rows.append(row)
    return rows


def csv_rows(cases: list[dict[str, Any]], partial: bool) -> list[dict[str, Any]]:
    """Columns that were added later come last, so that readers by position keep working."""
    return [dict.fromkeys(_FIRST_COLUMNS) | row | {"partial": partial} for row in cases]


def as_milliseconds(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds * 1000, 6)


def _judged(result: Result, quantity: str) -> dict[Cell, Judged]:
    if result.candidates:
        return {each.after.cell: (each.after, each) for each in comparisons(result, quantity)}
    return {cell: (timing, None) for cell, timing in timings(result, quantity).items()}


def _row(timing: Timing, comparison: Comparison | None) -> dict[str, Any]:
    case, before = timing.case, comparison.before if comparison else None
    problem = timing.problem or (before and before.problem)
    return {
        "workload": case.workload,
        "size": case.size,
        "chunk": case.chunk,
        "target": timing.target,
        "baseline_ms": before and as_milliseconds(before.median),
        "median_ms": as_milliseconds(timing.median),
        **_estimate("", comparison),
        "samples": len(comparison.log_ratios if comparison else timing.by_round),
        "verdict": comparison.verdict if comparison else problem and problem.kind,
        "clock": timing.clock,
        "problem": problem and f"{problem.cell.target}: {problem.message}",
        "dialect": case.dialect,
        "asked_size": case.asked_size,
        "fault": timing.fault,
        "shared_fault": bool(comparison and comparison.shared_fault),
        **_behaviour("baseline_", before),
        **_behaviour("", timing),
    }


def _estimate(prefix: str, comparison: Comparison | None) -> dict[str, float | None]:
    ratio, low, high = (comparison and comparison.estimate) or (None, None, None)
    return {f"{prefix}ratio": ratio, f"{prefix}low": low, f"{prefix}high": high}


def _behaviour(prefix: str, timing: Timing | None) -> dict[str, int | None]:
    seen = timing.behaviour if timing else None
    return {
        f"{prefix}streams": seen.streams if seen else None,
        f"{prefix}held_back": seen.held_back if seen else None,
    }


def _other_quantity(
    name: str, timing: Timing | None, comparison: Comparison | None
) -> dict[str, Any]:
    stem, unit = _KEYS[name]

    def figure(side: Timing | None) -> float | None:
        if not side or side.median is None:
            return None
        return as_milliseconds(side.median) if unit == "ms" else round(side.median)

    return {
        f"baseline_{stem}_{unit}": figure(comparison.before if comparison else None),
        f"{stem}_{unit}": figure(timing),
        **_estimate(f"{stem}_", comparison),
        f"{stem}_verdict": comparison.verdict if comparison else None,
    }
