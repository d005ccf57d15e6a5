import shutil
import subprocess

import pytest

from feedbench.targets.peers import PEERS, peer_python
from feedbench_workloads import WORKLOADS
from support import cases

ALWAYS_WRONG = {"many-closers", "quoted-calls", "calls-in-code"}
ALSO_WRONG = {
    "vllm": {"calls-in-reasoning", "false-starts"},
    "sglang": {"calls-in-reasoning", "false-starts"},
    "transformers": {"no-call-closer"},
    "lmdeploy": {"calls-in-reasoning", "false-starts", "no-call-closer"},
    "mlx-lm": {"calls-in-reasoning", "false-starts", "no-call-closer", "literal-closer"},
}
STREAMING = {"vllm", "lmdeploy"}
EVERY_GROUP = ["-w", "standard", "-w", "realistic", "-w", "drift", "-w", "hostile"]
QUICK = ["--size", "2K", "--samples", "2", "--format", "json"]


def require(peer):
    if not peer_python(peer).exists():
        pytest.skip(f"{peer} has no environment; run scripts/peer_envs.py {peer}")


def judged(done, verdict):
    return {case["workload"] for case in cases(done) if case["verdict"] == verdict}


def installed_package(peer):
    code = "import sysconfig; print(sysconfig.get_path('purelib'))"
    site = subprocess.check_output([peer_python(peer), "-c", code], text=True).strip()
    return f"{site}/{PEERS[peer].package}"


@pytest.mark.parametrize("peer", PEERS)
def test_an_installed_peer_does_what_the_manual_says(feedbench, peer):
    require(peer)
    done = feedbench("compare", "callstream", peer, *EVERY_GROUP, *QUICK, exits=3)

    unsupported = {name for name, workload in WORKLOADS.items() if workload.build(1)[0].recover}
    if peer not in STREAMING:
        unsupported.add("streamed")
    assert judged(done, "failed") == set()
    assert judged(done, "wrong") == ALWAYS_WRONG | ALSO_WRONG[peer]
    assert judged(done, "unsupported") == unsupported


@pytest.mark.parametrize(
    ("peer", "root", "file"),
    [
        ("mlx-lm", "mlx_lm", "tool_parsers/qwen3_coder.py"),
        ("transformers", "src/transformers", "cli/serving/utils.py"),
    ],
)
def test_in_a_checkout_each_side_runs_its_own_code(
    feedbench, repository, tmp_path, peer, root, file
):
    require(peer)
    unneeded = shutil.ignore_patterns("__pycache__", "modeling_*.py")
    shutil.copytree(installed_package(peer), tmp_path / root, ignore=unneeded)
    repository.commit({})
    source = tmp_path / root / file
    source.write_bytes(source.read_bytes().replace(b"<tool_call>", b"<other_call>"))

    done = feedbench("compare", "main", "-w", "buffered", *QUICK, exits=3)

    (case,) = cases(done)
    assert case["verdict"] == "wrong"
    assert case["baseline_ms"] > 0
