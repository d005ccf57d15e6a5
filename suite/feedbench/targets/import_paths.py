"""The folders, besides its root, that a target imports from."""

import os
from pathlib import Path


def users_python_path() -> list[Path]:
    """Absolute, since workers start in another folder."""
    entries = os.environ.get("PYTHONPATH")
    return [Path(entry).resolve() for entry in entries.split(os.pathsep)] if entries else []
