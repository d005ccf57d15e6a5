"""Chooses the interpreter that a target runs in, and checks that it can."""

import functools
import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

from feedbench.errors import InputError
from feedbench.targets.layout import Layout
from feedbench.targets.peers import PEERS, peer_python

_PEER_BY_PACKAGE = {layout.package: name for name, layout in PEERS.items()}


def choose(named: str | None, layout: Layout) -> str:
    """The one named, else the environment built for this peer, else our own."""
    if named:
        return _checked(named)
    peer = _PEER_BY_PACKAGE.get(layout.package)
    return str(peer_python(peer)) if peer and peer_python(peer).exists() else sys.executable


def peer_status(name: str) -> str:
    if peer_python(name).exists():
        return "ready, in an environment of its own"
    if importlib.util.find_spec(PEERS[name].package or name):
        return "installed beside feedbench"
    return f"not installed here; name an interpreter that has it: {name},python=PATH"


def require_package(python: str, layout: Layout) -> None:
    found = f"__import__('importlib.util').util.find_spec({layout.package!r})"
    if not layout.package or _holds(python, found):
        return
    remedy = "name an interpreter that has it with --python"
    if peer := _PEER_BY_PACKAGE.get(layout.package):
        remedy = (
            f"run `python scripts/peer_envs.py {peer}` in feedbench's checkout, or `pip install"
            f" {peer}` anywhere and name that interpreter: {peer},python=PATH"
        )
    raise InputError(f"{layout.package} is not installed for {python}; {remedy}")


@functools.cache
def _checked(named: str) -> str:
    found = shutil.which(str(Path(named).expanduser())) or shutil.which(named)
    if not found:
        raise InputError(f"no interpreter found at {named}")
    python = str(Path(found).absolute())  # resolving a link would leave its virtual environment
    if not _holds(python, "sys.version_info >= (3, 10)"):
        raise InputError(f"{named} is not Python 3.10 or later")
    return python


def _holds(python: str, condition: str) -> bool:
    # Workers do not import from the current folder, so neither may this.
    script = f"import sys; sys.path = list(filter(None, sys.path)); print(bool({condition}))"
    try:
        done = subprocess.run([python, "-c", script], input=b"", capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.stdout.split()[-1:] == [b"True"]
