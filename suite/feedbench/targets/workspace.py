"""A run's scratch folder, and the bytecode cache that its workers share."""

import contextlib
import filecmp
import itertools
import os
import shutil
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

import platformdirs

from feedbench import system
from feedbench.targets.anonymity import anonymous

_ROOM_FOR_BYTECODE = 256 << 20
_PREFIX = "feedbench-"
_CLAIM = b"The folder of this name is a feedbench run's, and may go once this file is unlocked.\n"

Part = TypeVar("Part")


class Workspace:
    def __init__(self) -> None:
        self.on_exit = contextlib.ExitStack()
        self._parts: dict[object, Any] = {}
        self._making_part = threading.Lock()
        self._temporary = tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True)
        self._numbers = itertools.count()
        self.frozen_blobs: dict[str, Path] = {}  # see `Tree.freeze`
        self._roots: list[Path] = []
        self.folder = Path(self._temporary.name).resolve()
        self.bytecode = platformdirs.user_cache_path("feedbench") / "bytecode"
        self._lock = self.folder.with_suffix(".lock").open("xb", buffering=0)
        with contextlib.suppress(OSError):  # where nothing can be locked, nothing is cleared
            system.take_lock(self._lock)
            self._lock.write(_CLAIM)
            self._clear_leftovers()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.on_exit.close()
        self._temporary.cleanup()
        self._lock.close()
        self._remove(self.folder)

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
        """All have the same length, since a path's length can shift a process's memory layout."""
        return self.folder / f"{next(self._numbers):06}{suffix}"

    def share_bytecode(self, root: Path) -> None:
        """Give a new copy the bytecode of this run's earlier ones, for each file that is equal.

        Python checks bytecode against its source's time and size, and on loading it puts in the
        new source's path, so tracebacks and profiles name the right copy.
        """
        for earlier in reversed(self._roots):
            for compiled in self._mirror(earlier).rglob("*.pyc"):
                inner = compiled.relative_to(self._mirror(earlier))
                source = inner.with_name(f"{inner.name.partition('.')[0]}.py")
                old, new, copy = earlier / source, root / source, self._mirror(root) / inner
                with contextlib.suppress(OSError):  # it will be compiled again
                    if not copy.exists() and filecmp.cmp(old, new, shallow=False):
                        os.utime(new, ns=(old.stat().st_atime_ns, old.stat().st_mtime_ns))
                        copy.parent.mkdir(parents=True, exist_ok=True)
                        copy.hardlink_to(compiled)  # Python replaces bytecode, never edits it
        self._roots.append(root)

    def anonymous(self, message: str) -> str:
        return anonymous(message, self.folder)

    def _mirror(self, folder: Path) -> Path:
        """Where Python keeps the bytecode of a folder's files."""
        return self.bytecode / folder.relative_to(folder.anchor)

    def _remove(self, folder: Path) -> None:
        # No path is used twice, so a target's bytecode is never stale, and never needed again.
        for each in (folder, self._mirror(folder)):
            shutil.rmtree(each, ignore_errors=True)
        if not folder.exists():  # or else a later run tries again
            with contextlib.suppress(OSError):
                folder.with_suffix(".lock").unlink()

    def _clear_leftovers(self) -> None:
        """Remove the folders of killed runs. A live run holds its lock, even in a container."""
        scratch, user = self.folder.parent, self.folder.stat().st_uid
        for lock in scratch.glob(f"{_PREFIX}*.lock"):
            with contextlib.suppress(OSError):
                status = lock.lstat()
                if (status.st_uid, status.st_size) == (user, len(_CLAIM)):
                    with lock.open("r+b", buffering=0) as file:
                        system.take_lock(file)
                        abandoned = file.read() == _CLAIM
                    if abandoned:
                        self._remove(lock.with_suffix(""))
        # A restart may have emptied the temporary folder, and left the cache.
        for mirror in self._mirror(scratch).glob(f"{_PREFIX}*"):
            if not (scratch / mirror.name).exists():
                shutil.rmtree(mirror, ignore_errors=True)
