"""A recording in any ordinary shape reads as the clean one does, or names the field."""

import gzip
import json
import random
import re
import tracemalloc

import pytest

from callstream import OutputParser
from feedbench.errors import InputError
from feedbench.sampling.corpus import read_corpus
from feedbench_workloads import Call, Scenario
from feedbench_workloads.dialects import DIALECTS

TEXT = (
    "<tool_call>\n<function=look>\n<parameter=zip>\n90210\n</parameter>\n</function>\n</tool_call>"
)
ARGUMENTS = {"zip": "90210"}
SCHEMA = {"type": "object", "properties": {"zip": {"type": "string"}}}
TOOL = {"name": "look", "parameters": SCHEMA}
CALL = {"name": "look", "arguments": ARGUMENTS}
CLEAN = {"id": "a", "text": TEXT, "calls": [CALL], "tools": [TOOL]}
OPENAI_CALL = {"id": "c", "type": "function", "function": CALL | {"arguments": '{"zip": "90210"}'}}
KIMI = (
    "<|tool_calls_section_begin|><|tool_call_begin|>functions.look:0"
    '<|tool_call_argument_begin|>{"zip": "90210"}<|tool_call_end|><|tool_calls_section_end|>'
)


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def xml(name, **arguments):
    body = "".join(
        f"<parameter={key}>\n{value if isinstance(value, str) else json.dumps(value)}\n</parameter>"
        for key, value in arguments.items()
    )
    text = f"<tool_call>\n<function={name}>\n{body}</function>\n</tool_call>"
    return {"text": text, "calls": [{"name": name, "arguments": arguments}]}


def choice(content, *calls, finish="tool_calls"):
    message = {"role": "assistant", "content": content, "tool_calls": list(calls)}
    return {"choices": [{"index": 0, "message": message, "finish_reason": finish}]}


@pytest.fixture
def read(tmp_path):
    def run(content, *dialects):
        file = tmp_path / "turns.jsonl"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_corpus(file, dialects)

    return run


def turns(corpus):
    return [row.turn for row in corpus.rows]


def parsed(turn):
    parser = OutputParser(tools=turn.tools, recover=True)
    events = [*parser.feed(turn.text), *parser.finish(turn.finish)]
    return [(e.call.name, e.call.arguments) for e in events if e.kind == "tool_call"]


@pytest.mark.parametrize(
    "changes",
    [
        {"tools": [{"name": "look", "description": "", "input_schema": SCHEMA}]},
        {"tools": [{"name": "look", "inputSchema": SCHEMA}]},
        {"tools": [{"type": "function", "function": TOOL}]},
        {"tools": [{"toolSpec": {"name": "look", "inputSchema": {"json": SCHEMA}}}]},
        {"tools": json.dumps([TOOL])},
        {"tools": None, "functions": [TOOL]},
        {"tools": None, "request": {"tools": [TOOL]}},
        {"calls": [{"type": "tool_use", "id": "t", "name": "look", "input": ARGUMENTS}]},
        {"calls": [{"name": "look", "args": ARGUMENTS}]},
        {"calls": [["look", ARGUMENTS]]},
        {"calls": CALL},
        {"calls": json.dumps([CALL])},
        {"calls": None, "toolCalls": [OPENAI_CALL]},
        {"text": None, "completion": TEXT},
        {"text": None, "Output": TEXT},
        {"finish": "tool_calls"},
        {"finish_reason": "STOP"},
        {"stop_reason": "tool_use"},
        {"count": "1", "thinking": "false", "finish": "", "dialect": float("nan")},
        {"text": None, "calls": None, **choice(TEXT, OPENAI_CALL)},
        {"text": None, "response": {"body": choice(TEXT)}},
        {"text": None, "choices": [{"text": TEXT, "finish_reason": "stop"}]},
        {"text": None, "output": [{"type": "message", "content": [{"text": TEXT}]}]},
        {
            "text": None,
            "messages": [{"role": "user", "content": "?"}, {"role": "assistant", "content": TEXT}],
        },
    ],
    ids=lambda changes: json.dumps(changes)[:60],
)
def test_a_row_in_another_shape_is_the_same_turn(read, changes):
    assert turns(read(lines(CLEAN | changes))) == turns(read(lines(CLEAN)))


@pytest.mark.parametrize(
    "saved",
    [
        lambda rows: "\ufeff" + lines(*rows).replace("\n", "\r\n \t\r\n\ufeff"),
        lambda rows: lines(*rows).rstrip(),
        lambda rows: lines(*rows).encode("utf-16"),
        lambda rows: gzip.compress(lines(*rows).encode()),
        json.dumps,
        lambda rows: json.dumps(rows, indent=2),
    ],
)
def test_how_the_file_was_saved_changes_nothing(read, saved):
    rows = [CLEAN, xml("note", text="é\u2028[") | {"count": 3}]
    assert [r[1:] for r in read(saved(rows)).rows] == [r[1:] for r in read(lines(*rows)).rows]


@pytest.mark.parametrize("word", ["length", "max_tokens", "MAX_TOKENS", {"type": "length"}])
def test_a_cut_turn_stays_cut(read, word):
    assert turns(read(lines(choice(TEXT, finish=word))))[0].finish == "length"


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (b'{"text": "cut', "not JSON"),
        (b'[{"text": ""},', "is it cut off"),
        (b'{"text": "\xe9", "calls": []}', "not UTF-8"),
        (b"[1]", "not a JSON object"),
        (b'{"text": ' + b"[" * 100_000, "nested too deep"),
        (b'{"count": ' + b"1" * 5000 + b"}", "digits"),
        ({"calls": []}, "`text` is missing"),
        ({"text": 5}, "`text`"),
        ({"redacted": 5}, "`redacted`"),
        (CLEAN | {"count": 0}, "`count`"),
        (CLEAN | {"finish": "over"}, "`finish`"),
        (CLEAN | {"dialect": "\ud800"}, "`dialect` is '\\ud800'"),
        (CLEAN | {"calls": [CALL | {"arguments": [1]}]}, "`calls[0].arguments`"),
        (CLEAN | {"calls": [{"name": "look", "kwargs": ARGUMENTS}]}, "`calls[0].kwargs`"),
        (CLEAN | {"calls": ["look"]}, "`calls[0]`"),
        (CLEAN | {"tools": [{}]}, "`tools[0].name`"),
        (CLEAN | {"tools": [{"name": "look", "shape": SCHEMA}]}, "`tools[0].shape`"),
        (CLEAN | {"tools": [TOOL | {"parameters": {"zip": {}}}]}, "`tools[0].parameters`"),
        (choice(None, OPENAI_CALL), "parsed them out"),
        (choice("I will look.", OPENAI_CALL), "`choices[0].message.content`"),
        ({"choices": [{"text": "a"}, {"text": "b"}]}, "`choices`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_row_is_named_by_file_line_and_field(read, row, reason):
    content = row if isinstance(row, bytes) else json.dumps(row).encode()
    with pytest.raises(InputError, match=rf"turns\.jsonl, line 3: .*{re.escape(reason)}"):
        read(lines(CLEAN).encode() + b"\r\n" + content)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"\n", "no rows"),
        (b"[]", "no rows"),
        (gzip.compress(b"{}" * 99)[:-9], "cannot read"),
        (lines(CLEAN | {"text": "One moment."}), "`text` does not hold"),
    ],
)
def test_a_file_without_raw_output_is_refused(read, content, reason):
    with pytest.raises(InputError, match=reason):
        read(content)


def test_q27_rows_are_wrapped_weighted_and_given_tools(read):
    def row(text, calls, *tags, **others):
        return {"redacted": text, "tags": ["xml", *tags], "intended": {"calls": calls}, **others}

    deeper, unnamed = CALL | {"arguments": ARGUMENTS | {"depth": "TEXT_2"}}, {"name": "NAME_1"}
    found = read(
        lines(
            row("look", [deeper], count=7, id="a1", replay="unreliable"),
            row("look again", [CALL, unnamed], "no_wrapper"),
            {"redacted": "C", "tags": ["no_wrapper"]},
            row("D", [], "in_think"),
        )
    )
    assert [(r.id, r.weight, r.is_labelled, r.turn.text, r.turn.thinking) for r in found.rows] == [
        ("a1", 7, True, "<tool_call>\nlook\n</tool_call>", False),
        ("", 1, True, "look again", False),
        ("", 1, False, "C", False),
        ("", 1, True, "D", True),
    ]
    properties = {"depth": {"type": "string"}, "zip": {"type": "string"}}
    schema = {"type": "object", "properties": properties, "required": ["zip"]}
    assert all(turn.tools == [{"name": "look", "parameters": schema}] for turn in turns(found))


def test_only_an_explicit_list_says_that_no_call_is_intended(read):
    found = read(lines({"text": TEXT}, choice(TEXT), {"text": "", "calls": [], "tools": []}))
    assert [row.is_labelled for row in found.rows] == [False, False, True]


def test_derived_tools_give_back_every_label_whatever_the_types(read):
    dice = random.Random(1)
    values = [3, "3", "all", 2.5, True, "true", None, [1], {"a": 1}]
    for _ in range(50):
        rows = [xml("look", depth=value, place="a") for value in dice.sample(values, 3)]
        for turn in turns(read(lines(*rows))):
            assert json.dumps(parsed(turn)) == json.dumps(turn.calls)


def test_a_row_has_its_own_dialect_or_the_one_that_was_named(read):
    rows = lines(CLEAN | {"dialect": "qwen-xml", "count": 2}, CLEAN | {"text": KIMI})
    workloads = read(rows, "kimi-k2").as_recorded()
    assert [[turn.dialect for turn in each.build(0)] for each in workloads] == [
        ["qwen-xml"] * 2,
        ["kimi-k2"],
    ]
    with pytest.raises(InputError, match=r"line 2: .*one --dialect"):
        read(rows, "kimi-k2", "hermes")
    with pytest.raises(InputError, match=r"line 2: .*look like kimi-k2;.*`dialect`"):
        read(rows)


def test_an_id_can_always_be_written(read):
    ids = [row.id for row in read(lines(*(CLEAN | {"id": i} for i in ("\ud83d\né", 0)))).rows]
    assert ids == ["\\ud83d\\né", "0"]


@pytest.mark.parametrize("row", [lambda n: xml(f"t{n}", a="x"), lambda n: xml("t", **{f"k{n}": 1})])
def test_a_new_tool_or_key_in_each_row_is_not_given_to_all(read, row):
    found = turns(read(lines(*map(row, range(1000)))))
    assert max(len(json.dumps(turn.tools)) for turn in found) < 200
    assert all(parsed(turn) == turn.calls for turn in found)


def test_reading_takes_under_ten_times_the_file(read):
    content = lines(*(xml("write", text=f"{n} " * 100) | {"tools": [TOOL]} for n in range(500)))
    tracemalloc.start()
    try:
        corpus = read(content)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 10 * len(content)
    assert len({id(turn.tools) for turn in turns(corpus)}) == 1


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_file_in_another_dialect_than_the_assumed_one_is_refused(read, dialect):
    text = DIALECTS[dialect].write(Scenario([Call("look", ARGUMENTS)])).text
    rows = lines(CLEAN | {"text": text})
    assert turns(read(rows, dialect))[0].dialect == dialect
    with pytest.raises(InputError, match=f"look like .*{dialect}"):
        read(rows, *(["hermes"] if dialect == "qwen-xml" else []))
