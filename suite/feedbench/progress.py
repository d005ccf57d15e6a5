"""Tells the user, on standard error, what a run is doing and how long that will take."""

import contextlib
from collections.abc import Collection, Iterator

import rich.progress
from rich.console import Console

from feedbench.sampling.records import Cell
from feedbench.units import count


class Progress:
    """Shows nothing."""

    def batch(self, rounds: range, cells: Collection[Cell]) -> None:
        """These rounds are about to be run on these cells."""

    def step(self, cell: Cell) -> None:
        """One cell has had its turn in one round. Called from any thread."""


class _Shown(Progress):
    def __init__(self, bar: rich.progress.Progress) -> None:
        self._bar = bar
        self._task = bar.add_task("Starting", total=None)

    def batch(self, rounds: range, cells: Collection[Cell]) -> None:
        cases = count(len({cell.case for cell in cells}), "case")
        undecided = " undecided" if rounds.start else ""
        text = f"Rounds {rounds.start + 1} to {rounds.stop}, {cases}{undecided}"
        self._bar.reset(self._task, total=len(rounds) * len(cells), description=text)
        if not self._bar.console.is_terminal:  # a log gets a line a batch
            self._bar.console.print(text, highlight=False)

    def step(self, cell: Cell) -> None:
        self._bar.advance(self._task)


@contextlib.contextmanager
def shown_progress() -> Iterator[Progress]:
    console = Console(stderr=True)
    with rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TimeRemainingColumn(compact=True),
        "left",
        console=console,
        disable=not console.is_terminal,
        transient=True,
        refresh_per_second=4,  # drawing takes CPU time from the workers
    ) as bar:
        yield _Shown(bar)
