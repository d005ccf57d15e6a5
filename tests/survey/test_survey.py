"""`survey` on real parsers: one sound, one quadratic, one wrong, and one that does not stream."""

import json
import shlex
import subprocess
import sys

import pytest

from feedbench_workloads import WORKLOADS
from feedbench_workloads.chunking import split
from support import strata

RESCANNING_LINE = "sum(ord(character) for character in self.seen)"
QUADRATIC = f"""
    seen = ""
    def feed(self, text):
        self.seen += text
        {RESCANNING_LINE}
        return super().feed(text)
"""
WRONG = """
    def feed(self, text):
        return super().feed(text.replace("e", "E"))
"""
WHOLE = """
    def __init__(self, tools=None, stream_tools=False):
        super().__init__(tools)
"""


@pytest.fixture(scope="module")
def surveyed(tmp_path_factory):
    """The folder that it ran in, and its rows by target, dialect and workload."""
    folder = tmp_path_factory.mktemp("survey")
    for name, body in {"quadratic": QUADRATIC, "wrong": WRONG, "whole": WHOLE}.items():
        strata(folder / name, body)
    command = "callstream ./quadratic ./wrong ./whole --dialect qwen-xml --dialect kimi-k2"
    command += " --size 8K --samples 2 --budget 0.1 --out out --format json"
    done = subprocess.run(
        [sys.executable, "-m", "feedbench", "survey", *command.split()],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 3, done.stderr  # the wrong parser is the user's own
    rows = json.loads(done.stdout)["cases"]
    return folder, {(row["target"], row["dialect"], row["workload"]): row for row in rows}


def test_a_target_has_cells_only_in_the_dialects_that_it_reads(surveyed):
    assert {key[:2] for key in surveyed[1]} == {
        ("callstream", "kimi-k2"),
        *((target, "qwen-xml") for target in ("callstream", "quadratic", "wrong", "whole")),
    }


def test_tokens_are_the_chunks_of_the_workload(surveyed):
    turns = WORKLOADS["agent"].turns(2048, "kimi-k2")
    chunks = sum(len(split(turn.text, "tokens", "kimi-k2")) for turn in turns)
    assert surveyed[1]["callstream", "kimi-k2", "agent"]["tokens"] == chunks


def test_streaming_and_wrong_output_are_observed(surveyed):
    case = "qwen-xml", "source-code"
    rows = {key[0]: row for key, row in surveyed[1].items() if key[1:] == case}
    assert (rows["callstream"]["streams"], rows["whole"]["streams"]) == (True, False)
    assert [target for target, row in rows.items() if row["fault"]] == ["wrong"]
    assert rows["whole"]["output_hash"] == rows["callstream"]["output_hash"]
    assert surveyed[1]["whole", "qwen-xml", "agent"]["fault"] == "unsupported"  # it cannot think
    assert rows["wrong"]["ms"], "a wrong parse still has a cost"
    assert rows["wrong"]["times_baseline"] is None, "but no lead is claimed over it"


def test_a_slow_target_shrinks_only_its_own_file(surveyed):
    rows = surveyed[1]
    assert rows["quadratic", "qwen-xml", "source-code"]["size"] < 8192
    assert rows["callstream", "qwen-xml", "source-code"]["size"] == 8192


def test_a_superlinear_cell_names_its_line_and_a_command_that_shows_it(surveyed, feedbench):
    folder, rows = surveyed
    row = rows["quadratic", "qwen-xml", "source-code"]
    source = (folder / "quadratic/serve/frontend.py").read_text("utf-8").splitlines()
    number = next(n for n, line in enumerate(source, 1) if RESCANNING_LINE in line)
    assert (row["growth"], row["line"]) == ("superlinear", f"serve/frontend.py:{number}")
    again = feedbench(*shlex.split(row["profile_command"])[1:], "--format", "json", cwd=folder)
    assert json.loads(again.stdout)["lines"][0]["line"] == number
    assert rows["callstream", "qwen-xml", "source-code"]["line"] is None


def test_the_samples_alone_give_the_report_and_its_picture_again(surveyed, feedbench, tmp_path):
    out = surveyed[0] / "out"
    (tmp_path / "survey.json").write_bytes((out / "survey.json").read_bytes())
    feedbench("report", tmp_path)
    for name in ("report.md", "survey.svg"):
        assert (tmp_path / name).read_bytes() == (out / name).read_bytes()
