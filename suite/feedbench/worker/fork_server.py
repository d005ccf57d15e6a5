"""Imports a target's dependencies once, and forks a worker for each sample. Linux only.

None of the target's own code runs here: each worker imports that afresh. Standard input is a
socket, on which each message is JSON, and a request for a worker comes with its descriptors.
"""

import contextlib
import gc
import importlib
import json
import os
import random
import socket
import sys
from typing import Any

from feedbench.worker import inspection, server, timing
from feedbench.worker.adapters import stand_ins

assert sys.platform == "linux"

__all__ = ["inspection", "timing"]  # every worker needs them

_LONGEST_MESSAGE = 1 << 16
_padding: list[bytes] = []


def main() -> None:
    harness = socket.socket(fileno=os.dup(0))
    with open(sys.argv[1], encoding="utf-8") as file:
        package, modules = json.load(file)
    _preload(package, modules)
    harness.send(json.dumps(package not in sys.modules).encode())
    while True:
        message, descriptors, *_ = socket.recv_fds(harness, _LONGEST_MESSAGE, 4)
        operation, argument = json.loads(message)
        reply: Any
        if operation == "poll":
            pid, status = os.waitpid(argument, os.WNOHANG)
            reply = os.waitstatus_to_exitcode(status) if pid else None
        elif not (reply := os.fork()):
            harness.close()
            _become_worker(argument["folder"], argument["seed"], descriptors)
            return server.main()
        for descriptor in descriptors:
            os.close(descriptor)
        harness.send(json.dumps(reply).encode())


def _preload(package: str | None, modules: list[str]) -> None:
    stand_ins.prepare_imports(package)
    for name in modules:
        with contextlib.suppress(Exception):  # some exist only as another's side effect
            importlib.import_module(name)
    gc.collect()
    gc.freeze()  # or each worker's collector would copy all these pages


def _become_worker(folder: str, seed: str, descriptors: list[int]) -> None:
    """The last descriptor is the lifeline, which only has to stay open."""
    os.setsid()
    os.chdir(folder)
    for standard, descriptor in enumerate(descriptors[:3]):
        os.dup2(descriptor, standard)
        os.close(descriptor)
    # Forks share a memory layout, whose luck would otherwise repeat from round to round.
    below = random.Random(seed).randrange
    _padding.extend(bytes(below(1024)) for _ in range(below(2048)))
