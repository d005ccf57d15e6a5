"""Starts workers from a process that has already imported a target's dependencies.

A real server's parser takes far longer to import than to time, and nearly all of that is other
packages. Each sample still has a new process, which imports the target afresh.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
import time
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
_PATIENCE = 120


class ForkedProcess:
    """A worker that is not our child, with as much of `Popen` and `ProcessTree` as is used."""

    def __init__(self, server: "_Server", folder: Path, seed: str, errors: IO[bytes]) -> None:
        assert sys.platform == "linux"
        from feedbench.system.linux import kill_when_closed

        self._server, self.process = server, self
        self.returncode: int | None = None
        (their_input, our_input), (our_output, their_output) = os.pipe(), os.pipe()
        their_lifeline, self._lifeline = os.pipe()
        self.stdin, self.stdout = open(our_input, "wb"), open(our_output, "rb")  # noqa: PTH123, SIM115
        try:
            theirs = [their_input, their_output, errors.fileno(), their_lifeline]
            self.pid: int = server.ask("fork", {"folder": str(folder), "seed": seed}, theirs)
            kill_when_closed(their_lifeline, self.pid)
            server.workers.add(self.pid)
        finally:
            for descriptor in (their_input, their_output, their_lifeline):
                os.close(descriptor)

    def poll(self) -> int | None:
        if self.returncode is None:
            try:
                self.returncode = self._server.ask("poll", self.pid)
            except OSError:  # the server has gone, and it takes its workers along
                self.returncode = -9
        return self.returncode

    def wait(self, timeout: float) -> None:
        end = time.monotonic() + timeout
        while self.poll() is None and time.monotonic() < end:
            time.sleep(0.002)

    def end(self) -> None:
        assert sys.platform == "linux"
        from feedbench.system.posix import kill_tree

        kill_tree(self.pid)
        os.close(self._lifeline)
        self.wait(_PATIENCE)
        self._server.workers.discard(self.pid)


class _Server:
    def __init__(self, command: Sequence[str], folder: Path, variables: Mapping[str, str]) -> None:
        assert sys.platform == "linux"
        self.workers: set[int] = set()
        self._lock = threading.Lock()
        self._usable: bool | None = None
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._socket.settimeout(_PATIENCE)
        nowhere = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with theirs:
            self._tree = system.ProcessTree(
                command, stdin=theirs, cwd=folder, env=variables, **nowhere
            )

    @property
    def usable(self) -> bool:
        """Not if it failed, or if a dependency has imported some copy of the target."""
        with self._lock:
            if self._usable is None:
                self._usable = False
                with contextlib.suppress(OSError):
                    self._usable = self._socket.recv(64) == b"true"
        return self._usable and self._tree.process.poll() is None

    def ask(self, operation: str, argument: Any, descriptors: Sequence[int] = ()) -> Any:
        assert sys.platform == "linux"
        with self._lock:
            socket.send_fds(self._socket, [json.dumps([operation, argument]).encode()], descriptors)
            if not (reply := self._socket.recv(64)):
                raise BrokenPipeError("the process that forks workers has ended")
        return json.loads(reply)

    def close(self) -> None:
        self._tree.end()
        self._socket.close()


class ForkServers:
    """A run's servers. Versions of one project in one interpreter share theirs."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._modules: dict[Hashable, list[str]] = {}
        self._servers: dict[tuple[Hashable, int, int], _Server] = {}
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
    ) -> ForkedProcess | None:
        """None where the worker must start as a process of its own."""
        modules = self._modules.get(_key(target))
        if not modules or _may_be_its_own(target, modules):
            return None
        generation = round_ // _ROUNDS_A_PAIR
        with self._lock:
            if (key := (_key(target), generation, round_ % 2)) not in self._servers:
                self._close(before=generation - 1)
                self._servers[key] = self._start(target, modules, variables)
            server = self._servers[key]
        folder = target.root or self._workspace.folder
        seed = variables["PYTHONHASHSEED"]  # which is the round's own
        return ForkedProcess(server, folder, seed, errors) if server.usable else None

    def _start(self, target: Target, modules: list[str], variables: Mapping[str, str]) -> _Server:
        order = self._workspace.new_path(".json")
        order.write_text(json.dumps([target.layout.package, modules]))
        command = [target.python, launch.__file__, "fork_server", str(order)]
        return _Server(command, self._workspace.folder, variables)

    def _close(self, before: float = float("inf")) -> None:
        for key, server in list(self._servers.items()):
            if key[1] < before and not (server.workers and before < float("inf")):
                self._servers.pop(key).close()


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
