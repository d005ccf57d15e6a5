"""Text that arrives in many pieces."""

_BLOCK = 512


class Rope:
    """Collects text in linear time. Short pieces are merged: a string costs 50 bytes by itself."""

    __slots__ = ("_blocks", "last")

    def __init__(self) -> None:
        self._blocks: list[str] = []
        self.last = ""  # the end of the text; empty only if all of it is

    def add(self, text: str) -> None:
        if len(self.last) + len(text) < _BLOCK:
            self.last += text
        elif text:
            if self.last:
                self._blocks.append(self.last)
            self.last = text

    def clear(self) -> None:
        self._blocks.clear()
        self.last = ""

    def take(self) -> str:
        """All the text, leaving the rope empty."""
        text, self.last = self.last, ""
        if self._blocks:
            text = "".join([*self._blocks, text])
            self._blocks.clear()
        return text
