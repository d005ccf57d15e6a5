"""A run's scratch folder, and the bytecode cache that its workers share."""

import contextlib
import itertools
import re
import shutil
import socket
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

import platformdirs

_ROOM_FOR_BYTECODE = 256 << 20

Part = TypeVar("Part")


class Workspace:
    def __init__(self) -> None:
        self.on_exit = contextlib.ExitStack()
        self._parts: dict[object, Any] = {}
        self._making_part = threading.Lock()
        self._temporary = tempfile.TemporaryDirectory(
            prefix="feedbench-", ignore_cleanup_errors=True
        )
        self._numbers = itertools.count()
        self.folder = Path(self._temporary.name).resolve()
        self.bytecode = platformdirs.user_cache_path("feedbench") / "bytecode"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.on_exit.close()
        self._temporary.cleanup()
        # No path is used twice, so a target's bytecode is never stale, and never needed again.
        mirror = self.bytecode / self.folder.relative_to(self.folder.anchor)
        shutil.rmtree(mirror, ignore_errors=True)

    def shared(self, make: Callable[[Self], Part]) -> Part:
        """The run's only one of these, made when it is first asked for."""
        with self._making_part:
            if make not in self._parts:
                self._parts[make] = make(self)
        part: Part = self._parts[make]
        return part

    def can_cache_bytecode(self) -> bool:
        """On a full disk Python may keep half a .pyc, which would break every later run."""
        try:
            self.bytecode.mkdir(parents=True, exist_ok=True)
            return shutil.disk_usage(self.bytecode).free > _ROOM_FOR_BYTECODE
        except OSError:
            return False

    def new_path(self, suffix: str = "") -> Path:
        """All have one length, so that even their paths cannot tell two targets apart."""
        return self.folder / f"{next(self._numbers):06}{suffix}"

    def anonymous(self, message: str) -> str:
        """A target's message on one line, without what would identify this machine or its user."""
        for folder, stand_in in ((self.folder, "..."), (Path.cwd(), "."), (Path.home(), "~")):
            if folder.name:
                for spelling in (repr(str(folder))[1:-1], str(folder), folder.as_posix()):
                    message = message.replace(spelling, stand_in)
        message = re.sub(rf"\b{re.escape(socket.gethostname())}\b", "this-machine", message)
        printable = "".join(c if c.isprintable() else " " for c in message)
        return printable.strip()


def public_path(typed: str) -> str:
    """A path that a result may hold: from the current folder, or else only its last part."""
    path, here = Path(typed).expanduser().resolve(), Path.cwd().resolve()
    above_home = here in Path.home().parents
    if path != here and path.is_relative_to(here) and not above_home:
        return path.relative_to(here).as_posix()
    return path.name
