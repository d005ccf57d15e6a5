"""<|tool_call_begin|>functions.NAME:N<|tool_call_argument_begin|>{...}<|tool_call_end|>"""

from ..forms.json_body import BODY, JsonBodyForm
from ..grammar import Grammar
from ..markup import ANY_BLANK, WORD, Match, tag
from . import FormMaker


class _KimiForm(JsonBodyForm):
    def identify(self, head: Match) -> tuple[str, str]:
        name, _, number = head[1].rpartition(":")
        return name.removeprefix("functions.") if number.isdigit() else "", head[1]


def form_maker(dialect: str, recover: bool) -> FormMaker:
    grammar = Grammar(
        block="<|tool_calls_section_begin|>",
        call="<|tool_call_begin|>",
        head=ANY_BLANK + WORD + ANY_BLANK + tag("<|tool_call_argument_begin|>") + BODY,
        closers=["<|tool_call_end|>", "<|tool_calls_section_end|>"],
        stops=["<|im_end|>"],
    )
    return lambda: _KimiForm(grammar)
