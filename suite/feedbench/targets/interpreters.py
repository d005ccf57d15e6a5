"""Chooses the interpreter that a target runs in, and says what to do if it cannot."""

import functools
import importlib.resources
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from feedbench import system
from feedbench.errors import InputError
from feedbench.peers import Peer, definition, owner_of
from feedbench.targets.layout import Layout
from feedbench.targets.model import Target
from feedbench.targets.peers import is_set_up, peer_python

_LAUNCHER = Path(__file__).parents[1] / "worker" / "launch.py"
_PROBE_SECONDS = 120
_LACKING = re.compile(r"(?:No module named|cannot import name|has no attribute) '([\w.]+)'")
# Probed once for each project, so that all its commits run in the same interpreter.
_can_import: dict[tuple[str, str | None, bool], bool] = {}


def choose(named: str | None, layout: Layout, root: Path | None = None) -> str:
    """The one named, else the peer's from `setup`, else the active environment's, else our own.

    `root` is a checkout's frozen copy. Without it the parser must be installed.
    """
    if named:
        return _checked(named)
    peer = owner_of(layout.package)
    if peer and is_set_up(peer.name) and peer_python(peer.name).exists():
        return str(peer_python(peer.name))
    if active := _active_python():
        key = (active, layout.package, root is None)
        if key not in _can_import:
            _can_import[key] = import_failure(active, layout, root) is None
        if _can_import[key]:
            return active
    return sys.executable


def import_failure(python: str, layout: Layout, root: Path | None = None) -> str | None:
    """The last line that importing the parser printed, if that failed."""
    source = {**layout._asdict(), "root": root and str(root)}
    return _failure(python, str(_LAUNCHER), "adapters.probe", json.dumps(source, default=str))


def import_advice(target: Target, message: str) -> str | None:
    """One line for a target whose import failed with this message, if the user can fix that."""
    peer = owner_of(target.layout.package)
    missing = message.partition("No module named '")[2].partition("'")[0]
    if missing and missing.partition(".")[0] != target.layout.package:
        remedy = "activate an environment that has it, or name its interpreter with --python"
        if peer and target.python != str(peer_python(peer.name)):
            dropping = " and leave out --python" if target.identity.own_python else ""
            remedy = f"run `feedbench setup {peer.name}`{dropping}"
        elif peer:
            remedy = (
                f"`feedbench setup {peer.name}` serves {peer.supported}; for others, name an"
                " interpreter that has their dependencies with --python"
            )
        return f"{target.label} needs {missing}, which {target.python} lacks; {remedy}"
    lacking = _LACKING.search(message)
    if peer and lacking and lacking[1] in _adapter_source(peer):
        return f"{target.label} has no {lacking[1]}; feedbench drives {peer.name} {peer.supported}"
    return None


def _adapter_source(peer: Peer) -> str:
    """If a missing name is one that the adapter uses, the peer's version is unsupported."""
    adapter = importlib.resources.files(f"feedbench.peers.{peer.package}") / "adapter.py"
    return adapter.read_text(encoding="utf-8")


def peer_status(name: str) -> str:
    if is_set_up(name):
        return "ready"
    if not definition(name).language and importlib.util.find_spec(definition(name).package):
        return "installed beside feedbench"
    return f"run `feedbench setup {name}`"


def require_package(python: str, layout: Layout) -> None:
    found = f"__import__('importlib.util').util.find_spec({layout.package!r})"
    if not layout.package or _holds(python, found):
        return
    remedy = "name an interpreter that has it with --python"
    if peer := owner_of(layout.package):
        remedy = f"run `feedbench setup {peer.name}`, or {remedy}"
    raise InputError(f"{layout.package} is not installed for {python}; {remedy}")


def _active_python() -> str | None:
    """The interpreter of the shell's environment, unless feedbench itself runs in that."""
    if prefix := os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX"):
        # On Windows, conda keeps it at the environment's top.
        places = (Path(prefix, system.VENV_PYTHON), Path(prefix, "python.exe"))
        if Path(prefix).resolve() != Path(sys.prefix).resolve():
            return next((str(python.absolute()) for python in places if python.exists()), None)
    return None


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


def _failure(*command: str) -> str | None:
    try:
        done = subprocess.run(command, input=b"", capture_output=True, timeout=_PROBE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return (last_line or f"exit status {done.returncode}") if done.returncode else None
