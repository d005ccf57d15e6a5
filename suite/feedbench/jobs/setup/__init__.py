"""`setup`: installs a peer in a folder of its own."""

import os
import pkgutil
import shutil
from pathlib import Path

from filelock import FileLock

from feedbench.errors import InputError
from feedbench.peers import definition
from feedbench.targets.peers import is_set_up, peer_folder, peer_python, recipe_file


def set_up(name: str) -> Path:
    """Returns at once if the folder already holds what the peer's definition asks for."""
    peer, folder = definition(name), peer_folder(name)
    # What only a worker reads may change without a new installation.
    recipe = repr(peer._replace(supported="", stand_ins=(), hidden=(), variables={}))
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{name}.lock")):
        python = peer_python(name)
        lost_its_python = os.path.lexists(python) and not python.exists()
        if is_set_up(name) and recipe_file(name).read_text() == recipe and not lost_its_python:
            return folder
        if recipe_file(name).exists():
            recipe_file(name).write_text("")
            shutil.rmtree(folder)
        elif any(folder.glob("*")):
            raise InputError(f"{folder} holds files that are not from `feedbench setup`; move it")
        folder.mkdir(exist_ok=True)
        recipe_file(name).touch()
        pkgutil.resolve_name(peer.installer)(peer, folder)
        recipe_file(name).write_text(recipe)
    return folder
