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
_BARE_END: Final = re.compile('[<"}]')
_IN_WORD: Final = r"[^{}\[\],:<]"
_KEY: Final = re.compile(rf"(?<!{_IN_WORD})(?=[{BLANK}]*[^{BLANK}:])({_IN_WORD}+)(?=:)")
_WHOLE_WORDS: Final = re.compile(r".*[{\[\],:]", re.DOTALL)


def _quote_keys(bare: str) -> str:
    """The JSON for text outside strings."""
    parts = _KEY.split(bare)
    for at in range(1, len(parts), 2):
        parts[at] = quote(parts[at].strip(BLANK))
    return "".join(parts)


def _to_json(written: str) -> str:
    parts = written.split(_QUOTE)
    parts[::2] = _quote_keys("<".join(parts[::2])).split("<")  # no `<` is outside a string
    parts[1::2] = map(quote, parts[1::2])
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
        if self.word.pieces:
            self.word.clear()
        reader.state, reader.guard = self.bare, self.grammar.value_guard
        return head.end()

    def bare(self, reader: Reader, text: str, at: int) -> int:
        """Outside strings."""
        found = _BARE_END.search(text, at)
        if found is None:
            self._add_bare(reader, text[at:])
            return len(text)
        end = found.start()
        if found[0] == "}":
            self.depth += text.count("{", at, end) - 1
            self._end_word(reader, text[at:end], "}", "}" if self.depth else "")
            if not self.depth and read_arguments(reader, _to_json(reader.draft.body())):
                reader.deliver_call()
            return end + 1
        if text.startswith(_QUOTE, end):
            self.depth += text.count("{", at, end)
            self._end_word(reader, text[at:end], _QUOTE, '"')
            reader.state = self.string
            return end + len(_QUOTE)
        self._add_bare(reader, text[at:end])
        if _QUOTE.startswith(text[end : end + len(_QUOTE)]):
            return reader.hold(text, end)
        reader.abandon_call()
        return end

    def _add_bare(self, reader: Reader, bare: str) -> None:
        """Add text whose last word may go on."""
        self.depth += bare.count("{")
        words = _WHOLE_WORDS.match(bare) if reader.stream_tools else None
        if words is None:
            reader.draft.add_body(bare, "", reader.events)
        else:
            reader.draft.add_body(bare, self._json(words[0]), reader.events)
        if reader.stream_tools:
            self.word.add(bare if words is None else bare[words.end() :])

    def _end_word(self, reader: Reader, bare: str, marker: str, json_marker: str) -> None:
        json = self._json(bare) + json_marker if reader.stream_tools else ""
        reader.draft.add_body(bare + marker, json, reader.events)

    def _json(self, bare: str) -> str:
        if self.word.pieces:
            bare = self.word.take() + bare
        return _quote_keys(bare) if ":" in bare else bare

    def string(self, reader: Reader, text: str, at: int) -> int:
        found, draft = _STRING_END.search(text, at), reader.draft
        end = found.start() if found else len(text)
        json = quote(text[at:end]) if reader.stream_tools else ""
        if found is not None and found.lastgroup:
            draft.add_body(text[at : found.end()], json[1:], reader.events)
            reader.state = self.bare
            return found.end()
        draft.add_body(text[at:end], json[1:-1], reader.events)
        if found is not None:
            return reader.hold(text, end)
        reader.lane = draft.lane
        return end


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
