"""A stored `scale` result as a table, as data and as pages."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from rich.console import Group

from feedbench.analysis import growth
from feedbench.analysis.curves import WIDE_CHUNKS, Curve, curves
from feedbench.analysis.notes import problem_text
from feedbench.errors import Exit
from feedbench.report import pages, studies
from feedbench.report.output import Report
from feedbench.report.studies import Grid
from feedbench.report.table import NO_FIGURE
from feedbench.report.terminal import plain
from feedbench.result.model import Result
from feedbench.units import count, milliseconds, rough_size, short_size
from feedbench_workloads import WORKLOADS

_HEADINGS = ["Workload", "Target", "Exponent", "Largest>", "ms>", "1 s at>", "Verdict"]
_CAPTION = (
    "Time grows as size to the exponent: 1 is linear, 2 is quadratic. Largest is the longest input"
    " that was measured, in characters, with its time. A parse would pass a second at the size"
    " under 1 s at."
)
_METHOD = (
    "One process for each target; sizes double until {budget:g} s are spent on a workload, or more"
    " while the verdict is in doubt. Each point is the least time of its parses, and every output"
    " was checked. The exponent and its 95% interval are fitted to the four largest sizes."
    " Superlinear means that the cost of a character kept rising, further than caches explain."
)
_PROFILED_SECONDS = 2  # a profile takes about ten parses


def report(result: Result) -> Report:
    values, rows = _page_values(result), [_row(curve) for curve in curves(result)]
    view = Group(
        plain(values["title"], "bold"),
        *([plain(values["warning"], "bold yellow")] if values["warning"] else []),
        plain(_CAPTION, "dim"),
        values["grid"].view(),
        *(plain(f"({number}) {note}") for number, note in enumerate(values["notes"], 1)),
        plain(values["summary"]),
        *(plain(f"To find the line: {lead}") for lead in values["leads"]),
    )
    partial = {"partial": not result.complete}
    document = partial | {"cases": rows}
    return Report(view, pages.render("scale.md", **values), document, [r | partial for r in rows])


def write(folder: Path, result: Result) -> None:
    from feedbench.jobs.scale.plots import curve_plots  # slow to import, so not before the table

    plots = curve_plots(result)
    html = pages.render("scale.html", plots=plots, **_page_values(result))
    report(result).write(folder, html, plots)


def exit_code(result: Result, fail_on_superlinear: bool = False) -> Exit:
    verdicts = {curve.verdict for curve in curves(result)}
    if verdicts & {"wrong", "failed"}:
        return Exit.TARGET_FAILED
    return Exit.GATE_TRIPPED if fail_on_superlinear and "superlinear" in verdicts else Exit.DONE


def curve_label(curve: Curve, result: Result) -> str:
    several = len(result.plan.chunks) > 1
    return f"{curve.workload} (chunks: {curve.chunk})" if several else curve.workload


def _row(curve: Curve) -> dict[str, Any]:
    exponent, low, high = curve.exponent or (None, None, None)
    largest = None if curve.problem else curve.points[-1]
    return {
        "workload": curve.workload,
        "chunk": curve.chunk,
        "target": curve.target,
        "exponent": exponent,
        "low": low,
        "high": high,
        "verdict": curve.verdict,
        "largest_characters": largest and largest.characters,
        "largest_ms": largest and round(largest.seconds * 1000, 6),
        "one_second_characters": largest and growth.size_at(1, curve.points),
        "note": _note(curve),
    }


def _page_values(result: Result) -> dict[str, Any]:
    found, plan = curves(result), result.plan
    notes = list(dict.fromkeys(filter(None, map(_note, found))))
    options = [word for name in plan.workloads for word in ("-w", name)]
    options += [word for chunk in plan.chunks for word in ("--chunk", chunk)]
    options += ["--size", short_size(max(plan.sizes)), "--budget", f"{plan.budget:g}"]
    return {
        "title": f"How cost grows: {', '.join(target.label for target in result.targets)}",
        "warning": "" if result.complete else "Partial result: the run was stopped.",
        "summary": " ".join(_summary(target.label, found) for target in result.targets),
        "caption": _CAPTION,
        "grid": Grid(_HEADINGS, [_cells(curve, result, notes) for curve in found]),
        "notes": notes,
        "leads": list(_leads(result, found)),
        "facts": studies.facts(result, _METHOD.format(budget=plan.budget)),
        "command": studies.command("scale", result, options),
    }


def _cells(curve: Curve, result: Result, notes: list[str]) -> list[str]:
    figures = [NO_FIGURE] * 4
    if exponent := curve.exponent:
        figures = [
            "{:z.2f} [{:z.2f}, {:z.2f}]".format(*exponent),
            rough_size(curve.points[-1].characters),
            milliseconds(curve.points[-1].seconds),
            rough_size(growth.size_at(1, curve.points)),
        ]
    mark = f" ({notes.index(note) + 1})" if (note := _note(curve)) else ""
    return [curve_label(curve, result), curve.target, *figures, curve.verdict + mark]


def _note(curve: Curve) -> str | None:
    if curve.problem:
        return problem_text(curve.problem)
    if curve.shows_only_wide:
        return (
            f"The growth hides behind the cost of each feed, and shows with --chunk {WIDE_CHUNKS},"
            " which the exponent is for. A parse may pass a second sooner than stated."
        )
    if curve.verdict == "linear" and growth.in_doubt(curve.points):
        return (
            "A character cost more at the largest sizes, but no more than caches or noise explain."
            " A larger --budget or --size shows whether that goes on."
        )
    return None


def _summary(target: str, found: list[Curve]) -> str:
    judged = [curve for curve in found if curve.target == target and not curve.problem]
    if not judged:
        return f"{target} has no verdict."
    if steep := sum(curve.verdict == "superlinear" for curve in judged):
        return f"{target} is superlinear in {steep} of {count(len(judged), 'case')}."
    return f"{target} is linear in {len(judged)} of {count(len(judged), 'case')}."


def _leads(result: Result, found: list[Curve]) -> Iterator[str]:
    """For each target, the command that profiles the curve that passes a second soonest."""
    for target in result.targets:
        steep = [c for c in found if c.target == target.label and c.verdict == "superlinear"]
        if not steep:
            continue
        worst = min(steep, key=lambda curve: growth.size_at(1, curve.points))
        chunk, points = WIDE_CHUNKS if worst.shows_only_wide else worst.chunk, worst.deciding_points
        cases = [c for c in result.cases if (c.workload, c.chunk) == (worst.workload, chunk)]
        quick = sum(point.seconds < _PROFILED_SECONDS for point in points)
        size = short_size(cases[max(quick - 1, 0)].size)
        files = [name for name in result.plan.workloads if name.endswith(".py")]
        options = ["-w", worst.workload, "--size", size, "--chunk", chunk]
        if worst.workload not in WORKLOADS:
            options[:2] = [word for name in files for word in ("-w", name)]
        yield studies.command("profile", replace(result, targets=[target]), options)
