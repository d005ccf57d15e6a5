"""The public class. It answers chunks without markup itself, and gives the rest to a reader."""

from collections.abc import Iterable
from json.encoder import encode_basestring_ascii as quote
from typing import Any, ClassVar, Final

from .dialects import DIALECTS, form_maker
from .events import COMPILED, TOOL_ARGS, Event, ParsedEvent
from .lanes import ESCAPED, VERBATIM
from .reasoning import ReasoningReader
from .tools import Toolbox

# The reader catches up after this many chunks, and reads longer ones itself, to bound memory.
_BATCH: Final = 250
_LONG_CHUNK: Final = 128
_INNER: Final = slice(1, -1)


class OutputParser:
    """Turns one response, fed in chunks of any size, into events.

    `thinking`: the response starts in reasoning. `tools`: the declared tools, whose schemas give
    values their types. `stream_tools`: announce each call, and stream its arguments as JSON.
    `recover`: also accept common near misses of the format, for declared tools.
    `dialect`: the way that the model writes, one of `dialects`.
    """

    dialects: ClassVar[tuple[str, ...]] = DIALECTS

    def __init__(
        self,
        thinking: bool = True,
        tools: Iterable[Any] | None = None,
        stream_tools: bool = False,
        recover: bool = False,
        dialect: str = "qwen-xml",
    ) -> None:
        self._dialect = dialect
        self._answer = form_maker(dialect, recover)().reader(Toolbox(tools or ()), stream_tools)
        self._answer.begin_turn(thinking)
        self._reader = self._answer
        # The reader's `passed` while its lane is silent and only a `<` can end that.
        # Asking the reader would add a third to such a feed.
        self._silent_run: list[str] | None = None
        # Text that the reader would only hold back. Joined to the next chunk, it often proves
        # to be no markup, and then neither has to leave the lane.
        self._postponed = ""

    def feed(self, text: str) -> list[Event]:  # noqa: C901
        """The events that this chunk makes certain."""
        run = self._silent_run
        if run is not None and "<" not in text and len(run) <= _BATCH:
            run.append(text)
            return []
        reader = self._reader
        lane = reader.lane
        if lane is None:
            events = reader.read(text)
            return events if reader.rest is None else self._change_reader(events)
        if self._postponed:
            text, self._postponed = self._postponed + text, ""
        guard, passed = reader.guard, reader.passed
        if guard.mark in text and guard.search(text):
            self._silent_run = None
            if text in guard.starts:
                self._postponed = text
                return []
            if not guard.looks_back or guard.search_after(passed, text):
                events = reader.read(text)
                return events if reader.rest is None else self._change_reader(events)
        if len(passed) > _BATCH:
            reader.catch_up()
        # The branches differ little, but a call to share their code would add a fifth to each.
        if lane is ESCAPED:
            if not text or text[-1] in guard.endings:
                if "\r" in text:
                    return reader.read(text)
                text, self._postponed = text[:-1], text[-1:]
                if not text:
                    return []
            event = Event(lane) if COMPILED else ParsedEvent()
            event.kind, event.text, event.call = TOOL_ARGS, quote(text)[_INNER], reader.draft.call
        elif lane is reader.prose_kind:
            if len(text) > _LONG_CHUNK:
                return reader.read(text)
            if not text or text[-1] in guard.endings:
                end = len(text.rstrip(guard.endings))
                text, self._postponed = text[:end], text[end:]
                if not text:
                    return []
            event = Event(lane) if COMPILED else ParsedEvent()
            event.kind, event.text, event.call = lane, text, None
        elif lane is VERBATIM and text and "\n" not in text:
            event = Event(lane) if COMPILED else ParsedEvent()
            event.kind, event.text, event.call = TOOL_ARGS, text, reader.draft.call
        elif guard.mark == "<":
            passed.append(text)
            self._silent_run = passed
            return []
        elif not text or "\n" in text:  # in JSON, where a line may start with a closer
            return reader.read(text)
        else:
            passed.append(text)
            return []
        passed.append(text)
        return [event]

    def finish(self, reason: str | None = None) -> list[Event]:
        """The last events. Any `reason` but None or "stop" means that the response was cut off."""
        reader, text = self._reader, self._postponed
        self._postponed, self._silent_run = "", None
        events = reader.read(text) if text or reader.passed else []
        events += reader.finish(reason is None or reason == "stop")
        if reader.rest is None:
            return events
        return self._change_reader(events) + self.finish(reason)

    def _change_reader(self, events: list[Event]) -> list[Event]:
        """Go from the turn's start to the reasoning, or from there to the answer."""
        answer = self._answer
        while (rest := self._reader.rest) is not None:
            self._reader.rest = None
            if self._reader is answer:
                new_form = form_maker(self._dialect, False)
                self._reader = ReasoningReader(new_form, answer.tools, answer.stream_tools)
            else:
                self._reader = answer
            events += self._reader.read(rest)
        return events
