"""`compare` and `run`, from the command line to the files."""

import json
import re
import shlex
import subprocess
import sys
import textwrap
from collections import Counter

import psutil
import pytest

from feedbench.report.command import reproducing_command
from feedbench.result import manifest
from support import QUICK, cases, costing, on_finish, strata, write

ADAPTER = """
from feedbench.worker.adapters.entry import EntryAdapter
from serve.frontend import OutputParser

def Mine(): return EntryAdapter(OutputParser)
"""


def test_an_uncommitted_slowdown_trips_the_gate(feedbench, repository, tmp_path):
    strata(tmp_path)
    commit = repository.commit()
    strata(tmp_path, costing(5))
    arguments = ("-w", "buffered", "--size", "2K", "--fail-on-slower", "--format", "json")
    (row,) = cases(feedbench("compare", "main", *arguments, "--out", "out", exits=1))
    assert (row["workload"], row["size"], row["target"]) == ("buffered", 2048, "working tree")
    assert row["verdict"] == "slower"
    assert 1 < row["low"] < row["ratio"] < row["high"]
    assert cases(feedbench("report", "out", "--format", "json")) == [row]
    feedbench("report", "out", "--fail-on-slower", exits=1)
    page = (tmp_path / "out" / "report.md").read_text(encoding="utf-8")
    assert f"commit {commit[:12]} with uncommitted edits" in page
    assert f"feedbench compare {commit[:12]} . -w buffered --dialect qwen-xml --size 2K " in page


def test_a_result_folder_holds_standard_files_and_nothing_private(feedbench, tmp_path):
    leak = on_finish("""
        import socket
        private = f"{__file__} {os.path.expanduser('~')} {socket.gethostname()}"
        if self._streams: raise OSError(private)
    """)
    folder = strata(tmp_path / "elsewhere" / "leaky", leak)
    (here := tmp_path / "here").mkdir()
    arguments = ("cursor", folder, *QUICK, "-w", "streamed", "--python", sys.executable)
    feedbench("compare", *arguments, "--out", "out", cwd=here, env={"TOKEN": "s3cret"}, exits=3)
    plots = [f"{n}.{kind}" for n in ("ratios", "medians", "samples") for kind in ("png", "svg")]
    reports = [f"report.{kind}" for kind in ("md", "html", "csv", "json")]
    stored = ["manifest.json", "1-cursor.pyperf.json", "2-leaky.pyperf.json", ".gitignore"]
    assert {file.name for file in (here / "out").iterdir()} == {*plots, *reports, *stored}
    for name in reports + stored:
        text = (here / "out" / name).read_text(encoding="utf-8")
        for private in ("s3cret", tmp_path.name, "feedbench-", json.dumps(sys.prefix)[1:-1]):
            assert private not in text
    (problem,) = manifest.load(here / "out").problems
    assert "frontend.py ~ this-machine" in problem.message
    stats = [sys.executable, "-m", "pyperf", "stats", here / "out" / "1-cursor.pyperf.json"]
    shown = subprocess.run(stats, capture_output=True, text=True, check=True).stdout
    assert "streamed/2K/16" in shown
    assert "Total number of values: 2" in shown


def test_the_printed_command_repeats_the_plan_whatever_the_settings(feedbench, tmp_path):
    here = strata(tmp_path / "project" / "my parser").parent
    write(tmp_path / "tools" / "mine.py", ADAPTER)
    settings = write(
        here / "pyproject.toml", '[tool.feedbench]\nworkload = "streamed"\nmargin = "9%"\n'
    )
    targets = ("old=cursor", f"my parser,adapter={tmp_path / 'tools' / 'mine.py'}:Mine")
    options = shlex.split("-w standard --skip recovery --size 300 --samples 1 --margin 2%")
    first = feedbench("compare", *targets, *options, "--out", "a", "--format", "markdown", cwd=here)
    write(settings, f'{settings.read_text()}chunk = "7"\ncolumn = "memory"\nshard = "1/2"\n')
    feedbench(*shlex.split(first.stdout.split("```")[1])[1:], "--out", "b", cwd=here)
    before, after = manifest.load(here / "a"), manifest.load(here / "b")
    assert (before.plan, before.targets, before.cases) == (after.plan, after.targets, after.cases)
    assert tmp_path.name not in first.stdout


@pytest.mark.skipif(not hasattr(psutil.Process, "cpu_affinity"), reason="macOS has no affinity")
def test_the_published_method(measured, tmp_path):
    log = tmp_path / "log"
    for name in "ab":
        note = f"""
            import psutil
            if "--worker" in sys.argv and "pyperf" in sys.modules:
                with open({str(log)!r}, "a") as file:
                    print({name!r}, os.getpid(), len(psutil.Process().cpu_affinity()), file=file)
        """
        strata(tmp_path / name, on_finish(note))
    result = measured("a", "b", protocol="pyperf", samples=4)
    processes = Counter(log.read_text().splitlines())
    assert [line[0] for line in processes] == list("abbaabba")
    assert set(processes.values()) == {3}  # two warm-ups and the sample
    assert {int(line.split()[2]) for line in processes} == {len(psutil.Process().cpu_affinity())}
    assert (result.clock, result.lanes) == ("elapsed", 1)


def test_run_takes_seven_samples_of_one_target(feedbench):
    done = feedbench("run", "callstream", "--size", "1K", "--format", "csv")
    header, *rows = done.stdout.splitlines()
    assert header.startswith(
        "workload,size,chunk,target,baseline_ms,median_ms,ratio,low,high,samples"
    )
    assert [row.split(",")[9] for row in rows] == ["7"] * 6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cursor", "-w", "bufered"], "unknown workload 'bufered'; did you mean buffered?"),
        (["cursor", "-w", "absent.py"], "cannot load absent.py"),
        (["cursor", "--size", "big"], "'big' is not a size"),
        (["cursor", "--size", "0"], "'0' is not a size"),
        (["cursor", "--size", "65M"], "over the limit of 64 MiB"),
        (["cursor", "--size", "64M", "--chunk", "1"], "over the limit of 4,194,304 chunks"),
        (["cursor", "--chunk", "0"], "unknown chunking '0'"),
        (["cursor", "--samples", "0"], "--samples must be from 1"),
        (["cursor", "--samples", "99999999"], "the limit of 1,000"),
        (["cursor", "--margin", "lots"], "'lots' is not a margin"),
        (["cursor", "--timeout", "nan"], "--timeout must be a positive number"),
        (["cursor", "--shard", "3/2"], "'3/2' is not a shard"),
        (["cursor", "--python", "absent"], "no interpreter found at absent"),
        (["cursor", "--out", "empty/file/out"], "cannot write to"),
        (["cursor", "--out", "empty"], "empty is not empty"),
        (["nowhere"], "'nowhere' is no built-in, peer"),
        ([""], "a target is empty"),
        (["empty"], "no parser found in empty"),
        (["empty", "--entry", "a.b:C"], "no module a.b in empty"),
        (["empty", "--entry", "a.b"], "is not MODULE:CLASS"),
        ([f"vllm,python={sys.executable}"], "feedbench setup vllm"),
    ],
)
def test_bad_input_gets_one_line_before_anything_is_written(refusal, tmp_path, arguments, cause):
    write(tmp_path / "empty" / "file", "kept")
    assert cause in refusal("compare", "rescan", *arguments)
    assert [path.name for path in tmp_path.rglob("*")] == ["empty", "file"]


def test_list_names_the_workloads_and_targets(feedbench):
    found = json.loads(feedbench("list", "--format", "json").stdout)
    assert {"buffered", "html"} < {workload["name"] for workload in found["workloads"]}
    assert {"cursor", "vllm"} < {target["name"] for target in found["targets"]}
    assert "Workloads, -w hostile" in feedbench("list").stdout


def test_a_piped_table_fits_eighty_columns(feedbench, monkeypatch):
    monkeypatch.delenv("COLUMNS")
    assert 70 < max(map(len, feedbench("list").stdout.splitlines())) <= 80


def test_a_failure_on_a_corpus_does_not_quote_it(measured, tmp_path):
    write(tmp_path / "turns.jsonl", '{"text": "my secret", "calls": []}\n')
    strata(tmp_path / "own", "def feed(self, text): raise ValueError(text)")
    result = measured("own", corpus="turns.jsonl", workloads=["standard"], samples=1)
    assert result.problem_by_cell()["corpus/9/16", "own"].message.startswith("ValueError (frontend")
    assert "-w standard" in reproducing_command(result)


def test_memory_and_the_worst_feed_as_columns(feedbench, tmp_path):
    strata(tmp_path / "own", on_finish("held = bytes(3 << 20); time.sleep(0.002)"))
    columns = ("--column", "worst-feed", "--column", "memory")
    done = feedbench("compare", "cursor", "own", *QUICK, *columns, "--out", "out")
    assert re.search(r"Peak memory .*→ 3(\.0\d)? MiB .*Worst feed", done.stdout, re.DOTALL)
    (row,) = cases(feedbench("report", "out", "--format", "json"))
    assert row["baseline_peak_bytes"] < 100_000 < 3 << 20 < row["peak_bytes"]
    assert row["worst_feed_ms"] >= 2


@pytest.mark.parametrize(
    ("kind", "retyped", "wrong"),
    [("int", "float", True), ("str", "type('Text', (str,), {})", False)],
)
def test_an_output_that_only_compares_equal_to_the_last_is_checked_anew(
    measured, tmp_path, kind, retyped, wrong
):
    retypes_later = f"""
        from callstream import OutputParser as Base

        class OutputParser(Base):
            parses = 0
            def __init__(self, thinking, tools, stream_tools):
                super().__init__(thinking=thinking, tools=tools, stream_tools=stream_tools)
            def feed(self, text):
                events = super().feed(text)
                for call in (e.call for e in events if e.kind == "tool_call" and self.parses):
                    for key, value in call.arguments.items():
                        call.arguments[key] = {retyped}(value) if type(value) is {kind} else value
                return events
            def finish(self, reason=None):
                type(self).parses += 1
                return super().finish(reason)
    """
    write(tmp_path / "own" / "serve" / "frontend.py", textwrap.dedent(retypes_later))
    result = measured("own", workloads=["typed-values"])
    assert [bool(each.fault) for each in result.behaviours] == [wrong]
