"""Reads the reasoning: finds its end, and keeps calls back until they prove to be meant."""

from collections.abc import Callable
from typing import Any

from .drafts import Draft
from .events import CONTENT, REASONING, Event, ToolCall, emit
from .markup import Match, skip_blank
from .quoting import Quoting
from .reader import NO_CALL, Form, Reader
from .rope import Rope
from .tools import UNDECLARED, Tool, Toolbox
from .values import Types


class _Candidate(Draft):
    """A call that may yet prove to be reasoning, so only its text is kept."""

    def begin_value(self, key: str, types: Types, tag: str, events: list[Event]) -> None:
        self.add(tag, events)

    def end_value(self, markup: str, events: list[Event]) -> None:
        self.add(markup, events)


class _Mention(_Candidate):
    """A call to an undeclared tool, which is reasoning however it ends, so none of it waits."""

    def begin(self, call: ToolCall, tool: Tool, head: str, events: list[Event]) -> None:
        self.call, self.tool, self.lane = call, tool, None
        emit(events, REASONING, head)

    def add(self, text: str, events: list[Event]) -> None:
        self.lane = REASONING
        emit(events, REASONING, text)

    def add_body(self, text: str, json: str, events: list[Event]) -> None:
        self.value.add(text)
        emit(events, REASONING, text)

    def keep(self, text: str) -> None:
        pass

    def take_text(self) -> str:
        return ""


class ReasoningReader(Reader):
    """Calls count only if nothing but closers and blank follows them to the reasoning's end."""

    def __init__(self, new_form: Callable[[], Form], tools: Toolbox, stream_tools: bool) -> None:
        super().__init__(new_form(), tools, stream_tools)
        self.new_form = new_form
        self.prose_kind, self.prose_guard = REASONING, self.grammar.reasoning_guard
        self.quoting = Quoting()
        self.undecided = ""  # what may be the reasoning's end, and the text after it
        self.calls = Rope()  # the text of the calls that are kept back

    def read(self, text: str) -> list[Event]:
        """The end is looked for first, as it counts whatever it stands in the middle of."""
        if self.passed:
            self.catch_up()
        text, self.undecided = self.undecided + text, ""
        events: list[Event] = []
        at = 0
        for found in self.grammar.think_end.finditer(text):
            self._think(text[at : found.start()], events)
            at, self.lane = found.start(), None
            self._release_false_start(found[0])
            code = self.code if self.open_form is None else None
            quoted = self.quoting.is_quoted(text, found.end(), code) if found.lastgroup else None
            if quoted is None:
                self.undecided = text[at:]
                return events
            if not quoted:
                self.rest = text[found.end() :]
                return events + self._conclude(True)
        self._think(text[at:], events)
        if self.open_form is not None and self.guard is not self.grammar.value_guard:
            self.lane = None  # a form's own guard does not look for the end
        return events

    def _think(self, text: str, events: list[Event]) -> None:
        self.quoting.note(text)
        events += super().read(text)
        self.events = events

    def finish(self, natural: bool) -> list[Event]:
        self.quoting.turn_has_ended = True
        events = self.read("") if self.undecided else []
        if self.rest is not None:
            return events
        rest, self.undecided = self.undecided, ""
        if rest:
            self._think(rest, events)
        if self.open_form is None:
            self.held = self.without_stop(self.take_held())
        return events + self._conclude(natural)

    def _conclude(self, natural: bool) -> list[Event]:
        events: list[Event] = []
        self.events = events
        if natural and self.calls.pieces and self.open_form is None and not self.held:
            reader = Reader(self.new_form(), self.tools, self.stream_tools)
            reader.opening = self.grammar.reopening
            for piece in self.calls.drain():
                events += [event for event in reader.read(piece) if event.kind != CONTENT]
        self._release_calls()
        if self.open_form is not None and self.rest is not None:
            self.abandon_call()
        if self.open_form is None:
            self.say(self.take_held())
        return events + super().finish(natural)

    def catch_up(self) -> None:
        self.quoting.note("".join(self.passed))
        super().catch_up()

    def after_kept_call(self, text: str, at: int) -> int:
        start = skip_blank(text, at)
        self._keep(text[at:start])
        self.code.note(text[at:start])
        found = self.sequel.match(text, start)
        if found is not None and found.lastgroup is None:
            return self.hold(text, start)
        if found is not None and found.lastgroup == "closer":
            self._keep(found[0])
            self.code.note_call()
            return found.end()
        if found is not None and self.may_open(found) and (end := self.open(found)) != NO_CALL:
            return end
        self.state = Reader.prose
        return start

    def say(self, text: str) -> None:
        if text:
            self._release_calls()
            self.code.note(text)
            emit(self.events, REASONING, text)

    def may_open(self, found: Match) -> bool:
        return self.code.at_line_start() and not self.code.in_code()

    def begin_call(self, name: str, tool: Tool, head: str, call_id: str = "") -> None:
        if tool is UNDECLARED:
            self._release_calls()
        self.draft = _Mention() if tool is UNDECLARED else _Candidate()
        super().begin_call(name, tool, head, call_id)

    def deliver_call(self) -> None:
        if self.draft.tool is not UNDECLARED:
            self.calls.add(self.draft.markup)
            for piece in self.draft.value.drain():
                self.calls.add(piece)
        self.end_call()

    def deliver_whole(self, name: str, arguments: dict[str, Any], json: str, written: str) -> None:
        if self.tools.find(name) is UNDECLARED:
            self.say(written)
        else:
            self.calls.add(written)
        self.end_call()

    def end_call(self) -> None:
        super().end_call()
        self.state = ReasoningReader.after_kept_call

    def _release_false_start(self, end_marker: str) -> None:
        """Even a part of the end marker may show that held markup is only text."""
        if self.held and self.open_form is None:
            pattern = self.opening if self.state is Reader.prose else self.sequel
            found = pattern.match(self.held + end_marker)
            if found is None or found.lastgroup:
                self.state = Reader.prose
                self.say(self.take_held())

    def _keep(self, text: str) -> None:
        """Text after a call goes the way that the call goes."""
        if self.calls.pieces:
            self.calls.add(text)
        else:
            emit(self.events, REASONING, text)

    def _release_calls(self) -> None:
        if self.calls.pieces:
            emit(self.events, REASONING, self.calls.take())
