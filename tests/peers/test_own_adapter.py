"""The manual's adapter, on a parser of the kind that it describes."""

import re
from pathlib import Path

import pytest

from support import parser_source, write

MANUAL = Path(__file__).parents[2] / "docs" / "peers.md"
PARSER = """
import re
from types import SimpleNamespace


class StreamParser:
    def __init__(self, tools):
        self.chunks = []

    def push(self, chunk):
        self.chunks.append(chunk)
        return []

    def close(self):
        text = "".join(self.chunks)
        found = re.findall("<function=(.*?)><parameter=(.*?)>(.*?)</parameter>", text)
        calls = [SimpleNamespace(name=name, arguments={key: value}) for name, key, value in found]
        return [("call", call) for call in calls] or [("text", text)]
"""
READ = """
    def read(self, emitted):
        return {
            "reasoning": "",
            "content": "".join(item for kind, item in emitted if kind == "text"),
            "calls": [[item.name, item.arguments] for kind, item in emitted if kind == "call"],
            "streamed": [],
        }
"""


def unsupported_and_wrong(result, label):
    problems = {
        (p.cell.case.split("/")[0], p.kind) for p in result.problems if p.cell.target == label
    }
    return problems, [behaviour for behaviour in result.behaviours if behaviour.fault]


@pytest.mark.parametrize("method", ["relay", "read"])
def test_the_manuals_adapter_runs_the_standard_workloads(method, measured, tmp_path):
    (adapter,) = re.findall(r"```py\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    if method == "read":
        adapter = adapter[: adapter.index("    def relay")] + READ
    write(tmp_path / "adapter.py", adapter)
    write(tmp_path / "my-server" / "my_server" / "parsing.py", PARSER)

    result = measured("my-server,adapter=adapter.py:MyAdapter", workloads=["standard"])

    unsupported = {("streamed", "unsupported"), ("recovery", "unsupported")}
    assert unsupported_and_wrong(result, "my-server") == (unsupported, [])
    assert len({sample.cell for sample in result.samples}) == 4


JSON_PARSER = """
import json
from types import SimpleNamespace

class JsonOutputParser:
    def __init__(self, thinking, tools):
        self.text = ""

    def feed(self, chunk):
        self.text += chunk
        return []

    def finish(self):
        call = json.loads(self.text[self.text.index("{") : self.text.rindex("}") + 1])
        return [SimpleNamespace(kind="tool_call", call=SimpleNamespace(**call))]
"""


def test_strata_reads_hermes_in_the_revisions_that_have_a_class_for_it(measured, tmp_path):
    write(tmp_path / "earlier" / "serve" / "frontend.py", parser_source())
    write(tmp_path / "later" / "serve" / "frontend.py", parser_source() + JSON_PARSER)

    result = measured("earlier", "later", dialects=["hermes"])

    assert unsupported_and_wrong(result, "earlier") == ({("buffered", "unsupported")}, [])
    assert {sample.cell.target for sample in result.samples} == {"later"}
