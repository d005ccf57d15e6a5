"""Finds the results of a job matrix, and stores them joined."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from feedbench.errors import InputError
from feedbench.report.joined import joined_report, write_joined_report
from feedbench.report.output import Report
from feedbench.report.results import result_report, write_result_report
from feedbench.result import manifest, store
from feedbench.result.folder import slug
from feedbench.result.model import Result
from feedbench.result.shards import by_platform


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


def merged_report(platforms: Mapping[str, Result]) -> Report:
    first, *others = platforms.values()
    return joined_report(platforms) if others else result_report(first)


def write_merged(folder: Path, platforms: Mapping[str, Result]) -> None:
    """One platform makes the folder a result. Several get a result each, inside it."""
    several = len(platforms) > 1
    for name, result in platforms.items():
        own = folder / slug(name) if several else folder
        own.mkdir(exist_ok=True)
        manifest.save(own, result)
        write_result_report(own, result)
    if several:
        write_joined_report(folder, platforms)


def _results_in(path: Path) -> list[Path]:
    """A folder that is no result may hold some, as downloaded artifacts do."""
    if (path / store.MANIFEST).exists():
        return [path]
    return sorted(file.parent for file in path.rglob(store.MANIFEST)) or [path]
