"""<|start|>assistant<|channel|>commentary to=functions.NAME<|message|>{...}<|call|>

A turn is a row of messages, and each one's header says whether it is reasoning, content or a call.
"""

import re
from typing import Final

from ..events import CONTENT, REASONING, Event, emit
from ..fences import CodeTracker
from ..forms.json_body import JsonBodyForm
from ..grammar import Grammar
from ..markup import NAME_LIMIT, Match, any_row, either, searchable, skip_blank, tag
from ..quoting import Quoting
from ..reader import NO_CALL, Reader
from ..tools import Toolbox
from . import FormMaker

_ENDS: Final = ("<|end|>", "<|call|>", "<|return|>")
_WORDS: Final = rf"[^<\n]{{0,{NAME_LIMIT}}}"
_FIELD: Final = any_row(tag("<|channel|>"), tag("<|constrain|>"))
_HEADER: Final = f"{_WORDS}(?:{_FIELD}{_WORDS}){{0,3}}{tag('<|message|>', 'header')}"
# The prompt ends inside the first header.
_FIRST_HEADER: Final = re.compile(either(tag(" to="), tag("to=")) + _HEADER)
_RECIPIENT: Final = re.compile(r"\bto=(functions\.)?([^\s<]+)")


class _HarmonyForm(JsonBodyForm):
    def open(self, reader: Reader, head: Match) -> int:
        return reader.open(head)

    def reader(self, tools: Toolbox, stream_tools: bool) -> Reader:
        return _MessageReader(self, tools, stream_tools)


class _MessageReader(Reader):
    def __init__(self, form: _HarmonyForm, tools: Toolbox, stream_tools: bool) -> None:
        super().__init__(form, tools, stream_tools)
        self.json_form = form
        self.quoting = Quoting()

    def begin_turn(self, thinking: bool) -> None:
        self.state = _MessageReader.first_header

    def first_header(self, text: str, at: int) -> int:
        found = _FIRST_HEADER.match(text, at)
        if found is not None and found.lastgroup is None:
            return self.hold(text, at)
        if found is not None:
            return self.open(found)
        self.state = Reader.prose
        return at

    def finish(self, natural: bool) -> list[Event]:
        self.quoting.turn_has_ended = True
        events = self.read(self.take_held())
        return events + super().finish(natural)

    def catch_up(self) -> None:
        self.quoting.note("".join(self.passed[-2:]))
        super().catch_up()

    def say(self, text: str) -> None:
        self.quoting.note(text)
        if self.prose_kind is CONTENT:
            super().say(text)
        else:
            self.code.note(text)
            emit(self.events, REASONING, text)

    def may_open(self, found: Match) -> bool:
        """A header in code is an example, but code that was left open ends with its message."""
        written = found[0]
        return any(end.startswith(written) for end in _ENDS) or not self.code.in_code()

    def open(self, head: Match) -> int:
        if head.lastgroup == "header":
            return self._begin_message(head)
        quoted = self.quoting.is_quoted(head.string, head.end(), self.code)
        if quoted is None:
            return self.hold(head.string, head.start())
        if quoted:
            return NO_CALL
        self._switch_to(CONTENT)
        return head.end()

    def _begin_message(self, head: Match) -> int:
        text, header = head.string, head[0].lstrip("\r\n")
        recipient = _RECIPIENT.search(header)
        if recipient and recipient[1]:
            body = skip_blank(text, head.end())
            if body == len(text):
                return self.hold(text, head.start())
            if text[body] == "{":
                self.prose_kind, self.prose_guard = CONTENT, self.grammar.content_guard
                self.json_form.begin(self, recipient[2], text[head.start() : body])
                return body
        is_thought = "<|channel|>analysis" in header and not (recipient and recipient[1])
        self._switch_to(REASONING if is_thought else CONTENT)
        if recipient:  # a built-in tool, or a body that is no object: not a call, but not lost
            self.say(header)
        return head.end()

    def _switch_to(self, kind: str) -> None:
        emit(self.events, CONTENT, self.newlines.take())
        self.prose_kind, self.state = kind, Reader.prose
        grammar = self.grammar
        self.prose_guard = grammar.content_guard if kind is CONTENT else grammar.reasoning_guard
        self.code = CodeTracker()
        self.quoting.note("  ")


def form_maker(dialect: str, recover: bool) -> FormMaker:
    grammar = Grammar(
        call="<|start|>", head=_HEADER, closers=_ENDS, markers=["<|channel|>"], stops=_ENDS
    )
    grammar.opening = grammar.reopening = searchable(
        any_row(tag("<|start|>"), tag("<|channel|>")) + _HEADER,
        *[tag(end, end.strip("<|>")) for end in _ENDS],
    )
    return lambda: _HarmonyForm(grammar)
