"""`profile` on real parsers, in real processes."""

import json
import pstats
import sys
from xml.etree import ElementTree

import pytest

from feedbench.errors import Exit, InputError
from feedbench.jobs import profile
from feedbench.jobs.profile import JOB, samples, spy
from feedbench.report.publishing import write_document
from feedbench.sampling.records import Plan
from feedbench.targets.resolve import resolve_all
from feedbench.targets.spec import Spec, parse_spec
from feedbench.targets.workspace import Workspace
from feedbench.worker.inspection import backlog
from support import on_finish, strata, write

EXECUTABLE = spy.executable
SLOW_LINE = '("<script>" * 30_000).count("><")'
SLOW = f"""
    def feed(self, text):
        self.dawdle()
        return super().feed(text)
    def dawdle(self):
        unrelated = 1
        {SLOW_LINE}
        return unrelated
"""
# At its hundredth feed it stalls, and takes 3 MiB for a moment.
STALLING = """
    feeds = 0
    def feed(self, text):
        self.feeds += 1
        if self.feeds == 100:
            bytearray(3 << 20), time.sleep(0.05)
        return super().feed(text)
"""


@pytest.fixture
def profiled(tmp_path, monkeypatch):
    """Without py-spy, which takes most of the time."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(spy, "executable", lambda: "no-such-py-spy")

    def run(*words, workloads=("buffered",), size=4096, chunks=(), **choices):
        with Workspace() as workspace:
            targets = resolve_all([parse_spec(str(w), Spec(None)) for w in words], workspace)
            plan = Plan(workloads=list(workloads), sizes=[size], chunks=list(chunks), **choices)
            plan, inputs = profile.profiled_inputs(workspace, plan, targets)
            return profile.measure_profiles(workspace, plan, targets, inputs)

    return run


def found(stored):
    return JOB.document(stored).data


def test_the_command_leads_to_the_line(feedbench, tmp_path):
    source = strata(tmp_path / "slow one" / "terminal", SLOW) / "serve" / "frontend.py"
    done = feedbench("profile", "slow one", "--size", "4K", "--out", "out", "--format", "json")
    document, folder = json.loads(done.stdout), tmp_path / "out"
    top = document["hotspots"][0]
    assert (top["function"], top["file"]) == ("dawdle", "terminal/serve/frontend.py")
    assert top["called_from"].endswith("feed")
    assert sum(spot["share"] for spot in document["hotspots"]) == pytest.approx(1)
    assert not any("worker" in spot["file"] for spot in document["hotspots"])
    assert found(JOB.load(folder)) == document
    own_ms = document["targets"][0]["own_ms"]
    assert top["ms"] == pytest.approx(top["share"] * own_ms, rel=1e-3)

    stats = pstats.Stats(str(folder / "1-slow-one.pstats")).get_stats_profile().func_profiles
    assert stats[top["qualified_name"]].ncalls == str(top["calls"]) == "261"
    for file in folder.iterdir():
        for private in (tmp_path.name, "feedbench-", json.dumps(sys.base_prefix)[1:-1]):
            assert private.encode() not in file.read_bytes(), file.name

    if document["targets"][0]["profiler"] != "py-spy":
        pytest.skip(document["notes"][0])
    assert source.read_text("utf-8").splitlines()[top["line"] - 1].strip() == SLOW_LINE
    assert document["lines"][0]["source"] == SLOW_LINE
    page = (folder / "report.html").read_text("utf-8")
    feedbench("report", folder, "--out", "again")
    assert (tmp_path / "again" / "report.html").read_text("utf-8") == page
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    links = {part.partition('"')[0] for part in page.split('href="#')[1:]}
    assert links
    assert all(f'id="{link}"' in page for link in links)
    assert "dawdle" in "".join(
        ElementTree.parse(folder / "1-slow-one.flame.svg").getroot().itertext()
    )
    speedscope = json.loads((folder / "1-slow-one.speedscope.json").read_bytes())
    heaviest = speedscope["shared"]["frames"][speedscope["profiles"][0]["samples"][0][-1]]
    assert (heaviest["file"], heaviest["line"]) == (top["file"], top["line"])


@pytest.mark.usefixtures("with_py_spy")
def test_a_system_call_is_not_blamed_for_the_work_around_it(profiled, tmp_path):
    brief_call = """
        def feed(self, text):
            self.ask_the_system(), self.count()
            return super().feed(text)
        def ask_the_system(self): os.urandom(1)
        def count(self):
            for _ in range(2000): pass
    """
    document = found(profiled(strata(tmp_path / "own", brief_call)))
    if document["targets"][0]["profiler"] != "py-spy":
        pytest.skip(document["notes"][0])
    shares = {spot["function"]: spot["share"] for spot in document["hotspots"]}
    assert shares["count"] > 5 * shares.get("ask_the_system", 0)


def test_two_targets_show_what_changed_even_without_py_spy(profiled, tmp_path):
    stored = profiled(strata(tmp_path / "old"), strata(tmp_path / "new" / "terminal", SLOW).parent)
    first, *others = found(stored)["changes"]
    assert (first["function"], first["before_calls"], first["after_calls"]) == ("dawdle", 0, 261)
    assert first["after_ms"] > first["before_ms"] == 0
    [moved] = [change for change in others if change["function"] == "_read_call"]
    assert moved["before_calls"] == moved["after_calls"] > 0
    write_document(tmp_path, JOB.document(stored))
    assert "py-spy could not be started" in (tmp_path / "report.html").read_text("utf-8")
    assert {file.suffix for file in tmp_path.glob("2-new*")} == {".pstats"}


def test_a_py_spy_that_refuses_gives_its_reason(profiled, monkeypatch):
    monkeypatch.setattr(spy, "executable", lambda: sys.executable)  # it has no file "record"
    [note] = found(profiled("rescan"))["notes"]
    assert "could not attach" in note
    assert "record" in note


def test_a_stall_and_its_memory_are_found(profiled, tmp_path):
    [row] = found(profiled(strata(tmp_path / "stalling", STALLING)))["targets"]
    assert row["median_feed_ms"] <= row["p99_feed_ms"] < 30 < row["worst_feed_ms"]
    assert row["worst_feed_at"] == 100 * 16
    assert row["peak_allocated_bytes"] == pytest.approx(3 << 20, rel=0.02)
    assert row["peak_resident_bytes"] > row["resident_after_import_bytes"] > 1 << 20


@pytest.mark.parametrize(
    ("workload", "least", "most"),
    [("buffered", 16384, 16500), ("streamed", 1, 64), ("source-code", 1, 200)],
)
def test_what_is_held_back(profiled, workload, least, most):
    [row] = found(profiled("callstream", workloads=[workload], size=16384))["targets"]
    assert least <= row["most_held_back"] <= most


def test_events_that_were_passed_on_are_not_the_parsers_memory(profiled):
    [row] = found(profiled("cursor", workloads=["unbroken-line"], size=32768))["targets"]
    assert row["peak_allocated_bytes"] < 8192


def test_a_steady_lag_is_held_back_though_every_feed_emits():
    assert backlog([10, 10, 10, 0], [1, 1, 10, 18]) == [9, 18, 18, 0]


def test_markup_is_held_back_only_until_the_next_output():
    assert backlog([10, 10, 10, 10, 0], [0, 0, 5, 10, 0]) == [10, 20, 0, 0, 0]


@pytest.mark.parametrize(
    ("body", "verdict", "code"),
    [
        (on_finish("return [Event('content', '!')]"), "wrong", Exit.TARGET_FAILED),
        (on_finish("os._exit(7)"), "failed", Exit.TARGET_FAILED),
        ("def __init__(self, tools): pass", "unsupported", Exit.DONE),
    ],
)
def test_one_targets_problem_leaves_the_others_profile(profiled, tmp_path, body, verdict, code):
    stored = profiled(strata(tmp_path / "bad", body), "rescan", workloads=["streamed"])
    document = found(stored)
    assert [(p["target"], p["verdict"]) for p in document["problems"]] == [("bad", verdict)]
    profiled_ones = {"rescan", "bad"} if verdict == "wrong" else {"rescan"}
    assert {spot["target"] for spot in document["hotspots"]} == profiled_ones
    assert JOB.exit_code(stored, False) == code


def test_a_lone_failure_still_has_its_pages(profiled, tmp_path):
    write_document(tmp_path, JOB.document(profiled(strata(tmp_path / "bad", "1/0"))))
    assert "ZeroDivisionError" in (tmp_path / "report.html").read_text("utf-8")


def test_workloads_follow_each_other_unless_their_chunkings_differ(profiled):
    [row] = found(profiled("cursor", workloads=["buffered", "streamed"]))["targets"]
    assert row["feeds"] == 2 * (261 + 1)
    with pytest.raises(InputError, match="one-chunk"):
        profiled("cursor", workloads=["hostile"])


def test_a_damaged_file_says_so(profiled, tmp_path):
    JOB.save(tmp_path, profiled("cursor"))
    file = tmp_path / "profile.json"
    stored = json.loads(file.read_bytes())
    stored["profiles"][0]["stacks"] = [{"frames": [[999, 1]], "samples": 1}]
    file.write_text(json.dumps(stored))
    with pytest.raises(InputError, match="damaged"):
        JOB.load(tmp_path)


CACHED = """
    import functools
    @staticmethod
    @functools.cache
    def escape(text): return sum(range(len(text) ** 2 // 10))
    def feed(self, text):
        self.escape(text), sum(range(20_000))
        return super().feed(text)
"""
IN_A_THREAD = """
    from concurrent.futures import ThreadPoolExecutor
    pool = ThreadPoolExecutor(1)
    def toil(self):
        return sum(range(1_000_000))
    def finish(self, reason=None):
        self.pool.submit(self.toil).result()
        return super().finish(reason)
"""
IN_A_CHILD = """
    def finish(self, reason=None):
        import subprocess
        subprocess.run([sys.executable, "-S", "-c", "sum(range(2_000_000))"])
        return super().finish(reason)
"""


@pytest.fixture
def with_py_spy(profiled, monkeypatch):
    monkeypatch.setattr(spy, "executable", EXECUTABLE)
    monkeypatch.setattr(samples, "_CPU_SECONDS", 0.2)
    monkeypatch.setattr(samples, "_MOST_SECONDS", 1)


@pytest.mark.usefixtures("with_py_spy")
@pytest.mark.parametrize("workload", ["buffered", "own.py"])
def test_a_cached_step_is_blamed_as_a_server_pays_for_it(profiled, tmp_path, workload):
    source = "WORKLOADS = [Workload('own', lambda n: [Turn('x' * n, content=['x' * n])])]"
    write(tmp_path / "own.py", f"from feedbench_workloads import *\n{source}")
    stored = profiled(strata(tmp_path / "cached", CACHED), workloads=[workload], chunks=["whole"])
    assert found(stored)["hotspots"][0]["function"] == "escape"


# From Python 3.12 on, cProfile follows every thread.
@pytest.mark.parametrize(
    ("body", "sampled", "blamed"),
    [
        (IN_A_THREAD, True, {"toil", "(other threads)"}),
        (IN_A_THREAD, False, {"toil", "(other threads)"}),
        (IN_A_CHILD, True, {"(child processes)"}),
    ],
    ids=["thread", "thread without py-spy", "child"],
)
def test_a_wait_is_not_blamed_for_work_elsewhere(
    profiled, request, tmp_path, body, sampled, blamed
):
    if body is IN_A_CHILD and sys.platform != "linux":
        pytest.skip("only Linux tells the CPU time of a child that has ended")
    if sampled:
        request.getfixturevalue("with_py_spy")
    stored = profiled(strata(tmp_path / "busy", body), size=256)
    assert found(stored)["hotspots"][0]["function"] in blamed


def test_a_slow_parser_is_profiled_at_a_smaller_size(profiled, tmp_path):
    slow = "def feed(self, text): time.sleep((len(text) / 20_000) ** 2); return super().feed(text)"
    stored = profiled(strata(tmp_path / "slow", slow), size=1 << 20, chunks=["whole"], budget=0.3)
    document = found(stored)
    assert document["size"] <= 4096
    assert "a parse of 1 MiB is too slow" in document["notes"][0]


def test_each_dialect_has_its_own_profile(profiled):
    stored = profiled("callstream", size=512, dialects=["hermes", "gemma-4"], chunks=["complete"])
    assert [row["dialect"] for row in found(stored)["targets"]] == ["hermes", "gemma-4"]
    assert len(JOB.document(stored).files()) == 2
