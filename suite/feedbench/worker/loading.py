"""Imports a target, and proves that what was imported is the target's own code."""

import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, TypedDict

from feedbench.errors import TargetError
from feedbench.worker.adapters import Adapter, stand_ins
from feedbench.worker.redirects import redirect_imports

_USERS_ADAPTER = "feedbench_user_adapter"


class Source(TypedDict):
    """The fields of `targets.Target` that say what to import."""

    root: str | None  # None for an installed package
    package: str | None
    entry: str | None
    adapter: str | None


def load_adapter(source: Source) -> Adapter:
    root, package = source["root"], source["package"]
    if root:
        sys.path.insert(0, root)
        sys.meta_path.insert(0, _RootFirst(root, package))
        redirect_imports(root, source["adapter"])
    stand_ins.prepare_imports(package)
    adapter: Adapter
    if source["adapter"]:
        adapter = _find_class(source["adapter"])()
    else:
        from feedbench.worker.adapters.entry import EntryAdapter

        adapter = EntryAdapter(_find_class(source["entry"] or ""))
    prove_origin(source)
    return adapter


def prove_origin(source: Source) -> None:
    root, package = source["root"], source["package"]
    if not root:
        return
    files = _module_files(package)
    strangers = [name for name, path in files.items() if not path.startswith(root + os.sep)]
    if package and strangers:
        raise TargetError(f"{strangers[0]} was imported from outside the target")
    if len(strangers) == len(files):
        raise TargetError("none of the target's own files was imported")


def own_files(source: Source) -> dict[str, str]:
    """The target's files that have been imported: each one's path, by its path from the root."""
    root, package = source["root"], source["package"]
    if root:
        paths = [path for path in _module_files().values() if path.startswith(root + os.sep)]
    elif package:
        paths = list(_module_files(package).values())
        root = os.path.dirname(os.path.commonpath(paths))
    else:
        paths = []
    return {os.path.relpath(path, root).replace(os.sep, "/"): path for path in paths}


def adapter_file() -> dict[str, str]:
    """As `own_files`, for an adapter that was named by its file."""
    return {f"<{name}>": path for name, path in _module_files(_USERS_ADAPTER).items()}


def dependencies(source: Source) -> list[str]:
    """The modules that have been imported and are neither the target's nor ours, in order."""
    files, own = _module_files(), set(own_files(source).values())
    # Whole packages, since one of the target's may hold a generated file that was not frozen.
    others = {name.partition(".")[0] for name, path in files.items() if path in own}
    others |= {source["package"] or "", "feedbench", _USERS_ADAPTER, "__main__"}
    others.add(re.split("[.:]", source["adapter"] or "")[0])
    return [name for name in files if name.partition(".")[0] not in others]


def dependency_versions(source: Source) -> dict[str, str]:
    names = sorted(set(dependencies(source)) - sys.stdlib_module_names)
    versions = {name: vars(sys.modules[name]).get("__version__") for name in names}
    return {n: v for n, v in versions.items() if type(v) is str and n.isidentifier()}


class _RootFirst:
    """Prefers the target's modules to installed ones.

    The front of `sys.path` is not enough: an editable install's finder can come before it, and a
    folder without `__init__.py` loses to any installed package of its name.
    """

    def __init__(self, root: str, package: str | None) -> None:
        self._root = root
        self._package = package

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in sys.stdlib_module_names and name != self._package:
            return None
        spec = PathFinder.find_spec(name, path or [self._root])
        if name.partition(".")[0] != self._package:
            return spec if spec and spec.origin else None
        if spec and not spec.origin:  # a plain list keeps it from being searched for again
            spec.submodule_search_locations = list(spec.submodule_search_locations or ())
        return spec


def _find_class(name: str) -> Any:
    where, _, attribute = name.rpartition(":")
    module = _import_file(where) if where.endswith(".py") else importlib.import_module(where)
    if not hasattr(module, attribute):
        raise TargetError(f"{os.path.basename(where)} has no class {attribute}")
    return getattr(module, attribute)


def _import_file(path: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(_USERS_ADAPTER, path)
    assert spec and spec.loader
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _module_files(package: str | None = None) -> dict[str, str]:
    files = {
        # Not getattr: a lazy module would import on it.
        name: getattr(module, "__dict__", {}).get("__file__")
        for name, module in list(sys.modules.items())
        if package in (None, name.partition(".")[0])
    }
    return {name: path for name, path in files.items() if isinstance(path, str)}
