"""Tells the user, on standard error, what a run is doing and how long that will take."""

import contextlib
from collections.abc import Iterator

import rich.progress
from rich.console import Console


class Progress:
    """Shows nothing."""

    def stage(self, text: str, steps: int) -> None:
        """A piece of work begins."""

    def step(self) -> None:
        """One of its steps is done. Called from any thread."""


class _Shown(Progress):
    def __init__(self, bar: rich.progress.Progress) -> None:
        self._bar = bar
        self._task = bar.add_task("Starting", total=None)

    def stage(self, text: str, steps: int) -> None:
        self._bar.reset(self._task, total=steps, description=text)
        if not self._bar.console.is_terminal:  # a log gets a line a stage
            self._bar.console.print(text, highlight=False, markup=False)

    def step(self) -> None:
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
