"""<tool_call>NAME<arg_key>KEY</arg_key><arg_value>VALUE</arg_value></tool_call>

The versions differ only in blank between the tags, which is always allowed.
"""

from ..forms.tags import TagForm, TagGrammar
from ..markup import ANY_BLANK, WORD, name, tag
from . import FormMaker


def form_maker(dialect: str, recover: bool) -> FormMaker:
    tags = TagGrammar(
        function="<tool_call>",
        name=ANY_BLANK + WORD,
        parameter="<arg_key>",
        key=name() + tag("</arg_key>") + ANY_BLANK + tag("<arg_value>", "key"),
        value_end="</arg_value>",
        call_end="</tool_call>",
        stops=["<|observation|>", "<|user|>"],
    )
    return lambda: TagForm(tags)
