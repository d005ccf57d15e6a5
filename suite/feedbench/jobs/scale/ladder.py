"""One workload at doubling sizes."""

import time
from typing import NamedTuple

from feedbench.errors import InputError
from feedbench.sampling.inputs import Input, Wanted
from feedbench.sampling.planning import check_limits
from feedbench.targets.workspace import Workspace

SMALLEST_SIZE = 128

_LEAST_GROWTH = 1.5  # an input that is hardly longer than the last would only add noise


class Rung(NamedTuple):
    input: Input
    seconds_to_build: float


class Ladder:
    """Builds each input when the first target gets that far. `wanted.size` is the largest."""

    def __init__(self, workspace: Workspace, wanted: Wanted) -> None:
        self.name = wanted.workload.name
        self.rungs: list[Rung] = []
        self._workspace = workspace
        self._wanted = wanted
        halvings = range((wanted.size // SMALLEST_SIZE).bit_length())
        self._sizes = (wanted.size >> n for n in reversed(halvings))

    def rung(self, number: int) -> Rung | None:
        """None past the top."""
        while number >= len(self.rungs) and (size := next(self._sizes, None)):
            self._build(size)
        return self.rungs[number] if number < len(self.rungs) else None

    def clear(self) -> None:
        for rung in self.rungs:
            rung.input.discard()

    def _build(self, size: int) -> None:
        try:
            check_limits(size, self._wanted.chunk)
        except InputError:
            return
        began = time.monotonic()
        input_ = Input(self._workspace, self._wanted._replace(size=size))
        least = self.rungs[-1].input.case.characters * _LEAST_GROWTH if self.rungs else 1
        if input_.case.characters >= least:
            self.rungs.append(Rung(input_, time.monotonic() - began))
        else:
            input_.discard()
