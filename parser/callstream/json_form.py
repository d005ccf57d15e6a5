"""A call written as a JSON object: where the object ends, and which call it holds."""

import re

from .decoding import DEPTH_LIMIT, read_json
from .events import ToolCall
from .rope import Rope

_CLOSING_LINE = "\n</tool_call>"
_OUTSIDE_STRING = re.compile(r'["{}<]')
_INSIDE_STRING = re.compile(r'["\n]|\\[^\n]?')


class JsonAttempt:
    """Follows strings and braces across chunks, so that the object is decoded only once."""

    def __init__(self, wrapper: str) -> None:
        self.wrapper = wrapper
        self.text = Rope()
        self.ended = False
        self._depth = 0
        self._in_string = False

    def scan(self, text: str, start: int) -> int:
        """Take text up to the attempt's end, or up to what only the next chunk can explain."""
        at = start
        while found := (_INSIDE_STRING if self._in_string else _OUTSIDE_STRING).search(text, at):
            at = found.start()
            if self._stops_before(found[0], text, at):
                break
            at = found.end()
            if self._closes_object(found[0]):
                self.ended = True
                break
        else:
            at = len(text)
        self.text.add(text[start:at])
        return at

    def _stops_before(self, mark: str, text: str, at: int) -> bool:
        if mark == "\n":
            ahead = text[at : at + len(_CLOSING_LINE)]
            self.ended = ahead == _CLOSING_LINE
            return _CLOSING_LINE.startswith(ahead)
        self.ended = mark == "<"
        return self.ended or (mark == "\\" and at + 1 == len(text))

    def _closes_object(self, mark: str) -> bool:
        if mark == '"':
            self._in_string = not self._in_string
        elif mark == "{":
            self._depth += 1
        elif mark == "}":
            self._depth -= 1
        return not self._depth


def read_call(text: str) -> ToolCall | None:
    """The call that a JSON object's text holds, if it holds one."""
    try:
        fields = read_json(text, depth=DEPTH_LIMIT + 2)
        if len(fields) == 1:
            arguments = None
        else:
            arguments = fields["arguments" if "arguments" in fields else "parameters"]
        if arguments is None:
            arguments = {}
        elif isinstance(arguments, str):
            arguments = read_json(arguments, depth=DEPTH_LIMIT + 1)
        name = fields["name"]
    except (ValueError, KeyError):
        return None
    is_call = isinstance(name, str) and isinstance(arguments, dict)
    return ToolCall(name, arguments) if is_call else None
