"""Claims a folder for a run's files, and writes into it without ever leaving half a file."""

import itertools
import re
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


def write_whole(file: Path, data: bytes) -> None:
    draft = file.with_name(f".{file.name}.draft")
    try:
        draft.write_bytes(data)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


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
