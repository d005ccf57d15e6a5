"""A worker that is a program of the target's own. It gives raw events, and we check them."""

import json
from collections.abc import Mapping, Sequence
from typing import IO, Any

from feedbench.errors import ImportFailedError, ProtocolError, TargetError, UnsupportedError
from feedbench.sampling import replies
from feedbench.sampling.case_files import CaseFile
from feedbench.sampling.processes import WorkerSetup
from feedbench.sampling.workers import Worker
from feedbench.targets.model import Target
from feedbench.worker.cases import CaseData, supported_options

# A busy server's heap is already in memory. Ours is new, and idle between parses, so allocators
# would give it back to the system and a parse would pay to get it again. The first touch of one
# huge page can cost several times a whole parse.
_RESIDENT_HEAP = {
    "MIMALLOC_ALLOW_THP": "0",
    "MIMALLOC_PURGE_DELAY": "-1",
    "MALLOC_CONF": "dirty_decay_ms:-1",  # jemalloc
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:-1",  # jemalloc, as Rust links it
    "GODEBUG": "madvdontneed=0",
}


class ProgramWorker(Worker):
    def __init__(self, setup: WorkerSetup) -> None:
        assert setup.target.program
        self._program = setup.target.program
        if self._program.failure:
            raise ImportFailedError(self._program.failure)
        super().__init__(setup)

    def _spawn(
        self, program: Sequence[str], variables: Mapping[str, str], errors: IO[bytes]
    ) -> Any:
        return super()._spawn(program, _RESIDENT_HEAP | dict(variables), errors)

    def _load(self, target: Target) -> None:
        self._abilities = replies.read(super().ask("load"), replies.Abilities)

    def ask(self, operation: str, on: CaseFile | None = None, **arguments: Any) -> Any:
        if operation == "describe":
            return self._description()
        if operation == "profile":
            return super().ask(operation, **arguments)
        if not on or operation not in replies.OPERATIONS:
            raise UnsupportedError("only a parser in Python can tell that")
        request, read = replies.OPERATIONS[operation]
        case: CaseData = json.loads(on.path.read_bytes())
        for place in range(len(case["options"])):
            supported_options(self._abilities, case, place)
        try:
            return read(super().ask(request, on), case, self._abilities)
        except ProtocolError as error:  # it may quote the reply
            raise self._end(TargetError(self._workspace.anonymous(str(error)))) from error

    def _description(self) -> dict[str, Any]:
        program, abilities = self._program, self._abilities
        return {
            "python": "",
            "runtime": abilities.runtime,
            "version": program.version,
            "source_hash": program.source_hash,
            "import_hash": program.source_hash,
            "stand_ins": abilities.stand_ins,
            "whole_tags": abilities.whole_tags,
            "dialects": abilities.dialects,
        }
