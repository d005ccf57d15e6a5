"""`rescan` and `cursor`: two strategies for the standard form, whose costs are known.

They differ only in when they walk a call's body, so comparing them shows whether the harness sees
a large gain where there is one and none where there is none. They are quadratic on purpose.
A worker imports this file alone, on Python 3.10 or later.
"""

import json
import os
import re
from typing import Any, NamedTuple

OPENER, CLOSER = "<tool_call>", "</tool_call>"
_FUNCTION = re.compile(r"\s*<function=([^<>\n]+)>")
_PARAMETER = re.compile(r"\s*<parameter=([^<>\n]+)>\n?")
_VALUE_END = re.compile(r"\n?</parameter>(?=\s*(?:<parameter=|</function>))")
_CALL_END = re.compile(r"\s*</function>\s*</tool_call>")
_MAYBE_VALUE_END = re.compile(r"\n?(?:</parameter>\s*)?(?:<[/a-z]*)?\Z")


class ToolCall(NamedTuple):
    name: str
    arguments: dict[str, str]
    id: str


class Event(NamedTuple):
    kind: str
    text: str = ""
    call: ToolCall | None = None


class Rescan:
    """Walks the whole call body again on every feed. Every value is a string."""

    def __init__(self, tools: Any = None, stream_tools: bool = False, recover: bool = False):
        self._streams = stream_tools
        self._recover = recover
        self._buffer = ""
        self._in_call = False

    def feed(self, text: str) -> list[Event]:
        self._buffer += text
        events: list[Event] = []
        while self._read_call(events) if self._in_call else self._read_content(events):
            pass
        return events

    def finish(self, reason: str | None = None) -> list[Event]:
        rest = OPENER + self._buffer if self._in_call else self._buffer
        self._buffer, self._in_call = "", False
        return [Event("content", rest)] if rest else []

    def _read_content(self, events: list[Event]) -> bool:
        content, opener, rest = self._buffer.partition(OPENER)
        if opener:
            self._begin_call()
        elif (at := content.rfind("<")) >= 0 and OPENER.startswith(content[at:]):
            content, rest = content[:at], content[at:]
        if content:
            events.append(Event("content", content))
        self._buffer = rest
        return self._in_call

    def _begin_call(self) -> None:
        self._in_call = True
        self._call: ToolCall | None = None
        self._streamed_to = 0
        self._in_value = False
        self._separator = "{"

    def _read_call(self, events: list[Event]) -> bool:
        if self._streams:
            self._stream(events)
        walked = self._walk() if self._may_have_ended() else None
        if not walked:
            return False
        name, arguments, end = walked
        call = (self._call or _new_call(name))._replace(arguments=arguments)
        if self._streams:
            events.append(Event("tool_args", "}" if arguments else "{}", call))
        events.append(Event("tool_call", call=call))
        self._buffer, self._in_call = self._buffer[end:], False
        return True

    def _may_have_ended(self) -> bool:
        return True

    def _walk(self) -> tuple[str, dict[str, str], int] | None:
        """Read the body from its start: the call's name, arguments and end, if it is whole."""
        body = self._buffer
        if not (function := _FUNCTION.match(body)):
            return None
        position, arguments = function.end(), {}
        while parameter := _PARAMETER.match(body, position):
            if not (end := self._value_end(parameter.end())):
                return None
            arguments[parameter[1]] = body[parameter.end() : end.start()]
            position = end.end()
        closers = _CALL_END.match(body, position)
        return (function[1], arguments, closers.end()) if closers else None

    def _value_end(self, start: int) -> re.Match[str] | None:
        position = start
        while (at := self._buffer.find("</parameter>", position)) >= 0:
            if end := _VALUE_END.match(self._buffer, max(at - 1, start)):
                return end
            if end := _VALUE_END.match(self._buffer, at):
                return end
            position = at + 1
        return None

    def _stream(self, events: list[Event]) -> None:
        """Send the JSON for the text that has arrived since the last feed."""
        if not self._call:
            if not (function := _FUNCTION.match(self._buffer)):
                return
            self._call, self._streamed_to = _new_call(function[1]), function.end()
            events.append(Event("tool_start", call=self._call))
        piece = ""
        while more := self._stream_value() if self._in_value else self._stream_key():
            piece += more
        if piece:
            events.append(Event("tool_args", piece, self._call))

    def _stream_key(self) -> str:
        parameter = _PARAMETER.match(self._buffer, self._streamed_to)
        if not parameter or parameter.end() == len(self._buffer):  # its newline may be next
            return ""
        separator, self._separator = self._separator, ","
        self._streamed_to, self._in_value = parameter.end(), True
        return f'{separator}{json.dumps(parameter[1])}:"'

    def _stream_value(self) -> str:
        start = self._streamed_to
        if end := self._value_end(start):
            self._streamed_to, self._in_value = end.end(), False
            return json.dumps(self._buffer[start : end.start()])[1:]
        held = _MAYBE_VALUE_END.search(self._buffer, start)
        assert held
        self._streamed_to = held.start()
        return json.dumps(self._buffer[start : held.start()])[1:-1]


class Cursor(Rescan):
    """Searches only the new text for a closer, and walks once the call has shown one."""

    def _begin_call(self) -> None:
        super()._begin_call()
        self._searched_to = 0
        self._closer_seen = self._recover  # a call that needs recovery may have no closer

    def _may_have_ended(self) -> bool:
        if not self._closer_seen:
            overlap = max(self._searched_to - len(CLOSER) + 1, 0)
            self._closer_seen = self._buffer.find(CLOSER, overlap) >= 0
            self._searched_to = len(self._buffer)
        return self._closer_seen


def _new_call(name: str) -> ToolCall:
    return ToolCall(name, {}, f"call_{os.urandom(12).hex()}")
