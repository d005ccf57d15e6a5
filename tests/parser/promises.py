"""Drives the parser, and checks on the way what it promises for every input."""

import json
import re
from collections import Counter

from callstream import OutputParser
from parser import reference


def tool(name, required=(), **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": name, "parameters": schema}


STRING = {"type": "string"}
TOOLS = [
    tool("read", ["path"], path=STRING),
    tool("write", ["text"], path=STRING, text=STRING),
    tool("ping"),
    tool("put", rows={"type": "array"}, n={"type": "integer"}, note={"type": ["string", "null"]}),
]

DROPPED_MARKUP = re.compile(
    r"</?think>|\[/?THINK\]|<\|channel>thought|<channel\|>"
    r"|(<\|(im_end|observation|user)\|>|<｜end▁of▁sentence｜>|\[e~\[|</s>|<\|tool_response>|<turn\|>)\Z"
)
HARMONY_MARKUP = re.compile(
    r"<\|(end|call|return)\|>|(<\|(start|channel)\|>|\A ?to=).*?<\|message\|>"
)


def chunks_of(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


def joined(events, kind):
    return "".join(event.text for event in events if event.kind == kind)


def parse(
    chunks,
    tools=TOOLS,
    thinking=False,
    stream_tools=True,
    recover=False,
    finish="stop",
    dialect="qwen-xml",
):
    """The reasoning, the content and the calls."""
    parser = OutputParser(thinking, tools, stream_tools, recover, dialect)
    events = [event for chunk in chunks for event in parser.feed(chunk)] + parser.finish(finish)
    assert all(event.text for event in events if event.kind not in ("tool_start", "tool_call"))
    if stream_tools:
        check_streams(events, dialect)
    else:
        assert not {"tool_start", "tool_args"} & {event.kind for event in events}
    calls = [[e.call.name, e.call.arguments] for e in events if e.kind == "tool_call"]
    return joined(events, "reasoning"), joined(events, "content"), calls


def check_streams(events, dialect):
    streams, delivered, current = [], [], None
    for event in events:
        if event.kind == "tool_start":
            if dialect not in ("kimi-k2", "mistral"):  # whose models write their own ids
                assert re.fullmatch("call_[0-9a-f]{24}", event.call.id)
                assert current is None or event.call.id != current.id
            current = event.call
            streams.append("")
            delivered.append(None)
        elif event.call:
            assert event.call is current and delivered[-1] is None
            streams[-1] += event.text
            if event.kind == "tool_call":
                delivered[-1] = json.dumps(event.call.arguments, allow_nan=False)
    assert [normalised(stream) for stream in streams] == delivered


def normalised(stream):
    try:
        return json.dumps(json.loads(stream))
    except ValueError:
        return None


def exactly(value):
    """A form in which 1, 1.0 and True differ."""
    return json.dumps(value, sort_keys=True)


def one_result(text, chunkings, **options):
    """What every chunking gives, streamed or not."""
    results = [
        parse(chunks, stream_tools=stream_tools, **options)
        for chunks in chunkings
        for stream_tools in (True, False)
    ]
    assert len({exactly(result) for result in results}) == 1, (text, options)
    return results[0]


def check_against_reference(text, chunkings, **options):
    """The result is the reference's, but for the types of non-string values."""
    expected = reference.read(text, TOOLS, **options)
    assert untyped(*one_result(text, chunkings, **options)) == untyped(*expected), (text, options)


def check_nothing_is_lost(text, chunkings, **options):
    """For any dialect: text comes back in order, and all of it unless markup took some."""
    reasoning, content, calls = one_result(text, chunkings, **options)
    for passage in (reasoning, content):
        characters = iter(text)
        assert all(character in characters for character in passage), (text, options)
    if not calls:
        markup = HARMONY_MARKUP if options["dialect"] == "harmony" else DROPPED_MARKUP
        lost = Counter(markup.sub("", text)) - Counter(reasoning + content)
        assert not "".join(lost).strip(), (text, options)


def untyped(reasoning, content, calls):
    strings = {("read", "path"), ("write", "path"), ("write", "text")}
    calls = [
        (name, [(key, value if (name, key) in strings else ...) for key, value in values.items()])
        for name, values in calls
    ]
    return reasoning, content, calls
