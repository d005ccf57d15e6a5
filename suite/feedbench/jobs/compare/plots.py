"""A result's three plots: ratios with their intervals, medians by size, and the samples."""

import pkgutil
from collections.abc import Sequence

from feedbench.jobs.compare.model import Row
from feedbench.report.document import Plot
from feedbench.result.model import Result

_MOST_ROWS = 72  # more are slow to draw, and no one reads them


def result_plots(result: Result, rows: Sequence[Row]) -> list[Plot]:
    timed = [row for row in rows if any(row.medians)]
    if not timed:
        return []
    changed = sorted(timed, key=lambda row: -abs(row.log_ratio))
    cases = list(dict.fromkeys(row.place for row in changed))
    kept = set(cases[: _MOST_ROWS // max(len(result.candidates), 1)])
    shown = [row for row in timed if row.place in kept]
    part = f", in {len(kept)} of {len(cases):,} cases" if len(kept) < len(cases) else ""

    def plot(name: str, heading: str) -> Plot:
        drawing = f"feedbench.jobs.compare.figures:{name}"  # Matplotlib is slow to import
        return Plot(name, heading, lambda: pkgutil.resolve_name(drawing)(result, shown, heading))

    subject = f"Time of {result.candidates[0].label}" if len(result.candidates) == 1 else "Time"
    plots = [
        plot("ratios", f"{subject} relative to {result.baseline.label}{part}"),
        plot("medians", f"Median time for one parse{part}"),
        plot("samples", f"Every sample relative to its own median{part}"),
    ]
    return plots if result.candidates else plots[1:]
