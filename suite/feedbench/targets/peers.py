"""The peers as targets, and the folders that `feedbench setup` fills for them."""

import os
from pathlib import Path

import platformdirs

from feedbench import system
from feedbench.peers import NAMES, Peer, definition
from feedbench.targets.layout import Layout


def _layout(peer: Peer) -> Layout:
    adapter = f"feedbench.peers.{peer.package}.adapter:PeerAdapter"
    return Layout(peer.marker, peer.root, peer.package, adapter=adapter, whole_tags=peer.whole_tags)


PEERS: dict[str, Layout] = {name: _layout(definition(name)) for name in NAMES}


def peer_folder(name: str) -> Path:
    """Where the peer belongs, whether or not it has been set up."""
    chosen = os.environ.get("FEEDBENCH_PEERS")
    peers = Path(chosen) if chosen else platformdirs.user_cache_path("feedbench") / "peers"
    return peers.expanduser().absolute() / name


def peer_python(name: str) -> Path:
    return peer_folder(name) / system.VENV_PYTHON


def recipe_file(name: str) -> Path:
    """Holds what was installed. It is empty from the start of a setup until its success."""
    return peer_folder(name) / "feedbench-recipe.txt"


def is_set_up(name: str) -> bool:
    return recipe_file(name).is_file() and recipe_file(name).stat().st_size > 0
