"""Installs what these tests need: each Python peer, and the oldest release that it must drive."""

import shutil

from feedbench.jobs.setup import set_up
from feedbench.jobs.setup.environment import unpack_release
from feedbench.peers import definition
from feedbench.targets.peers import peer_folder

OLDEST = {
    "vllm": "0.23.0",
    "sglang": "0.5.13",
    "transformers": "5.13.0",
    "lmdeploy": "0.13.0",
    "mlx-lm": "0.31.0",
}


def checkout(name, version):
    """A release, laid out as in the project's repository."""
    return peer_folder(f"{name}-{version}")


def releases():
    # mlx-lm's server has had three loops, and 0.31.3 has the middle one.
    return [*OLDEST.items(), ("mlx-lm", "0.31.3")]


if __name__ == "__main__":
    for name in (*OLDEST, "deepseek-recipe"):
        set_up(name)
    for name, version in releases():
        if not (folder := checkout(name, version)).exists():
            partial = folder.with_name(f"{folder.name}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            unpack_release(definition(name), version, partial / definition(name).root)
            partial.rename(folder)
