"""The public class: it hands the text to the right reader, unless there is nothing to read."""

from collections.abc import Iterable
from json.encoder import encode_basestring_ascii as quote
from typing import Any

from .drafts import SILENT
from .events import TOOL_ARGS, Event
from .markup import may_hold_tag
from .reader import Reader
from .reasoning import ReasoningReader
from .recovery import RecoveringReader
from .tools import Toolbox

# The reader catches up after this many chunks, and reads longer ones itself, to bound memory.
_BATCH = 128
_LONG_CHUNK = 256


class OutputParser:
    """Turns one response, fed in chunks of any size, into events.

    `thinking`: the response starts in reasoning. `tools`: the declared tools, whose schemas give
    values their types. `stream_tools`: announce each call, and stream its arguments as JSON.
    `recover`: also accept common near misses of the format, for declared tools.
    """

    def __init__(
        self,
        thinking: bool = True,
        tools: Iterable[Any] | None = None,
        stream_tools: bool = False,
        recover: bool = False,
    ) -> None:
        self._answer_reader = RecoveringReader if recover else Reader
        first_reader = ReasoningReader if thinking else self._answer_reader
        self._reader = first_reader(Toolbox(tools or ()), stream_tools)
        self._lane: str | None = None
        self._passed: list[str] = []

    def feed(self, text: str) -> list[Event]:
        """The events that this chunk makes certain."""
        # Most chunks hold no markup and change no state. The reader has said which kind of event
        # it would make of such a chunk (the lane), so make that here and tell the reader later.
        lane = self._lane
        if lane is None or ("<" in text and may_hold_tag(text)):
            return self._read(text)
        if lane is SILENT:
            events = []
        elif not text or text[-1] in "\r\n":
            return self._read(text)
        elif lane is TOOL_ARGS:
            events = [Event(lane, quote(text)[1:-1], self._reader.draft.call)]
        elif len(text) > _LONG_CHUNK:
            return self._read(text)
        else:
            events = [Event(lane, text, None)]
        self._passed.append(text)
        if len(self._passed) > _BATCH:
            self._catch_up()
        return events

    def finish(self, reason: str | None = None) -> list[Event]:
        """The last events. Any `reason` but None or "stop" means that the response was cut off."""
        if self._passed:
            self._catch_up()
        self._lane = None
        return self._reader.finish(reason is None or reason == "stop")

    def _read(self, text: str) -> list[Event]:
        if self._passed:
            self._catch_up()
        reader = self._reader
        events = reader.read(text)
        if reader.answer is not None:
            self._reader = self._answer_reader(reader.tools, reader.stream_tools)
            self._reader.state = Reader.dropped_newlines
            return events + self._read(reader.answer)
        self._lane = reader.lane()
        return events

    def _catch_up(self) -> None:
        self._reader.catch_up("".join(self._passed))
        self._passed.clear()
