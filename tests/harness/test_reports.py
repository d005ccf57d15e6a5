"""Stored results and their reports, without measuring."""

import csv
import io
import json
import math
import shutil
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from feedbench.analysis.notes import notes
from feedbench.analysis.statistics import Estimate
from feedbench.analysis.stopping import undecided
from feedbench.errors import InputError
from feedbench.report.results import result_report, write_result_report
from feedbench.report.table import change_text
from feedbench.result import manifest
from feedbench.result.model import Result
from feedbench.sampling.machine import Machine
from feedbench.sampling.records import Build, Case, Cell, Plan, Problem, Sample
from feedbench.targets.model import Identity

HOSTILE = "=<script>x</script> | *a* [b](c) `d` $e_f$ &amp; [red]_g_"


def made_up(ratios, candidate="new", rounds=8, wobble=0.002, crowding=1.0):
    """A result with these true ratios by workload. The baseline takes 1 ms a KiB."""
    sizes = [1024, 4096]
    cases = [Case(name, size, "16", size, "in", "out") for name in ratios for size in sizes]
    samples = [
        Sample(Cell(case.name, label), n, seconds, seconds * crowding, False, 2, "out")
        for case in cases
        for label, ratio in (("old", 1), (candidate, ratios[case.workload]))
        for n in range(rounds)
        for seconds in [
            case.size / 1024e3 * ratio * math.exp(wobble * (n % 3 - 1) * (label != "old"))
        ]
    ]
    return Result(
        started="2027-01-01T00:00:00+00:00",
        plan=Plan(workloads=list(ratios), sizes=sizes, chunks=["16"]),
        targets=[Identity("old", "ref", "old", "a" * 40), Identity(candidate, "folder", candidate)],
        cases=cases,
        machine=Machine("Some CPU", 4, "Linux", "Linux-6", "normal priority"),
        clock="cpu",
        lanes=2,
        complete=True,
        builds=dict.fromkeys(("old", candidate), Build("CPython 3.12.1", "", "f" * 64, True)),
        samples=samples,
    )


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.addresses = set(), "", []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_table_is_laid_out_like_the_published_one():
    result = made_up({"gain": 0.25, "level": 1, "loss": 1.05, "broken": 0.1})
    result.problems = [Problem(Cell("broken/4K/16", "new"), "wrong", "calls: expected 1, got 0")]
    page = result_report(result).markdown
    assert page.splitlines()[4:8] == [
        "| Workload | 1 KiB | Change | 4 KiB | Change |",
        "|---|--:|---|--:|---|",
        "| gain | 1.00 → 0.250 | 4.0× [4.0, 4.0] **faster** |"
        " 4.00 → 1.00 | 4.0× [4.0, 4.0] **faster** |",
        "| level | 1.00 → 1.00 | +0.0% [−0.4, +0.3] same | 4.00 → 4.00 | +0.0% [−0.4, +0.3] same |",
    ]
    for fact in (
        "| 4.00 → 4.20 | +5.0% [+4.6, +5.3] **slower** |",
        "| 4.00 → – | **wrong**<sup>1</sup> |",
        "<sup>1</sup> new gave wrong output: calls: expected 1, got 0",
        "commit aaaaaaaaaaaa",
        "CPython 3.12.1",
        "Some CPU, 4 CPUs; Linux-6; normal priority, each round pinned to one CPU",
        "8 samples a case, each from a fresh process",
        "broken at 1 KiB: 1.00 to 1.00 ms → 0.0998 to 0.100 ms",
        "wrong in 1 case, for which no time is shown. The other 120 samples",
        "synthetic input, not inference throughput. Windows is still to be measured",
        "feedbench compare aaaaaaaaaaaa ./new -w gain",
    ):
        assert fact in page


def test_users_text_stays_text(tmp_path, capsys):
    result = made_up({HOSTILE: 2, "plain": 1}, candidate=HOSTILE)
    result.problems = [Problem(Cell("plain/1K/16", HOSTILE), "failed", f"{HOSTILE}\x1b[2J")]
    write_result_report(tmp_path, result)
    read = {
        kind: (tmp_path / f"report.{kind}").read_text("utf-8") for kind in ("md", "html", "csv")
    }
    markdown = Page(MarkdownIt().enable("table").render(read["md"]))
    for page in (markdown, Page(read["html"])):
        assert not page.tags & {"script", "em"}
        assert page.text.count(HOSTILE) >= 4
        assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert next(csv.DictReader(io.StringIO(read["csv"])))["target"] == f"'{HOSTILE}"
    result_report(result).print("table")
    shown = capsys.readouterr().out
    assert HOSTILE in shown
    assert "\x1b" not in shown


def test_a_case_with_no_samples_has_null_numbers(tmp_path):
    result = replace(made_up({"a": 1}, rounds=0), complete=False)
    write_result_report(tmp_path, result)
    row = json.loads((tmp_path / "report.json").read_text())["cases"][0]
    assert [row[key] for key in ("baseline_ms", "median_ms", "ratio", "low", "high")] == [None] * 5
    assert (row["samples"], row["verdict"]) == (0, "unsure")


def test_noise_is_footnoted_with_a_remedy():
    assert notes(made_up({"a": 1})) == []
    noisy, crowded = notes(made_up({"a": 1}, wobble=0.1, crowding=1.5))
    assert noisy.cells == {Cell("a/1K/16", "new"), Cell("a/4K/16", "new")}
    assert "Noise" in noisy.text
    assert "A larger --budget" in noisy.text
    assert "Other processes held the CPU for 33% of the time" in crowded.text


def test_the_table_says_which_parsers_stream():
    result = made_up({"a": 1})
    result.builds["new"] = replace(result.builds["new"], streams=False)
    (note,) = notes(result)
    assert note.text == "Streams arguments: old. Delivers them whole, which is less work: new."


def test_only_undecided_cases_within_their_budget_are_sampled_on():
    result = made_up({"clear": 3, "close": 1.02}, wobble=0.02)
    assert {cell.case for cell in undecided(result)} == {"close/1K/16", "close/4K/16"}
    result.plan = replace(result.plan, budget=0.3)
    assert undecided(result) == {Cell("close/1K/16", "old"), Cell("close/1K/16", "new")}


@pytest.fixture
def stored(tmp_path):
    manifest.save(tmp_path, made_up({"a": 2}))
    return tmp_path


def test_a_result_comes_back_whole_even_if_resaved_on_windows(stored):
    for file in stored.glob("*.json"):
        file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    original, loaded = made_up({"a": 2}), manifest.load(stored)
    assert set(loaded.samples) == set(original.samples)
    assert replace(loaded, samples=[]) == replace(original, samples=[])


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("manifest.json", lambda text: text[:50], "manifest.json is damaged"),
        ("manifest.json", lambda text: "[]", "manifest.json is damaged"),
        ("manifest.json", lambda text: '{"format": 2}', "from a newer feedbench"),
        ("manifest.json", lambda text: text.replace('"plan"', '"p"'), "required field `plan`"),
        ("manifest.json", lambda text: text.replace('"a",', '"b",'), "does not list new on a/1K"),
        ("2-new.pyperf.json", lambda text: text[:-30], "2-new.pyperf.json is damaged"),
        ("2-new.pyperf.json", lambda text: "{}", "2-new.pyperf.json is damaged"),
        ("2-new.pyperf.json", lambda text: text.replace('"cpu":', '"cpu":-'), "is damaged"),
    ],
)
def test_a_damaged_or_newer_result_is_named(stored, name, damage, cause):
    (stored / name).write_text(damage((stored / name).read_text()))
    with pytest.raises(InputError, match=cause):
        manifest.load(stored)


def test_lost_files_are_named(stored, feedbench):
    (stored / "1-old.pyperf.json").unlink()
    assert "1-old.pyperf.json" in feedbench("report", stored, exits=2).stderr
    shutil.move(stored / "manifest.json", stored / "other")
    assert "is not a result" in feedbench("report", stored, exits=2).stderr


@pytest.mark.parametrize(
    ("estimate", "verdict", "shown"),
    [
        (Estimate(1.1, 1.05, 1.15), "slower", ("+10.0%", "[+5.0, +15.0]")),
        (Estimate(0.25, 0.2, 0.4), "faster", ("4.0×", "[2.5, 5.0]")),
        (Estimate(16, 1.2, 200), "slower", ("16.0×", "")),
        (Estimate(1.1, None, None), "unsure", ("+10.0%", "")),
    ],
)
def test_a_large_change_is_a_factor_with_or_without_its_interval(estimate, verdict, shown):
    assert change_text(estimate, verdict) == shown
