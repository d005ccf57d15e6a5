"""<|tool_call_begin|>functions.NAME:N<|tool_call_argument_begin|>{...}<|tool_call_end|>"""

from ..forms.json_body import BODY, JsonBodyForm
from ..grammar import Grammar
from ..markup import ANY_BLANK, WORD, Match, tag
from ..reader import NO_CALL, Reader
from . import FormMaker


class _KimiForm(JsonBodyForm):
    def open(self, reader: Reader, head: Match) -> int:
        call_id = head[1]
        name, _, number = call_id.removeprefix("functions.").rpartition(":")
        if not (name and number.isdigit()):
            return NO_CALL
        self.begin(reader, name, head[0], call_id)
        return self.body(reader, head.string, head.end())


def form_maker(dialect: str, recover: bool) -> FormMaker:
    grammar = Grammar(
        block="<|tool_calls_section_begin|>",
        call="<|tool_call_begin|>",
        head=ANY_BLANK + WORD + ANY_BLANK + tag("<|tool_call_argument_begin|>") + BODY,
        closers=["<|tool_call_end|>", "<|tool_calls_section_end|>"],
        stops=["<|im_end|>"],
    )
    return lambda: _KimiForm(grammar)
