"""The call being written: its arguments so far, and its text in case it comes to nothing.

A form finds the markup and tells its draft, which decides what events go out.
"""

from json.encoder import encode_basestring_ascii as quote
from typing import Final

from .decoding import to_json
from .events import TOOL_ARGS, TOOL_CALL, TOOL_START, Event, ToolCall, emit, emit_step
from .lanes import ESCAPED, SILENT
from .rope import Rope
from .tools import Tool
from .values import STREAMABLE, STRING, Types, convert, stays_text

_UNDECIDED_LIMIT: Final = 32  # a value that might still be JSON after this much is sent whole
_WINDOW: Final = 4096  # escaping makes several copies, so long text goes out in parts


class Draft:
    """Delivers the call whole."""

    call: ToolCall
    tool: Tool

    def __init__(self, framed: bool = False) -> None:
        self.framed = framed  # a line break at each end of a value is markup
        self.written = Rope()  # up to the end of the last value
        self.markup = ""  # from there to the current value
        self.value = Rope()
        self.key = ""
        self.types = STRING
        self.lane: str | None = SILENT  # as the reader's, for plain text in the value

    def begin(self, call: ToolCall, tool: Tool, head: str, events: list[Event]) -> None:
        self.call, self.tool, self.markup = call, tool, head

    def begin_value(self, key: str, types: Types, tag: str, events: list[Event]) -> None:
        self.markup += tag
        self.key = key
        self.types = types

    def add(self, text: str, events: list[Event]) -> None:
        self.value.add(text)

    def add_body(self, text: str, json: str, events: list[Event]) -> None:
        """Add text to arguments that are written as one object, with the JSON that it makes."""
        self.value.add(text)

    def body(self) -> str:
        return "".join(self.value.pieces)

    def keep(self, text: str) -> None:
        """Add text whose events have already gone out."""
        self.value.add(text)

    def end_value(self, markup: str, events: list[Event]) -> None:
        start, text = len(self.markup), self.markup + self.value.take()
        self.written.add(text)
        self.markup = markup
        value = _unframe(text, start) if self.framed else text[start:]
        self.store(convert(value, self.types), events)

    def store(self, value: object, events: list[Event]) -> None:
        self.call.arguments[self.key] = value

    def deliver(self, events: list[Event]) -> None:
        emit_step(events, TOOL_CALL, self.call)
        if self.written.pieces:
            self.written.clear()
        if self.value.pieces:
            self.value.clear()

    def take_text(self) -> str:
        self.written.add(self.markup)
        self.written.add(self.value.take())
        return self.written.take()


class StreamedDraft(Draft):
    """Announces the call, and sends its arguments' JSON as early as that is certain."""

    def begin(self, call: ToolCall, tool: Tool, head: str, events: list[Event]) -> None:
        self.call, self.tool, self.markup = call, tool, head
        self.lane = None
        self._string_is_open = False
        self._waiting = ""  # the value's text that has not gone out
        self._crlf = False
        emit_step(events, TOOL_START, call)

    def add(self, text: str, events: list[Event]) -> None:
        if len(text) > _WINDOW and self.lane is not SILENT:
            for at in range(0, len(text), _WINDOW):
                self.add(text[at : at + _WINDOW], events)
            return
        self.value.add(text)
        if self._string_is_open:
            self._send("", self._waiting + text, events)
        elif self.lane is not SILENT:
            self._open_string(self._waiting + text, events)

    def _open_string(self, text: str, events: list[Event]) -> None:
        """Start to stream once the value's framing and type are plain from its first characters."""
        body = text
        if self.framed:
            self._crlf = "\r" in text and text.startswith("\r\n")
            body = text[2:] if self._crlf else text.removeprefix("\n")
        if (text != "\r" or not self.framed) and stays_text(body, self.types):
            self._string_is_open, self.types = True, STRING
            self._send(self._member_start() + '"', body, events)
        elif self.types in STREAMABLE and len(text) < _UNDECIDED_LIMIT:
            self._waiting = text
        else:
            self.lane = SILENT

    def _member_start(self) -> str:
        return f"{',' if self.call.arguments else '{'}{quote(self.key)}:"

    def _send(self, opening: str, text: str, events: list[Event]) -> None:
        """Send the text, less a line break that would be markup if the value ended here."""
        certain = text.removesuffix("\n") if self.framed else text
        if self._crlf:
            certain = certain.removesuffix("\r")
        if certain == text:
            self._waiting, self.lane = "", ESCAPED
        else:
            self._waiting, self.lane = text[len(certain) :], None
        emit(events, TOOL_ARGS, opening + quote(certain)[1:-1], self.call)

    def store(self, value: object, events: list[Event]) -> None:
        if self._string_is_open:
            rest = r'\r"' if self._waiting == "\r" else '"'
        else:
            rest = self._member_start() + to_json(value)
        emit(events, TOOL_ARGS, rest, self.call)
        self.call.arguments[self.key] = value
        self._string_is_open, self._waiting, self.lane = False, "", None

    def deliver(self, events: list[Event]) -> None:
        emit(events, TOOL_ARGS, "}" if self.call.arguments else "{}", self.call)
        emit_step(events, TOOL_CALL, self.call)
        self.written.clear()


class StreamedBodyDraft(Draft):
    """For arguments written as one object. The form sends its last brace only if it is readable."""

    def __init__(self, lane: str) -> None:
        super().__init__()
        self.lane = lane

    def begin(self, call: ToolCall, tool: Tool, head: str, events: list[Event]) -> None:
        self.call, self.tool, self.markup = call, tool, head
        emit_step(events, TOOL_START, call)

    def add_body(self, text: str, json: str, events: list[Event]) -> None:
        self.value.add(text)
        emit(events, TOOL_ARGS, json, self.call)


def _unframe(text: str, start: int) -> str:
    """The value from `start` on, less a line break at each end. One slice, as it may be large."""
    end = -1 if text[-1] == "\n" else None
    first = text[start] if start < len(text) else ""
    if first == "\n":
        return text[start + 1 : end]
    if first == "\r" and text.startswith("\r\n", start):
        return text[start + 2 : -2 if text.endswith("\r\n") else end]
    return text[start:end]
