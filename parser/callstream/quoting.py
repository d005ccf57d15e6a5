"""Tells the marker that ends a stretch of text from a mention of that marker."""

from typing import Final

from .fences import CodeTracker

_LOOKAHEAD: Final = 4096


class Quoting:
    def __init__(self) -> None:
        self.turn_has_ended = False
        self._before = "  "  # the last two characters; the turn's start counts as whitespace

    def note(self, text: str) -> None:
        self._before = (self._before + text[-2:])[-2:]

    def is_quoted(self, text: str, end: int, code: CodeTracker | None) -> bool | None:
        """About the marker that follows the noted text and ends at `end`. None if it is too early.

        `code` is None inside a call, where no code opens.
        """
        lead, quote = self._before[0], self._before[1]
        if quote in "\"'`" and (lead.isspace() or lead == "("):
            if end == len(text) and not self.turn_has_ended:
                return None
            if text.startswith(quote, end):
                return True
        if code is None or not code.in_code():
            return False
        ahead = text[end : end + _LOOKAHEAD]
        is_full = len(ahead) == _LOOKAHEAD
        closes = code.closes(ahead, self.turn_has_ended and not is_full)
        return False if closes is None and (is_full or self.turn_has_ended) else closes
