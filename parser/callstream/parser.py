"""The public class: it hands the text to the right reader, unless there is nothing to read."""

from collections.abc import Iterable
from json.encoder import encode_basestring_ascii as quote
from typing import Any

from .drafts import SILENT
from .events import REASONING, TOOL_ARGS, Event, allocate
from .markup import may_hold_tag
from .reader import Reader
from .reasoning import ReasoningReader
from .recovery import RecoveringReader
from .tools import Toolbox

# The reader catches up after this many chunks, and reads longer ones itself, to bound memory.
_BATCH = 250
_LONG_CHUNK = 128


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
        # The reader's `passed` while its lane is silent. Asking it would add a tenth to a feed.
        self._silent_run: list[str] | None = None

    def feed(self, text: str) -> list[Event]:
        """The events that this chunk makes certain."""
        # Most chunks hold no markup and change no state. The reader has said which kind of event
        # it would make of such a chunk (its lane), so make that here and let it catch up later.
        if self._silent_run is not None and "<" not in text and len(self._silent_run) <= _BATCH:
            self._silent_run.append(text)
            return []
        reader = self._reader
        lane = reader.lane
        if lane is None or ("<" in text and may_hold_tag(text)):
            self._silent_run = None
            events = reader.read(text)
            return events if reader.answer is None else events + self._begin_answer(reader.answer)
        if len(reader.passed) > _BATCH:
            reader.catch_up()
        if lane is SILENT:
            reader.passed.append(text)
            self._silent_run = reader.passed
            return []
        # Outside the reasoning, a line break may turn out to be markup.
        if not text or (text[-1] in "\r\n" and lane is not REASONING):
            return reader.read(text)
        event = allocate(Event)
        event.kind = lane
        if lane is TOOL_ARGS:
            event.text, event.call = quote(text)[1:-1], reader.draft.call
        elif len(text) < _LONG_CHUNK:
            event.text, event.call = text, None
        else:
            return reader.read(text)
        reader.passed.append(text)
        return [event]

    def finish(self, reason: str | None = None) -> list[Event]:
        """The last events. Any `reason` but None or "stop" means that the response was cut off."""
        self._silent_run = None
        self._reader.catch_up()
        return self._reader.finish(reason is None or reason == "stop")

    def _begin_answer(self, text: str) -> list[Event]:
        self._reader = self._answer_reader(self._reader.tools, self._reader.stream_tools)
        self._reader.state = Reader.dropped_newlines
        return self._reader.read(text)
