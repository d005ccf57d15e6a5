"""The virtual environment of a peer that Python can call."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import uv

from feedbench.errors import InputError
from feedbench.peers import Peer
from feedbench.targets.interpreters import import_failure
from feedbench.targets.peers import PEERS, peer_python

# Servers publish wheels for few platforms, but the Python files in all of them are the same.
_ANY_WHEEL = ("--python-platform=x86_64-manylinux_2_39", "--python-version=3.12")


def install(peer: Peer, folder: Path) -> None:
    venv.create(folder, symlinks=sys.platform != "win32")
    python = str(peer_python(peer.name))
    if peer.requirements:
        _uv_install(folder, "--python", python, *peer.requirements)
    if peer.bare_requirements:
        _uv_install(folder, "--python", python, "--no-deps", *peer.bare_requirements)
    if peer.compiled:
        _uv_install(folder, "--python", python, f"{peer.name}=={peer.version}")
    else:
        packages = sysconfig.get_path("purelib", "venv", {"base": str(folder)})
        unpack_release(peer, peer.version, Path(packages))
    if failure := import_failure(python, PEERS[peer.name]):
        raise InputError(f"{peer.name} was installed, but its parser does not import: {failure}")


def unpack_release(peer: Peer, version: str, folder: Path) -> None:
    """The project's own files, without its dependencies and its gigabytes of GPU code."""
    folder.mkdir(parents=True, exist_ok=True)
    place = ("--python", sys.executable, "--target", str(folder), *_ANY_WHEEL)
    _uv_install(folder, *place, "--no-deps", "--no-cache", f"{peer.name}=={version}")
    for file in (folder / peer.package).rglob("*"):
        if file.is_file() and _is_machine_code(file):
            file.unlink()


def _is_machine_code(file: Path) -> bool:
    with file.open("rb") as opened:
        return opened.read(4) == b"\x7fELF"


def _uv_install(folder: Path, *arguments: str) -> None:
    run_uv(folder, "install", "--only-binary=:all:", *arguments)


def run_uv(folder: Path, verb: str, *arguments: str) -> None:
    done = subprocess.run(
        [uv.find_uv_bin(), "pip", verb, "--quiet", *arguments],
        cwd=folder,  # in a server's checkout, uv would obey that project's settings
        env={"UV_SYSTEM_CERTS": "1", **os.environ},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise InputError(f"uv failed: {done.stderr}")
