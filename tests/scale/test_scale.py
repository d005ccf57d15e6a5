"""`scale` on real parsers, in real processes."""

import csv
import io
import textwrap

import pytest

from feedbench.analysis.curves import curves
from feedbench.errors import Exit, InputError
from feedbench.jobs import scale
from feedbench.sampling.records import Limits, Plan
from feedbench.targets.resolve import resolve_all
from feedbench.targets.spec import Spec, parse_spec
from feedbench.targets.workspace import Workspace
from support import cases, on_finish, strata, write

# Plain content passes straight through the test parser, so it is linear on `unbroken-line`.
HOARDER = """
    seen = ""
    def feed(self, text):
        self.seen += text
        sum(range(100))
        return super().feed(text)
"""
DEAR = """
    fed = 0
    def feed(self, text):
        self.fed += len(text)
        sum(range(1500))
        if len(text) > 100: {in_wide_chunks}
        return super().feed(text)
"""
COUNTING = """
    fed = 0
    def feed(self, text):
        self.fed += len(text)
        return super().feed(text)
"""


def at_the_end(statement):
    """A class body in which `self.fed` is the input's length."""
    return textwrap.dedent(COUNTING) + on_finish(statement)


@pytest.fixture
def scaled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, folder=None, **choices):
        usual = {"workloads": ["unbroken-line"], "sizes": [8192], "chunks": [], "budget": 30}
        with Workspace() as workspace:
            targets = resolve_all([parse_spec(str(w), Spec(None)) for w in words], workspace)
            plan, ladders = scale.planned_ladders(Plan(**usual | choices), targets)
            return scale.measure_scaling(workspace, plan, targets, ladders, folder=folder)

    return run


def verdicts(result):
    return [curve.verdict for curve in curves(result)]


def test_the_command_tells_rescan_from_callstream(feedbench, tmp_path):
    options = "-w buffered --size 128K --budget 30 --out out --format json --fail-on-superlinear"
    done = feedbench("scale", "rescan", "callstream", *options.split(), exits=1)
    rescan, callstream = cases(done)
    assert (rescan["workload"], rescan["target"]) == ("buffered", "rescan")
    assert (rescan["verdict"], callstream["verdict"]) == ("superlinear", "linear")
    assert rescan["low"] < rescan["exponent"] < rescan["high"]
    assert rescan["one_second_characters"] < callstream["one_second_characters"]

    folder = tmp_path / "out"
    assert feedbench("report", folder, "--format", "json").stdout == done.stdout
    assert (folder / "scaling.png").read_bytes().startswith(b"\x89PNG")
    assert "feedbench profile rescan -w buffered" in (folder / "report.html").read_text("utf-8")
    rows = csv.DictReader(io.StringIO((folder / "report.csv").read_text("utf-8")))
    assert [row["verdict"] for row in rows] == ["superlinear", "linear"]


def test_appending_to_an_attribute_is_caught_behind_linear_work(scaled, tmp_path):
    targets = strata(tmp_path / "hoarder", HOARDER), strata(tmp_path / "clean")
    result = scaled(*targets, sizes=[256 << 10], budget=100)
    assert verdicts(result) == ["superlinear", "linear"]
    assert (scale.exit_code(result), scale.exit_code(result, True)) == (
        Exit.DONE,
        Exit.GATE_TRIPPED,
    )


def test_a_parser_with_dear_feeds_gets_a_second_look_in_wide_chunks(scaled, tmp_path):
    steep = DEAR.format(in_wide_chunks="sum(range(self.fed))")
    bodies = {"steep": steep, "level": DEAR.format(in_wide_chunks="pass")}
    bodies["broken"] = DEAR.format(in_wide_chunks="1 / 0")
    result = scaled(*(strata(tmp_path / name, body) for name, body in bodies.items()))
    assert verdicts(result) == ["superlinear", "linear", "failed"]
    steep, _, broken = scale.report(result).document["cases"]
    assert (steep["chunk"], steep["exponent"]) == ("16", pytest.approx(2, abs=0.5))
    assert "tags:512" in steep["note"]
    assert "tags:512" in broken["note"]


def test_a_cubic_parser_is_stopped_by_the_budget_with_its_verdict(scaled, tmp_path):
    cubic = strata(tmp_path / "cubic", at_the_end("sum(range(self.fed**3 // 20_000))"))
    [curve] = curves(scaled(cubic, sizes=[1 << 20], budget=0.5))
    assert curve.verdict == "superlinear"
    assert curve.points[-1].characters <= 16 << 10


def test_a_steep_curve_keeps_its_verdict_when_it_runs_into_the_timeout(scaled, tmp_path):
    body = at_the_end("time.sleep(99) if self.fed > 4096 else sum(range(self.fed**3 // 100_000))")
    result = scaled(strata(tmp_path / "steep", body), limits=Limits(timeout=3))
    assert verdicts(result) == ["superlinear"]


@pytest.mark.parametrize(
    ("fault", "verdict", "words"),
    [
        ("return [Event('content', '!')]", "wrong", "at 2 KiB, content"),
        ("raise ValueError(__file__)", "failed", "at 2 KiB, ValueError"),
        ("os._exit(7)", "failed", "at 2 KiB, exited with 7"),
    ],
)
def test_a_fault_at_one_size_leaves_the_other_curves(scaled, tmp_path, fault, verdict, words):
    faulty = strata(tmp_path / "faulty", at_the_end(f"if self.fed > 5000: {fault}"))
    workloads = ["unbroken-line", "many-calls"]
    result = scaled(faulty, "callstream", workloads=workloads, folder=tmp_path)
    assert verdicts(result) == [verdict, "linear", "linear", "linear"]
    assert scale.exit_code(result) == Exit.TARGET_FAILED
    row = scale.report(result).document["cases"][0]
    assert words in row["note"]
    assert row["exponent"] is None
    assert "feedbench-" not in (tmp_path / scale.FILE).read_text("utf-8")


def test_a_target_is_imported_once_even_if_that_fails(scaled, tmp_path):
    imports = tmp_path / "imports"
    note = f"open({str(imports)!r}, 'a').write"
    good, bad = strata(tmp_path / "a", f"{note}('g')"), strata(tmp_path / "b", f"{note}('b'); 1/0")
    result = scaled(good, bad, workloads=["unbroken-line", "many-calls"])
    assert verdicts(result) == ["linear", "failed"] * 2
    assert imports.read_text() == "gb"


def test_unsupported_cases_do_not_fail_the_run(scaled, tmp_path):
    flat = "WORKLOADS = [Workload('<b>flat', lambda size: [Turn('hi', content=['hi'])])]"
    write(tmp_path / "own.py", f"from feedbench_workloads import *\n{flat}")
    result = scaled("rescan", workloads=["own.py", "calls-in-reasoning"])
    assert verdicts(result) == ["unsupported"] * 2
    assert scale.exit_code(result, True) == Exit.DONE
    scale.write(tmp_path, result)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;b&gt;flat" in page
    assert "does not grow" in page


@pytest.mark.parametrize(
    "options", [("--budget", "0"), ("--size", "100"), ("--size", "1G"), ("--chunk", "x")]
)
def test_bad_options_are_refused_before_anything_is_written(feedbench, tmp_path, options):
    feedbench("scale", "rescan", *options, exits=2)
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(("text", "words"), [('{"format": 99}', "newer"), ("{", "damaged")])
def test_an_unreadable_file_says_why(tmp_path, text, words):
    write(tmp_path / scale.FILE, text)
    with pytest.raises(InputError, match=words):
        scale.load(tmp_path)
