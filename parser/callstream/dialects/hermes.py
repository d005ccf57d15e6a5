"""<tool_call>{"name": NAME, "arguments": {...}}</tool_call>"""

from ..forms.envelope import HEAD, EnvelopeForm
from ..grammar import Grammar
from . import FormMaker


def form_maker(dialect: str, recover: bool) -> FormMaker:
    grammar = Grammar(call="<tool_call>", head=HEAD, closers=["</tool_call>"], stops=["<|im_end|>"])
    return lambda: EnvelopeForm(grammar, recover)
