"""Repeats a stored result's plan. The result is someone else's data, and is given no trust."""

from pathlib import Path

from feedbench.analysis.gate import exit_code
from feedbench.errors import Exit
from feedbench.jobs.compare.model import Record, record_of
from feedbench.jobs.job import Job
from feedbench.jobs.reproduce.claims import claims
from feedbench.jobs.reproduce.document import document
from feedbench.jobs.reproduce.model import Reproduction
from feedbench.result import manifest, store


class _Reproduce(Job[Reproduction]):
    """The folder is a comparison's, with the original's record added."""

    def save(self, folder: Path, model: Reproduction) -> None:
        store.save(folder, self.kind, model.original)

    def load(self, folder: Path) -> Reproduction:
        original = store.load(store.file_of(folder, self.kind), Record)
        return Reproduction(original, manifest.load(folder))


def _exit_code(found: Reproduction, fail_unless_held: bool) -> Exit:
    held = all(claim.stands for claim in claims(found.original, record_of(found.repeat)))
    gate = Exit.GATE_TRIPPED if fail_unless_held and not held else Exit.DONE
    return exit_code(found.repeat) or gate


JOB = _Reproduce("reproduce", Reproduction, document, _exit_code)
