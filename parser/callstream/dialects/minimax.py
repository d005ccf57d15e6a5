"""<minimax:tool_call><invoke name="NAME"><parameter name="KEY">VALUE</parameter></invoke>"""

from ..forms.tags import TagForm, TagGrammar
from ..markup import name, tag
from . import FormMaker


def form_maker(dialect: str, recover: bool) -> FormMaker:
    tags = TagGrammar(
        block="<minimax:tool_call>",
        function='<invoke name="',
        name=name('"') + tag('">'),
        parameter='<parameter name="',
        key=name('"') + tag('">', "key"),
        value_end="</parameter>",
        call_end="</invoke>",
        closers=["</minimax:tool_call>"],
        stops=["[e~["],
    )
    return lambda: TagForm(tags)
