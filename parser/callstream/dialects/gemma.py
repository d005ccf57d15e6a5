"""<|tool_call>call:NAME{KEY:<|"|>raw text<|"|>,KEY:[1,true]}<tool_call|>

The arguments are turned into JSON, and that decides whether they are sound.
"""

import re
from json.encoder import encode_basestring_ascii as quote
from typing import Final

from ..drafts import Draft, StreamedBodyDraft
from ..forms.json_body import BODY, read_arguments
from ..grammar import Grammar
from ..lanes import ESCAPED, marker_guard
from ..markup import (
    ANY_BLANK,
    BLANK,
    NAME_LIMIT,
    WORD,
    Match,
    either,
    outcome,
    searchable,
    start_of,
    tag,
)
from ..reader import Form, Reader
from ..rope import Rope
from . import FormMaker

_QUOTE: Final = '<|"|>'
_STRING_END: Final = searchable(tag(_QUOTE, "end"))
_IN_WORD: Final = r'[^{}\[\],:<"]'
_NOT_BLANK: Final = rf'[^{{}}\[\],:<"{BLANK}]'
_KEY: Final = re.compile(
    rf"([{{,]){ANY_BLANK}(?={_NOT_BLANK}{_IN_WORD}*:)({_IN_WORD}*{_NOT_BLANK}){ANY_BLANK}"
)
# Text outside strings, as far as it is settled. A last word is not: a colon may make it a key.
_BARE: Final = re.compile(
    rf'[^<"}}]*(?:{re.escape(_QUOTE)}(?P<string>)|\}}(?P<brace>)|[{{\[\],:](?P<words>))'
    rf"|{_IN_WORD}*(?:{start_of(_QUOTE)}|(?P<fault>))"
)


def _quote_keys(bare: str) -> str:
    """The JSON for text outside strings."""
    if bare[-1] == ":" and (key := bare[:-1]).isidentifier():  # as below, but sooner
        return quote(key) + ":"
    parts = _KEY.split("," + bare)  # the text may start with a key
    parts[2::3] = map(quote, parts[2::3])
    return "".join(parts)[1:]


class _GemmaForm(Form):
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.depth = 0  # of braces
        self.long_word = Rope()  # the start of a word that is too long to hold and read again
        self.json = Rope()  # the arguments so far

    def draft(self, stream_tools: bool) -> Draft:
        return StreamedBodyDraft(ESCAPED) if stream_tools else Draft()

    def open(self, reader: Reader, head: Match) -> int:
        reader.begin_call(head[1], reader.tools.find(head[1]), head[0])
        self.depth = 0
        reader.state, reader.guard = self.bare, self.grammar.value_guard
        return self.bare(reader, head.string, head.end())

    def bare(self, reader: Reader, text: str, at: int) -> int:
        """Outside strings."""
        if len(text) <= NAME_LIMIT and text.isalnum():  # as below, but sooner
            return reader.hold(text, at)
        found = _BARE.match(text, at)
        assert found is not None, "it matches any text"
        ending, written = found.lastgroup, found[0]
        if ending is None or ending == "fault":
            return self._last_word(reader, text, found)
        json = self.long_word.take() + written if self.long_word.pieces else written
        if ":" in json:
            json = _quote_keys(json)
        if "{" in written:
            self.depth += written.count("{")
        if ending == "string":
            json, reader.state = json.replace(_QUOTE, '"'), self.string
        elif ending == "brace":
            self.depth -= 1
            if not self.depth:
                self._end_call(reader, written, json)
                return found.end()
        self.json.add(json)
        reader.draft.add_body(written, json, reader.events)
        return found.end()

    def _end_call(self, reader: Reader, written: str, json: str) -> None:
        if read_arguments(reader.draft.call, self.json.take() + json):
            reader.draft.add_body(written, json, reader.events)
            reader.deliver_call()
        else:
            reader.draft.add_body(written, json[:-1], reader.events)
            reader.abandon_call()

    def _last_word(self, reader: Reader, text: str, found: Match) -> int:
        if found.lastgroup is None and len(found[0]) <= NAME_LIMIT:
            return reader.hold(text, found.start())
        word = found[0].partition("<")[0]
        reader.draft.add_body(word, "", reader.events)
        self.long_word.add(word)
        if found.lastgroup:
            reader.abandon_call()
        return found.start() + len(word)

    def string(self, reader: Reader, text: str, at: int) -> int:
        found, draft = _STRING_END.search(text, at), reader.draft
        if found is not None and found.lastgroup:
            json = quote(text[at : found.start()])[1:]
            self.json.add(json)
            draft.add_body(text[at : found.end()], json, reader.events)
            reader.state = self.bare
            return found.end()
        written = text[at : found.start() if found else None]
        json = quote(written)[1:-1]
        self.json.add(json)
        draft.add_body(written, json, reader.events)
        if found is not None:
            return reader.hold(text, found.start())
        reader.lane = draft.lane
        return len(text)

    def keep(self, reader: Reader, text: str) -> None:
        self.json.add(quote(text)[1:-1])
        reader.draft.keep(text)

    def take_text(self, reader: Reader) -> str:
        self.json.clear()
        self.long_word.clear()
        return reader.draft.take_text()


def form_maker(dialect: str, recover: bool) -> FormMaker:
    grammar = Grammar(
        call="<|tool_call>",
        head=ANY_BLANK + tag("call:") + WORD + BODY,
        closers=["<tool_call|>"],
        markers=[_QUOTE],
        think=("<|channel>thought", "<channel|>"),
        stops=["<|tool_response>", "<turn|>"],
    )
    grammar.value_guard = marker_guard(grammar.markers, held=[_QUOTE])
    # The line break after the channel's name is part of the opener.
    line_end = either(r"\Z", r"\n?" + outcome("start"))
    grammar.think_start = re.compile(ANY_BLANK + tag("<|channel>thought") + line_end)
    return lambda: _GemmaForm(grammar)
