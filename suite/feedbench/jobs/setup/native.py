"""The program of a peer in Rust or Go: our driver, with the peer as a dependency."""

import contextlib
import hashlib
import io
import os
import shutil
import tarfile
import tomllib
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import feedbench
from feedbench.errors import InputError
from feedbench.jobs.setup.environment import run_uv
from feedbench.peers import Peer
from feedbench.targets import builds
from feedbench.targets.programs import SOURCE_FOLDER, driver_files

_EXECUTABLE = ".exe" if os.name == "nt" else ""


def install_go(peer: Peer, folder: Path) -> None:
    with _sources(peer, folder, "go") as sources:
        program = str(folder / f"{peer.name}{_EXECUTABLE}")
        release = ("-trimpath", "-buildmode=pie", "-ldflags=-w -s")  # as Ollama builds its own
        command = ["go", "build", "-mod=mod", "-buildvcs=false", *release, "-o", program, "."]
        builds.run_build(command, sources, os.environ | {"GOWORK": "off"})


def install_rust(peer: Peer, folder: Path) -> None:
    with _sources(peer, folder, "cargo") as sources:
        _cargo_build(peer, sources, folder)


def install_vllm(peer: Peer, folder: Path) -> None:
    with _sources(peer, folder, "cargo") as sources:
        with _source_distribution("vllm", peer.version, folder) as archive:
            rust = [each for each in archive if each.name.split("/")[1:2] == ["rust"]]
            archive.extractall(folder / "build", rust, filter="data")
        (folder / "build" / f"vllm-{peer.version}" / "rust").rename(sources / "rust")
        shutil.copy(sources / "rust" / "Cargo.lock", sources)
        shutil.copy(sources / "no_pcre.rs", sources / "rust/src/parser/src/unified/hf/pcre.rs")
        _cargo_build(peer, sources, folder)
        shutil.copytree(sources / peer.own_code, folder / SOURCE_FOLDER / peer.own_code)


@contextlib.contextmanager
def _sources(peer: Peer, folder: Path, tool: str) -> Iterator[Path]:
    """A copy of the peer's driver to build in. It is removed afterwards."""
    builds.require_tool(tool)
    for name in driver_files(peer):
        (folder / "build" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(Path(feedbench.__file__).parent / name, folder / "build" / name)
    try:
        yield folder / "build" / "peers" / peer.package
    except builds.BuildError as error:
        raise InputError(f"{peer.name} did not build: {error}") from error
    finally:
        shutil.rmtree(folder / "build", ignore_errors=True)


def _cargo_build(peer: Peer, sources: Path, folder: Path) -> None:
    output = Path(os.environ.get("CARGO_TARGET_DIR") or sources / "target").absolute()
    command = ["cargo", "build", "--release", "--target-dir", str(output)]
    builds.run_build(command, sources, os.environ)
    shutil.copy(output / "release" / f"{peer.name}{_EXECUTABLE}", folder)


def _source_distribution(name: str, version: str, folder: Path) -> tarfile.TarFile:
    """uv says where the user's index keeps it. No installer fetches one without building it."""
    wanted, lock = folder / "build" / "wanted.txt", folder / "build" / "pylock.toml"
    wanted.write_text(f"{name}=={version}")
    only_source = ("--no-deps", "--no-binary", name, "--python-version=3.12")
    run_uv(folder, "compile", *only_source, "--output-file", str(lock), str(wanted))
    source = tomllib.loads(lock.read_text(encoding="utf-8"))["packages"][0]["sdist"]
    with urllib.request.urlopen(source["url"], timeout=120) as response:
        content = response.read()
    if hashlib.sha256(content).hexdigest() != source["hashes"].get("sha256"):
        raise InputError(f"the source of {name} {version} does not have the hash in its index")
    return tarfile.open(fileobj=io.BytesIO(content))
