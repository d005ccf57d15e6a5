"""Reads the reasoning: finds its end, and keeps calls back until they prove to be meant."""

from . import markup
from .drafts import Draft
from .events import CONTENT, REASONING, Event, ToolCall, emit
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
        self._at_start = True
        self._before = "  "  # the last two characters; the turn's start counts as whitespace

    def split(self, text: str) -> tuple[str, str | None]:
        """The reasoning in this chunk, and the start of the answer if the reasoning ends here."""
        text, self.held = self.held + text, ""
        if self._at_start:
            if len(text) < len(_START) and _START.startswith(text):
                self.held = text
                return "", None
            text = text.removeprefix(_START)
            self._at_start = False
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
        before = self._before + text[max(at - 2, 0) : at]
        lead, quote = before[-2], before[-1]
        return quote if quote in "\"'`" and (lead.isspace() or lead == "(") else ""


class _Candidate(Draft):
    """A call that may yet prove to be reasoning, so only its text is kept."""

    def begin(self, call: ToolCall, tool: Tool, head: str, events: list[Event]) -> None:
        self.add(head, events)

    def begin_value(self, key: str, tag: str, events: list[Event]) -> None:
        self.add(tag, events)

    def end_value(self, markup: str, events: list[Event]) -> None:
        self.add(markup, events)


class _Mention(_Candidate):
    """A call to an undeclared tool, which is reasoning however it ends, so none of it waits."""

    def add(self, text: str, events: list[Event]) -> None:
        self.lane = REASONING
        emit(events, REASONING, text)

    def keep(self, text: str) -> None:
        pass


class ReasoningReader(Reader):
    """Calls count only if nothing but closers and blank follows them to the reasoning's end."""

    def __init__(self, tools: Toolbox, stream_tools: bool) -> None:
        super().__init__(tools, stream_tools)
        self.prose_kind = REASONING
        self.boundary = Boundary()
        self.calls = Rope()  # the text of the calls that are kept back

    def read(self, text: str) -> list[Event]:
        if self.passed:
            self.catch_up()
        reasoning, self.answer = self.boundary.split(text)
        events = super().read(reasoning)
        if self.boundary.held:
            self.lane = None
            self._release_false_start()
        return events if self.answer is None else events + self.finish(True)

    def finish(self, natural: bool) -> list[Event]:
        rest, self.boundary.held = self.boundary.held, ""
        events = super().read("" if rest == _END else rest)
        if natural and self.calls.pieces and not (self.in_call or self.held):
            reread = Reader(self.tools, self.stream_tools).read
            for piece in self.calls.drain():
                events += [event for event in reread(piece) if event.kind != CONTENT]
        self._release_calls()
        return events + super().finish(natural)

    def catch_up(self) -> None:
        self.boundary.note("".join(self.passed))
        super().catch_up()

    def after_call(self, text: str, at: int) -> int:
        start = markup.skip_blank(text, at)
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
            emit(self.events, REASONING, text)

    def may_open(self, found: Match) -> bool:
        return self.code.at_line_start() and super().may_open(found)

    def begin_call(self, name: str, tool: Tool, head: str) -> None:
        if tool is UNDECLARED:
            self._release_calls()
        self.draft = _Mention() if tool is UNDECLARED else _Candidate()
        super().begin_call(name, tool, head)

    def deliver_call(self) -> None:
        for piece in self.draft.value.drain():
            self.calls.add(piece)

    def _release_false_start(self) -> None:
        """What the boundary holds may already show that a held `<tool_call>` opens nothing."""
        is_opening = self.held and self.state is Reader.prose
        if is_opening and not markup.OPENING.match(self.held + self.boundary.held):
            self.say(self.take_held())

    def _keep(self, text: str) -> None:
        """Text after a call goes the way that the call goes."""
        if self.calls.pieces:
            self.calls.add(text)
        else:
            emit(self.events, REASONING, text)

    def _release_calls(self) -> None:
        emit(self.events, REASONING, self.calls.take())
