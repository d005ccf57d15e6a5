"""Measures candidates against a baseline, or one target alone."""

from pathlib import Path

from feedbench.analysis.gate import exit_code
from feedbench.jobs.compare.document import document
from feedbench.jobs.job import Job
from feedbench.result import manifest
from feedbench.result.model import Result


class _Compare(Job[Result]):
    """Its samples lie beside the manifest, in pyperf's files."""

    def save(self, folder: Path, model: Result) -> None:
        manifest.save(folder, model)

    def load(self, folder: Path) -> Result:
        return manifest.load(folder)


JOB = _Compare("compare", Result, document, exit_code)
