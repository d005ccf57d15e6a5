"""[TOOL_CALLS]NAME[ARGS]{...}, perhaps with [CALL_ID]ID before [ARGS]"""

from ..forms.json_body import BODY, JsonBodyForm
from ..grammar import Grammar
from ..markup import ANY_BLANK, WORD, Match, tag
from ..reader import Reader
from . import FormMaker


class _MistralForm(JsonBodyForm):
    def open(self, reader: Reader, head: Match) -> int:
        self.begin(reader, head[1], head[0], head[2] or "")
        return self.body(reader, head.string, head.end())


def form_maker(dialect: str, recover: bool) -> FormMaker:
    word = ANY_BLANK + WORD + ANY_BLANK
    grammar = Grammar(
        call="[TOOL_CALLS]",
        head=f"{word}(?:{tag('[CALL_ID]')}{word})?{tag('[ARGS]')}{BODY}",
        think=("[THINK]", "[/THINK]"),
        stops=["</s>"],
    )
    return lambda: _MistralForm(grammar, "[TOOL_CALLS]")
