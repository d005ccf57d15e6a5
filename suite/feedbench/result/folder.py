"""Claims a folder for a run's files, and writes into it without ever leaving half a file."""

import contextlib
import itertools
import re
import secrets
import time
from pathlib import Path

from feedbench.errors import InputError


def claim_folder(out: Path | None, name: str) -> Path:
    """Take `out`, or a new folder under results/. Nothing that is already there is overwritten."""
    try:
        if out:
            if not _claim(out):
                raise InputError(f"{out} is not empty; give --out a new or empty folder")
            return out
        stem = f"{time.strftime('%Y%m%d-%H%M%S')}-{slug(name)}"
        names = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
        return next(folder for name in names if _claim(folder := Path("results", name)))
    except OSError as error:
        raise InputError(f"cannot write to {out or 'results'}: {error.strerror}") from error


def release_folder(folder: Path) -> None:
    """Undo a claim that came to nothing, so that the same command can be run again."""
    with contextlib.suppress(OSError):
        if [file.name for file in folder.iterdir()] == [".gitignore"]:
            (folder / ".gitignore").unlink()
            folder.rmdir()


def write_whole(file: Path, data: bytes) -> None:
    """A link in the file's place is replaced, and never followed."""
    draft = file.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        with draft.open("xb") as stream:
            stream.write(data)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def write_inside(folder: Path, path: str, data: bytes) -> None:
    """Refuse to leave the folder, which someone else may have made and filled with links."""
    file = folder / path
    if not file.parent.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{file} would be outside {folder}, so it was not written")
    file.parent.mkdir(parents=True, exist_ok=True)
    write_whole(file, data)


def slug(name: str) -> str:
    """A file name that every platform takes."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "target"


def _claim(folder: Path) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        return False
    try:
        # Only one run can create this file. It also keeps the user's `git status` as it was.
        with (folder / ".gitignore").open("x") as ignore:
            ignore.write("*\n")
    except FileExistsError:
        return False
    return True
