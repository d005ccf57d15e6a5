"""The native peers, where they have been set up."""

import contextlib
import os
import re
import shutil
import sys
from pathlib import Path

import psutil
import pytest

import feedbench.peers
from feedbench.errors import InputError
from feedbench.jobs.setup import set_up
from feedbench.peers import NAMES, definition
from feedbench.sampling.records import Limits
from feedbench.sampling.runner import TargetRunner
from feedbench.targets.peers import is_set_up
from feedbench.targets.resolve import resolve
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace

NATIVE = [name for name in NAMES if definition(name).language]
DEEPSEEK = {"deepseek-v3.2", "deepseek-v4", "deepseek-v4.1"}
LACKING = {
    "smg": {"mistral", "harmony"},
    "ollama": {*DEEPSEEK, "minimax-m2", "kimi-k2", "mistral"},  # this workload reasons
    "vllm-rs": set(),
}


def require(peer):
    if not is_set_up(peer):
        pytest.skip(f"run: feedbench setup {peer}")


@contextlib.contextmanager
def running(peer):
    require(peer)
    with Workspace() as workspace:
        runner = TargetRunner(workspace, resolve(Spec(peer), workspace), Limits())
        with contextlib.closing(runner):
            yield psutil.Process(runner.start().pid)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_mimalloc_uses_no_huge_pages():
    with running("vllm-rs") as process:
        assert "THP_enabled:\t0" in Path(f"/proc/{process.pid}/status").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_no_thread_of_gos_runtime_interrupts_the_parser_on_waking():
    with running("ollama") as process:
        assert {os.sched_getscheduler(each.id) for each in process.threads()} == {os.SCHED_BATCH}


@pytest.mark.parametrize("chunk", ["tokens", "complete"])
@pytest.mark.parametrize("peer", NATIVE)
def test_a_peer_reads_every_dialect_that_the_manual_says(measured, peer, chunk):
    require(peer)
    result = measured(peer, workloads=["agent"], dialects=["all"], chunks=[chunk], samples=1)
    dialects = {case.name: case.dialect for case in result.cases}
    assert len(dialects) == 12
    assert {problem.kind for problem in result.problems} <= {"unsupported"}
    lacking = set(dialects.values()) if (peer, chunk) == ("ollama", "complete") else LACKING[peer]
    assert {dialects[problem.cell.case] for problem in result.problems} == lacking
    assert [behaviour.fault for behaviour in result.behaviours] == [None] * (12 - len(lacking))


@pytest.mark.parametrize(("peer", "manifest"), [("smg", "Cargo.toml"), ("ollama", "go.mod")])
def test_the_version_reported_is_the_one_pinned(peer, manifest):
    text = (Path(feedbench.peers.__file__).parent / peer / manifest).read_text(encoding="utf-8")
    assert set(re.findall(r'(?:-parser = "=|/ollama v)([\d.]+)', text)) == {
        definition(peer).version
    }


@pytest.mark.parametrize("peer", NATIVE)
def test_a_missing_toolchain_gets_one_line(peer, measured, tmp_path, monkeypatch):
    monkeypatch.setenv("FEEDBENCH_PEERS", str(tmp_path))
    with pytest.raises(InputError, match=f"run `feedbench setup {peer}`"):
        measured(peer)
    monkeypatch.setattr(shutil, "which", lambda _: None)
    with pytest.raises(
        InputError, match=r"^the build needs \w+, which is not on PATH; install \w+$"
    ):
        set_up(peer)
    assert not is_set_up(peer)
