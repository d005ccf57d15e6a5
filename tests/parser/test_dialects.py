"""Each dialect's example, and the rules that only some dialects have."""

import json
from pathlib import Path

import pytest

from callstream import DIALECTS, OutputParser
from parser.promises import chunks_of, exactly, joined, one_result, parse

LINES = Path(__file__).with_name("examples.jsonl").read_text(encoding="utf-8").splitlines()
EXAMPLES = [json.loads(line) for line in LINES]


def test_every_dialect_has_an_example():
    assert {example["dialect"] for example in EXAMPLES} == set(DIALECTS)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["model"])
def test_example_at_every_split(example):
    dialect = example["dialect"]
    text = example["text"] + ("" if dialect == "qwen-xml" else example["stop"])
    expected = exactly([example["reasoning"], example["content"], example["calls"]])
    chunkings = [text, [example["text"]], *([text[:at], text[at:]] for at in range(len(text)))]
    for stream_tools in (True, False):
        for chunks in chunkings:
            options = example["tools"], example["thinking"], stream_tools
            reasoning, content, calls = parse(chunks, *options, dialect=dialect)
            assert exactly([reasoning.strip(), content.strip(), calls]) == expected, chunks


PING = [["ping", {}]]
HERMES = '<tool_call>{"name": "ping", "arguments": {}}</tool_call>'
DSML = '<｜DSML｜tool_calls><｜DSML｜invoke name="put"><｜DSML｜parameter name="n"'
DSML_END = "</｜DSML｜parameter></｜DSML｜invoke>"
ANALYSIS, FINAL = "<|channel|>analysis<|message|>", "<|start|>assistant<|channel|>final<|message|>"


@pytest.mark.parametrize(
    ("dialect", "text", "expected"),
    [
        ("qwen-xml", "<think>a</think>b<|im_end|>", ("", "<think>a</think>b<|im_end|>", [])),
        ("hermes", " \n<think>a</think>b", ("a", "b", [])),
        ("hermes", "a<think>b</think>", ("", "a<think>b</think>", [])),
        ("hermes", "<think>a<|im_end|>", ("a", "", [])),
        ("hermes", "a<|im_end|>b`<|im_end|>", ("", "a<|im_end|>b`", [])),
        ("hermes", '<tool_call>{"name": "ping", "arguments": {}, "id": {}}', ("", "", PING)),
        ("hermes", '<tool_call>{"id": 1, "arguments": {}, "name": "p\\u0069ng"}', ("", "", PING)),
        ("gemma-4", "<|channel>thought\n<channel|>a", ("", "a", [])),
        (
            "gemma-4",
            '<|tool_call>call:f{ <|"|>a:b<|"|> : 1, c d : [] }',
            ("", "", [["f", {"a:b": 1, "c d": []}]]),
        ),
        ("deepseek-v4", f'{DSML} string="true">7{DSML_END}', ("", "", [["put", {"n": "7"}]])),
        ("deepseek-v4", f'{DSML} string="false">a{DSML_END}', ("", "", [["put", {"n": "a"}]])),
        ("deepseek-v4", f"{DSML}>7.0{DSML_END}", ("", "", [["put", {"n": 7}]])),
        (
            "glm-4.7",
            "<tool_call>read<arg_key>path</arg_key><arg_value>\n7\n</arg_value></tool_call>",
            ("", "", [["read", {"path": "\n7\n"}]]),
        ),
        ("harmony", " to=functions.ping<|channel|>commentary<|message|> {}", ("", "", PING)),
        ("harmony", f"{ANALYSIS}a<|end|>{FINAL}b<|end|>{ANALYSIS}c<|return|>", ("ac", "b", [])),
        ("harmony", f"{ANALYSIS}```\na<|end|>{FINAL}b", ("```\na", "b", [])),
        ("harmony", f'{FINAL}a `<|end|>b` "<|end|>"', ("", 'a `<|end|>b` "<|end|>"', [])),
    ],
)
def test_rule(dialect, text, expected):
    assert one_result(text, [[text], text], dialect=dialect) == expected


@pytest.mark.parametrize(
    ("dialect", "text"),
    [
        ("hermes", '<tool_call>{"name": "f", "arguments": {}, "name": "g"}'),
        ("hermes", '<tool_call>{"name": "f", "arguments": {}</tool_call>'),
        ("hermes", '<tool_call>{"name": "f", "arguments": {"a": "b\nc"}}'),
        ("hermes", '<tool_call>{"name": "f", "arguments": {"a": NaN}}'),
        ("hermes", '<tool_call>{"name": "ping"}'),
        ("glm-4.7", "Put it in <tool_call> and then </tool_call>."),
        ("minimax-m2", '<invoke name="ping"></invoke>'),
        ("mistral", "[TOOL_CALLS]ping[ARGS][]"),
        ("gemma-4", '<|tool_call>call:f{a:"b"}'),
        ("gemma-4", "<|tool_call>call:f{a:b}"),
        ("harmony", "<|channel|>commentary to=functions.ping<|message|>now"),
        ("harmony", "<|channel|>commentary to=browser.open<|message|>{}"),
    ],
)
def test_what_is_no_call_is_content(dialect, text):
    assert one_result(text, [[text], text], dialect=dialect) == ("", text, [])


@pytest.mark.parametrize("blank", [" " * 300, "\n" * 5000], ids=len)
def test_gemma_words_have_no_length_limit(blank):
    key = "k\\" * 200
    text = f"<|tool_call>call:f{{{blank}{key}{blank}:{blank}{'7' * 300}{blank}}}"
    expected = ("", "", [["f", {key: int("7" * 300)}]])
    assert one_result(text, [[text], text], dialect="gemma-4") == expected


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("value", ['a"b', "a\\", 'a\\"', '""\\\\"', "\\\\"])
def test_a_quote_ends_a_long_json_string_unless_it_is_escaped(value, size):
    arguments = {"a": "x" * 300 + "[" + "x" * 9 + value, "b": "}"}
    text = f"[TOOL_CALLS]f[ARGS]{json.dumps(arguments)}"
    parser = OutputParser(False, dialect="mistral")
    events = [event for chunk in chunks_of(text, size) for event in parser.feed(chunk)]
    assert [event.call.arguments for event in events] == [arguments]


def test_hermes_recovers_as_qwen_xml_does():
    text = '<tool_call>{"name": "ping"}</tool_call><tool_call>{"name": "ping", "parameters": "{}"}'
    assert one_result(text, [[text], text], dialect="hermes", recover=True) == ("", "", PING * 2)


@pytest.mark.parametrize("fault", ["hm", "<|tool_call_begin|>ping.0<|tool_call_argument_begin|>{}"])
def test_a_block_stays_open_after_what_is_no_call(fault):
    before = "<|tool_calls_section_begin|>" + fault
    text = before + "<|tool_call_begin|>ping:1 <|tool_call_argument_begin|>{}"
    assert one_result(text, [[text], text], dialect="kimi-k2") == ("", before, PING)


def test_a_string_that_lacks_its_end_does_not_take_the_next_hermes_call():
    broken = '<tool_call>{"name": "f", "arguments": {"a": "b}}\n</tool_call>'
    text = f"{broken}\n{HERMES}"
    assert one_result(text, [[text], text], dialect="hermes") == ("", broken, PING)


@pytest.mark.parametrize(
    ("dialect", "before", "after", "call_id"),
    [
        ("hermes", '<tool_call>{"name": "f", "arguments": ', "}", "call_"),
        ("hermes", '<tool_call>{"arguments": ', ', "name": "f"}', "call_"),
        (
            "kimi-k2",
            "<|tool_calls_section_begin|><|tool_call_begin|>functions.f:3<|tool_call_argument_begin|>",
            "",
            "functions.f:3",
        ),
        ("mistral", "[TOOL_CALLS]f[CALL_ID]a1b2c3d4e[ARGS]", "", "a1b2c3d4e"),
    ],
)
def test_a_body_streams_as_written_under_the_models_id(dialect, before, after, call_id):
    body = '{ "é" : 1.50,\n"b": "\\u0041" }'
    events = OutputParser(False, None, True, dialect=dialect).feed(before + body + after)
    assert joined(events, "tool_args") == body
    assert events[-1].call.name == "f" and events[-1].call.id.startswith(call_id)
