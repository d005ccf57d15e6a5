"""The state machine that reads an answer: content, and calls in the standard form.

A state is a method that reads on from `at` and returns how far it got. States are stored
unbound, so that a reader is no reference cycle and is freed with its request.
"""

from collections.abc import Callable
from typing import Any

from . import markup
from .drafts import Draft, StreamedDraft
from .events import CONTENT, Event, ToolCall, call_ids, emit
from .fences import CodeTracker
from .markup import BLANK, NAME_LIMIT, NAME_PADDING, NEWLINES, Match
from .rope import Rope
from .tools import Tool, Toolbox

State = Callable[[Any, str, int], int]


class Reader:
    def __init__(self, tools: Toolbox, stream_tools: bool) -> None:
        self.tools = tools
        self.stream_tools = stream_tools
        self.ids = call_ids()

        # What subclasses replace. Instance attributes are quicker to read than the class's.
        self.prose_kind = CONTENT
        self.opening_pattern = markup.OPENING
        self.key_pattern = markup.KEY
        self.value_pattern = markup.IN_VALUE

        # Where the text stands.
        self.state: State = Reader.prose
        self.code = CodeTracker()
        self.in_call = False
        self.draft = StreamedDraft() if stream_tools else Draft()
        self.quotation_depth = 0

        # What is held back.
        self.held = ""  # markup that the end of the last chunk cut short
        self.held_blank = Rope()  # the rest of it, if it ends in a long blank
        self.newlines = Rope()  # the content's last line breaks, which a call would drop

        # What the parser takes from here.
        self.events: list[Event] = []
        self.answer: str | None = None  # text for the next reader, once the reasoning has ended
        self.lane: str | None = None  # the kind of event that plain text makes now, if that is all
        self.passed: list[str] = []  # chunks that went down the lane and are not yet taken in

    def read(self, text: str) -> list[Event]:
        if self.passed:
            self.catch_up()
        self.lane = None
        events = self.events = []
        if len(self.held) <= NAME_LIMIT:
            text = self.held + text
            self.held = ""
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
        rest = self.take_held()
        if self.in_call:
            self.abandon_call()
        elif self.state is type(self).after_call:
            rest = rest.lstrip(NEWLINES)
        self.say(rest)
        emit(self.events, CONTENT, self.newlines.take())
        return self.events

    def catch_up(self) -> None:
        """Take in the chunks that went down the lane."""
        text = "".join(self.passed)
        self.passed.clear()
        if self.in_call:
            self.draft.keep(text)
        else:
            self.code.note(text)

    # The states, in the order of the text.

    def prose(self, text: str, at: int) -> int:
        found = self.opening_pattern.search(text, at)
        if found is None:
            self.say(text[at:])
            self.lane = None if self.newlines.pieces else self.prose_kind
            return len(text)
        start = found.start()
        if start > at:
            self.say(text[at:start])
        if self.may_open(found):
            if found.lastgroup is None:
                return self.hold(text, start)
            if self.open_call(found):
                return found.end()
        self.say("<")
        return start + 1

    def key(self, text: str, at: int) -> int:
        found = self.key_pattern.match(text, at)
        if found is not None and found.lastgroup is None:
            return self.hold(text, at)
        if found is None or not self.begin_value(found):
            self.abandon_call()
            return at
        self.state = Reader.value
        return found.end()

    def value(self, text: str, at: int) -> int:
        found = self.value_pattern.search(text, at)
        if found is None:
            self.draft.add(text[at:], self.events)
            self.lane = self.draft.lane
            return len(text)
        start = found.start()
        if start > at:
            self.draft.add(text[at:start], self.events)
        outcome = found.lastgroup
        if outcome == "parameter":
            self.draft.end_value(found[0], self.events)
            self.state = Reader.key
            return self.key(text, found.end())
        if outcome == "end":
            self.draft.end_value(found[0], self.events)
            self.enter_body(outcome)
            return found.end()
        return self.tag_in_value(text, found)

    def quotation(self, text: str, at: int) -> int:
        found = markup.IN_QUOTATION.search(text, at)
        if found is None:
            self.draft.add(text[at:], self.events)
            self.lane = self.draft.lane
            return len(text)
        if found.lastgroup is None:
            self.draft.add(text[at : found.start()], self.events)
            return self.hold(text, found.start())
        self.draft.add(text[at : found.end()], self.events)
        self.quotation_depth += -1 if found.lastgroup == "end" else 1
        if not self.quotation_depth:
            self.state = Reader.value
        return found.end()

    def after_call(self, text: str, at: int) -> int:
        found = markup.CLOSER.match(text, at)
        if found is None:
            self.state = Reader.dropped_newlines
            return self.dropped_newlines(text, at)
        return found.end() if found.lastgroup else self.hold(text, at)

    def dropped_newlines(self, text: str, at: int) -> int:
        if text[at] in NEWLINES:
            return markup.skip_newlines(text, at)
        self.state = Reader.prose
        return self.prose(text, at)

    # The steps that they take.

    def hold(self, text: str, start: int) -> int:
        """Keep the end of the text, to read it again with the next chunk."""
        self.held = text[start:]
        return len(text)

    def take_held(self) -> str:
        held, self.held = self.held, ""
        return held + self.held_blank.take()

    def _only_lengthens_blank(self, text: str) -> bool:
        """Blank is the one part of markup with no limit: reading it again would be quadratic.

        A blank longer than any name lies between tags, where more of it decides nothing.
        """
        if text.strip(BLANK):
            return False
        return bool(self.held_blank.pieces) or not self.held[-NAME_LIMIT - 2 :].strip(BLANK)

    def say(self, text: str) -> None:
        """Send text that is no call."""
        self.code.note(text)
        body = text.rstrip(NEWLINES)
        if body:
            emit(self.events, CONTENT, self.newlines.take() + body)
        if len(body) < len(text):
            self.newlines.add(text[len(body) :])

    def may_open(self, found: Match) -> bool:
        return not self.code.in_code()

    def open_call(self, head: Match) -> bool:
        """Begin the call that `head` opens, and say whether it does open one."""
        name = head[1].strip(NAME_PADDING)
        self.begin_call(name, self.tools.find(name), head[0])
        self.enter_body(head.lastgroup)
        return True

    def begin_call(self, name: str, tool: Tool, head: str) -> None:
        self.draft.begin(ToolCall(name, {}, next(self.ids)), tool, head, self.events)
        self.in_call = True

    def enter_body(self, outcome: str | None) -> None:
        if outcome == "parameter":
            self.state = Reader.key
        else:
            self.deliver_call()
            self.end_call()

    def begin_value(self, tag: Match) -> bool:
        """Begin the value that `tag` opens, and say whether it does open one."""
        self.draft.begin_value(tag[1].strip(NAME_PADDING), tag[0], self.events)
        return True

    def tag_in_value(self, text: str, found: Match) -> int:
        """Deal with markup that does not end the value: it is unfinished, or a quotation."""
        if found.lastgroup is None:
            return self.hold(text, found.start())
        self.state = Reader.quotation
        return found.start()

    def deliver_call(self) -> None:
        self.draft.deliver(self.events)

    def end_call(self) -> None:
        self.in_call = False
        self.newlines.clear()
        self.code.note_call()
        self.state = type(self).after_call

    def abandon_call(self) -> None:
        self.in_call = False
        self.state = Reader.prose
        self.say(self.draft.take_text())
