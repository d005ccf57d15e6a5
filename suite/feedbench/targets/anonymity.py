"""Keeps host names and private paths out of results, which people publish."""

import os
import re
import socket
from pathlib import Path

_NAME = r"""[^\s/\\'"`:;,()<>|]+"""
# The folders of an absolute path. Only between quotes is a space known to be part of one.
_START = r"(?:file://)?(?:/|[A-Za-z]:[/\\]+|\\{2,}(?=\w{2}))"
_FOLDERS = re.compile(
    rf"""(?<=['"]){_START}(?:[^/\\'"<>\n]+[/\\]+)+"""
    rf"""|(?<![\w.~</\\])(?<!:(?=//)){_START}(?:{_NAME}(?: {_NAME})?[/\\]+)+"""
)


def anonymous(message: str, scratch: Path) -> str:
    """A target's message on one line, without what would identify this machine or its user."""
    for folder, stand_in in ((scratch, "..."), (Path.cwd(), "."), (Path.home(), "~")):
        if folder.name:
            spellings = (repr(str(folder))[1:-1], str(folder), folder.as_posix())
            whole = rf"(?<![\w.])(?:{'|'.join(map(re.escape, spellings))})(?![\w-])"
            message = re.sub(whole, stand_in, message)
    message = _FOLDERS.sub(".../", message)
    message = re.sub(rf"\b{re.escape(socket.gethostname())}\b", "this-machine", message)
    printable = "".join(c if c.isprintable() else " " for c in message)
    return printable.strip()


def public_path(typed: str, *, nearby: bool = False) -> str:
    """A path that a result may hold, and that a command can be run with from the current folder.

    A path outside that folder is kept only if it was typed as a relative one, or with `nearby`.
    Otherwise, and whenever it would name the home folder, it becomes /path/to/NAME.
    """
    path, here = Path(typed).expanduser().resolve(), Path.cwd().resolve()
    common = next((top for top in (here, *here.parents) if path.is_relative_to(top)), None)
    allowed = common == here or nearby or not (typed.startswith("~") or Path(typed).is_absolute())
    if not (common and common.name and allowed) or common in Path.home().parents:
        return as_text(f"/path/to/{path.name}")
    return as_text(Path(os.path.relpath(path, here)).as_posix())


def as_text(name: str) -> str:
    """A name from the system may hold bytes that are not UTF-8, which no result could store."""
    return os.fsencode(name).decode(errors="backslashreplace")
