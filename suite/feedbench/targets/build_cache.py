"""Keeps built programs, and the folders that they are built in. Runs may share it at any time."""

import contextlib
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

_PROGRAM_BYTES = 1 << 30
_WORK_BYTES = 10 << 30
# Compilers never delete their old output, so even a folder that is in daily use must start afresh.
_WORK_SECONDS = 30 * 24 * 3600


def key(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def copy_program(name: str, destination: Path) -> bool:
    """False if the cache does not have it."""
    with _cache_lock():
        kept = _folder("builds") / name
        if not kept.exists():
            return False
        os.utime(kept)
        shutil.copytree(kept, destination)
        return True


def keep_program(name: str, built: Path) -> None:
    """Move this folder into the cache, and drop the programs that have gone unused the longest."""
    with _cache_lock():
        kept = _folder("builds") / name
        if not kept.exists():  # another clone may have had the same source
            built.rename(kept)
        os.utime(kept)
        used = 0
        for program in _newest_first(kept.parent):
            used += _size(program)
            if used > _PROGRAM_BYTES and program != kept:
                _remove(program)


@contextlib.contextmanager
def work_folder(project: Path) -> Iterator[Path]:
    """Where this project is built. No other run uses or removes it meanwhile.

    One folder serves all of its commits, so that dependencies are compiled once and the paths
    inside two programs are the same.
    """
    work = _folder("building") / key(str(project))
    with _work_lock(work):
        with _cache_lock():
            if work.exists() and _has_expired(work):
                _remove(work)
            if not work.exists():
                work.mkdir()
                (work / "created").touch()
            os.utime(work)
            _prune_others(work)
        yield work


def _prune_others(work: Path) -> None:
    used = 0
    for other in _newest_first(work.parent):
        used += _size(other)
        if other != work:
            with contextlib.suppress(Timeout), _work_lock(other).acquire(blocking=False):
                if used > _WORK_BYTES or _has_expired(other):
                    _remove(other)


def _has_expired(work: Path) -> bool:
    created = min(path.lstat().st_mtime for path in (work, *work.iterdir()))
    return time.time() - created > _WORK_SECONDS


def _work_lock(work: Path) -> FileLock:
    """A lock's file cannot be removed safely, so all projects share 256 of them."""
    return FileLock(_folder("locks") / key(work.name)[:2])


def _cache_lock() -> FileLock:
    """Held while anything is added, copied or removed, but never during a build."""
    return FileLock(_folder("building") / "lock")


def _folder(name: str) -> Path:
    folder = platformdirs.user_cache_path("feedbench") / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _newest_first(folder: Path) -> list[Path]:
    return sorted(filter(Path.is_dir, folder.iterdir()), key=os.path.getmtime, reverse=True)


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):  # a running build deletes files
                total += Path(parent, name).lstat().st_size
    return total


def _remove(folder: Path) -> None:
    """It is moved first, so that an interruption leaves nothing half deleted under its name."""
    with (
        contextlib.suppress(OSError),  # Windows moves no folder in which a file is open
        tempfile.TemporaryDirectory(dir=folder.parent) as aside,
    ):
        folder.rename(Path(aside, folder.name))
