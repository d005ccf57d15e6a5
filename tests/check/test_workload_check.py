import csv
import io
import json
import re

import pytest

from feedbench.errors import Exit
from feedbench.jobs.check import JOB, check_outputs, shrinking
from feedbench.report import markdown
from feedbench.sampling.records import Limits, Plan
from feedbench.targets.resolve import resolve_all
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace
from feedbench_workloads.dialects import DIALECTS
from support import cases, on_finish, strata, write

OPENING, CLOSING = (
    "<tool_call><function=write><parameter=text>",
    "</parameter></function></tool_call>",
)


def on_feed(statement):
    return f"def feed(self, chunk):\n    {statement}\n    return super().feed(chunk)"


@pytest.fixture
def checked(tmp_path, monkeypatch):
    """The outcomes for a parser with this class body, shrunk in full on however slow a machine."""
    monkeypatch.setattr(shrinking, "SHRINK_SECONDS", 600)

    def run(body, *names, sizes=(256,), chunks=(), timeout=60):
        folder = strata(tmp_path / "server", body)
        plan = Plan(
            workloads=list(names), sizes=list(sizes), chunks=list(chunks), limits=Limits(timeout)
        )
        with Workspace() as workspace:
            targets = resolve_all([Spec(str(folder))], workspace)
            return check_outputs(workspace, plan, targets).outcomes

    return run


def test_callstream_is_right_on_every_workload_however_it_is_fed(feedbench, tmp_path):
    done = feedbench("check", "callstream", "-w", "all", "--size", "300", "--format", "json")
    rows = cases(done)
    assert len(rows) >= 30
    assert {row["verdict"] for row in rows} == {"right"}
    assert {(row["chunking_matters"], row["stream_tools_matters"]) for row in rows} == {
        (False, False)
    }
    assert {row["streamed_equals_final"] for row in rows} == {True, None}
    (page,) = tmp_path.glob("results/*/report.html")
    assert "callstream: " in page.read_text(encoding="utf-8")


def test_a_wrong_character_is_shrunk_to_that_character(checked):
    (found,) = checked(on_feed("chunk = chunk.replace('g', 'G')"), "buffered")
    assert (found.verdict, found.chunking_matters) == ("wrong", False)
    assert found.example.chunks == [f"{OPENING}g{CLOSING}"]
    assert found.fault.message == "calls[0][1].text, character 0: expected 'g', got 'G'"


def test_a_fault_at_a_cut_is_shrunk_to_that_cut(checked):
    body = on_feed("chunk = chunk[:-1] if chunk.endswith('d') else chunk")
    (found,) = checked(body, "buffered")
    assert (found.verdict, found.chunking_matters) == ("wrong", True)
    assert found.stream_tools_matters is False
    assert found.example.chunks == [f"{OPENING}d", CLOSING]


def test_only_the_chunkings_that_were_named_are_tried(checked):
    body = on_feed("assert len(chunk) > 1")
    assert checked(body, "buffered")[0].verdict == "failed"
    assert checked(body, "buffered", chunks=["tags:32"])[0].verdict == "right"


def test_streaming_that_changes_the_output_is_found_on_a_buffered_workload(checked):
    body = f"""
def __init__(self, tools, stream_tools):
    super().__init__(tools=tools, stream_tools=stream_tools)
    self.spoils = stream_tools
{on_feed("chunk = chunk.replace('g', 'G') if self.spoils else chunk")}
"""
    (found,) = checked(body, "buffered")
    assert (found.verdict, found.stream_tools_matters) == ("wrong", True)
    assert found.first_failure.stream_tools_reversed and found.example.stream_tools


def test_streamed_arguments_that_differ_from_the_final_ones(checked):
    body = """
    def feed(self, chunk):
        events = super().feed(chunk)
        return [e for e in events if e.kind != "tool_args" or "h" not in e.text]
    """
    (found,) = checked(body, "streamed")
    assert (found.verdict, found.streamed_equals_final) == ("wrong", False)
    assert found.example.calls == [("write", {"text": "h"})]


def test_a_fault_that_needs_a_large_input_is_shrunk_to_its_threshold(checked, monkeypatch):
    monkeypatch.setattr("feedbench.jobs.check.model.SWEEP_SIZE", 16)
    (found,) = checked(on_feed("assert len(chunk) < 150"), "buffered", sizes=[512])
    assert (found.verdict, found.first_failure.size) == ("failed", 512)
    assert len(found.example.text) == 150


def test_one_failing_turn_is_picked_from_several(checked, tmp_path):
    source = """
from feedbench_workloads import Turn, Workload
WORKLOADS = [Workload("mine", lambda size: [Turn(t, content=[t]) for t in ("one", "t?wo", "x")])]
"""
    file = write(tmp_path / "mine.py", source)
    (found,) = checked(on_feed("chunk = chunk.replace('?', '')"), str(file))
    assert found.example.chunks == ["?"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("raise KeyError('lost')", "KeyError: 'lost' (frontend.py, line"),
        ("sys.exit(4)", "SystemExit: 4"),
        ("import os; os._exit(9)", "exited with 9"),
    ],
)
def test_a_crash_spoils_only_its_own_workload(checked, statement, message):
    body = on_feed(f"if 'ghab' in chunk and '<' not in chunk and len(chunk) > 99: {statement}")
    crashed, after = checked(body, "unbroken-line", "many-calls", sizes=[25])
    assert crashed.verdict == "failed"
    assert crashed.fault.message.startswith(message)
    assert after.verdict == "right"


def test_a_hang_costs_one_timeout_and_the_next_workload_is_checked(checked, monkeypatch, tmp_path):
    monkeypatch.setattr(shrinking, "SHRINK_SECONDS", 1)
    log = tmp_path / "hangs"
    hang = f"print(file=open({str(log)!r}, 'a'), flush=True); time.sleep(600)"
    body = on_feed(f"if '<' not in chunk and len(chunk) > 99: {hang}")
    hung, after = checked(body, "unbroken-line", "many-calls", timeout=2)
    assert (hung.verdict, hung.fault.message) == ("failed", "timed out after 2 s")
    assert log.read_text() == "\n"
    assert after.verdict == "right"


def test_a_slow_import_does_not_use_up_the_time_for_shrinking(checked, monkeypatch):
    monkeypatch.setattr(shrinking, "SHRINK_SECONDS", 3)
    (found,) = checked(f"time.sleep(3.1)\n{on_finish('1 / 0')}", "buffered")
    assert len(found.example.text) < 256


def test_one_process_serves_all_of_a_target(checked, tmp_path):
    log = tmp_path / "imports"
    checked(f"print(file=open({str(log)!r}, 'a'), flush=True)\n{on_finish('1 / 0')}", "standard")
    assert log.read_text() == "\n"


def test_a_missing_option_is_unsupported_and_no_failure(feedbench, tmp_path):
    body = "def __init__(self, tools): super().__init__(tools=tools)"
    strata(tmp_path, body)
    done = feedbench("check", "-w", "buffered", "-w", "streamed", "--size", "64", "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [row["verdict"] for row in rows] == ["right", "unsupported"]
    assert rows[0]["stream_tools_matters"] == ""


def test_faults_exit_with_3_and_users_text_stays_text(feedbench, tmp_path):
    strata(tmp_path / "raises", on_finish("raise ValueError('<b>|```')"))
    strata(tmp_path / "broken", "import nowhere")
    options = ("-w", "buffered", "--size", "64", "--out", "out")
    done = feedbench("check", "cursor", "raises", "broken", *options, exits=3)
    assert "cursor: 1 right;" in done.stdout
    assert "raises failed on buffered" in done.stdout
    assert "at import: ModuleNotFoundError" in done.stdout
    pages = {file.suffix: file.read_text("utf-8") for file in (tmp_path / "out").glob("report.*")}
    assert "&lt;b&gt;" in pages[".html"] and "<b>" not in pages[".html"]
    assert "````\nfirst at" in pages[".md"]
    smallest = json.loads(pages[".json"])["cases"][1]["smallest"]
    assert smallest["chunks"] == ["<tool_call><function=write></function></tool_call>"]


@pytest.mark.parametrize("options", [("-w", "nope"), ("--chunk", "0"), ("--corpus", "none.jsonl")])
def test_bad_input_leaves_no_folder(feedbench, tmp_path, options):
    done = feedbench("check", "cursor", *options, exits=2)
    assert options[1] in done.stderr
    assert not (tmp_path / "results").exists()


def test_a_timeout_in_one_chunking_is_no_change_of_output(checked, monkeypatch):
    monkeypatch.setattr(shrinking, "SHRINK_SECONDS", 0)
    (found,) = checked(on_feed("time.sleep(99 * (len(chunk) == 7))"), "buffered", timeout=2)
    assert (found.verdict, found.chunking_matters) == ("failed", False)


def test_an_event_that_is_changed_afterwards_is_wrong(checked):
    body = """
    def feed(self, chunk):
        events = super().feed(chunk)
        sent = [e.call.arguments for e in events if e.kind == "tool_call"]
        self.late = [(arguments, dict(arguments)) for arguments in sent]
        for arguments in sent: arguments.clear()
        return events
    def finish(self, reason=None):
        for arguments, due in self.late: arguments.update(due)
        return super().finish(reason)
    """
    (found,) = checked(body, "buffered", chunks=["whole"], sizes=[8])
    assert "changed an event" in found.fault.message


@pytest.mark.parametrize(
    ("dialect", "workload"),
    [("qwen-xml", "literal-closer"), ("qwen-xml", "many-closers"), ("glm-4.7", "literal-closer")],
)
def test_a_smaller_input_stays_in_its_dialect_with_its_markers_whole(
    tmp_path, monkeypatch, dialect, workload
):
    monkeypatch.chdir(tmp_path)
    source = """
from callstream import OutputParser as Right
class OutputParser(Right):
    def feed(self, chunk):
        assert chunk.count("</") <= 3
        return super().feed(chunk)
"""
    write(tmp_path / "serve" / "frontend.py", source)
    plan = Plan(workloads=[workload], sizes=[256], chunks=["whole"], dialects=[dialect])
    with Workspace() as workspace:
        targets = resolve_all([Spec(str(tmp_path))], workspace)
        (found,) = check_outputs(workspace, plan, targets).outcomes
    text = found.example.text
    assert text.count("</") == 4
    assert "<" not in re.sub(DIALECTS[dialect].tag_pattern, "", text)


WRONG_G, WRONG_H = (on_feed(f"chunk = chunk.replace('{c}', '?')") for c in "gh")
NO_STREAMING = "def __init__(self, tools): super().__init__(tools=tools)"


@pytest.mark.parametrize(
    ("before", "after", "words", "code"),
    [
        (WRONG_G, WRONG_G, "with no new fault", Exit.DONE),
        (WRONG_G, "pass", "after: 1 fixed", Exit.DONE),
        (WRONG_G, WRONG_H, "after: 1 wrong", Exit.TARGET_FAILED),
        ("pass", WRONG_H, "after: 1 wrong", Exit.TARGET_FAILED),
        ("pass", NO_STREAMING, "after: 1 lost", Exit.GATE_TRIPPED),
        (NO_STREAMING, NO_STREAMING, "after cannot run streamed", Exit.TARGET_FAILED),
    ],
    ids=["shared", "fixed", "changed", "broken", "lost", "nothing checked"],
)
def test_versions_are_judged_by_what_changed(tmp_path, monkeypatch, before, after, words, code):
    monkeypatch.setattr(shrinking, "SHRINK_SECONDS", 0)
    bodies = {"before": before, "after": after}
    specs = [Spec(str(strata(tmp_path / name, body)), name) for name, body in bodies.items()]
    plan = Plan(workloads=["streamed"], sizes=[64], chunks=["16"], dialects=["qwen-xml"])
    with Workspace() as workspace:
        check = check_outputs(workspace, plan, resolve_all(specs, workspace))
    assert words in markdown.render(JOB.document(check))
    assert JOB.exit_code(check, False) == code


def test_a_size_that_a_slow_parser_cannot_do_is_lowered(checked, monkeypatch):
    monkeypatch.setattr("feedbench.jobs.check.workloads._LONGEST_PARSE", 0.05)
    body = on_feed("time.sleep((len(chunk) / 20_000) ** 2)")
    (found,) = checked(body, "buffered", sizes=[1 << 20], chunks=["whole"])
    assert found.verdict == "right"
    assert found.lowered_to <= 8192
