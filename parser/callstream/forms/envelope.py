"""Calls that are one JSON object, with the name and the arguments as its members."""

import re
from json import JSONDecoder
from typing import Any, Final

from ..decoding import DEPTH_LIMIT, read_json, to_json
from ..grammar import Grammar
from ..lanes import SILENT
from ..markup import ANY_BLANK, NEWLINES, Match, ahead, either, name, tag
from ..reader import Reader
from ..rope import Rope
from ..tools import UNDECLARED
from .json_body import BODY, JsonBodyForm

_NAME: Final = tag('"') + name(r'"\\\x00-\x1f') + tag('"')
_NAME_FIRST: Final = [tag("{"), tag('"name"'), tag(":"), _NAME, tag(","), tag('"arguments"')]
ANY_OBJECT: Final = ahead("{", "object")
# Arguments that directly follow the name can stream. Any other object is read once it is whole.
HEAD: Final = ANY_BLANK + either(ANY_BLANK.join([*_NAME_FIRST, tag(":")]) + BODY, ANY_OBJECT)

_SEPARATOR: Final = re.compile(f"{ANY_BLANK}[{{:,]{ANY_BLANK}")
_decode_at: Final = JSONDecoder().raw_decode


class EnvelopeForm(JsonBodyForm):
    """With `recover`, a declared tool's arguments may be missing, misnamed or in a string."""

    def __init__(self, grammar: Grammar, recover: bool) -> None:
        super().__init__(grammar, "\n</tool_call>")
        self.recover = recover
        self.wrapper = ""  # of an object that is read whole; empty for a call that streams
        self.unread = Rope()  # that object, or what follows the arguments that streamed

    def open(self, reader: Reader, head: Match) -> int:
        if head.lastgroup == "body":
            self.wrapper = ""
            self.begin(reader, head[1], head[0])
            return self.body(reader, head.string, head.end())
        self.wrapper = head[0].lstrip(NEWLINES)
        self.scanner.begin(0)
        reader.open_form, reader.state = self, self.whole_object
        return head.end()

    def end_body(self, reader: Reader, text: str, json: str) -> None:
        reader.draft.add_body(text, json[:-1], reader.events)  # the brace waits for the envelope's
        self.unscanned = None
        self.scanner.begin(1)
        reader.state = self.after_arguments

    def after_arguments(self, reader: Reader, text: str, at: int) -> int:
        if text[at] == "}" and not self.unread.pieces:
            reader.draft.add_body("}", "}", reader.events)
            reader.deliver_call()
            return at + 1
        end = self.scanner.scan(text, at)
        reader.draft.add_body(text[at:end], "", reader.events)
        self.unread.add(text[at:end])
        if not self.scanner.ended:
            return self.wait(reader, text, end, None)
        if _ends_envelope(self.unread.take()):
            reader.draft.add_body("", "}", reader.events)
            reader.deliver_call()
        else:
            reader.abandon_call()
        return end

    def whole_object(self, reader: Reader, text: str, at: int) -> int:
        end = self.scanner.scan(text, at)
        self.unread.add(text[at:end])
        if not self.scanner.ended:
            return self.wait(reader, text, end, SILENT)
        written = self.unread.take()
        if not self.deliver(reader, written):
            self.unread.add(written)
            reader.abandon_call()
        return end

    def deliver(self, reader: Reader, written: str) -> bool:
        fields = read_object(written, True)
        name, arguments = fields.get("name"), fields.get("arguments")
        if not (isinstance(name, str) and name and isinstance(arguments, dict)):
            return self.recover and self.deliver_near_miss(reader, fields, written)
        json = _written_arguments(written) if reader.stream_tools else ""
        reader.deliver_whole(name, arguments, json, self.wrapper + written)
        return True

    def deliver_near_miss(self, reader: Reader, fields: dict[str, Any], written: str) -> bool:
        name: object = fields.get("name")
        if not isinstance(name, str) or reader.tools.find(name) is UNDECLARED:
            return False
        absent = None if len(fields) == 1 else False
        arguments: object = fields.get("arguments", fields.get("parameters", absent))
        try:
            if isinstance(arguments, str):
                arguments = read_json(arguments, depth=DEPTH_LIMIT + 1)
            elif arguments is None:
                arguments = {}
        except ValueError:
            return False
        if not isinstance(arguments, dict):
            return False
        reader.deliver_whole(name, arguments, to_json(arguments), self.wrapper + written)
        return True

    def keep(self, reader: Reader, text: str) -> None:
        if self.wrapper:
            self.scanner.scan(text, 0)
            self.unread.add(text)
        else:
            super().keep(reader, text)

    def take_text(self, reader: Reader) -> str:
        unread = self.unread.take()
        return self.wrapper + unread if self.wrapper else reader.draft.take_text()


def read_object(text: str, strict: bool) -> dict[str, Any]:
    """The object's members; none if it is unreadable."""
    try:
        fields: dict[str, Any] = read_json(text, strict=strict, depth=DEPTH_LIMIT + 2)
    except ValueError:
        return {}
    return fields


def _ends_envelope(text: str) -> bool:
    """Further members are passed over, unless they would replace what has gone out."""
    fields = read_object('{"":{}' + text, True)
    return bool(fields) and "name" not in fields and "arguments" not in fields


def _written_arguments(envelope: str) -> str:
    """The text of the member `arguments`, in an object that is known to be sound."""
    tokens: list[str] = []
    at = 0
    while separator := _SEPARATOR.match(envelope, at):
        token, at = _decode_at(envelope, separator.end())
        tokens.append(token if len(tokens) % 2 == 0 else envelope[separator.end() : at])
    members: dict[str, str] = dict(zip(tokens[::2], tokens[1::2], strict=True))
    return members["arguments"]
