"""The reader for `recover`: it also takes the near misses that models write for declared tools."""

from collections.abc import Callable

from . import markup
from .drafts import whole_call
from .events import Event, ToolCall
from .json_form import JsonAttempt, read_call
from .markup import BLANK, NAME_PADDING, NEWLINES, Match
from .reader import Reader
from .rope import Rope
from .tools import UNDECLARED, Toolbox

_BARE_TAGS = ("<f", "<p")


class RecoveringReader(Reader):
    attempt: JsonAttempt  # in the state `json_object`

    def __init__(self, tools: Toolbox, stream_tools: bool) -> None:
        super().__init__(tools, stream_tools)
        self.opening_pattern = markup.LOOSE_OPENING
        self.key_pattern = markup.LOOSE_KEY
        self.value_pattern = markup.LOOSE_IN_VALUE
        self.closers = Rope()  # those that the value ends in so far, with their blank
        self.value_quotes = False

    def finish(self, natural: bool) -> list[Event]:
        events: list[Event] = []
        self.events = events
        if self.state is RecoveringReader.json_object:
            self._abandon_attempt(self.attempt.text.take())
        elif self.state in (Reader.value, RecoveringReader.closing):
            self._stop_in_value(natural)
        return events + super().finish(natural)

    # Openings: a parameter tag for the function tag, no <tool_call>, a name written loosely.

    def may_open(self, found: Match) -> bool:
        if found[0].startswith(_BARE_TAGS) and not self.code.at_line_start():
            return False
        return super().may_open(found)

    def open_call(self, head: Match, blank: str = "") -> bool:
        if head.lastgroup == "json":
            self.attempt = JsonAttempt(head[0])
            self.state = RecoveringReader.json_object
            return True
        name = _declared(head[1], lambda name: self.tools.find(name) is not UNDECLARED)
        if name is None:
            standard = markup.OPENING.match(head.string, head.start())
            return standard is not None and super().open_call(standard)
        tool = self.tools.find(name)
        has_both_tags = head[0].startswith("<tool_call>") and "<function=" in head[0]
        if head.lastgroup == "end" and not has_both_tags and tool.required():
            return False
        self.begin_call(name, tool, blank + head[0])
        self.enter_body(head.lastgroup)
        return True

    def after_call(self, text: str, at: int) -> int:
        """The next call of a batch needs neither a <tool_call> nor a line of its own."""
        start = markup.skip_blank(text, at)
        if text.startswith(_BARE_TAGS, start) and (head := self.opening_pattern.match(text, start)):
            if head.lastgroup is None:
                return self.hold(text, at)
            if self.open_call(head, text[at:start].lstrip(NEWLINES)):
                return head.end()
        return super().after_call(text, at)

    # The JSON form.

    def json_object(self, text: str, at: int) -> int:
        at = self.attempt.scan(text, at)
        if not self.attempt.ended:
            return self.hold(text, at)
        if call := self._end_attempt():
            self.events += whole_call(call, self.stream_tools)
            self.end_call()
        return at

    def _end_attempt(self) -> ToolCall | None:
        written = self.attempt.text.take()
        call = read_call(written)
        if call and self.tools.find(call.name) is not UNDECLARED:
            return call
        self._abandon_attempt(written)
        return None

    def _abandon_attempt(self, written: str) -> None:
        self.state = Reader.prose
        self.say(self.attempt.wrapper + written)

    # Values: a key written loosely, a missing </parameter>, a stop before the last closers.

    def begin_value(self, tag: Match) -> bool:
        self.value_quotes = False
        key = _declared(tag[1], self.draft.tool.declares)
        if key is None:
            return tag[0].endswith(">") and super().begin_value(tag)
        self.draft.begin_value(key, tag[0], self.events)
        return True

    def tag_in_value(self, text: str, found: Match) -> int:
        outcome = found.lastgroup
        if text.startswith("<p", found.start()):
            return self._parameter_in_value(text, found)
        if outcome is None or not outcome.endswith("_closer"):
            self.value_quotes |= outcome is not None
            return super().tag_in_value(text, found)
        if self._may_end_at_stop():
            self.closers.add(found[0])
            self.state = RecoveringReader.closing
        else:
            self.draft.add(found[0], self.events)
        return found.end()

    def _parameter_in_value(self, text: str, found: Match) -> int:
        draft, start = self.draft, found.start()
        if draft.value.pieces and draft.value.pieces[-1].endswith("\n"):
            if found.lastgroup is None:
                return self.hold(text, start)
            written = found[0].removeprefix("<parameter=").removesuffix(">")
            key = _declared(written, draft.tool.declares)
            if key is not None and key != draft.key and key not in draft.call.arguments:
                draft.end_value("", self.events)
                self.state = Reader.key
                return start
        draft.add("<", self.events)
        return start + 1

    def closing(self, text: str, at: int) -> int:
        """In a value, after closers that a natural stop would drop."""
        start = markup.skip_blank(text, at)
        self.closers.add(text[at:start])
        found = self.value_pattern.match(text, start)
        if start == len(text) or (found and found.lastgroup is None):
            return self.hold(text, start)
        if found and found.lastgroup and found.lastgroup.endswith("_closer"):
            self.closers.add(found[0])
            return found.end()
        self.draft.add(self.closers.take(), self.events)
        self.state = Reader.value
        return start

    def _may_end_at_stop(self) -> bool:
        draft = self.draft
        if self.value_quotes or draft.tool is UNDECLARED:
            return False
        return all(key in draft.call.arguments or key == draft.key for key in draft.tool.required())

    def _stop_in_value(self, natural: bool) -> None:
        held = self.take_held()
        ending = self.closers.take() + held
        ends_in_closers = held.rstrip(BLANK) in ("", "</parameter>")
        is_closed = ends_in_closers and ("</parameter>" in ending or "</function>" in ending)
        if natural and is_closed and self._may_end_at_stop():
            self.draft.end_value(ending, self.events)
            self.enter_body("end")
        else:
            self.abandon_call()
            self.say(ending)


def _declared(written: str, is_declared: Callable[[str], bool]) -> str | None:
    """The declared name that was written, perhaps in quotes."""
    name = written.strip(NAME_PADDING)
    if is_declared(name):
        return name
    is_quoted = len(name) > 2 and name[0] == name[-1] and name[0] in "\"'"
    return name[1:-1] if is_quoted and is_declared(name[1:-1]) else None
