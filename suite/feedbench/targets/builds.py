"""Builds a project's program outside its working tree, once for each content."""

import filecmp
import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from feedbench import system
from feedbench.errors import InputError
from feedbench.targets import build_cache

_SHOWN_LINES = 60
_TOOLCHAINS = {"cargo": "Rust", "rustc": "Rust", "go": "Go"}
# A baseline from an earlier compiler, or with other flags, would differ for the wrong reason.
_VERSION_COMMANDS = (("rustc", "-V"), ("go", "version"), ("cc", "--version"))
_BUILD_VARIABLE = re.compile(r"RUSTC|RUSTUP_TOOLCHAIN|CARGO_PROFILE_|C?GO[A-Z_0-9]+$|.*FLAGS$|CC$")
# They let `profile` name a Rust program's lines, and add no instructions. Less debug information
# than this would leave inlined functions without their names.
_LINE_TABLES = {"CARGO_PROFILE_RELEASE_DEBUG": "limited", "CARGO_PROFILE_RELEASE_STRIP": "none"}
_ERROR_LINE = re.compile(r"^(?:.*\berror(?:\[\w+\])?:.*(?:\n *--> .*)?|\S+\.go:\d+:.*)", re.M)


class BuildError(Exception):
    """The message is the compiler's first error. All that it said has been printed."""


class Recipe(NamedTuple):
    build: Sequence[str]  # a command's words; none where there is nothing to build
    program: Sequence[str]
    folder: str  # where both run, from the project's top


def source_hash(source: Path, names: Sequence[str] = ()) -> str:
    """Of these files, or else all. A Windows checkout hashes as a Linux one does."""
    digest = hashlib.sha256()
    for name in names or _files(source):
        content = (source / name).read_bytes().replace(b"\r\n", b"\n")
        digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(content).digest())
    return digest.hexdigest()


def copy_built(recipe: Recipe, source: Path, project: Path, label: str, destination: Path) -> None:
    """Copy the files that the program's words name, building them unless the cache has them.

    `source` is a frozen copy of `project`.
    """
    environment = _LINE_TABLES | os.environ
    variables = sorted(pair for pair in environment.items() if _BUILD_VARIABLE.match(pair[0]))
    name = build_cache.key(source_hash(source), recipe, variables, _toolchain_versions())
    if build_cache.copy_program(name, destination):
        return
    with build_cache.work_folder(project) as work:
        if build_cache.copy_program(name, destination):  # the run that we waited for built it
            return
        _mirror(source, work / "source", work / "source-files")
        _build(recipe, source / recipe.folder, work / "source" / recipe.folder, label)
        _collect(recipe.program, work / "source" / recipe.folder, work / "program")
        shutil.copytree(work / "program", destination)
        build_cache.keep_program(name, work / "program")


def run_build(command: Sequence[str], folder: Path, variables: Mapping[str, str]) -> None:
    """Raises InputError if the toolchain is missing."""
    tool = folder / command[0] if "/" in command[0] else require_tool(command[0])
    with tempfile.TemporaryFile() as output:
        try:
            tree = system.ProcessTree(
                [str(tool), *command[1:]],
                cwd=folder,
                env=_LINE_TABLES | dict(variables),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        except OSError as error:
            raise BuildError(f"{command[0]}: {error.strerror}") from error
        try:
            status = tree.process.wait()
        finally:
            tree.end()
        output.seek(0)
        said = output.read().decode(errors="replace").strip()
    if status:
        first = _ERROR_LINE.search(said)
        lines = said[first.start() :].splitlines() if first else said.splitlines()[-_SHOWN_LINES:]
        print(*lines[:_SHOWN_LINES], sep="\n", file=sys.stderr)
        reason = first[0] if first else lines[-1] if lines else f"{command[0]} exited with {status}"
        raise BuildError(" ".join(reason.split())[:300])


def require_tool(name: str) -> str:
    if found := shutil.which(name):
        return found
    remedy = f"; install {_TOOLCHAINS[name]}" if name in _TOOLCHAINS else ""
    raise InputError(f"the build needs {name}, which is not on PATH{remedy}")


def program_file(folder: Path, word: str) -> Path | None:
    """The file in this folder that a word of the program names, if it names one."""
    named = (folder / word, folder / f"{word}.exe") if not Path(word).anchor else ()
    return next((file for file in named if os.path.isfile(file)), None)  # noqa: PTH113 - any word


def _build(recipe: Recipe, source: Path, folder: Path, label: str) -> None:
    if not source.is_dir():
        raise BuildError(f"it has no folder {recipe.folder}")
    for word in recipe.program:  # or an earlier commit's program could pass for this one's
        if (file := program_file(folder, word)) and not program_file(source, word):
            file.unlink()
    if recipe.build:
        print(f"Building {label}: {system.quote_command(recipe.build)}", file=sys.stderr)
        # These would put the program somewhere else than the project says.
        moved = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR")
        run_build(recipe.build, folder, {k: v for k, v in os.environ.items() if k not in moved})


def _collect(program: Sequence[str], folder: Path, destination: Path) -> None:
    """Each file goes in a folder that is named for its word's place."""
    shutil.rmtree(destination, ignore_errors=True)
    for place, word in enumerate(program):
        if file := program_file(folder, word):
            (destination / str(place)).mkdir(parents=True)
            # Windows runs no file that lacks an extension.
            name = f"{file.name}.exe" if os.name == "nt" and not file.suffix else file.name
            shutil.copy(file, destination / str(place) / name)
    if not destination.exists():
        raise BuildError(f"the program {' '.join(program)} is not among its files")


def _mirror(source: Path, folder: Path, listing: Path) -> None:
    """Make the folder's sources these. Equal files keep their times, which compilers go by."""
    names = _files(source)
    earlier = os.fsdecode(listing.read_bytes()).split("\0") if listing.exists() else []
    for name in set(earlier) - {"", *names}:
        if (folder / name).is_file():
            (folder / name).unlink()
    listing.write_bytes(os.fsencode("\0".join(names)))
    for name in names:
        new, copy = source / name, folder / name
        if copy.is_dir():
            shutil.rmtree(copy)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if not (copy.exists() and filecmp.cmp(new, copy, shallow=False)):
            shutil.copyfile(new, copy)
        shutil.copymode(new, copy)


def _files(folder: Path) -> list[str]:
    return sorted(f.relative_to(folder).as_posix() for f in folder.rglob("*") if f.is_file())


@functools.cache
def _toolchain_versions() -> list[bytes]:
    present = (command for command in _VERSION_COMMANDS if shutil.which(command[0]))
    return [subprocess.run(command, input=b"", capture_output=True).stdout for command in present]
