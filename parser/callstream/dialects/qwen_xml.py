"""<tool_call><function=NAME><parameter=KEY>VALUE</parameter></function></tool_call>"""

import re

from ..forms.tags import TagForm, TagGrammar
from ..markup import name, tag
from . import FormMaker


def _grammar() -> TagGrammar:
    tags = TagGrammar(
        wrapper="<tool_call>",
        function="<function=",
        name=name() + tag(">"),
        parameter="<parameter=",
        key=name() + tag(">", "key"),
        value_end="</parameter>",
        call_end="</function>",
        closers=["</tool_call>"],
        framed=True,
    )
    # The prompt opens the reasoning or rules it out, so only an exact repetition is markup.
    tags.think_start, tags.may_think_unasked = re.compile(tag("<think>", "start")), False
    return tags


def form_maker(dialect: str, recover: bool) -> FormMaker:
    if recover:
        from .qwen_recovery import recovering  # its patterns take milliseconds to compile

        return recovering(_grammar())
    tags = _grammar()
    return lambda: TagForm(tags)
