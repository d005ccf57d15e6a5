"""Containers and hybrid CPUs, as the files and records in which systems describe them."""

import os
import struct
import subprocess
import sys
from pathlib import Path

import psutil
import pyperf._collect_metadata
import pytest

from feedbench.sampling import machine
from support import write

LINUX_ONLY = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's files")
MIB = 1 << 20
CPU = "sys/devices/system/cpu/cpu"
GROUPS = "sys/fs/cgroup"


@pytest.fixture
def linux(tmp_path):
    from feedbench.system.linux import Linux

    def with_files(files):
        for name, text in files.items():
            write(tmp_path / name, f"{text}\n")
        return Linux(tmp_path)

    return with_files


@LINUX_ONLY
@pytest.mark.parametrize(
    "files",
    [
        {  # version 2, where the limits are on a parent
            "proc/self/cgroup": "0::/pod/job",
            f"{GROUPS}/pod/job/memory.max": "max",
            f"{GROUPS}/pod/job/cpu.max": "max 100000",
            f"{GROUPS}/pod/cpu.max": "150000 100000",
            f"{GROUPS}/pod/memory.max": 100 * MIB,
            f"{GROUPS}/pod/memory.current": 70 * MIB,
            f"{GROUPS}/pod/memory.stat": f"anon 1\ninactive_file {20 * MIB}",
        },
        {  # version 1, in a container that sees its own group as the top
            "proc/self/cgroup": "4:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n0::/",
            f"{GROUPS}/cpu/cpu.cfs_quota_us": 75000,
            f"{GROUPS}/cpu/cpu.cfs_period_us": 50000,
            f"{GROUPS}/memory/memory.limit_in_bytes": 100 * MIB,
            f"{GROUPS}/memory/memory.usage_in_bytes": 70 * MIB,
            f"{GROUPS}/memory/memory.stat": f"inactive_file 1\ntotal_inactive_file {20 * MIB}",
        },
    ],
)
def test_a_containers_limits_hold(linux, files):
    assert (linux(files).available_memory(), linux(files).cpu_limit()) == (50 * MIB, 1.5)


@LINUX_ONLY
def test_without_its_files_linux_has_no_limits_and_one_class_of_core(linux):
    bare = linux({"proc/self/cgroup": "1:cpu:/", f"{GROUPS}/cpu/cpu.cfs_quota_us": -1})
    assert bare.cpu_limit() is None
    assert bare.available_memory() > 50 * MIB
    assert bare.peak_resident(os.getpid()) > MIB
    assert bare.one_cpu_per_core() == sorted(os.sched_getaffinity(0))


def rated(file, *ratings):
    return {f"{CPU}{cpu}/{file}": rating for cpu, rating in enumerate(ratings)}


@LINUX_ONLY
@pytest.mark.parametrize(
    "files",
    [
        {"sys/devices/cpu_core/cpus": "1-2,4"},
        rated("cpu_capacity", 446, 1024, 1005, 446, 1024),
        rated("cpufreq/cpuinfo_max_freq", 3300, 5100, 5000, 3300, 5100),
    ],
)
def test_linux_keeps_to_the_fastest_cores_that_are_allowed(linux, files):
    assert linux(files).fastest(range(5)) == [1, 2, 4]
    assert linux(files).fastest({0, 3}) == [0, 3]


@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
def test_windows_keeps_to_the_fastest_cores_that_are_allowed():
    from feedbench.system.windows import fastest

    cpus = [(0, 0, 1), (1, 0, 1), (2, 2, 0), (3, 3, 0)]
    records = b"".join(
        struct.pack("<IIIHBBBBBBIQ", 32, 0, 256 + cpu, 0, cpu, core, 0, 0, efficiency, 0, 0, 0)
        for cpu, core, efficiency in cpus
    )
    assert fastest(records, range(4)) == {0: 0, 1: 0}
    assert fastest(records, [2, 3]) == fastest(b"", [2, 3]) == {2: 2, 3: 3}


def test_a_missing_sensor_does_not_stop_a_measurement(measured, monkeypatch):
    def missing(*_):
        raise FileNotFoundError

    monkeypatch.setattr(psutil, "sensors_battery", missing)
    monkeypatch.setattr(pyperf._collect_metadata, "collect_cpu_temperatures", missing)
    monkeypatch.setattr(machine, "_pyperf_metadata", machine._pyperf_metadata.__wrapped__)
    result = measured("cursor", samples=1)
    assert result.samples
    assert result.machine.cpu
    assert not result.machine.on_battery


@LINUX_ONLY
def test_the_portable_layer_passes_the_tests_that_depend_on_it():
    """All of this folder does, with FEEDBENCH_PORTABLE=1. These few are run every time."""
    chosen = "no_process and not SIG or a_round_shares"
    command = [sys.executable, "-m", "pytest", "-qp", "no:cacheprovider", Path(__file__).parent]
    env = os.environ | {"FEEDBENCH_PORTABLE": "1"}
    done = subprocess.run([*command, "-k", chosen], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
