"""The package as a server meets it."""

import gc
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from callstream import Event, OutputParser, ToolCall
from feedbench_workloads import Call, Scenario
from feedbench_workloads.dialects import DIALECTS
from parser.promises import parse

CALL = "<tool_call><function=f><parameter=v>7</parameter></function>"
SCHEMA = {"properties": {"v": {"type": "string"}}}


@pytest.mark.parametrize(
    "declaration",
    [
        {"name": "f", "parameters": SCHEMA},
        {"type": "function", "function": {"name": "f", "parameters": SCHEMA}},
        {"name": "f", "input_schema": SCHEMA},
        {"name": "f", "inputSchema": SCHEMA},
        {"name": "f", "parameters": {"properties": {"v": {"type": "STRING"}}}},
        {"name": "f", "parameters": {"properties": {"v": {"type": ["String", "NULL"]}}}},
        SimpleNamespace(type="function", function=SimpleNamespace(name="f", parameters=SCHEMA)),
        SimpleNamespace(name="f", parameters=None, inputSchema=SCHEMA),
        SimpleNamespace(
            name="f",
            parameters=SimpleNamespace(properties={"v": SimpleNamespace(type="STRING", enum=None)}),
        ),
    ],
)
def test_forms_of_declaration(declaration):
    assert parse([CALL], [{"type": "web_search"}, declaration])[2] == [["f", {"v": "7"}]]


@pytest.mark.parametrize(
    "entry", [{"parameters": SCHEMA}, {"type": "function", "function": {}}, {"name": ""}, "f", None]
)
def test_a_tool_with_no_name_is_refused_at_once(entry):
    with pytest.raises(ValueError, match="a tool has no name"):
        OutputParser(tools=[{"name": "f"}, entry])


def test_an_unknown_dialect_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match=r"unknown dialect 'qwen'.* qwen-xml, hermes"):
        OutputParser(dialect="qwen")


def test_a_dialect_imports_no_other():
    program = (
        "import sys, callstream; callstream.OutputParser(dialect='kimi-k2');"
        "print(*[name for name in sys.modules if name.startswith('callstream.dialects.')])"
    )
    imported = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert imported.split() == ["callstream.dialects.kimi"]


def test_defaults():
    parser = OutputParser()
    *texts, last = parser.feed(f"a</think>b{CALL}") + parser.finish()
    assert texts == [Event("reasoning", "a"), Event("content", "b")]
    assert last == Event("tool_call", call=ToolCall("f", {"v": 7}, last.call.id))
    assert parser.finish() == []


def test_a_call_made_by_hand_gets_an_id():
    first, second = ToolCall("f", {}), ToolCall("f", {})
    assert re.fullmatch("call_[0-9a-f]{24}", first.id) and first != second
    assert first.id in repr(Event("tool_call", call=first))


@pytest.mark.parametrize("dialect", OutputParser.dialects)
def test_a_dropped_parser_leaves_nothing_for_the_collector(dialect):
    text = DIALECTS[dialect].write(Scenario([Call("f", {"v": "a" * 99})], thinking=True)).text[:-90]
    OutputParser(True, None, True, True, dialect).feed(text)  # imports make garbage of their own
    gc.collect(0)
    gc.disable()
    try:
        OutputParser(True, None, True, True, dialect).feed(text)
        assert gc.collect(0) == 0
    finally:
        gc.enable()


def test_a_copy_runs_under_another_name_with_the_standard_library_alone(tmp_path):
    shutil.copytree(
        Path(__file__).parents[2] / "parser" / "callstream", tmp_path / "server" / "frontend"
    )
    program = (
        "from server.frontend import OutputParser;"
        f"print(OutputParser(False).feed({CALL!r})[0].call.arguments)"
    )
    command = [sys.executable, "-S", "-E", "-c", program]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == "{'v': 7}"
