"""DSML: a block of <invoke name="NAME"> with <parameter name="KEY" string="true">, all marked."""

from typing import Final

from ..forms.tags import TagForm, TagGrammar
from ..markup import either, name, tag
from . import FormMaker

_MARK_AND_BLOCK: Final = {
    "deepseek-v3.2": ("｜DSML｜", "function_calls"),
    "deepseek-v4": ("｜DSML｜", "tool_calls"),
    "deepseek-v4.1": ("｜DSML｜ ", "calls"),
}


def form_maker(dialect: str, recover: bool) -> FormMaker:
    mark, block = _MARK_AND_BLOCK[dialect]
    types = tag('" string="true">', "raw"), tag('" string="false">', "json"), tag('">', "key")
    tags = TagGrammar(
        block=f"<{mark}{block}>",
        function=f'<{mark}invoke name="',
        name=name('"') + tag('">'),
        parameter=f'<{mark}parameter name="',
        key=name('"') + either(*types),
        value_end=f"</{mark}parameter>",
        call_end=f"</{mark}invoke>",
        closers=[f"</{mark}{block}>"],
        stops=["<｜end▁of▁sentence｜>"],
    )
    return lambda: TagForm(tags)
