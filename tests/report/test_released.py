"""Folders that released versions wrote, in format 1 and in format 2, lose nothing when opened.

Each holds its data, and the JSON and CSV that the version itself made from it.
"""

import csv
import io
import json
import shutil
from pathlib import Path

import msgspec
import pyperf
import pytest

from feedbench.errors import InputError
from feedbench.jobs.job import KINDS, stored_job
from feedbench.report.publishing import csv_text
from feedbench.result import manifest
from golden import assert_survives

RELEASED = Path(__file__).parents[1] / "released"
COMPARISONS = ["compare", "compare-columns", "compare-partial", "run", "shard-2", "merged"]
FORMAT_2 = [f"format-2/{folder.name}" for folder in sorted((RELEASED / "format-2").iterdir())]


def opened(path):
    job, folder = stored_job(path)
    return job.document(job.load(folder))


def without_prose(data):
    """Sentences may be reworded, so only the fact that there is one is kept."""
    if isinstance(data, dict):
        return {key: without_prose(value) for key, value in data.items()}
    if isinstance(data, list):
        return list(map(without_prose, data))
    return "prose" if isinstance(data, str) and data.count(" ") > 2 else data


def csv_rows(text):
    def value(cell):
        return float(cell) if cell.removeprefix("-").replace(".", "", 1).isdigit() else cell

    rows = csv.DictReader(io.StringIO(text))
    return without_prose([{name: value(cell) for name, cell in row.items()} for row in rows])


@pytest.mark.parametrize("name", [*COMPARISONS, *FORMAT_2])
def test_it_gives_the_json_and_csv_that_it_gave(name):
    folder, made = RELEASED / name, opened(RELEASED / name)
    old, new = json.loads((folder / "report.json").read_bytes()), json.loads(json.dumps(made.data))
    assert_survives(without_prose(old), without_prose(new))
    old, new = csv_rows((folder / "report.csv").read_text("utf-8")), csv_rows(csv_text(made.rows))
    assert list(old[0]) == list(new[0])[: len(old[0])]
    assert_survives(old, new)


def test_every_kind_that_was_released_in_format_2_is_kept():
    assert {stored_job(RELEASED / name)[0].kind for name in FORMAT_2} == {*KINDS} - {"survey"}


@pytest.mark.parametrize(
    "name", ["compare", "compare-columns", "run", "reproduce", "merged/windows", "format-2/compare"]
)
def test_every_sample_and_all_that_describes_the_run_is_read(name):
    folder = RELEASED / name
    result, old = manifest.load(folder), json.loads((folder / "manifest.json").read_bytes())
    del old["plan"]["shard"]  # format 1 kept a merged table's size there, which the ratios show
    kept = ("started", "seconds", "feedbench", "plan", "machine", "targets", "cases", "problems")
    assert_survives(
        {key: old[key] for key in (*kept, "builds")}, json.loads(msgspec.json.encode(result))
    )
    stored = [
        (benchmark.get_name(), run.get_metadata()["round"], *run.values)
        for file in folder.glob("*.pyperf.json")
        for benchmark in pyperf.BenchmarkSuite.load(str(file))
        for run in benchmark.get_runs()
    ]
    clocks = result.clock_by_case()
    read = [(s.cell.case, s.round, s.seconds(clocks[s.cell.case])) for s in result.samples]
    assert stored and sorted(read) == sorted(stored)


@pytest.mark.parametrize("name", ["bisect", "check", "night"])
def test_a_folder_of_format_1_that_stored_only_reports_points_to_them(name):
    with pytest.raises(InputError, match="holds finished reports"):
        stored_job(RELEASED / name)


def test_a_reproduction_of_format_1_opens_as_its_repeat_and_keeps_its_claims(feedbench, tmp_path):
    folder = shutil.copytree(RELEASED / "reproduce", tmp_path / "old")
    before = (folder / "report.json").read_bytes()
    rows = json.loads(feedbench("report", folder, "--format", "json").stdout)["cases"]
    ratios = [row["ratio"] for row in json.loads(before)["cases"]]
    assert [row["ratio"] for row in rows] == pytest.approx(ratios)
    assert (folder / "report.html").exists() and (folder / "report.json").read_bytes() == before


def test_shards_of_format_1_merge_as_they_did_and_keep_their_method(feedbench, tmp_path):
    shards = (RELEASED / "shard-1", RELEASED / "shard-2")
    done = feedbench("merge", *shards, "--out", "whole", "--format", "markdown")
    old, new = manifest.load(RELEASED / "merged" / "linux"), manifest.load(tmp_path / "whole")
    assert new.samples_by_cell() == old.samples_by_cell()
    assert "the least of several parses" in done.stdout


def test_a_shard_that_counts_no_cases_is_judged_by_its_own(tmp_path):
    folder = shutil.copytree(RELEASED / "shard-2", tmp_path / "shard")
    text = (folder / "manifest.json").read_text().replace('"table_cases": 2', '"table_cases": 0')
    (folder / "manifest.json").write_text(text)
    assert opened(folder).rows[0]["low"] > opened(RELEASED / "shard-2").rows[0]["low"]
