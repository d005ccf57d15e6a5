"""<|tool_call>call:NAME{KEY:<|"|>raw text<|"|>,KEY:[1,true]}<tool_call|>

The arguments are turned into JSON, and that decides whether they are sound.
"""

import re
from json.encoder import encode_basestring_ascii as quote
from typing import Final

from ..drafts import Draft, StreamedBodyDraft
from ..forms.json_body import BODY, read_arguments
from ..grammar import Grammar
from ..lanes import ESCAPED
from ..markup import ANY_BLANK, BLANK, WORD, Match, either, outcome, searchable, tag
from ..reader import Form, Reader
from ..rope import Rope
from . import FormMaker

_QUOTE: Final = '<|"|>'
_STRING_END: Final = searchable(tag(_QUOTE, "end"))
_BARE_END: Final = re.compile('[<"]')
_BRACE: Final = re.compile("[{}]")
_IN_WORD: Final = r"[^{}\[\],:]"
_KEY: Final = re.compile(rf"(?<!{_IN_WORD})(?=[{BLANK}]*[^{BLANK}:])({_IN_WORD}+)(?=:)")
_WHOLE_WORDS: Final = re.compile(r".*[{}\[\],:]", re.DOTALL)


def _quote_keys(bare: str) -> str:
    """The JSON for text outside strings."""
    if ":" not in bare:
        return bare
    parts = _KEY.split(bare)
    parts[1::2] = [quote(key.strip(BLANK)) for key in parts[1::2]]
    return "".join(parts)


def _to_json(written: str) -> str:
    parts = written.split(_QUOTE)
    parts[::2] = [_quote_keys(bare) for bare in parts[::2]]
    parts[1::2] = [quote(string) for string in parts[1::2]]
    return "".join(parts)


class _GemmaForm(Form):
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.depth = 0  # of braces
        self.word = Rope()  # has not been streamed, as a colon may yet make it a key

    def draft(self, stream_tools: bool) -> Draft:
        return StreamedBodyDraft(ESCAPED) if stream_tools else Draft()

    def open(self, reader: Reader, head: Match) -> int:
        reader.begin_call(head[1], reader.tools.find(head[1]), head[0])
        self.depth = 0
        self.word.clear()
        reader.state, reader.guard = self.bare, self.grammar.value_guard
        return head.end()

    def bare(self, reader: Reader, text: str, at: int) -> int:
        """Outside strings."""
        found, draft = _BARE_END.search(text, at), reader.draft
        end = self._follow_braces(text, at, found.start() if found else len(text))
        piece = text[at:end]
        if not self.depth:
            draft.add_body(piece, self._json(reader, piece, True)[:-1], reader.events)
            if read_arguments(reader, _to_json(draft.body())):
                reader.deliver_call()
            return end
        if text.startswith(_QUOTE, end):
            draft.add_body(piece + _QUOTE, self._json(reader, piece, True) + '"', reader.events)
            reader.state = self.string
            return end + len(_QUOTE)
        draft.add_body(piece, self._json(reader, piece, False), reader.events)
        if _QUOTE.startswith(text[end : end + len(_QUOTE)]):
            return reader.hold(text, end)
        reader.abandon_call()
        return end

    def _follow_braces(self, text: str, at: int, end: int) -> int:
        """Where the arguments end, if that is before `end`."""
        if text.count("}", at, end) < self.depth:
            self.depth += text.count("{", at, end) - text.count("}", at, end)
            return end
        for brace in _BRACE.finditer(text, at, end):
            self.depth += 1 if brace[0] == "{" else -1
            if not self.depth:
                return brace.end()
        return end

    def _json(self, reader: Reader, bare: str, is_whole: bool) -> str:
        if not reader.stream_tools:
            return ""
        if is_whole:
            return _quote_keys(self.word.take() + bare if self.word.pieces else bare)
        words = _WHOLE_WORDS.match(bare)
        json = self._json(reader, words[0], True) if words else ""
        self.word.add(bare[words.end() :] if words else bare)
        return json

    def string(self, reader: Reader, text: str, at: int) -> int:
        found, draft = _STRING_END.search(text, at), reader.draft
        end = found.start() if found else len(text)
        json = quote(text[at:end]) if reader.stream_tools else ""
        if found is not None and found.lastgroup:
            draft.add_body(text[at : found.end()], json[1:], reader.events)
            reader.state = self.bare
            return found.end()
        draft.add_body(text[at:end], json[1:-1], reader.events)
        if found is None:
            reader.lane = draft.lane
        return reader.hold(text, end)


def form_maker(dialect: str, recover: bool) -> FormMaker:
    grammar = Grammar(
        call="<|tool_call>",
        head=ANY_BLANK + tag("call:") + WORD + BODY,
        closers=["<tool_call|>"],
        markers=[_QUOTE],
        think=("<|channel>thought", "<channel|>"),
        stops=["<|tool_response>", "<turn|>"],
    )
    # The line break after the channel's name is part of the opener.
    line_end = either(r"\Z", r"\n?" + outcome("start"))
    grammar.think_start = re.compile(ANY_BLANK + tag("<|channel>thought") + line_end)
    return lambda: _GemmaForm(grammar)
