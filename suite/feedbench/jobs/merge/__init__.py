"""Joins the shards and platforms of a job matrix. Its model is a result for each platform."""

from pathlib import Path

from feedbench.errors import Exit
from feedbench.jobs import compare
from feedbench.jobs.compare.side_by_side import side_by_side
from feedbench.jobs.job import Job, platform_folders
from feedbench.report.document import Document
from feedbench.result import manifest
from feedbench.result.folder import slug
from feedbench.result.model import Result

Results = dict[str, Result]


class _Merge(Job[Results]):
    """One platform makes the folder a result. Several get a result each, inside it."""

    def save(self, folder: Path, model: Results) -> None:
        for own, result in folders_of(folder, model).items():
            own.mkdir(exist_ok=True)
            manifest.save(own, result)

    def load(self, folder: Path) -> Results:
        results = map(manifest.load, platform_folders(folder))
        return {result.machine.system: result for result in results}


def folders_of(folder: Path, results: Results) -> dict[Path, Result]:
    several = len(results) > 1
    return {folder / slug(name) if several else folder: each for name, each in results.items()}


def _document(results: Results) -> Document:
    first, *others = results.values()
    return side_by_side(results) if others else compare.JOB.document(first)


def _exit_code(results: Results, fail_on_slower: bool) -> Exit:
    return max(compare.JOB.exit_code(result, fail_on_slower) for result in results.values())


JOB = _Merge("merge", Results, _document, _exit_code)
