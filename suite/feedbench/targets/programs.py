"""Targets that are programs: they speak the worker's protocol themselves, in any language."""

import os
import shlex
import shutil
from pathlib import Path, PurePosixPath

from msgspec import structs

from feedbench.errors import InputError
from feedbench.peers import Peer
from feedbench.targets import builds
from feedbench.targets.layout import Layout
from feedbench.targets.model import Identity, Program, Target
from feedbench.targets.peers import is_set_up, peer_folder, recipe_file
from feedbench.targets.spec import Spec
from feedbench.targets.trees import Tree
from feedbench.targets.workspace import Workspace

#: Under a program's root. It holds the source that `profile` quotes.
SOURCE_FOLDER = "source"
_QUOTED_SUFFIXES = (".rs", ".go", ".mod", ".c", ".cc", ".cpp", ".h", ".hpp")


def built_target(
    spec: Spec, identity: Identity, tree: Tree, start: str, workspace: Workspace
) -> Target:
    """A version that does not build is still a target, which fails as a bad import does."""
    build, command = (text and workspace.anonymous(text) for text in (spec.build, spec.program))
    identity = structs.replace(
        identity, project=command, build=build, program=command, own_python=False
    )
    root = workspace.new_path()
    return _target(identity, root, _built(spec, tree, start, identity.label, root, workspace))


def peer_target(peer: Peer, identity: Identity) -> Target:
    folder, own_hash = peer_folder(peer.name), driver_hash(peer)
    if not (is_set_up(peer.name) and (file := builds.program_file(folder, peer.name))):
        raise InputError(f"{peer.name} is not built yet; run `feedbench setup {peer.name}`")
    if not recipe_file(peer.name).read_text().endswith(own_hash):
        raise InputError(f"{peer.name}'s driver has changed; run `feedbench setup {peer.name}`")
    program = Program((str(file),), own_hash, version=peer.version)
    return _target(structs.replace(identity, project=peer.name), folder, program)


def driver_hash(peer: Peer) -> str:
    """Of our part of a native peer. Its manifest pins the other part."""
    return builds.source_hash(Path(__file__).parents[1], driver_files(peer))


def driver_files(peer: Peer) -> list[str]:
    """From the feedbench package's folder."""
    top = Path(__file__).parents[1]
    folders = (top / "drivers" / peer.language, top / "peers" / peer.package)
    patterns = ("Cargo.toml", "*.rs", "src/*.rs", "go.mod", "*.go")
    found = (file for folder in folders for pattern in patterns for file in folder.glob(pattern))
    return sorted(file.relative_to(top).as_posix() for file in found)


def _target(identity: Identity, root: Path, program: Program) -> Target:
    root.mkdir(exist_ok=True)
    return Target(identity, "", Layout("", "", None), root, program=program)


def _built(
    spec: Spec, tree: Tree, start: str, label: str, root: Path, workspace: Workspace
) -> Program:
    recipe = builds.Recipe(
        _words("--build", spec.build or ""),
        _words("--program", spec.program or ""),
        _settings_folder(tree.top, start),
    )
    # Outside a repository, or where nobody told git to ignore it, Cargo's output is listed too.
    tree.leave_out([p.rpartition("/")[0] for p in tree.paths if p.endswith("/CACHEDIR.TAG")])
    source = workspace.new_path()
    tree.copy("", source, may_be_large=lambda _: True)
    source_hash = builds.source_hash(source)
    try:
        builds.copy_built(recipe, source, tree.top, label, root)
        for name in tree.paths:
            if name.endswith(_QUOTED_SUFFIXES) and (source / name).is_file():
                os.renames(source / name, root / SOURCE_FOLDER / name)
    except builds.BuildError as error:
        failure = workspace.anonymous(f"it did not build: {error}")
        return Program((), source_hash, failure=failure, spec=spec)
    finally:
        shutil.rmtree(source, ignore_errors=True)
    command = [
        str(next((root / str(place)).glob("*"), word)) for place, word in enumerate(recipe.program)
    ]
    if not (root / "0").exists():  # an interpreter, such as node or java
        command[0] = builds.require_tool(command[0])
    return Program(tuple(command), source_hash, spec=spec)


def _words(option: str, command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"{option} {command!r} is no command: {str(error).lower()}") from error
    if operator := next((word for word in words if word in ("&&", "||", ";", "|", ">")), None):
        raise InputError(f"{option} runs no shell, so {operator} has no meaning; use a script")
    return words


def _settings_folder(top: Path, start: str) -> str:
    """The commands' paths are from the file that names them, or else from the current folder."""
    for folder in (PurePosixPath(start), *PurePosixPath(start).parents):
        pyproject = top / folder / "pyproject.toml"
        has_table = pyproject.is_file() and b"tool.feedbench" in pyproject.read_bytes()
        if has_table or (top / folder / "feedbench.toml").is_file():
            return "/".join(folder.parts)
    return start
