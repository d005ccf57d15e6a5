"""Claims and the table of several results, from results that were made up."""

import csv

import pytest

from feedbench.analysis.claims import claims
from feedbench.report.joined import joined_page, joined_report, named_results
from feedbench.report.reproduction import reproduction_report
from feedbench.result import manifest
from feedbench.result.model import Result
from feedbench.sampling.machine import Machine
from feedbench.sampling.records import Build, Case, Cell, Plan, Problem, Sample
from feedbench.targets.model import Identity
from support import cases


def result(ratio, *, wobble=0.001, ms=10, system="Linux", label="new", size=2048, source="a"):
    """`ratio` may be a kind of problem instead."""
    case = Case("buffered", size, "16", size, "input", "answer")
    made = Result(
        started="2025-01-01T00:00:00+00:00",
        plan=Plan(workloads=["buffered"], sizes=[size], chunks=["16"]),
        targets=[Identity(name, "built-in", name) for name in ("old", label)],
        cases=[case],
        machine=Machine("CPU", 2, system, system, "normal priority"),
        clock="cpu",
        lanes=1,
        complete=True,
        builds={name: Build("CPython 3.11.7", "", source, True) for name in ("old", label)},
    )
    factors = {"old": lambda _: 1}
    if isinstance(ratio, str):
        made.problems.append(Problem(Cell(case.name, label), ratio, "it broke"))
    else:
        factors[label] = lambda number: ratio * (1 + wobble) ** (number % 3 - 1)
    for name, factor in factors.items():
        for number in range(12):
            seconds = ms / 1000 * factor(number)
            made.samples.append(
                Sample(Cell(case.name, name), number, seconds, seconds, False, 2, "x")
            )
    return made


@pytest.mark.parametrize(
    ("original", "repeat", "outcome"),
    [
        (result(0.25), result(0.3, ms=400), "held"),
        (result(0.25), result(0.1), "held"),
        (result(0.25), result(0.9), "weaker"),
        (result(0.25), result(1.0), "did not hold"),
        (result(0.25), result(1.0, wobble=0.1), "did not hold"),
        (result(0.25), result(4.0), "did not hold"),
        (result(0.25), result("wrong"), "did not hold"),
        (result(1.05), result(1.04), "held"),
        (result(1.05), result(1.04, wobble=0.1), "unsure"),
        (result(1.0), result(1.0), "held"),
        (result(1.0), result(1.1), "did not hold"),
        (result(1.0), result(1.0, wobble=0.1), "unsure"),
        (result(1.0, wobble=0.1), result(2.0), "no claim"),
        (result("failed"), result("failed"), "held"),
        (result("failed"), result(1.0), "did not hold"),
    ],
)
def test_what_became_of_a_claim(original, repeat, outcome):
    assert [claim.outcome for claim in claims(original, repeat)] == [outcome]


def test_a_row_that_was_not_repeated_does_not_hold():
    report = reproduction_report(result(0.5), result(0.5, size=4096))
    [row] = report.rows
    assert (row["claim"], row["ratio"], row["same_input"]) == ("unsure", None, None)
    assert not report.document["reproduced"] and "not in the original" in report.markdown


def test_report_lays_out_two_platforms_in_one_table(feedbench, tmp_path):
    for name, made in {"a": result(0.5), "b": result(1.1, ms=30, system="Windows")}.items():
        (tmp_path / name).mkdir()
        manifest.save(tmp_path / name, made)
    done = feedbench("report", "a", "b", "--format", "json", "--out", "both")
    found = [(row["result"], row["verdict"]) for row in cases(done)]
    assert found == [("Linux", "faster"), ("Windows", "slower")]
    markdown = (tmp_path / "both" / "report.md").read_text(encoding="utf-8")
    [row] = [line for line in markdown.splitlines() if line.startswith("| buffered")]
    assert "10.00 → 5.00" in row and "30.00 → 33.00" in row
    assert "still to be measured" not in markdown
    with (tmp_path / "both" / "report.csv").open(encoding="utf-8") as file:
        assert len(list(csv.DictReader(file))) == 2
    assert "Windows" in feedbench("report", "a", "b", "--fail-on-slower", exits=1).stdout


def test_results_are_named_by_what_tells_them_apart():
    assert list(named_results([result(1), result(1, label="b")])) == ["old → new", "old → b"]
    assert list(named_results([result(1), result(1)])) == ["Linux 1", "Linux 2"]


def test_notes_gaps_and_other_sources_are_shown():
    results = {"<i>": result("failed"), "b": result("wrong", size=4096, source="b")}
    markdown = joined_report(results).markdown
    assert "**wrong**<sup>2</sup>" in markdown and "<sup>2</sup> b: new gave wrong" in markdown
    assert "| buffered | 4 KiB | – | |" in markdown
    assert "The source of new is not the same" in markdown
    assert "<i>" not in markdown and "<i>" not in joined_page(results)
