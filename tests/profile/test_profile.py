"""`profile` on real parsers, in real processes."""

import json
import pstats
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from feedbench.errors import Exit, InputError
from feedbench.jobs import profile
from feedbench.jobs.profile import spy
from feedbench.sampling.records import Plan
from feedbench.targets.resolve import resolve_all
from feedbench.targets.spec import Spec, parse_spec
from feedbench.targets.workspace import Workspace
from feedbench.worker.streaming import backlog
from support import on_finish, strata

SLOW_LINE = 'sum(range(20_000)) < len("<script>")'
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

    def run(*words, workloads=("buffered",), size=4096):
        with Workspace() as workspace:
            targets = resolve_all([parse_spec(str(w), Spec(None)) for w in words], workspace)
            plan = Plan(workloads=list(workloads), sizes=[size], chunks=[])
            plan, given = profile.planned_input(workspace, plan, targets)
            return profile.measure_profiles(workspace, plan, targets, given, folder=tmp_path)

    return run


def found(stored):
    return profile.report(stored).document


def test_the_command_leads_to_the_line(feedbench, tmp_path):
    source = strata(tmp_path / "slow one" / "terminal", SLOW) / "serve" / "frontend.py"
    done = feedbench("profile", "slow one", "--size", "4K", "--out", "out", "--format", "json")
    document, folder = json.loads(done.stdout), tmp_path / "out"
    top = document["hotspots"][0]
    assert (top["function"], top["file"]) == ("dawdle", "terminal/serve/frontend.py")
    assert top["called_from"].endswith("feed")
    assert sum(spot["share"] for spot in document["hotspots"]) == pytest.approx(1)
    assert not any("worker" in spot["file"] for spot in document["hotspots"])
    assert found(profile.load(folder)) == document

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


def test_a_system_call_is_not_blamed_for_the_work_around_it(feedbench, tmp_path):
    brief_call = """
        def feed(self, text):
            self.ask_the_system(), self.count()
            return super().feed(text)
        def ask_the_system(self): os.urandom(1)
        def count(self):
            for _ in range(2000): pass
    """
    strata(tmp_path / "own", brief_call)
    document = json.loads(feedbench("profile", "own", "--size", "4K", "--format", "json").stdout)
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
    profile.write(tmp_path, stored)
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
    assert {spot["target"] for spot in document["hotspots"]} == {"rescan"}
    assert profile.exit_code(stored) == code


def test_a_lone_failure_still_has_its_pages(profiled, tmp_path):
    profile.write(tmp_path, profiled(strata(tmp_path / "bad", "1/0")))
    assert "ZeroDivisionError" in (tmp_path / "report.html").read_text("utf-8")


def test_workloads_follow_each_other_unless_their_chunkings_differ(profiled):
    [row] = found(profiled("cursor", workloads=["buffered", "streamed"]))["targets"]
    assert row["feeds"] == 2 * (261 + 1)
    with pytest.raises(InputError, match="one-chunk"):
        profiled("cursor", workloads=["hostile"])


def test_a_damaged_file_says_so(profiled, tmp_path):
    profiled("cursor")
    file = Path(tmp_path, profile.FILE)
    stored = json.loads(file.read_bytes())
    stored["profiles"][0]["stacks"] = [{"frames": [[999, 1]], "samples": 1}]
    file.write_text(json.dumps(stored))
    with pytest.raises(InputError, match="damaged"):
        profile.load(tmp_path)
