"""Finds the end of a JSON object across chunks, so that it is decoded only once."""

import re
from typing import Final

from ..lanes import Guard

# The counts bound the matcher's memory. Each pattern stops early rather than fail.
_PLAIN: Final = r'[^"{}<\[]*'
_OUTSIDE_STRING: Final = re.compile(rf'{_PLAIN}(?:(?:"[^"\\\n]*"|\[+(?=[^T])){_PLAIN}){{0,99}}')
_INSIDE_STRING: Final = re.compile(r'[^"\\\n]*(?:\\.[^"\\\n]*){0,99}')

# An object can end neither without leaving a string, nor without a brace or a marker.
# A chunk with a line break passes neither guard.
_STRING_GUARD: Final = Guard('"', r'"(?<![^\\]\\")', looks_back=True)
STRUCTURE_GUARD: Final = Guard("", r"[}<\[](?<!\[(?=[^T]))")


class JsonScanner:
    """A `<` outside a string breaks the object off, and so does `marker`.

    That is either `[TOOL_CALLS]`, outside a string, or a line break and a tag, inside one.
    """

    def __init__(self, marker: str = "<") -> None:
        self._marker = marker
        self.begin(0)

    def begin(self, depth: int) -> None:
        self.depth = depth  # of braces; 0 after the end of a whole object
        self.ended = False
        self.guard = STRUCTURE_GUARD  # the one that is likely to let the next chunks pass
        self._in_string = False
        self._escaped = False

    def scan(self, text: str, at: int) -> int:
        """Go on to the object's end, or to what only the next chunk can explain."""
        self.guard = _STRING_GUARD if self._in_string else STRUCTURE_GUARD
        end = len(text)
        while at < end:
            if self._escaped:
                self._escaped = False
                at += 0 if text[at] == "\n" else 1  # a backslash does not hide the marker
                continue
            mark = text[at]
            if self._in_string or mark not in "{}":
                skipped = (_INSIDE_STRING if self._in_string else _OUTSIDE_STRING).match(text, at)
                at = skipped.end() if skipped else at
                if at == end:
                    break
                mark = text[at]
            if mark == '"':
                self._in_string, self.guard = not self._in_string, STRUCTURE_GUARD
            elif mark == "{" or mark == "}":
                self.depth += 1 if mark == "{" else -1
                if not self.depth:
                    self.ended = True
                    return at + 1
            elif mark == "\\":
                self._escaped = True
            elif self._stops_at(text, at):
                break
            at += 1
        return at

    def _stops_at(self, text: str, at: int) -> bool:
        ahead = text[at : at + len(self._marker)]
        self.ended = text[at] == "<" or ahead == self._marker
        return self.ended or self._marker.startswith(ahead)
