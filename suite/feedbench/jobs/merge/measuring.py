"""Finds the results of a job matrix, and joins them."""

from collections.abc import Collection, Sequence
from pathlib import Path

from feedbench.errors import InputError
from feedbench.jobs.merge.shards import by_platform
from feedbench.result import manifest, store
from feedbench.result.model import Result


def merged(paths: Sequence[Path], required: Collection[str]) -> dict[str, Result]:
    parts: dict[str, Result] = {}
    for folder in (folder for path in paths for folder in _results_in(path)):
        if str(folder) in parts:
            raise InputError(f"{folder} is doubled: it was given twice")
        parts[str(folder)] = manifest.load(folder)
    platforms = by_platform(parts)
    for name in required:
        if name.casefold() not in map(str.casefold, platforms):
            raise InputError(f"{name} is missing: the results are from {', '.join(platforms)}")
    return platforms


def _results_in(path: Path) -> list[Path]:
    """A folder that is no result may hold some, as downloaded artifacts do."""
    if (path / store.MANIFEST).exists():
        return [path]
    return sorted(file.parent for file in path.rglob(store.MANIFEST)) or [path]
