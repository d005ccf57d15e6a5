"""Turns specs into targets, refusing any that could not run before a worker is started."""

import importlib.util
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from feedbench.errors import InputError
from feedbench.peers import definition, owner_of
from feedbench.targets import interpreters, programs
from feedbench.targets.anonymity import as_text, public_path
from feedbench.targets.discovery import CALLSTREAM, find_layout
from feedbench.targets.git import Repository
from feedbench.targets.import_paths import freeze_imports, users_python_path
from feedbench.targets.layout import Layout
from feedbench.targets.model import Identity, Kind, Target
from feedbench.targets.peers import PEERS
from feedbench.targets.spec import Spec
from feedbench.targets.trees import CommitTree, FolderTree, Tree
from feedbench.targets.workspace import Workspace

MAX_TARGETS = 16
BUILT_INS = {
    "callstream": "the parser that ships with feedbench",
    "rescan": "walks the whole call again on every feed",
    "cursor": "walks it only once a closer has arrived",
}


def named_targets() -> list[tuple[str, str, str]]:
    """The group, name and summary of each target that needs no folder or ref."""
    built_ins = [("built-in", name, summary) for name, summary in BUILT_INS.items()]
    return built_ins + [("peers", name, interpreters.peer_status(name)) for name in PEERS]


def resolve_all(specs: Sequence[Spec], workspace: Workspace) -> list[Target]:
    if len(specs) > MAX_TARGETS:
        raise InputError(f"{len(specs)} targets are over the limit of {MAX_TARGETS}")
    targets: dict[str, Target] = {}
    for spec in specs:
        target = resolve(spec, workspace)
        label, twins = target.label, 1
        while label in targets:
            twins += 1
            label = f"{target.label} ({twins})"
        identity = msgspec.structs.replace(target.identity, label=label)
        targets[label] = replace(target, identity=identity)
    return list(targets.values())


def resolve(spec: Spec, workspace: Workspace) -> Target:
    """A bare name is tried as a built-in, a peer, a ref and a folder, in that order."""
    what = spec.what
    if what in BUILT_INS:
        return _built_in(replace(spec, entry=None, adapter=None), what, workspace)
    if what in PEERS and (peer := definition(what)).language:
        identity = _identity(Spec(what, spec.label), "installed", what)
        return programs.peer_target(peer, identity)
    if what in PEERS or what == "installed":
        return _installed(spec, what, workspace)
    here = Path.cwd().resolve()
    repository = Repository.holding(here)
    top = repository.top if repository else here
    if what and repository and (commit := repository.commit(what)):
        return resolve_commit(spec, repository, commit, workspace)
    folder = Path(what or top).expanduser().resolve()
    if what is None or folder == top:
        return _folder(spec, "working tree", top, _start(top), workspace)
    if folder.is_dir():
        return _folder(spec, "folder", folder, "", workspace)
    if not repository:
        raise InputError(f"{what!r} is no built-in, peer or folder, and this is no git repository")
    advice = repository.advice_for_missing(what)
    raise InputError(f"{what!r} is no built-in, peer, folder or git ref{advice}")


def resolve_commit(spec: Spec, repository: Repository, commit: str, workspace: Workspace) -> Target:
    identity = _identity(spec, "ref", spec.what or commit, commit)
    tree = CommitTree(repository, commit)
    return _frozen(spec, identity, tree, _start(repository.top), workspace)


def _start(top: Path) -> str:
    """The current folder as seen from the top, which is where the search for a parser starts."""
    here = Path.cwd().resolve()
    return "/".join(here.relative_to(top).parts) if here.is_relative_to(top) else ""


def _built_in(spec: Spec, name: str, workspace: Workspace) -> Target:
    root = workspace.new_path()
    if name == "callstream":
        layout = CALLSTREAM
        found = importlib.util.find_spec("callstream")
        assert found and found.origin
        no_bytecode = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(found.origin).parent, root / name, ignore=no_bytecode)
    else:
        module = "rescan_cursor"
        layout = Layout(f"{module}.py", "", module, f"{module}:{name.title()}")
        root.mkdir()
        shutil.copy(Path(__file__).with_name(layout.marker), root)
    python = interpreters.choose(spec.python, layout) if spec.python else sys.executable
    return _target(_identity(spec, "built-in", name), python, layout, root, users_python_path())


def _installed(spec: Spec, name: str, workspace: Workspace) -> Target:
    if name in PEERS:
        spec = replace(spec, entry=None)
        layout = PEERS[name]._replace(adapter=spec.adapter or PEERS[name].adapter)
    elif spec.entry or spec.adapter:
        package = spec.entry and spec.entry.partition(":")[0].partition(".")[0]
        layout = Layout("", "", package, spec.entry, None if spec.entry else spec.adapter)
    else:
        raise InputError("the target 'installed' needs --entry or --adapter")
    python = interpreters.choose(spec.python, layout)
    interpreters.require_package(python, layout)
    layout = _own_adapter(layout, workspace)
    return _target(_identity(spec, "installed", name), python, layout, None, users_python_path())


def _folder(spec: Spec, kind: Kind, folder: Path, start: str, workspace: Workspace) -> Target:
    repository = Repository.holding(folder)
    commit = repository.commit("HEAD") if repository else None
    if repository and commit and not Repository(folder).entries(commit):
        commit = None  # the folder merely lies inside a repository
    edited = bool(repository and commit and repository.is_edited(folder))
    name = kind if kind == "working tree" else public_path(spec.what or "")
    if name.partition("/")[0] in ("", ".", ".."):  # it is not inside the current folder
        spec = replace(spec, label=spec.label or as_text(folder.resolve().name))
    identity = _identity(spec, kind, name, commit, edited)
    return _frozen(spec, identity, FolderTree(folder), start, workspace)


def _frozen(spec: Spec, identity: Identity, tree: Tree, start: str, workspace: Workspace) -> Target:
    if spec.program:
        return programs.built_target(spec, identity, tree, start, workspace)
    if spec.build and not (spec.entry or spec.adapter):
        raise InputError("--build needs --program, to say what it builds")
    name = spec.what or "the working tree"
    layout = find_layout(tree.paths, name, start, spec.entry, spec.adapter)
    root = workspace.new_path()
    tree.freeze(layout, root, workspace.frozen_blobs)
    python = interpreters.choose(spec.python, layout, root)
    python_path = freeze_imports(tree, layout, python, root)
    workspace.share_bytecode(root)
    return _target(identity, python, _own_adapter(layout, workspace), root, python_path)


def _target(
    identity: Identity, python: str, layout: Layout, root: Path | None, python_path: list[Path]
) -> Target:
    peer = owner_of(layout.package)
    identity = msgspec.structs.replace(identity, project=peer.name if peer else layout.package)
    return Target(identity, python, layout, root, tuple(map(str, python_path)))


def _own_adapter(layout: Layout, workspace: Workspace) -> Layout:
    """Freeze an adapter that was named by its file."""
    file, _, name = (layout.adapter or "").rpartition(":")
    if not file.endswith(".py"):
        return layout
    if not Path(file).is_file():
        raise InputError(f"the adapter's file {file} does not exist")
    return layout._replace(adapter=f"{shutil.copy(file, workspace.new_path('.py'))}:{name}")


def _identity(
    spec: Spec, kind: Kind, name: str, commit: str | None = None, edited: bool = False
) -> Identity:
    return Identity(
        label=" ".join(as_text(spec.label or name).split()),
        kind=kind,
        name=as_text(name),
        commit=commit,
        edited=edited,
        entry=spec.entry,
        adapter=spec.adapter and public_path(spec.adapter, nearby=True),
        own_python=spec.python is not None,
    )
