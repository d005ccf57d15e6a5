"""Inputs aimed at the rules of qwen-xml, which make a careless parser quadratic.

A family with several shapes gives each a turn and an equal share of the size.
"""

import json
from functools import partial

from feedbench_workloads.dialects.qwen_xml import QWEN_XML, spaced_call, tight_call
from feedbench_workloads.model import Scenario, Turn
from feedbench_workloads.scenarios.hostile import repeated
from feedbench_workloads.scenarios.standard import WRITE, write_call
from feedbench_workloads.variants import Variant

_SMALL = write_call("«abcdefghabcdefgh»")
_SMALL_TEXT = spaced_call(_SMALL)
_OPENING = "<tool_call><function=«write»><parameter=«text»>"
_CLOSING = "</parameter></function></tool_call>"

_turn = partial(Turn, tools=(WRITE,), stream_tools=True)


def blank_runs(size: int, variant: Variant) -> list[Turn]:
    """Whitespace wherever a parser may hold it back to see what follows."""
    breaks, blank = repeated("\n", size // 4, variant), repeated(" \n", size // 4, variant)
    word = variant.reword
    small = write_call(variant.filler(16))
    return [
        _content(word("Before") + breaks + word("after.")),
        _value(word("before") + blank + word("after")),
        _turn(spaced_call(small).replace("</function>", blank + "</function>"), calls=[small]),
        _thought(word("First") + breaks + word("second.")),
    ]


def many_closers(size: int, variant: Variant) -> list[Turn]:
    blank = repeated(" \n", size // 2, variant)
    return [
        _value(repeated("«a»</parameter>«b»</function>«c»</tool_call>«d»", size // 2, variant)),
        _value(f"{variant.reword('before')}</parameter>{blank}{variant.reword('after')}"),
    ]


def quoted_calls(size: int, variant: Variant) -> list[Turn]:
    """Side by side, nested, and nested but cut off, which leaves the whole call as content."""
    depth = max(1, size // 3 // len(tight_call(write_call(""))))
    unfinished = repeated(_OPENING, size // 3, variant)
    return [
        _value(repeated(f"Like this: {_SMALL_TEXT}.", size // 3, variant)),
        _value(f"Nested: {variant.repeat(_OPENING, depth)}{_CLOSING * depth}."),
        _turn(unfinished, content=[unfinished], stream_tools=False, finish="length"),
    ]


def calls_in_code(size: int, variant: Variant) -> list[Turn]:
    fenced = repeated(_SMALL_TEXT + "\n", size // 3, variant)
    return [
        _content(f"```xml\n{fenced}```"),
        _content(repeated(f"Or `{tight_call(_SMALL)}`.", size // 3, variant)),
        _content(f"{variant.reword('Ticks')}: {repeated('`', size // 3, variant)}."),
    ]


def calls_in_reasoning(size: int, variant: Variant) -> list[Turn]:
    """Every call might be real until the last words show that they were drafts."""
    return [_thought(repeated(_SMALL_TEXT + "\n", size, variant) + "No, none of these.")]


def false_starts(size: int, variant: Variant) -> list[Turn]:
    return [
        _content(repeated("<tool_call>«no»<function<tool_<", size // 3, variant)),
        _content(f"<tool_call>{repeated(' ', size // 3, variant)}{variant.reword('no')}"),
        _content(f"<tool_call><function={variant.filler(size // 3)}"),
    ]


def json_body(size: int, variant: Variant) -> list[Turn]:
    call = write_call(repeated('{"«key»": ["«a»\\«b»", "}"]},', size * 3 // 4, variant))
    text = f"<tool_call>{json.dumps(call._asdict())}</tool_call>"
    return [_turn(text, calls=[call], recover=True)]


def _value(text: str) -> Turn:
    return QWEN_XML.write(Scenario([write_call(text)], tools=(WRITE,)))


def _content(text: str) -> Turn:
    return QWEN_XML.write(Scenario(content=text, tools=(WRITE,)))


def _thought(text: str) -> Turn:
    return _turn(f"{text}</think>Done.", reasoning=text, content=["Done."], thinking=True)
