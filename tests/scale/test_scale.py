"""`scale` on real parsers, in real processes."""

import csv
import io
import textwrap

import pytest

from feedbench.errors import Exit, InputError
from feedbench.jobs import scale
from feedbench.jobs.scale import JOB, curves
from feedbench.report import markdown
from feedbench.report.publishing import write_document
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
SLOW_FEEDS = """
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

    def run(*words, keep=lambda _: None, **choices):
        usual = {"workloads": ["unbroken-line"], "sizes": [8192], "chunks": [], "budget": 30}
        usual["dialects"] = ["qwen-xml"]
        with Workspace() as workspace:
            targets = resolve_all([parse_spec(str(w), Spec(None)) for w in words], workspace)
            plan, ladders = scale.planned_ladders(workspace, Plan(**usual | choices), targets)
            return scale.measure_scaling(workspace, plan, targets, ladders, keep=keep)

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
    result = scaled(strata(tmp_path / "hoarder", HOARDER), sizes=[256 << 10], budget=100)
    assert verdicts(result) == ["superlinear"]
    assert JOB.exit_code(result, False) == Exit.DONE
    assert JOB.exit_code(result, True) == Exit.GATE_TRIPPED


def test_a_parser_with_slow_feeds_is_measured_again_in_wide_chunks(scaled, tmp_path):
    steep = SLOW_FEEDS.format(in_wide_chunks="sum(range(self.fed))")
    bodies = {"steep": steep, "level": SLOW_FEEDS.format(in_wide_chunks="pass")}
    bodies["broken"] = SLOW_FEEDS.format(in_wide_chunks="1 / 0")
    result = scaled(*(strata(tmp_path / name, body) for name, body in bodies.items()))
    assert verdicts(result) == ["superlinear", "linear", "failed"]
    steep, _, broken = JOB.document(result).data["cases"]
    assert (steep["chunk"], steep["exponent"]) == ("16", pytest.approx(2, abs=0.5))
    assert "tags:512" in steep["note"]
    assert "tags:512" in broken["note"]
    assert "--chunk tags:512" in scale.profile_command(result, curves(result)[0])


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
    result = scaled(faulty, "callstream", workloads=workloads)
    assert verdicts(result) == [verdict, "linear", "linear", "linear"]
    assert JOB.exit_code(result, False) == Exit.TARGET_FAILED
    row = JOB.document(result).data["cases"][0]
    assert words in row["note"]
    assert row["growth"] == ("linear" if verdict == "wrong" else None)
    assert "feedbench-" not in repr(result)


def test_a_target_is_imported_once_even_if_that_fails(scaled, tmp_path):
    imports = tmp_path / "imports"
    note = f"open({str(imports)!r}, 'a').write"
    good, bad = strata(tmp_path / "a", f"{note}('g')"), strata(tmp_path / "b", f"{note}('b'); 1/0")
    result = scaled(good, bad, workloads=["unbroken-line", "many-calls"])
    assert verdicts(result) == ["linear", "failed"] * 2
    assert imports.read_text() == "gb"


def test_a_run_that_measured_nothing_is_no_pass(scaled, tmp_path):
    flat = "WORKLOADS = [Workload('<b>flat', lambda size: [Turn('hi', content=['hi'])])]"
    write(tmp_path / "own.py", f"from feedbench_workloads import *\n{flat}")
    result = scaled("rescan", workloads=["own.py", "calls-in-reasoning"])
    assert verdicts(result) == ["unsupported"] * 2
    assert JOB.exit_code(result, False) == Exit.TARGET_FAILED
    write_document(tmp_path, JOB.document(result))
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;b&gt;flat" in page
    assert "does not grow" in page


@pytest.mark.parametrize("options", [("--budget", "0"), ("--size", "100"), ("--size", "1G")])
def test_bad_options_are_refused_before_anything_is_written(feedbench, tmp_path, options):
    feedbench("scale", "rescan", *options, exits=2)
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(("text", "words"), [('{"format": 99}', "newer"), ("{", "damaged")])
def test_an_unreadable_file_says_why(tmp_path, text, words):
    write(tmp_path / "scale.json", text)
    with pytest.raises(InputError, match=words):
        JOB.load(tmp_path)


def test_a_cached_quadratic_step_is_superlinear(scaled, tmp_path):
    cached = """
        import functools
        slow = staticmethod(functools.cache(lambda text: sum(range(len(text) ** 2 // 200))))
        def feed(self, text):
            self.slow(text)
            return super().feed(text)
    """
    result = scaled(strata(tmp_path / "cached", cached), chunks=["whole"], sizes=[4096])
    assert verdicts(result) == ["superlinear"]


@pytest.mark.parametrize(
    ("words", "edit", "blames", "code"),
    [
        (["HEAD"], "'!'", ["project"], Exit.DONE),
        (["."], "'!'  # an edit that changes no output", ["shared"], Exit.DONE),
        (["."], "'?'", ["change"], Exit.TARGET_FAILED),
        (["HEAD", "."], "'?'", ["project", "change"], Exit.TARGET_FAILED),
        (["HEAD", "."], "''", ["project", None], Exit.DONE),
    ],
)
def test_wrong_output_has_its_curve_and_fails_only_if_it_is_new(
    scaled, repository, tmp_path, words, edit, blames, code
):
    body = "extra = {}\n" + on_finish("return [Event('content', self.extra)]")
    strata(tmp_path, body.format("'!'"))
    repository.commit()
    strata(tmp_path, body.format(edit))
    result = scaled(*words, sizes=[1024])
    assert [curve.fault and curve.fault.blame for curve in curves(result)] == blames
    assert all(curve.exponent for curve in curves(result))
    assert JOB.exit_code(result, False) == code


def test_a_hang_costs_a_budget_and_not_the_timeout(scaled, tmp_path, monkeypatch):
    monkeypatch.setattr("feedbench.jobs.scale.climb._LEAST_PATIENCE", 0.2)
    hangs = strata(tmp_path / "hangs", on_finish("time.sleep(99)"))
    result = scaled(hangs, workloads=["buffered", "many-calls"], budget=0.3)
    first, second = (curve.fault.message for curve in curves(result))
    assert "timed out after 1.5 s" in first
    assert "timed out after 0.3 s" in second


def test_each_curve_is_kept_as_it_finishes(scaled, tmp_path):
    def keep_and_stop(so_far):
        JOB.save(tmp_path, so_far)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scaled("callstream", "rescan", sizes=[1024], keep=keep_and_stop)
    data = JOB.document(JOB.load(tmp_path)).data
    assert (data["partial"], [row["target"] for row in data["cases"]]) == (True, ["callstream"])


def test_dialects_get_their_own_curves_and_one_line_where_a_target_lacks_them(scaled):
    choices = {"workloads": ["buffered", "prose"], "skip": ["prose"], "chunks": ["complete"]}
    result = scaled(
        "callstream", "rescan", dialects=["hermes", "qwen-xml"], sizes=[1024], **choices
    )
    assert [(c.dialect, c.target, bool(c.growth)) for c in curves(result)] == [
        ("qwen-xml", "callstream", True),
        ("qwen-xml", "rescan", True),
        ("hermes", "callstream", True),
        ("hermes", "rescan", False),
    ]
    assert "- rescan cannot run hermes" in markdown.render(JOB.document(result))
