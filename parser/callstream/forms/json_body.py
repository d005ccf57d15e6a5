"""Calls that are a name, and then their arguments as a JSON object."""

from typing import Final

from ..decoding import DEPTH_LIMIT, read_json
from ..drafts import Draft, StreamedBodyDraft
from ..grammar import Grammar
from ..lanes import VERBATIM
from ..markup import ANY_BLANK, Match, ahead
from ..reader import NO_CALL, Form, Reader
from .json_scanner import JsonScanner

BODY: Final = ANY_BLANK + ahead("{", "body")  # the last step of a head
_ARGUMENTS_DEPTH: Final = DEPTH_LIMIT + 1


def read_arguments(reader: Reader, json: str) -> bool:
    """Give the open call its arguments, or abandon it if they are not strict JSON."""
    try:
        reader.draft.call.arguments = read_json(json, True, _ARGUMENTS_DEPTH)
    except ValueError:
        reader.abandon_call()
        return False
    return True


class JsonBodyForm(Form):
    def __init__(self, grammar: Grammar, marker: str = "<") -> None:
        self.grammar = grammar
        self.scanner = JsonScanner(marker)

    def draft(self, stream_tools: bool) -> Draft:
        return StreamedBodyDraft(VERBATIM) if stream_tools else Draft()

    def identify(self, head: Match) -> tuple[str, str]:
        """The call's name, and its id if the model wrote one. No name means no call."""
        return head[1], ""

    def open(self, reader: Reader, head: Match) -> int:
        name, call_id = self.identify(head)
        if not name:
            return NO_CALL
        self.begin(reader, name, head[0], call_id)
        return self.body(reader, head.string, head.end())

    def begin(self, reader: Reader, name: str, head: str, call_id: str = "") -> None:
        reader.begin_call(name, reader.tools.find(name), head, call_id)
        self.scanner.begin(0)
        reader.state = self.body

    def body(self, reader: Reader, text: str, at: int) -> int:
        scanner, draft = self.scanner, reader.draft
        end = scanner.scan(text, at)
        piece = text[at:end]
        draft.add_body(piece, piece if scanner.depth else piece[:-1], reader.events)
        if not scanner.ended:
            return self.wait(reader, text, end, draft.lane)
        if read_arguments(reader, draft.body()):
            self.end_body(reader)
        return end

    def wait(self, reader: Reader, text: str, end: int, lane: str | None) -> int:
        if end < len(text):
            return reader.hold(text, end)
        reader.lane, reader.guard = lane, self.scanner.guard
        return end

    def end_body(self, reader: Reader) -> None:
        reader.deliver_call()

    def keep(self, reader: Reader, text: str) -> None:
        self.scanner.scan(text, 0)
        reader.draft.keep(text)
