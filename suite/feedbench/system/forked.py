"""A process that forks workers on request, and a worker that it has forked. Linux only."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

assert sys.platform == "linux"

from feedbench.system.linux import ProcessTree, kill_when_closed  # noqa: E402
from feedbench.system.posix import kill_tree  # noqa: E402

_PATIENCE = 120


class ForkedProcess:
    """A worker that is not our child, with as much of `Popen` and `ProcessTree` as is used."""

    def __init__(self, server: "ForkServer", folder: Path, seed: str, errors: IO[bytes]) -> None:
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
        kill_tree(self.pid)
        os.close(self._lifeline)
        self.wait(_PATIENCE)
        self._server.workers.discard(self.pid)


class ForkServer:
    def __init__(self, command: Sequence[str], folder: Path, variables: Mapping[str, str]) -> None:
        self.workers: set[int] = set()
        self._lock = threading.Lock()
        self._usable: bool | None = None
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._socket.settimeout(_PATIENCE)
        nowhere = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with theirs:
            self._tree = ProcessTree(command, stdin=theirs, cwd=folder, env=variables, **nowhere)

    @property
    def usable(self) -> bool:
        """Not if it failed, or if a dependency has imported some copy of the target."""
        with self._lock:
            if self._usable is None:
                self._usable = False
                with contextlib.suppress(OSError):
                    self._usable = self._socket.recv(64) == b"true"
        return self._usable and self._tree.process.poll() is None

    def fork(self, folder: Path, seed: str, errors: IO[bytes]) -> ForkedProcess:
        return ForkedProcess(self, folder, seed, errors)

    def ask(self, operation: str, argument: Any, descriptors: Sequence[int] = ()) -> Any:
        with self._lock:
            socket.send_fds(self._socket, [json.dumps([operation, argument]).encode()], descriptors)
            if not (reply := self._socket.recv(64)):
                raise BrokenPipeError("the process that forks workers has ended")
        return json.loads(reply)

    def close(self) -> None:
        self._tree.end()
        self._socket.close()
