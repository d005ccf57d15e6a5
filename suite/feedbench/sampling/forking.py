"""Starts workers from a process that has already imported a target's dependencies.

A real server's parser takes far longer to import than to time, and nearly all of that is other
packages. Each sample still has a new process, which imports the target afresh.
"""

import json
import random
import sys
import threading
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from feedbench import system
from feedbench.targets.model import Target
from feedbench.targets.workspace import Workspace
from feedbench.worker import launch

#: A quicker import is not worth sharing.
WORTH_SHARING = 0.15
#: Two servers take turns for this many rounds, so that hash seeds and addresses still vary.
_ROUNDS_A_PAIR = 12


class ForkServers:
    """A run's servers. Versions of one project in one interpreter share theirs."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._modules: dict[Hashable, list[str]] = {}
        self._servers: dict[tuple[Hashable, int, int], Any] = {}
        self._lock = threading.Lock()
        workspace.on_exit.callback(self._close)

    def wants_modules(self, target: Target) -> bool:
        return system.LAYER == "linux" and _key(target) not in self._modules

    def learn(self, target: Target, modules: list[str]) -> None:
        """Take the dependencies that importing this target loaded."""
        # An import that is slow by the target's own doing gains nothing from a server.
        if any(name.partition(".")[0] not in sys.stdlib_module_names for name in modules):
            self._modules[_key(target)] = modules

    def fork(
        self, target: Target, round_: int, variables: Mapping[str, str], errors: IO[bytes]
    ) -> Any:
        """A `ForkedProcess`, or None where the worker must start as a process of its own."""
        modules = self._modules.get(_key(target))
        if not modules or _may_be_its_own(target, modules):
            return None
        generation = round_ // _ROUNDS_A_PAIR
        with self._lock:
            if (key := (_key(target), generation, round_ % 2)) not in self._servers:
                self._close_idle(before=generation - 1)
                # A fork keeps its server's hash seed. So the two differ, whoever starts them.
                own = {"PYTHONHASHSEED": str(random.randrange(1, 1 << 32))} if round_ % 2 else {}
                self._servers[key] = self._start(target, modules, {**variables, **own})
            server = self._servers[key]
        folder = target.root or self._workspace.folder
        seed = variables["PYTHONHASHSEED"]  # which is the round's own
        return server.fork(folder, seed, errors) if server.usable else None

    def _start(self, target: Target, modules: list[str], variables: Mapping[str, str]) -> Any:
        order = self._workspace.new_path(".json")
        order.write_text(json.dumps([target.layout.package, modules]))
        command = [target.python, launch.__file__, "fork_server", str(order)]
        if sys.platform == "linux":
            from feedbench.system.forked import ForkServer

            return ForkServer(command, self._workspace.folder, variables)
        raise AssertionError("only Linux learns a target's modules")

    def _close_idle(self, before: int) -> None:
        for (project, generation, turn), server in list(self._servers.items()):
            if generation < before and not server.workers:
                self._servers.pop((project, generation, turn)).close()

    def _close(self) -> None:
        for server in self._servers.values():
            server.close()


def _key(target: Target) -> Hashable:
    return target.python, target.layout.package, target.python_path


def _may_be_its_own(target: Target, modules: Sequence[str]) -> bool:
    """What is a dependency in one commit may be the project's own code in another."""
    if not target.root:
        return False
    if any(Path(entry).is_relative_to(target.root) for entry in target.python_path):
        return True
    own = {path.name.partition(".")[0] for path in target.root.iterdir()}
    return not own.isdisjoint(
        {name.partition(".")[0] for name in modules} - sys.stdlib_module_names
    )
