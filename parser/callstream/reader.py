"""The state machine that reads an answer in any dialect. The inside of a call is left to a form.

A state is a function of the reader that reads on from `at` and returns how far it got. The
reader's own are stored unbound, so that it is no reference cycle and is freed with its request.
"""

from collections.abc import Callable
from typing import Any, Final

from .drafts import Draft
from .events import (
    CONTENT,
    TOOL_ARGS,
    TOOL_CALL,
    TOOL_START,
    Event,
    ToolCall,
    call_ids,
    emit,
    emit_step,
)
from .fences import CodeTracker
from .grammar import Grammar
from .markup import BLANK, NAME_LIMIT, NEWLINES, Match, skip_newlines
from .rope import Rope
from .tools import Tool, Toolbox

State = Callable[[Any, str, int], int]

NO_CALL: Final = -1


class Form:
    """Reads the calls of one shape, from their head to their end, with states of its own."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar

    def reader(self, tools: Toolbox, stream_tools: bool) -> "Reader":
        return Reader(self, tools, stream_tools)

    def draft(self, stream_tools: bool) -> Draft:
        raise NotImplementedError

    def open(self, reader: "Reader", head: Match) -> int:
        """Begin the call that `head` opens and say where reading goes on, or return `NO_CALL`."""
        raise NotImplementedError

    def keep(self, reader: "Reader", text: str) -> None:
        """Take in text that went down the lane."""
        reader.draft.keep(text)

    def take_text(self, reader: "Reader") -> str:
        """The open call as it was written, now that it has come to nothing."""
        return reader.draft.take_text()

    def stop(self, reader: "Reader", natural: bool) -> None:
        """The turn ends in the open call. This is the last chance to deliver it."""


class Reader:
    def __init__(self, form: Form, tools: Toolbox, stream_tools: bool) -> None:
        grammar = self.grammar = form.grammar
        self.form = form
        self.tools = tools
        self.stream_tools = stream_tools
        self.ids = call_ids()

        # Where the text stands.
        self.state: State = Reader.prose
        self.prose_kind = CONTENT
        self.prose_guard = grammar.content_guard
        self.opening = grammar.opening
        self.sequel = grammar.sequel
        self.code = CodeTracker()
        self.open_form: Form | None = None  # None outside calls
        self.draft = form.draft(stream_tools)

        # What is held back.
        self.held = ""  # markup that the end of the last chunk cut short
        self.held_blank = Rope()  # the rest of it, if it ends in a long blank
        self.newlines = Rope()  # the content's last line breaks, which a call would drop

        # What the parser takes from here.
        self.events: list[Event] = []
        self.rest: str | None = None  # text for the next reader, where reasoning starts or ends
        self.lane: str | None = None
        self.guard = grammar.content_guard
        self.passed: list[str] = []  # chunks that went down the lane and are not yet taken in

    def begin_turn(self, thinking: bool) -> None:
        if thinking:
            self.state = Reader.before_reasoning
        elif self.grammar.may_think_unasked:
            self.state = Reader.before_answer

    def read(self, text: str) -> list[Event]:
        if self.passed:
            self.catch_up()
        self.lane = None
        events: list[Event] = []
        self.events = events
        if held := self.held:
            if len(held) <= NAME_LIMIT:
                text, self.held = held + text, ""
            elif self._only_lengthens_blank(text):
                self.held_blank.add(text)
                return events
            else:
                text = self.take_held() + text
        at, end = 0, len(text)
        while at < end:
            state = self.state
            at = state(self, text, at)
        return events

    def finish(self, natural: bool) -> list[Event]:
        """Whatever is unfinished was text after all."""
        self.events, self.lane = [], None
        if self.state is Reader.before_reasoning:
            self.hand_over(self.take_held(), 0)
            return []
        if self.open_form is not None:
            self.open_form.stop(self, natural)
        rest = self.take_held()
        if self.open_form is not None:
            rest = self.open_form.take_text(self) + rest
            self.open_form, self.state = None, Reader.prose
        elif self.state is Reader.after_call:
            rest = rest.lstrip(NEWLINES)
        if rest:
            self.say(self.without_stop(rest))
        if self.newlines.pieces:
            emit(self.events, CONTENT, self.newlines.take())
        return self.events

    def catch_up(self) -> None:
        """Take in the chunks that went down the lane."""
        text = "".join(self.passed)
        self.passed.clear()
        if self.open_form is None:
            self.code.note(text)
        else:
            self.open_form.keep(self, text)

    # The states, in the order of the text.

    def before_reasoning(self, text: str, at: int) -> int:
        found = self.grammar.think_start.match(text, at)
        if found is None:
            return self.hand_over(text, at)
        return self.hand_over(text, found.end()) if found.lastgroup else self.hold(text, at)

    def before_answer(self, text: str, at: int) -> int:
        if self.grammar.think_start.match(text, at):
            return self.before_reasoning(text, at)
        self.state = Reader.prose
        return at

    def prose(self, text: str, at: int) -> int:
        found = self.opening.search(text, at)
        if found is None:
            self.say(text[at:])
            self.lane = None if self.newlines.pieces else self.prose_kind
            self.guard = self.prose_guard
            return len(text)
        start = found.start()
        if start > at:
            self.say(text[at:start])
        if found.lastgroup is None:
            if self.may_open(found) or self._may_be_stop(text, start):
                return self.hold(text, start)
        elif self.may_open(found) and (end := self.open(found)) != NO_CALL:
            return end
        self.say(text[start])
        return start + 1

    def after_call(self, text: str, at: int) -> int:
        found = self.sequel.match(text, at)
        if found is not None:
            outcome = found.lastgroup
            if outcome is None:
                self.held = text[at:]  # as `hold`; most chunks of a small call end here
                return len(text)
            end = found.end() if outcome == "closer" else self.form.open(self, found)
            if end != NO_CALL:
                return end
        self.state = Reader.dropped_newlines
        return self.dropped_newlines(text, at)

    def dropped_newlines(self, text: str, at: int) -> int:
        if text[at] in NEWLINES:
            return skip_newlines(text, at)
        self.state = Reader.prose
        return self.prose(text, at)

    # The steps that they, and a form's states, take.

    def hold(self, text: str, start: int) -> int:
        """Keep the end of the text, to read it again with the next chunk."""
        self.held = text[start:]
        return len(text)

    def take_held(self) -> str:
        held, self.held = self.held, ""
        return held + self.held_blank.take() if self.held_blank.pieces else held

    def _only_lengthens_blank(self, text: str) -> bool:
        """Blank is the one part of markup with no limit: reading it again would be quadratic.

        A blank longer than any name lies between tags, where more of it decides nothing.
        """
        if text.strip(BLANK):
            return False
        return bool(self.held_blank.pieces) or not self.held[-NAME_LIMIT - 2 :].strip(BLANK)

    def hand_over(self, text: str, start: int) -> int:
        """Leave the text to the reasoning's reader. What this one reads next follows its end."""
        self.rest, self.state = text[start:], Reader.dropped_newlines
        return len(text)

    def say(self, text: str) -> None:
        """Send text that is no call."""
        self.code.note(text)
        body = text.rstrip(NEWLINES)
        if body:
            emit(
                self.events, CONTENT, self.newlines.take() + body if self.newlines.pieces else body
            )
        if len(body) < len(text):
            self.newlines.add(text[len(body) :])

    def without_stop(self, text: str) -> str:
        for stop in self.grammar.stops:
            if text.endswith(stop):
                return text[: -len(stop)]
        return text

    def _may_be_stop(self, text: str, start: int) -> bool:
        return any(stop.startswith(text[start:]) for stop in self.grammar.stops)

    def may_open(self, found: Match) -> bool:
        tags = self.grammar.line_start_tags
        if tags and found[0].startswith(tags) and not self.code.at_line_start():
            return False
        return not self.code.in_code()

    def open(self, head: Match) -> int:
        self.opening = self.grammar.reopening
        return NO_CALL if head.lastgroup == "block" else self.form.open(self, head)

    def begin_call(self, name: str, tool: Tool, head: str, call_id: str = "") -> None:
        call = ToolCall(name, {}, call_id or next(self.ids))
        self.draft.begin(call, tool, head.lstrip(NEWLINES), self.events)
        self.open_form = self.form

    def deliver_call(self) -> None:
        self.draft.deliver(self.events)
        self.end_call()

    def deliver_whole(self, name: str, arguments: dict[str, Any], json: str, written: str) -> None:
        """Deliver a call whose name was not known before its end."""
        call = ToolCall(name, arguments, next(self.ids))
        if self.stream_tools:
            emit_step(self.events, TOOL_START, call)
            emit(self.events, TOOL_ARGS, json, call)
        emit_step(self.events, TOOL_CALL, call)
        self.end_call()

    def end_call(self) -> None:
        self.open_form = None
        if self.newlines.pieces:
            self.newlines.clear()
        self.code.note_call()
        self.state = Reader.after_call

    def abandon_call(self) -> None:
        form, self.open_form = self.open_form, None
        assert form is not None, "no call is open"
        self.state = Reader.prose
        self.say(form.take_text(self))
