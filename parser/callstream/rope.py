"""Text that arrives in many pieces."""

from collections.abc import Iterator
from typing import Final

_RUN: Final = 128


class Rope:
    """Collects text in linear time. Runs of pieces are merged: each string costs 50 bytes more."""

    __slots__ = ("_full", "pieces")

    def __init__(self) -> None:
        self.pieces: list[str] = []  # none of them empty
        self._full = _RUN

    def add(self, text: str) -> None:
        if text:
            pieces = self.pieces
            pieces.append(text)
            if len(pieces) == self._full:
                pieces[-_RUN:] = ["".join(pieces[-_RUN:])]
                self._full += 1

    def clear(self) -> None:
        self.pieces, self._full = [], _RUN

    def take(self) -> str:
        """All the text, leaving the rope empty."""
        pieces, self.pieces, self._full = self.pieces, [], _RUN
        return "".join(pieces)

    def drain(self) -> Iterator[str]:
        """As `take`, but piece by piece, letting go of each."""
        pieces = self.pieces[::-1]
        self.clear()
        while pieces:
            yield pieces.pop()
