"""A stored `scale` result as a document."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from feedbench.jobs.faults import limits_block, lone_dialect
from feedbench.jobs.scale import growth
from feedbench.jobs.scale.curves import Curve, curves
from feedbench.jobs.scale.leads import profile_command
from feedbench.jobs.scale.model import USUAL_PLAN, WIDE_CHUNKS, Scaling
from feedbench.report import wording
from feedbench.report.command import repeating_command
from feedbench.report.document import (
    Block,
    Code,
    Column,
    Document,
    Folded,
    Heading,
    Only,
    Paragraph,
    Plot,
    Span,
    Table,
    Text,
    marked,
)
from feedbench.report.reach import reach_blocks
from feedbench.units import count, rough_size

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = (
    "Time grows as size to the power of the exponent: 1 is linear and 2 is quadratic. Rise, which"
    " decides the verdict, is a character's cost at the largest size divided by its lowest cost at"
    " the last five sizes. The last column is the size at which a parse would take one second."
)
_METHOD = (
    "Sizes double until {budget:g} s are spent on a curve, or more while its verdict is in doubt."
    " The exponent and its 95% interval are fitted to the four largest sizes. Superlinear means"
    " that the cost of a character kept rising, further than caches explain."
)
_PLAINLY_STEEP = 1.25  # an interval that starts above this explains a superlinear verdict
_MOST_ROWS = 24  # beyond this, each dialect shows only its worst curve


def document(result: Scaling) -> Document:
    found = curves(result)
    runnable = [curve for curve in found if not (curve.fault and curve.fault.is_old_limit)]
    digest = len(runnable) > _MOST_ROWS and len({curve.dialect for curve in runnable}) > 1
    blocks: list[Block] = [
        Paragraph(_outcome(result, found)),
        wording.partial_warning(result.complete),
    ]
    if digest:
        blocks += [
            _table(result, _worst_of_each_dialect(runnable), found, tally=True),
            Folded(f"All {len(runnable)} curves", [_table(result, runnable, found)]),
        ]
    else:
        blocks.append(_table(result, runnable, found))
    commands = "\n".join(_profile_commands(result, found))
    leads: list[Block] = (
        [Paragraph("To find the line that is to blame:"), Code(commands)] if commands else []
    )
    method = _METHOD.format(budget=result.plan.budget)
    blocks += [
        *reach_blocks(result.plan),
        limits_block((c.target, _name(c, found), c.fault) for c in found if c.fault),
        Only(["terminal", "html"], [Paragraph(Span(_COLUMNS, "quiet"))] if runnable else []),
        *leads,
        Only(["html"], list(_plots(result, found, by_dialect=digest))),
        Only(
            ["markdown", "html"],
            [Paragraph("To reproduce:"), Code(repeating_command("scale", result, USUAL_PLAN))],
        ),
        wording.how_measured([*wording.setting(result, method), ("Columns", _COLUMNS)]),
    ]
    rows, stopped = list(map(_row, found)), {"partial": not result.complete}
    title = f"How cost grows: {', '.join(target.label for target in result.targets)}"
    return Document(title, blocks, stopped | {"cases": rows}, [row | stopped for row in rows])


def _row(curve: Curve) -> dict[str, Any]:
    exponent, low, high = curve.exponent or (None, None, None)
    largest = curve.points[-1] if curve.growth else None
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
        "note": " ".join(_notes(curve)) or None,
        "dialect": curve.dialect,
        "growth": curve.growth,
        "rise": curve.growth and growth.cost_rise(curve.deciding_points),
        "fault": curve.fault and curve.fault.kind,
        "blame": curve.fault and curve.fault.blame,
    }


def _outcome(result: Scaling, found: Sequence[Curve]) -> str:
    def clause(target: str) -> str:
        own = [curve for curve in found if curve.target == target]
        growths: list[str] = [curve.growth for curve in own if curve.growth]
        word = "superlinear" if "superlinear" in growths else "linear"
        said = f"is {word} in {growths.count(word)} of {count(len(growths), 'case')}"
        said = said if growths else "has no curve"
        blames = [c.fault.blame for c in own if c.fault and not c.fault.is_old_limit]
        faults = count(len(blames), "fault" if "change" in blames else "old fault")
        return f"{target} {said}, with {faults}" if blames else f"{target} {said}"

    clauses = "; ".join(clause(target.label) for target in result.targets)
    return f"{lone_dialect(curve.dialect for curve in found)}{clauses}."


def _table(
    result: Scaling, shown: Sequence[Curve], found: Sequence[Curve], tally: bool = False
) -> Table:
    """Columns that would say the same in every row are left empty, and so left out."""
    dialects = len({curve.dialect for curve in found}) > 1
    targets = len(result.targets) > 1

    def steep_share(curve: Curve) -> str:
        own = [c.growth for c in found if (c.dialect, c.target) == (curve.dialect, curve.target)]
        return f"{own.count('superlinear')} of {len(own) - own.count(None)}"

    def cells(curve: Curve) -> list[Text]:
        return [
            curve.dialect if dialects else "",
            _workload_name(curve, found),
            curve.target if targets else "",
            [wording.verdict(_verdict_word(curve)), marked(_notes(curve))],
            steep_share(curve) if tally else "",
            *(["", *_figures(curve)[1:]] if tally else _figures(curve)),
        ]

    headings = ["Dialect", "Worst workload" if tally else "Workload", "Target", "Verdict"]
    figures = [Column(heading, right=True) for heading in ("Rise", "Largest", "1 s at")]
    columns: list[str | Column] = [
        *headings,
        Column("Superlinear", right=True),
        "Exponent",
        *figures,
    ]
    return Table(columns, list(map(cells, shown)), keys=1 + dialects + targets)


def _verdict_word(curve: Curve) -> str:
    return "lost" if curve.fault and curve.fault.is_lost_feature else curve.verdict


def _figures(curve: Curve) -> list[str]:
    if not curve.exponent:
        return [wording.NO_FIGURE] * 4
    return [
        "{:z.2f} [{:z.2f}, {:z.2f}]".format(*curve.exponent),
        f"{growth.cost_rise(curve.deciding_points):,.1f}×",
        rough_size(curve.deciding_points[-1].characters),
        rough_size(growth.size_at(1, curve.points)),
    ]


def _notes(curve: Curve) -> Iterator[str]:
    if curve.fault:
        yield curve.fault.text(curve.target)
    if not curve.exponent:
        return
    if curve.shows_only_wide:
        yield (
            "The cost of each feed hides this growth, so the figures are for --chunk"
            f" {WIDE_CHUNKS}. A parse may take one second at a smaller size than stated."
        )
    if curve.growth == "superlinear" and curve.exponent.low < _PLAINLY_STEEP:
        yield (
            "The exponent is low because the curve is still bending upward. It is superlinear"
            " because the cost of a character kept rising, up to the largest size."
        )
    if curve.growth == "linear" and growth.in_doubt(curve.points):
        yield (
            "A character cost more at the largest sizes, but no more than caches or noise explain."
            " A larger --budget or --size shows whether that goes on."
        )


def _workload_name(curve: Curve, found: Sequence[Curve]) -> str:
    several = len({each.chunk for each in found if each.workload == curve.workload}) > 1
    return f"{curve.workload} (chunks: {curve.chunk})" if several else curve.workload


def _name(curve: Curve, found: Sequence[Curve]) -> str:
    """A dialect in which the target ran nothing stands for all of its workloads."""
    own = [c for c in found if (c.dialect, c.target) == (curve.dialect, curve.target)]
    several = len({each.dialect for each in found}) > 1
    return curve.dialect if several and not any(c.growth for c in own) else curve.workload


def _badness(curve: Curve) -> tuple[bool, bool, int]:
    one_second = growth.size_at(1, curve.points) if curve.growth else 0
    return bool(curve.growth), curve.growth == "superlinear", -one_second


def _worst_of_each_dialect(found: Sequence[Curve]) -> list[Curve]:
    """For each target, and with every curve that fails the run."""
    groups: defaultdict[tuple[str, str], list[Curve]] = defaultdict(list)
    for curve in found:
        groups[curve.dialect, curve.target].append(curve)
    return [
        curve
        for own in groups.values()
        for curve in own
        if curve is max(own, key=_badness) or (curve.fault and curve.fault.blame == "change")
    ]


def _profile_commands(result: Scaling, found: Sequence[Curve]) -> Iterator[str]:
    """For each target, the command that profiles the curve that passes a second soonest."""
    for target in result.targets:
        steep = [c for c in found if c.target == target.label and c.growth == "superlinear"]
        if steep:
            yield profile_command(result, max(steep, key=_badness))


def _plots(result: Scaling, found: Sequence[Curve], by_dialect: bool) -> Iterator[Block]:
    figures: defaultdict[str, dict[str, list[Curve]]] = defaultdict(dict)
    several = len({curve.dialect for curve in found}) > 1 and not by_dialect
    for curve in filter(lambda curve: curve.growth, found):
        panel = _workload_name(curve, found) + (f" in {curve.dialect}" if several else "")
        figures[curve.dialect if by_dialect else ""].setdefault(panel, []).append(curve)
    labels = [target.label for target in result.targets]
    for dialect, panels in figures.items():
        heading = "Time for one parse, by its characters" + (f": {dialect}" if dialect else "")
        name = f"scaling-{dialect}" if dialect else "scaling"
        yield from (Heading(heading), Plot(name, heading, partial(_figure, panels, labels)))


def _figure(panels: dict[str, list[Curve]], labels: list[str]) -> "Figure":
    from feedbench.jobs.scale.plots import curves_figure  # Matplotlib is slow to import

    return curves_figure(panels, labels)
