"""Keeps editable installs from giving a target the working tree's modules.

An install may add a folder to the path, an import hook, or links. Whichever it is, the import ends
at a file of the working tree, and `targets.import_paths` has listed the frozen copy of each.
"""

import json
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from types import ModuleType

from feedbench.targets.layout import REDIRECTS_FILE


def redirect_imports(root: str, adapter: str | None) -> None:
    if os.path.exists(listing := os.path.join(root, REDIRECTS_FILE)):
        with open(listing, encoding="utf-8") as file:
            sys.meta_path.insert(0, _Redirecting(json.load(file), adapter or ""))


class _Redirecting:
    def __init__(self, copies: dict[str, str | None], adapter: str) -> None:
        self._copies = copies
        self._adapter_module = adapter.rpartition(":")[0]
        self._working_folders: dict[str, str] = {}  # of redirected packages, by name

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] == "feedbench":  # the worker itself, even in feedbench's checkout
            return None
        # A package's compiled and generated files, which git ignores, are only in the working tree.
        parent, _, last = name.rpartition(".")
        if working := self._working_folders.get(parent):
            path = [*(path or ()), working]
            self._working_folders[name] = os.path.join(working, last)
        finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (f.find_spec(name, path, target) for f in finders if hasattr(f, "find_spec"))
        spec = next(filter(None, specs), None)
        if not spec or (found := os.path.realpath(spec.origin or "")) not in self._copies:
            return spec
        if copy := self._copies[found]:
            if spec.submodule_search_locations:
                self._working_folders[name] = os.path.dirname(found)
            return spec_from_file_location(name, copy)
        if f"{self._adapter_module}.".startswith(f"{name}."):  # a new adapter may drive old commits
            return spec
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
