"""Calls that are a name, and then their arguments as a JSON object."""

from typing import Final

from ..decoding import DEPTH_LIMIT, SHORT, read_json, read_start
from ..drafts import Draft, StreamedBodyDraft
from ..events import ToolCall
from ..grammar import Grammar
from ..lanes import VERBATIM
from ..markup import ANY_BLANK, ahead
from ..reader import Form, Reader
from .json_scanner import STRUCTURE_GUARD, JsonScanner

BODY: Final = ANY_BLANK + ahead("{", "body")  # the last step of a head
_ARGUMENTS_DEPTH: Final = DEPTH_LIMIT + 1


def read_arguments(call: ToolCall, json: str) -> bool:
    """Give the call its arguments, if they are strict JSON."""
    try:
        call.arguments = read_json(json, True, _ARGUMENTS_DEPTH)
    except ValueError:
        return False
    return True


class JsonBodyForm(Form):
    def __init__(self, grammar: Grammar, marker: str = "<") -> None:
        self.grammar = grammar
        self.scanner = JsonScanner(marker)
        # The body so far, until it needs the scanner. Most are short, and decode at the first `}`.
        self.unscanned: str | None = None

    def draft(self, stream_tools: bool) -> Draft:
        return StreamedBodyDraft(VERBATIM) if stream_tools else Draft()

    def begin(self, reader: Reader, name: str, head: str, call_id: str = "") -> None:
        """Begin a call whose body comes next. `call_id` is the model's own, if it wrote one."""
        reader.begin_call(name, reader.tools.find(name), head, call_id)
        self.unscanned = ""
        reader.state = self.body

    def body(self, reader: Reader, text: str, at: int) -> int:
        scanner, draft, start = self.scanner, reader.draft, self.unscanned
        if start is not None:
            piece = text[at : at + SHORT - len(start)]
            if "}" in piece:
                json = start + piece
                closed = json.count("{") <= json.count("}")  # or trying would only cost an error
                arguments, end = read_start(json) if closed else ({}, 0)
                if end:
                    piece = piece[: end - len(start)]
                    draft.call.arguments = arguments
                    self.end_body(reader, piece, piece)
                    return at + len(piece)
            elif at + len(piece) == len(text) and not (
                "<" in piece or "[" in piece or "\n" in piece
            ):
                self.unscanned = start + piece  # nothing in it can end the body or break it off
                draft.add_body(piece, piece, reader.events)
                reader.lane, reader.guard = draft.lane, STRUCTURE_GUARD
                return len(text)
            self._start_scanning(start)
        end = scanner.scan(text, at)
        piece = text[at:end]
        draft.add_body(piece, piece if scanner.depth else piece[:-1], reader.events)
        if not scanner.ended:
            return self.wait(reader, text, end, draft.lane)
        if read_arguments(draft.call, draft.body()):
            self.end_body(reader, "", "}")
        else:
            reader.abandon_call()
        return end

    def wait(self, reader: Reader, text: str, end: int, lane: str | None) -> int:
        if end < len(text):
            return reader.hold(text, end)
        reader.lane, reader.guard = lane, self.scanner.guard
        return end

    def end_body(self, reader: Reader, text: str, json: str) -> None:
        """The arguments are readable. Add what is left of them, which ends in their last brace."""
        reader.draft.add_body(text, json, reader.events)
        reader.deliver_call()

    def keep(self, reader: Reader, text: str) -> None:
        reader.draft.keep(text)
        start = self.unscanned
        if start is None:
            self.scanner.scan(text, 0)
        elif len(start) + len(text) < SHORT:
            self.unscanned = start + text
        else:
            self._start_scanning(start + text)

    def _start_scanning(self, start: str) -> None:
        self.unscanned = None
        self.scanner.begin(0)
        self.scanner.scan(start, 0)
