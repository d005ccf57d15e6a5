"""The manual's adapter, and Strata's."""

import re
from pathlib import Path

import pytest

from support import parser_source, strata, write

MANUAL = Path(__file__).parents[2] / "docs" / "peers.md"
READ = """
    def read(self, emitted):
        calls = [event.call for event in emitted if event.kind == "tool_call"]
        return {
            "reasoning": "",
            "content": "".join(event.text for event in emitted if event.kind == "content"),
            "calls": [[call.name, call.arguments] for call in calls],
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
    (adapter,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    if method == "read":
        adapter = adapter[: adapter.index("    def relay")] + READ
    write(tmp_path / "adapter.py", adapter)
    strata(tmp_path / "my-server")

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
