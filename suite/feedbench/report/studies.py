"""The wording that the reports of `scale` and `profile` share."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.console import RenderableType

from feedbench import system
from feedbench.report.command import target_word
from feedbench.report.facts import describe_target
from feedbench.report.terminal import VERDICT_STYLES, grid, plain
from feedbench.result.model import Result
from feedbench.sampling.records import Limits
from feedbench.units import count, short_size

_STYLES = VERDICT_STYLES | {"superlinear": VERDICT_STYLES["slower"]}


class Grid(NamedTuple):
    """A table in words, for the terminal and for the macros in `grid.md` and `grid.html`."""

    headings: list[str]  # one that ends in `>` is aligned to the right
    rows: list[list[str]]

    def view(self) -> RenderableType:
        def cells(row: list[str]) -> list[tuple[str, str]]:
            styled = zip(self.headings, row, strict=True)
            return [(t, _STYLES.get(t.split()[0], "") if h == "Verdict" else "") for h, t in styled]

        return grid(self.headings, ([plain(*cell) for cell in cells(row)] for row in self.rows))


def facts(result: Result, method: str) -> list[tuple[str, str]]:
    machine = result.machine
    return [
        *(("Target", describe_target(t, result.builds.get(t.label))) for t in result.targets),
        ("Machine", f"{machine.cpu}, {count(machine.cpu_count, 'CPU')}; {machine.platform}."),
        ("Method", f"{method} feedbench {result.feedbench}, {result.started[:10]}."),
    ]


def command(verb: str, result: Result, options: Sequence[str]) -> str:
    """`options` come after the targets, and before the limits that differ from the usual."""
    limits, usual = result.plan.limits, Limits()
    words = [
        "feedbench",
        verb,
        *(target_word(t, result.builds.get(t.label)) for t in result.targets),
        *options,
    ]
    words += ["--timeout", f"{limits.timeout:g}"] * (limits.timeout != usual.timeout)
    words += ["--memory", short_size(limits.memory)] * (limits.memory != usual.memory)
    return system.quote_command(words)
