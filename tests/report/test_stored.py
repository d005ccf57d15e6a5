"""Stored comparisons, whole and damaged."""

import json
import shutil

import pytest
from msgspec.structs import replace

from feedbench.errors import InputError
from feedbench.jobs.job import stored_job
from feedbench.result import manifest
from made_up import made_up


def opened(path):
    job, folder = stored_job(path)
    return job.document(job.load(folder))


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
    with pytest.raises(InputError, match="absent does not exist"):
        opened(stored / "absent")


def test_settings_inside_a_received_folder_are_not_the_users(refusal, stored):
    (stored / "pyproject.toml").write_text('[tool.feedbench]\nout = "planted"\n')
    for command in ("report", "reproduce"):
        assert "its own pyproject.toml" in refusal(command, ".")
    assert not (stored / "planted").exists()
