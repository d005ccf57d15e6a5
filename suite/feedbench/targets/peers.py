"""Other servers' parsers: where their projects keep them, and where their environments are."""

import os
from pathlib import Path

import platformdirs

from feedbench import system
from feedbench.targets.layout import Layout

_ADAPTERS = "feedbench.worker.adapters"

PEERS: dict[str, Layout] = {
    "vllm": Layout(
        marker="vllm/__init__.py",
        root="",
        package="vllm",
        adapter=f"{_ADAPTERS}.vllm:VllmAdapter",
    ),
    "sglang": Layout(
        marker="python/sglang/__init__.py",
        root="python",
        package="sglang",
        adapter=f"{_ADAPTERS}.sglang:SglangAdapter",
    ),
    "transformers": Layout(
        marker="src/transformers/__init__.py",
        root="src",
        package="transformers",
        adapter=f"{_ADAPTERS}.transformers:TransformersAdapter",
    ),
    "lmdeploy": Layout(
        marker="lmdeploy/__init__.py",
        root="",
        package="lmdeploy",
        adapter=f"{_ADAPTERS}.lmdeploy:LmdeployAdapter",
        whole_tags=True,
    ),
    "mlx-lm": Layout(
        marker="mlx_lm/__init__.py",
        root="",
        package="mlx_lm",
        adapter=f"{_ADAPTERS}.mlx_lm:MlxLmAdapter",
    ),
}


def peer_folder(name: str) -> Path:
    """Where the peer's virtual environment belongs, whether or not it has been built."""
    chosen = os.environ.get("FEEDBENCH_PEERS")
    peers = Path(chosen) if chosen else platformdirs.user_cache_path("feedbench") / "peers"
    return peers.expanduser().absolute() / name


def peer_python(name: str) -> Path:
    return peer_folder(name) / system.VENV_PYTHON
