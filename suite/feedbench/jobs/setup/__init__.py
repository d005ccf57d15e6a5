"""`setup`: installs a peer in a folder of its own."""

import os
import pkgutil
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

from feedbench.errors import InputError
from feedbench.peers import Peer, definition
from feedbench.targets.peers import is_set_up, peer_folder, peer_python, recipe_file
from feedbench.targets.programs import driver_hash

_NOT_INSTALLED = ("supported", "marker", "root", "whole_tags", "stand_ins", "hidden", "variables")


def set_up(name: str) -> Path:
    """Returns at once if the folder already holds what the peer's definition asks for."""
    peer, folder, python = definition(name), peer_folder(name), peer_python(name)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{name}.lock")):
        lost_its_python = os.path.lexists(python) and not python.exists()
        if is_set_up(name) and _stored_recipe(name) == _recipe(peer) and not lost_its_python:
            return folder
        if not recipe_file(name).exists() and any(folder.glob("*")):
            raise InputError(f"{folder} holds files that are not from `feedbench setup`; move it")
        _replace(peer, folder)
    return folder


def _replace(peer: Peer, folder: Path) -> None:
    """If this fails or is interrupted, the folder is put back as it was."""
    with tempfile.TemporaryDirectory(prefix=f".{peer.name}-", dir=folder.parent) as aside:
        previous = folder.rename(Path(aside, "previous")) if folder.exists() else None
        try:
            folder.mkdir()
            recipe_file(peer.name).touch()
            pkgutil.resolve_name(peer.installer)(peer, folder)
            recipe_file(peer.name).write_text(_recipe(peer), encoding="utf-8")
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            if previous:
                previous.rename(folder)
            raise


def _recipe(peer: Peer) -> str:
    fields = "".join(
        f"{field}: {value}\n"
        for field, value in peer._asdict().items()
        if field not in _NOT_INSTALLED and value != Peer._field_defaults.get(field)
    )
    return fields + driver_hash(peer) if peer.language else fields


def _stored_recipe(name: str) -> str:
    return recipe_file(name).read_text(encoding="utf-8")
