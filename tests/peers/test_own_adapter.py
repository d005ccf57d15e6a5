"""The manual's adapter, on a parser of the kind that it describes."""

import re
from pathlib import Path

from support import cases, write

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


def test_the_manuals_adapter_runs_the_standard_workloads(feedbench, tmp_path):
    (adapter,) = re.findall(r"```py\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    write(tmp_path / "adapter.py", adapter)
    write(tmp_path / "my-server" / "my_server" / "parsing.py", PARSER)

    quick = ["--size", "1K", "--samples", "2", "--format", "json"]
    done = feedbench("compare", "callstream", "my-server,adapter=adapter.py:MyAdapter", *quick)

    untimed = {case["workload"]: case["verdict"] for case in cases(done) if not case["median_ms"]}
    assert untimed == {"streamed": "unsupported", "recovery": "unsupported"}
