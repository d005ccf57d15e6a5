"""What differs between systems, through real processes and files."""

import json
import os
import shlex
import stat
import sys

import psutil
import pytest

from feedbench import system
from support import QUICK, cases, on_finish, strata, write


def test_a_round_shares_one_cpu_and_hash_seed_in_balanced_order(measured, tmp_path, monkeypatch):
    monkeypatch.setattr(system, "PREFERRED_CLOCK", "elapsed")  # or else they parse at once
    log = tmp_path / "log"
    log.mkdir()
    pins = system.LAYER in ("linux", "windows")
    for name in "ab":
        note = f"""
            import psutil
            me, seed = psutil.Process(), os.environ["PYTHONHASHSEED"]
            cpus = me.cpu_affinity() if {pins} else [0]
            with open(os.path.join({str(log)!r}, seed), "a") as file:
                print(json.dumps([{name!r}, me.pid, cpus, me.nice()]), file=file)
        """
        strata(tmp_path / name, on_finish(note))
    measured("a", "b", samples=4)
    by_age = sorted(log.iterdir(), key=lambda file: file.stat().st_mtime_ns)
    # The first seed is that of the untimed check.
    rounds = [list(map(json.loads, file.read_text().splitlines())) for file in by_age[1:]]
    assert sorted(turns[0][0] for turns in rounds) == list("aabb")
    priority = psutil.ABOVE_NORMAL_PRIORITY_CLASS if os.name == "nt" else psutil.Process().nice()
    for turns in rounds:
        names, pids, cpus, priorities = zip(*turns, strict=True)
        assert names[-1] != names[0]
        assert len(set(pids)) == 2
        assert len({cpu for allowed in cpus for cpu in allowed}) == 1
        assert set(priorities) == {priority}


@pytest.mark.parametrize("protocol", ["paired", "pyperf"])
def test_awkward_paths_and_a_legacy_encoding(feedbench, tmp_path, protocol):
    folder = tmp_path / "my parsers" / ("é 版, a=b" + ("" if os.name == "nt" else "\\c"))
    strata(folder, "held = open(__file__)")  # Windows cannot remove a file that is open
    (folder / "serve" / "frontend.py").chmod(stat.S_IREAD)
    scratch = tmp_path / "scratch space"
    scratch.mkdir()
    legacy = {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0", "LC_ALL": "C.UTF-8"}
    legacy |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch))
    out = tmp_path / "the result é"
    done = feedbench(
        "compare", "cursor", folder, *QUICK, "--protocol", protocol, "--out", out, env=legacy
    )
    assert "my parsers/é 版, a=b" in done.stdout
    assert "my parsers/é 版" in (out / "report.md").read_text(encoding="utf-8")
    assert not list(scratch.iterdir())


def test_the_clock_is_fine_enough_for_a_short_parse(feedbench):
    (row,) = cases(feedbench("run", "cursor", *QUICK, "--format", "json"))
    assert row["clock"] == ("cpu" if system.LAYER == "linux" else "elapsed")
    # A clock that ticks every 15.6 ms would read nearly every such parse as zero.
    assert row["median_ms"] > 0.005


def test_hashes_are_the_same_on_every_platform(measured, tmp_path):
    source = "from callstream import OutputParser\n"
    write(tmp_path / "unix/serve/frontend.py", source)
    write(tmp_path / "dos/serve/frontend.py", source.replace("\n", "\r\n"))
    result = measured("unix", "dos", workloads=["non-ascii"], chunks=["random"], samples=1)
    assert {build.source_hash[:12] for build in result.builds.values()} == {"be9cd35d17c2"}
    assert result.cases[0].input_hash[:12] == "5a9fad2f23bf"
    assert {sample.output_hash[:12] for sample in result.samples} == {"9a511452e8e2"}


def test_words_stay_words_in_a_command():
    words = ["plain", "2%", "a b", "a&b", "$(x)", "it's `x`"]
    command = system.quote_command(words)
    if sys.platform == "win32":
        assert command == """plain 2% "a b" "a&b" '$(x)' 'it''s `x`'"""
    else:
        assert shlex.split(command) == words


def test_doctor_finds_planted_noise(feedbench, tmp_path):
    """Each process's clocks get a rate of their own, so log ratios deviate by the root of 2."""
    uneven = """
import functools, os, random, time
rate = functools.cache(lambda pid: random.Random(pid).lognormvariate(0, 1))
for name in ("process_time", "perf_counter"):
    setattr(time, name, lambda read=getattr(time, name): read() * rate(os.getpid()))
"""
    site = write(tmp_path / "site" / "uneven.py", uneven).parent
    write(site / "sitecustomize.py", "import sys\nif '-m' not in sys.argv: import uneven")
    found = json.loads(
        feedbench("doctor", "--format", "json", env={"PYTHONPATH": str(site)}).stdout
    )
    checks = {each["check"]: each for each in found["checks"]}
    assert list(checks) == ["load", "governor", "turbo", "CPU quota", "battery", "clock", "noise"]
    assert 0.4 < found["noise"] < 3
    assert "--margin" in checks["noise"]["remedy"]
