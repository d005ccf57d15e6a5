"""`qwen-xml` with `recover`: it also takes the near misses that models write for declared tools."""

import re
from collections.abc import Callable
from typing import Final

from ..forms.envelope import ANY_OBJECT, EnvelopeForm, read_object
from ..forms.tags import TagForm, TagGrammar
from ..markup import (
    ANY_BLANK,
    BLANK,
    NAME_LIMIT,
    NAME_PADDING,
    Match,
    Pattern,
    any_row,
    any_tag,
    either,
    outcome,
    searchable,
    skip_blank,
    tag,
)
from ..reader import NO_CALL, Reader
from ..rope import Rope
from ..tools import UNDECLARED
from . import FormMaker

_CLOSERS: Final = ("</tool_call>", "</function>", "</parameter>")
_PARAMETER: Final = tag("<parameter=")
_NAME_TAG: Final = any_row(tag("<function="), _PARAMETER)
_WRAPPER: Final = tag("<tool_call>") + ANY_BLANK


def _loose_name(found: str = "") -> str:
    """The step for a name and its `>`, for which a line break will do."""
    name = rf"(?![{NAME_PADDING}]*[>\n])[^<>\n]{{1,{NAME_LIMIT}}}?"
    return either(rf"({name})(?:>|(?=\r?\n)){outcome(found)}", rf"[^<>\n]{{0,{NAME_LIMIT}}}\r?\Z")


_MISSPELT_CLOSER: Final = (
    tag("</parameter")
    + rf"(?!>)[^<\n]{{0,16}}[{NAME_PADDING}]*(?:\n|\Z){ANY_BLANK}"
    + either(
        _PARAMETER + _loose_name("before_key"),
        f"(?:{tag('</function>')}{ANY_BLANK})?" + tag("</tool_call>", "before_end"),
    )
)
_MISSPELT_START: Final = re.compile("</parameter[^>]")
_FOREIGN_CLOSER: Final = (
    either(*[tag(f"</{name}") for name in ("function", "parameter", "tool", "invoke")])
    + "[a-z_]{0,32}"
    + tag(">", "closer")
)


def recovering(tags: TagGrammar) -> FormMaker:
    """Loosen the grammar's patterns."""
    standard, head = tags.opening, _loose_name() + tags.body
    tags.opening = tags.reopening = searchable(
        any_row(_WRAPPER + _NAME_TAG, _NAME_TAG) + head, _WRAPPER + ANY_OBJECT
    )
    tags.line_start_tags = ("<f", "<p")
    # The next call of a batch needs neither a <tool_call> nor a line of its own.
    tags.sequel = re.compile(ANY_BLANK + either(_NAME_TAG + head, any_tag(_CLOSERS, "closer")))
    after_declared = re.compile(ANY_BLANK + either(_NAME_TAG + head, _FOREIGN_CLOSER))
    tags.key = re.compile("<parameter=" + _loose_name("key"))
    tags.in_value = searchable(
        *tags.value_rows,
        _PARAMETER + _loose_name("key"),
        *[tag(closer, f"{closer[2:-1]}_closer") for closer in _CLOSERS],
        _MISSPELT_CLOSER,
    )
    return lambda: RecoveringForm(tags, standard, after_declared)


class _JsonForm(EnvelopeForm):
    """Hermes's way of writing a call is a near miss here, even when it is sound."""

    def deliver(self, reader: Reader, written: str) -> bool:
        return self.deliver_near_miss(reader, read_object(written, False), written)


class RecoveringForm(TagForm):
    def __init__(self, tags: TagGrammar, standard: Pattern, after_declared: Pattern) -> None:
        super().__init__(tags)
        self.standard_opening = standard
        self.after_declared = after_declared
        self.closers = Rope()  # those that the value ends in so far, with their blank
        self.value_quotes = False

    # Openings: JSON, a parameter tag for the function tag, no <tool_call>, a loose name.

    def open(self, reader: Reader, head: Match) -> int:
        reader.sequel = self.after_declared
        if head.lastgroup == "object":
            return _JsonForm(self.tags, True).open(reader, head)
        name = _declared(head[1], lambda name: reader.tools.find(name) is not UNDECLARED)
        if name is None:
            reader.sequel = self.tags.sequel
            standard = self.standard_opening.match(head.string, head.start())
            return NO_CALL if standard is None else super().open(reader, standard)
        tool = reader.tools.find(name)
        has_both_tags = head[0].startswith("<tool_call>") and "<function=" in head[0]
        if head.lastgroup == "end" and not has_both_tags and tool.required():
            return NO_CALL
        reader.begin_call(name, tool, head[0])
        return self.enter_body(reader, head)

    # Values: a loose key, a missing or misspelt </parameter>, a stop before the last closers.

    def begin_value(self, reader: Reader, found: Match) -> bool:
        self.value_quotes = False
        draft = reader.draft
        key = _declared(found[1], draft.tool.declares)
        if key is None:
            return found[0].endswith(">") and super().begin_value(reader, found)
        draft.begin_value(key, draft.tool.types(key), found[0], reader.events)
        return True

    def tag_in_value(self, reader: Reader, text: str, found: Match) -> int:
        written, outcome = found[0], found.lastgroup
        if _MISSPELT_START.match(written) or written.startswith("<p"):
            return self._line_in_value(reader, text, found)
        if outcome is None or not outcome.endswith("_closer"):
            self.value_quotes |= outcome is not None
            return super().tag_in_value(reader, text, found)
        if self._may_end_at_stop(reader):
            self.closers.add(written)
            reader.state = self.closing
        else:
            reader.draft.add(written, reader.events)
        return found.end()

    def _line_in_value(self, reader: Reader, text: str, found: Match) -> int:
        """The next key's tag, a misspelt closer, or both: they end the value at a line's start."""
        draft, start, written = reader.draft, found.start(), found[0]
        pieces = draft.value.pieces
        if pieces and pieces[-1].endswith("\n") and draft.tool is not UNDECLARED:
            if found.lastgroup is None:
                return reader.hold(text, start)
            if found.lastgroup == "before_end":
                draft.end_value(written, reader.events)
                reader.deliver_call()
                return found.end()
            closer, _, name = written.rpartition("<parameter=")
            key = _declared(name.removesuffix(">"), draft.tool.declares)
            if key is not None and key != draft.key and key not in draft.call.arguments:
                draft.end_value(closer, reader.events)
                reader.state = self.key
                return start + len(closer)
        draft.add("<", reader.events)
        return start + 1

    def closing(self, reader: Reader, text: str, at: int) -> int:
        """In a value, after closers that a natural stop would drop."""
        start = skip_blank(text, at)
        self.closers.add(text[at:start])
        found = self.tags.in_value.match(text, start)
        if start == len(text) or (found and found.lastgroup is None and _may_close(found[0])):
            return reader.hold(text, start)
        if found and found.lastgroup and found.lastgroup.endswith("_closer"):
            self.closers.add(found[0])
            return found.end()
        reader.draft.add(self.closers.take(), reader.events)
        reader.state = self.value
        return start

    def _may_end_at_stop(self, reader: Reader) -> bool:
        draft = reader.draft
        if self.value_quotes or draft.tool is UNDECLARED:
            return False
        return all(key in draft.call.arguments or key == draft.key for key in draft.tool.required())

    def stop(self, reader: Reader, natural: bool) -> None:
        if reader.state not in (self.value, self.closing):
            return
        held = reader.take_held()
        ending = self.closers.take() + held
        ends_in_closers = held.rstrip(BLANK) in ("", "</parameter>")
        is_closed = ends_in_closers and ("</parameter>" in ending or "</function>" in ending)
        if natural and is_closed and self._may_end_at_stop(reader):
            reader.draft.end_value(ending, reader.events)
            reader.deliver_call()
        else:
            reader.held = ending


def _may_close(start: str) -> bool:
    return any(closer.startswith(start[: len(closer)]) for closer in _CLOSERS)


def _declared(written: str, is_declared: Callable[[str], bool]) -> str | None:
    """The declared name that was written, perhaps in quotes."""
    name = written.strip(NAME_PADDING)
    if is_declared(name):
        return name
    is_quoted = len(name) > 2 and name[0] == name[-1] and name[0] in "\"'"
    return name[1:-1] if is_quoted and is_declared(name[1:-1]) else None
