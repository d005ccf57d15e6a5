"""A call while it is being written: its arguments so far, and its text in case it comes to nothing.

The reader finds the markup and tells a draft about it. The draft decides which events go out.
"""

from json.encoder import encode_basestring_ascii as quote

from .events import TOOL_ARGS, TOOL_CALL, TOOL_START, Event, ToolCall
from .rope import Rope
from .tools import Tool
from .values import STRING, convert, stays_text, to_json

SILENT = "silent"  # the lane of text that makes no event
_UNDECIDED_LIMIT = 32


class Draft:
    """Delivers the call whole."""

    key = ""
    types = STRING
    lane: str | None = SILENT  # the kind of event that plain text makes now; None if it depends

    def __init__(self, name: str, tool: Tool, head: str, events: list[Event]) -> None:
        self.call = ToolCall(name, {})
        self.tool = tool
        self.written = Rope((head,))  # up to the current value
        self.value = Rope()

    def begin_value(self, key: str, tag: str, events: list[Event]) -> None:
        self.written.add(tag)
        self.key = key
        self.types = self.tool.types(key)

    def add(self, text: str, events: list[Event]) -> None:
        self.value.add(text)

    def catch_up(self, text: str) -> None:
        """Add text whose events have already gone out."""
        self.value.add(text)

    def end_value(self, markup: str, events: list[Event]) -> None:
        text = self.value.take()
        self.written.add(text)
        self.written.add(markup)
        self.call.arguments[self.key] = convert(_unframe(text), self.types)

    def deliver(self, events: list[Event]) -> None:
        events.append(Event(TOOL_CALL, "", self.call))

    def take_text(self) -> str:
        self.written += self.value
        self.value.clear()
        return self.written.take()


class StreamedDraft(Draft):
    """Announces the call, and sends its arguments' JSON as early as that is certain."""

    _opening = ""  # the JSON that leads up to the value, until it has gone out
    _waiting = ""  # the value's text that has not gone out
    _crlf = False

    def __init__(self, name: str, tool: Tool, head: str, events: list[Event]) -> None:
        super().__init__(name, tool, head, events)
        events.append(Event(TOOL_START, "", self.call))

    def begin_value(self, key: str, tag: str, events: list[Event]) -> None:
        super().begin_value(key, tag, events)
        self._opening = f"{',' if self.call.arguments else '{'}{quote(key)}:"
        self._waiting = ""
        self.lane = None

    def add(self, text: str, events: list[Event]) -> None:
        self.value.add(text)
        if self.lane is SILENT:
            return
        text = self._waiting + text
        if self._opening:
            self._open_string(text, events)
        else:
            self._send("", text, events)

    def _open_string(self, text: str, events: list[Event]) -> None:
        """Start to stream once the value's framing and type are plain from its first characters."""
        self._crlf = text.startswith("\r\n")
        body = text[2:] if self._crlf else text.removeprefix("\n")
        if text != "\r" and stays_text(body.rstrip("\r\n"), self.types):
            self._send(self._opening + '"', body, events)
            self._opening = ""
        elif len(text) > _UNDECIDED_LIMIT:
            self.lane = SILENT
        else:
            self._waiting = text

    def _send(self, opening: str, text: str, events: list[Event]) -> None:
        """Send the text, less a line break that would be markup if the value ended here."""
        certain = text.removesuffix("\n")
        if self._crlf:
            certain = certain.removesuffix("\r")
        self._waiting = text[len(certain) :]
        self.lane = None if self._waiting else TOOL_ARGS
        if certain or opening:
            events.append(Event(TOOL_ARGS, opening + quote(certain)[1:-1], self.call))

    def end_value(self, markup: str, events: list[Event]) -> None:
        super().end_value(markup, events)
        if self._opening:
            rest = self._opening + to_json(self.call.arguments[self.key])
        else:
            rest = r'\r"' if self._waiting == "\r" else '"'
        events.append(Event(TOOL_ARGS, rest, self.call))

    def deliver(self, events: list[Event]) -> None:
        events.append(Event(TOOL_ARGS, "}" if self.call.arguments else "{}", self.call))
        events.append(Event(TOOL_CALL, "", self.call))


def whole_call(call: ToolCall, stream_tools: bool) -> list[Event]:
    """The events of a call that could not be announced before it was complete."""
    done = Event(TOOL_CALL, "", call)
    if not stream_tools:
        return [done]
    return [Event(TOOL_START, "", call), Event(TOOL_ARGS, to_json(call.arguments), call), done]


def _unframe(text: str) -> str:
    """A value without the line break at each end. One slice, since the text may be a large file."""
    crlf = text.startswith("\r\n")
    start = 2 if crlf else text.startswith("\n")
    end = 2 if crlf and text.endswith("\r\n") else text.endswith("\n")
    return text[start : len(text) - end]
