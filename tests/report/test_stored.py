"""Stored comparisons: today's, the first release's, and damaged ones."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from feedbench.errors import InputError
from feedbench.jobs.job import stored_job
from feedbench.report.publishing import csv_text
from feedbench.result import manifest
from golden import assert_survives
from made_up import made_up

RELEASED = Path(__file__).parents[1] / "released"


def opened(path):
    job, folder = stored_job(path)
    return job.document(job.load(folder))


@pytest.mark.parametrize(
    "name", ["compare", "compare-columns", "compare-partial", "run", "shard-2", "merged"]
)
def test_what_the_first_release_stored_gives_the_data_that_it_gave(name):
    made, folder = opened(RELEASED / name), RELEASED / name
    assert_survives(json.loads((folder / "report.json").read_bytes()), made.data)
    old, new = (
        list(csv.DictReader(io.StringIO(text)))
        for text in ((folder / "report.csv").read_text("utf-8"), csv_text(made.rows))
    )
    assert [list(row) for row in old] == [list(row)[: len(old[0])] for row in new]
    assert_survives(*([{k: _figure(v) for k, v in row.items()} for row in t] for t in (old, new)))


def _figure(text):
    return float(text) if text.replace(".", "", 1).isdigit() else text


def test_old_shards_merge_as_they_did_and_keep_their_method(feedbench, tmp_path):
    feedbench("merge", RELEASED / "shard-1", RELEASED / "shard-2", "--out", "whole")
    old = manifest.load(RELEASED / "merged" / "linux")
    assert sorted(map(repr, manifest.load(tmp_path / "whole").samples)) == sorted(
        map(repr, old.samples)
    )
    assert (
        "the least of several parses" in feedbench("report", "whole", "--format", "markdown").stdout
    )


@pytest.fixture
def stored(tmp_path):
    manifest.save(tmp_path, made_up({"a": 2}))
    return tmp_path


def test_a_result_comes_back_whole_even_if_resaved_on_windows(stored):
    for file in stored.glob("*.json"):
        file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    original, loaded = made_up({"a": 2}), manifest.load(stored)
    assert loaded.samples_by_cell() == original.samples_by_cell()
    assert replace(loaded, samples=[]) == replace(original, samples=[])


def test_a_machine_with_no_name_is_stored(tmp_path):
    result = made_up({"a": 2})
    result.machine = replace(result.machine, cpu="", platform="two\nlines")
    manifest.save(tmp_path, result)
    assert manifest.load(tmp_path).machine == result.machine


def test_a_lone_surrogate_comes_back(feedbench, tmp_path):
    (folder := tmp_path / "odd").mkdir()
    manifest.save(folder, made_up({"a\ud800": 2}, labels=["caf\udce9"]))
    assert "caf\\udce9" in feedbench("report", folder).stdout
    assert json.loads((folder / "report.json").read_bytes())["cases"][0]["workload"] == "a\ud800"


def test_a_shard_that_counts_no_cases_is_judged_by_its_own(tmp_path):
    folder = shutil.copytree(RELEASED / "shard-2", tmp_path / "shard")
    text = (folder / "manifest.json").read_text().replace('"table_cases": 2', '"table_cases": 0')
    (folder / "manifest.json").write_text(text)
    assert opened(folder).rows[0]["low"] > opened(RELEASED / "shard-2").rows[0]["low"]


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("manifest.json", "{", "[", "manifest.json is damaged"),
        ("manifest.json", '"format"', '"f"', "it names no format"),
        ("manifest.json", '"format": 2', '"format": 3', "from a newer feedbench"),
        ("manifest.json", '"plan"', '"p"', "required field `plan`"),
        ("manifest.json", '"a",', '"b",', "does not list new on a/1K"),
        ("manifest.json", '"margin": 0.02', '"margin": NaN', "not a finite number"),
        ("manifest.json", '"label": "new"', '"label": "old"', "2-old.pyperf.json"),
        ("manifest.json", '"size": 4096', '"size": 1024', "a case twice"),
        ("manifest.json", '"workload": "a"', '"workload": "a\\n"', "not one line"),
        ("2-new.pyperf.json", '"cpu":0.002,', '"cpu":1e308,', "out of range"),
        ("2-new.pyperf.json", "]}", "", "2-new.pyperf.json is damaged"),
        ("2-new.pyperf.json", '"benchmarks"', '"b"', "2-new.pyperf.json is damaged"),
        ("2-new.pyperf.json", '"cpu":', '"cpu":-', "is damaged"),
    ],
)
def test_a_damaged_or_newer_result_is_named(stored, name, old, new, cause):
    (stored / name).write_text((stored / name).read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        opened(stored)


def test_lost_files_are_named(stored):
    (stored / "1-old.pyperf.json").unlink()
    with pytest.raises(InputError, match=r"1-old\.pyperf\.json"):
        opened(stored)
    shutil.move(stored / "manifest.json", stored / "other")
    with pytest.raises(InputError, match="is not a stored result"):
        opened(stored)


def test_settings_inside_a_received_folder_are_not_the_users(feedbench, tmp_path):
    folder = shutil.copytree(RELEASED / "compare", tmp_path / "received")
    (folder / "pyproject.toml").write_text('[tool.feedbench]\nout = "../planted"\n')
    for command in ("report", "reproduce"):
        assert "its own pyproject.toml" in feedbench(command, ".", cwd=folder, exits=2).stderr
    assert not (tmp_path / "planted").exists()
