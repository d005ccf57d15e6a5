"""Calls whose arguments are raw values between tags."""

import re
from collections.abc import Sequence
from typing import Final

from ..drafts import Draft, StreamedDraft
from ..grammar import Grammar
from ..lanes import marker_guard
from ..markup import (
    ANY_BLANK,
    NAME_PADDING,
    NEWLINES,
    Match,
    ahead,
    any_row,
    either,
    searchable,
    tag,
)
from ..reader import Form, Reader
from ..values import ANYTHING, STRING

# What a parameter tag may say of its value's type. With the outcome "key", the schema decides.
_STATED_TYPES: Final = {"raw": STRING, "json": ANYTHING}


class TagGrammar(Grammar):
    """`name` is the steps that follow the tag `function`, and `key` those that follow `parameter`.

    `wrapper` is a tag that must come before each function tag. If values are `framed`, a line
    break at each end of them is markup.
    """

    def __init__(
        self,
        *,
        function: str,
        name: str,
        parameter: str,
        key: str,
        value_end: str,
        call_end: str,
        wrapper: str = "",
        block: str = "",
        closers: Sequence[str] = (),
        stops: Sequence[str] = (),
        framed: bool = False,
    ) -> None:
        # What must follow a function tag or a value. The first choice only saves time.
        self.body = ANY_BLANK + either(r"\Z", ahead(parameter, "parameter"), tag(call_end, "end"))
        all_closers = [*closers, call_end, value_end]
        super().__init__(
            call=wrapper or function,
            head=(ANY_BLANK + tag(function) if wrapper else "") + name + self.body,
            block=block,
            closers=all_closers,
            markers=[function, parameter, *all_closers],
            stops=stops,
        )
        self.framed = framed
        endings, frames = (NEWLINES, ("", "\n")) if framed else ("", ("",))
        ends = [value_end + gap + after for gap in ("", "\n") for after in (parameter, call_end)]
        held = [frame + markup for frame in frames for markup in (*ends, function)]
        self.value_guard = marker_guard(self.markers, endings, held)
        self.quotation_guard = marker_guard(self.markers, endings)
        starts = [tag(function), *([tag(wrapper) + ANY_BLANK + tag(parameter)] if wrapper else [])]
        # Without a wrapper, a head may be short enough to occur by chance: ask for a whole key too.
        quoted_key = ahead(parameter, "key_ahead") if wrapper else tag(parameter) + key
        quoted_body = either(r"\Z", quoted_key, ahead(call_end, "empty"))
        quotation = any_row(*starts) + name + ANY_BLANK + quoted_body
        self.value_rows = [tag(value_end) + self.body, quotation]
        self.key = re.compile(re.escape(parameter) + key)
        self.in_value = searchable(*self.value_rows)
        self.in_quotation = searchable(tag(call_end, "end"), quotation)


class TagForm(Form):
    def __init__(self, grammar: TagGrammar) -> None:
        self.grammar = self.tags = grammar
        self.quotation_depth = 0

    def draft(self, stream_tools: bool) -> Draft:
        return StreamedDraft(self.tags.framed) if stream_tools else Draft(self.tags.framed)

    def open(self, reader: Reader, head: Match) -> int:
        name = head[1].strip(NAME_PADDING)
        reader.begin_call(name, reader.tools.find(name), head[0])
        return self.enter_body(reader, head)

    def enter_body(self, reader: Reader, head: Match) -> int:
        if head.lastgroup == "parameter":
            return self.key(reader, head.string, head.end())
        reader.deliver_call()
        return head.end()

    def key(self, reader: Reader, text: str, at: int) -> int:
        found = self.tags.key.match(text, at)
        if found is not None and found.lastgroup is None:
            reader.state = self.key
            return reader.hold(text, at)
        if found is None or not self.begin_value(reader, found):
            reader.abandon_call()
            return at
        reader.state, reader.guard = self.value, self.tags.value_guard
        return found.end()

    def begin_value(self, reader: Reader, found: Match) -> bool:
        """Begin the value that a parameter tag opens, and say whether it does open one."""
        key, outcome, draft = found[1].strip(NAME_PADDING), found.lastgroup, reader.draft
        types = draft.tool.types(key) if outcome == "key" else _STATED_TYPES[outcome or ""]
        draft.begin_value(key, types, found[0], reader.events)
        return True

    def value(self, reader: Reader, text: str, at: int) -> int:
        found, draft = self.tags.in_value.search(text, at), reader.draft
        if found is None:
            draft.add(text[at:], reader.events)
            reader.lane = draft.lane
            return len(text)
        start = found.start()
        if start > at:
            draft.add(text[at:start], reader.events)
        outcome = found.lastgroup
        if outcome == "parameter" or outcome == "end":
            draft.end_value(found[0], reader.events)
            return self.enter_body(reader, found)
        return self.tag_in_value(reader, text, found)

    def tag_in_value(self, reader: Reader, text: str, found: Match) -> int:
        """Deal with markup that does not end the value: it is unfinished, or a quotation."""
        if found.lastgroup is None:
            return reader.hold(text, found.start())
        reader.state, reader.guard = self.quotation, self.tags.quotation_guard
        return found.start()

    def quotation(self, reader: Reader, text: str, at: int) -> int:
        found, draft = self.tags.in_quotation.search(text, at), reader.draft
        if found is None:
            draft.add(text[at:], reader.events)
            reader.lane = draft.lane
            return len(text)
        if found.lastgroup is None:
            draft.add(text[at : found.start()], reader.events)
            return reader.hold(text, found.start())
        draft.add(text[at : found.end()], reader.events)
        self.quotation_depth += -1 if found.lastgroup == "end" else 1
        if not self.quotation_depth:
            reader.state, reader.guard = self.value, self.tags.value_guard
        return found.end()
