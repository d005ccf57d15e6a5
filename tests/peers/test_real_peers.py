"""The real parsers, which `python tests/peers/install.py` installs."""

import fnmatch
import shutil
import sysconfig

import pytest

from feedbench.errors import TargetError, UnsupportedError
from feedbench.peers import definition
from feedbench.sampling.inputs import Input, Wanted
from feedbench.sampling.records import Limits
from feedbench.sampling.runner import TargetRunner
from feedbench.targets.peers import is_set_up, peer_folder
from feedbench.targets.resolve import resolve
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace
from feedbench_workloads import WORKLOADS
from feedbench_workloads.dialects import DIALECTS
from peers.install import checkout, releases

EVERY = set(DIALECTS)
DEEPSEEK = {"deepseek-v3.2", "deepseek-v4", "deepseek-v4.1"}
READS = {
    "vllm": EVERY,
    "vllm 0.23.0": EVERY - {"harmony", "deepseek-v4.1"},
    "sglang": EVERY,
    "sglang 0.5.13": EVERY - {"deepseek-v4.1"},
    "transformers": {"qwen-xml", "hermes", "gemma-4"},
    "transformers 5.13.0": {"qwen-xml", "hermes"},
    "lmdeploy": EVERY - {"glm-4.5", "deepseek-v4.1", "minimax-m2", "mistral", "gemma-4"},
    "lmdeploy 0.13.0": {"qwen-xml", "hermes", "glm-4.7", "harmony"},
    "mlx-lm": EVERY - DEEPSEEK - {"harmony"},
    "mlx-lm 0.31.3": EVERY - DEEPSEEK - {"harmony"},
    "mlx-lm 0.31.0": EVERY - DEEPSEEK - {"harmony", "gemma-4"},
    "deepseek-recipe": DEEPSEEK - {"deepseek-v3.2"},
}
#: What each gets wrong by its own fault, or lacks: patterns of dialect, workload and chunking.
_SGLANG = ["harmony reasoning tags:1", "harmony buffered complete", "glm-4.5 reasoning complete"]
NOT_RIGHT = {
    "vllm": ["gemma-4 reasoning complete"],
    "vllm 0.23.0": ["gemma-4 reasoning complete", "mistral reasoning *"],
    "sglang": _SGLANG,
    "sglang 0.5.13": [*_SGLANG, "gemma-4 reasoning complete"],
    "lmdeploy": ["harmony reasoning *"],
    "lmdeploy 0.13.0": ["harmony reasoning *"],
    "mlx-lm": ["mistral reasoning *"],
    # A GLM name keeps its line break, and the stop token drops Mistral's call, which has no closer.
    "mlx-lm 0.31.3": ["glm-4.5 *", "mistral *"],
    # Only the prompt can open reasoning.
    "mlx-lm 0.31.0": ["glm-4.5 *", *(f"{d} reasoning *" for d in ("hermes", "kimi-k2", "mistral"))],
}


def require(peer, folder=None):
    if not is_set_up(peer) or (folder and not folder.exists()):
        pytest.skip(f"{peer} is not installed; run `python tests/peers/install.py`")


def outcome(runner, dialect, workload, chunk):
    wanted = Wanted(WORKLOADS[workload], 512, chunk, dialect)
    try:
        parse = runner.ask("parse", Input(runner.workspace, wanted).published)
    except UnsupportedError:
        return "unsupported"
    return "wrong" if parse["checked"]["fault"] else "right"


@pytest.fixture
def start():
    with Workspace() as workspace:
        runners = []

        def runner(what):
            runners.append(TargetRunner(workspace, resolve(Spec(str(what)), workspace), Limits()))
            return runners[-1]

        yield runner
        for each in runners:
            each.close()


def test_each_release_that_is_installed_is_tested():
    assert {f"{name} {version}" for name, version in releases()} <= set(READS)


@pytest.mark.parametrize("release", READS)
def test_a_peer_reads_its_dialects(release, start):
    peer, _, version = release.partition(" ")
    folder = checkout(peer, version) if version else None
    require(peer, folder)
    runner = start(folder or peer)

    outcomes = {
        f"{dialect} {workload} {chunk}": outcome(runner, dialect, workload, chunk)
        for dialect in READS[release]
        for workload in ("buffered", "reasoning")
        for chunk in ("tags:1", "complete")
    }

    assert set(runner.start().ask("describe")["dialects"]) == READS[release]
    known = {case for each in NOT_RIGHT.get(release, ()) for case in fnmatch.filter(outcomes, each)}
    assert {case for case, was in outcomes.items() if was != "right"} == known
    if peer != "lmdeploy" and "qwen-xml" in READS[release]:  # chunks that cut single tokens
        assert outcome(runner, "qwen-xml", "many-calls", "3") == "right"


@pytest.fixture
def mlx_checkout(tmp_path):
    require("mlx-lm")
    packages = sysconfig.get_path("purelib", "venv", {"base": str(peer_folder("mlx-lm"))})
    shutil.copytree(f"{packages}/mlx_lm", tmp_path / "mlx_lm")

    def edited(file, old, new):
        source = tmp_path / "mlx_lm" / file
        text = source.read_text(encoding="utf-8")
        assert old in text
        source.write_text(text.replace(old, new), encoding="utf-8")
        return tmp_path

    return edited


def test_a_change_to_the_servers_own_loop_is_run(mlx_checkout, start):
    folder = mlx_checkout("server.py", "tool_text += clean_text", "tool_text += clean_text.upper()")
    assert outcome(start(folder), "qwen-xml", "buffered", "16") == "wrong"


def test_a_parse_that_uses_a_stand_in_fails_even_if_it_hides_that(mlx_checkout, start):
    hidden = """
import mlx.core, contextlib
def parse_tool_call(*arguments):
    with contextlib.suppress(BaseException):
        mlx.core.zeros(1)
    return parse(*arguments)
def parse("""
    runner = start(mlx_checkout("tool_parsers/qwen3_coder.py", "def parse_tool_call(", hidden))

    with pytest.raises(TargetError, match=r"mlx\.core\.zeros, which is only a stand-in"):
        outcome(runner, "qwen-xml", "buffered", "16")
    assert "mlx" in runner.build.stand_ins


def test_a_version_outside_the_range_is_told_the_range(mlx_checkout, feedbench):
    folder = mlx_checkout("server.py", "GenerationContext", "Context")
    done = feedbench("run", folder, exits=2)
    assert f"feedbench drives mlx-lm {definition('mlx-lm').supported}" in done.stderr
