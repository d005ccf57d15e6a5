"""Text that arrives in many pieces."""

_BLOCK = 512


class Rope(list[str]):
    """Collects text in linear time. Short pieces are merged: a string costs 50 bytes by itself."""

    __slots__ = ()

    def add(self, text: str) -> None:
        if self and len(self[-1]) < _BLOCK:
            self[-1] += text
        elif text:
            self.append(text)

    def take(self) -> str:
        """All the text, leaving the rope empty."""
        text = "".join(self)
        self.clear()
        return text
