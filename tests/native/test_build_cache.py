"""The cache of builds stays within its limits, and takes nothing from a run that needs it."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from feedbench.targets import build_cache
from support import write

DAY = 24 * 3600


@pytest.fixture(autouse=True)
def _small_limits(own_cache, monkeypatch):
    monkeypatch.setattr(build_cache, "_PROGRAM_BYTES", 250)
    monkeypatch.setattr(build_cache, "_WORK_BYTES", 250)


def age(path, days):
    os.utime(path, (time.time() - days * DAY,) * 2)


def keep(name, folder, size=100):
    build_cache.keep_program(name, write(folder / f"new-{name}" / "program", name * size).parent)


def build(project, size=100):
    with build_cache.work_folder(Path(project)) as work:
        return write(work / "output", "x" * size)


def test_the_program_unused_the_longest_goes_first(own_cache, tmp_path):
    for days, name in ((3, "a"), (2, "b")):
        keep(name, tmp_path)
        age(own_cache / "builds" / name, days)
    assert build_cache.copy_program("a", tmp_path / "copy")
    keep("c", tmp_path)
    assert sorted(os.listdir(own_cache / "builds")) == ["a", "c"]  # noqa: PTH208
    keep("d", tmp_path, size=1000)
    assert os.listdir(own_cache / "builds") == ["d"]  # noqa: PTH208


def test_the_work_folder_unused_the_longest_goes_first():
    outputs = []
    for days, project in ((3, "a"), (2, "b"), (1, "c")):
        outputs.append(build(project))
        age(outputs[-1].parent, days)
    build("a")
    assert [output.exists() for output in outputs] == [True, False, True]


def test_a_work_folder_lasts_a_month_however_often_it_is_used():
    daily, idle = build("daily"), build("idle")
    for days, kept in ((29, True), (31, False)):
        for output in (daily, idle):
            age(output.with_name("created"), days)
        with build_cache.work_folder(Path("daily")):
            assert (daily.exists(), idle.parent.exists()) == (kept, kept)


def test_a_folder_in_which_a_build_is_running_stays():
    with build_cache.work_folder(Path("busy")) as work:
        output = write(work / "output", "x" * 1000)
        build("other")
        assert output.exists()
    build("other")
    assert not work.exists()


def test_concurrent_runs_get_a_whole_program_or_none(tmp_path):
    def run(number):
        name, copy = "abcde"[number % 5], tmp_path / str(number)
        if build_cache.copy_program(name, copy):
            return (copy / "program").read_text() == name * 100
        with build_cache.work_folder(Path(name)) as work:
            keep(name, work)
        return True

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(run, range(24)))
