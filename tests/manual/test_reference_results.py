"""The published results still open, and the README shows them as they are."""

import shutil

import pytest

from feedbench.jobs import survey
from feedbench.peers import NAMES
from manual.pages import PROJECT

REFERENCE = PROJECT / "results/reference"


def table(markdown):
    return [line for line in markdown.splitlines() if line.startswith("|")]


@pytest.mark.parametrize("name", ["lmdeploy", "survey"])
def test_reference_results_give_the_tables_that_were_published(feedbench, name, tmp_path):
    published = table((REFERENCE / name / "report.md").read_text("utf-8"))
    assert len(published) > 2
    copy = shutil.copytree(REFERENCE / name, tmp_path / "copy")  # `report` adds the page and plots
    assert table(feedbench("report", copy, "--format", "markdown").stdout) == published


def test_the_readme_shows_the_published_table():
    published = table((REFERENCE / "lmdeploy/report.md").read_text("utf-8"))
    shown = table((PROJECT / "README.md").read_text("utf-8"))
    assert [row.partition("<sup>")[0].rstrip("| ") for row in published] == [
        row.rstrip("| ") for row in shown[: len(published)]
    ]


def test_the_survey_has_every_peer_and_a_line_for_each_superlinear_cell():
    entries = survey.JOB.load(REFERENCE / "survey").entries
    assert {entry.target for entry in entries} == {"callstream", *NAMES}
    assert all(entry.growth and entry.times for entry in entries)
    assert all(e.blamed and e.profile_command for e in entries if e.growth == "superlinear")
