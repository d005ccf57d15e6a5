"""Reads the reasoning: finds its end, and keeps back calls until it is plain that they are meant."""

from . import markup
from .drafts import Draft, whole_call
from .events import CONTENT, REASONING, Event, ToolCall
from .markup import Match
from .reader import Reader
from .rope import Rope
from .tools import UNDECLARED, Tool, Toolbox

_START = "<think>"
_END = "</think>"


class Boundary:
    """Finds the `</think>` that ends the reasoning, whatever it stands in the middle of."""

    def __init__(self) -> None:
        self.held = ""
        self.at_start = True
        self._before = "  "  # the last two characters; the turn's start counts as whitespace

    def split(self, text: str) -> tuple[str, str | None]:
        """The reasoning in this chunk, and the start of the answer if the reasoning ends here."""
        text, self.held = self.held + text, ""
        if self.at_start:
            if len(text) < len(_START) and _START.startswith(text):
                self.held = text
                return "", None
            text = text.removeprefix(_START)
            self.at_start = False
        for found in markup.THINK_END.finditer(text):
            start, end = found.span()
            quote = self._opening_quote(text, start)
            if found.lastgroup is None or (quote and end == len(text)):
                text, self.held = text[:start], text[start:]
            elif not quote or text[end] != quote:
                return text[:start], text[end:]
        self.note(text)
        return text, None

    def note(self, text: str) -> None:
        self._before = (self._before + text[-2:])[-2:]

    def _opening_quote(self, text: str, at: int) -> str:
        lead, quote = (self._before + text[max(at - 2, 0) : at])[-2:]
        return quote if quote in "\"'`" and (lead.isspace() or lead == "(") else ""


class _Mention(Draft):
    """A call to an undeclared tool, which is reasoning however it ends, so none of it waits."""

    lane = REASONING

    def __init__(self, name: str, tool: Tool, head: str, events: list[Event]) -> None:
        super().__init__(name, tool, "", events)
        self.add(head, events)

    def begin_value(self, key: str, tag: str, events: list[Event]) -> None:
        self.add(tag, events)

    def add(self, text: str, events: list[Event]) -> None:
        if text:
            events.append(Event(REASONING, text))

    def catch_up(self, text: str) -> None:
        pass

    def end_value(self, markup: str, events: list[Event]) -> None:
        self.add(markup, events)


class ReasoningReader(Reader):
    """Calls count only if nothing but closers and blank follows them to the reasoning's end."""

    def __init__(self, tools: Toolbox, stream_tools: bool) -> None:
        super().__init__(tools, stream_tools)
        self.boundary = Boundary()
        self.calls: list[ToolCall] = []
        self.calls_text = Rope()

    def read(self, text: str) -> list[Event]:
        reasoning, self.answer = self.boundary.split(text)
        events = super().read(reasoning)
        return events if self.answer is None else events + self.finish(True)

    def finish(self, natural: bool) -> list[Event]:
        rest, self.boundary.held = self.boundary.held, ""
        events = super().read("" if rest == _END else rest)
        if (natural or rest == _END) and not (self.in_call or self.held):
            for call in self.calls:
                events += whole_call(call, self.stream_tools)
            self.calls.clear()
            self.calls_text.clear()
        self._release_calls()
        return events + super().finish(natural)

    def lane(self) -> str | None:
        if self.boundary.held or self.boundary.at_start:
            return None
        lane = super().lane()
        return REASONING if lane is CONTENT else lane

    def catch_up(self, text: str) -> None:
        self.boundary.note(text)
        super().catch_up(text)

    def after_call(self, text: str, at: int) -> int:
        start = markup.skip_blank(text, at).end()
        self._keep(text[at:start])
        self.code.note(text[at:start])
        found = markup.CLOSER.match(text, start)
        if found is None:
            self.state = Reader.prose
            return start
        if found.lastgroup is None:
            return self.hold(text, start)
        self._keep(found[0])
        self.code.note_call()
        return found.end()

    def say(self, text: str) -> None:
        if text:
            self._release_calls()
            self.code.note(text)
            self.events.append(Event(REASONING, text))

    def may_open(self, found: Match) -> bool:
        return self.code.at_line_start() and super().may_open(found)

    def begin_call(self, name: str, tool: Tool, head: str) -> None:
        if tool is UNDECLARED:
            self._release_calls()
        self.draft = (_Mention if tool is UNDECLARED else Draft)(name, tool, head, self.events)
        self.in_call = True

    def deliver_call(self) -> None:
        if self.draft.tool is not UNDECLARED:
            self.calls.append(self.draft.call)
            self.calls_text.add(self.draft.take_text())

    def _keep(self, text: str) -> None:
        """Text after a call goes the way that the call goes."""
        if self.calls:
            self.calls_text.add(text)
        elif text:
            self.events.append(Event(REASONING, text))

    def _release_calls(self) -> None:
        if self.calls:
            self.calls.clear()
            self.events.append(Event(REASONING, self.calls_text.take()))
