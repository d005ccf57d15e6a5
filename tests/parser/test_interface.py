"""The package as a server meets it."""

import gc
import re
import shutil
import subprocess
import sys
import weakref
from pathlib import Path

import pytest

import callstream
from callstream import Event, OutputParser, ToolCall
from parser.promises import parse

CALL = "<tool_call><function=f><parameter=v>7</parameter></function>"
SCHEMA = {"properties": {"v": {"type": "string"}}}


@pytest.mark.parametrize(
    "declaration",
    [
        {"name": "f", "parameters": SCHEMA},
        {"type": "function", "function": {"name": "f", "parameters": SCHEMA}},
        {"name": "f", "input_schema": SCHEMA},
    ],
)
def test_forms_of_declaration(declaration):
    assert parse([CALL], [{"type": "web_search"}, declaration])[2] == [["f", {"v": "7"}]]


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


def test_a_dropped_parser_frees_its_text_without_the_collector():
    parser = OutputParser(thinking=False, recover=True)
    parser.feed(CALL[:-5])
    reader = weakref.ref(parser._reader)
    gc.disable()
    try:
        del parser
        assert reader() is None
    finally:
        gc.enable()


def test_a_copy_runs_under_another_name_with_the_standard_library_alone(tmp_path):
    shutil.copytree(Path(callstream.__file__).parent, tmp_path / "server" / "frontend")
    program = (
        "from server.frontend import OutputParser;"
        f"print(OutputParser(False).feed({CALL!r})[0].call.arguments)"
    )
    command = [sys.executable, "-S", "-E", "-c", program]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == "{'v': 7}"
