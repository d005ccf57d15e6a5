"""Builds each case, and variants of it that no process has seen, into files that workers read."""

import threading
import zlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from feedbench.errors import InputError
from feedbench.sampling.case_files import CaseFile, Cutting, hashes, write_case
from feedbench.sampling.records import Case
from feedbench.targets.workspace import Workspace
from feedbench_workloads import WORKLOADS, Turn, Workload
from feedbench_workloads.dialects import DEFAULT_DIALECT

_SMALL_SIZE = 1 << 10
#: Warms a process up for a workload that has only one text.
_OTHER_TEXT = WORKLOADS["source-code"]


class Wanted(NamedTuple):
    workload: Workload
    size: int
    chunk: str
    dialect: str = DEFAULT_DIALECT
    tokenizer: str | None = None


class Input:
    """A case. `published` is the text that its hashes are of. The rest is built when asked for."""

    def __init__(
        self,
        workspace: Workspace,
        wanted: Wanted,
        *,
        replay: bool = False,
        asked_size: int | None = None,
    ) -> None:
        self.wanted = wanted
        self._workspace = workspace
        self._replay = replay
        self._cutting = Cutting(wanted.chunk, wanted.tokenizer)
        self._files: dict[Hashable, CaseFile] = {}
        self._building = threading.Lock()  # rounds run side by side
        workload, size, chunk, dialect, _ = wanted
        try:
            turns = workload.turns(size, dialect)
            self.published = self._file("published", lambda: turns, replay)
            input_hash, answer_hash = hashes(turns, self._cutting, workload.needs_streaming, replay)
        except InputError:
            raise
        except Exception as error:  # users write workloads too
            reason = f"{type(error).__name__}: {error}"
            raise InputError(f"the workload {workload.name} cannot be built: {reason}") from error
        if not turns:
            raise InputError(f"the workload {workload.name} has no turns")
        self._stream_tools, self._recover = turns[0].stream_tools, turns[0].recover and not replay
        characters = sum(len(turn.text) for turn in turns)
        known = None if replay else answer_hash
        self.case = Case(
            workload.name, size, chunk, characters, input_hash, known, dialect, asked_size
        )

    @property
    def varies(self) -> bool:
        return self.wanted.workload.varies

    def resized(self, size: int) -> "Input":
        """This case, made smaller because a target is too slow for it."""
        smaller = self.wanted._replace(size=size)
        return Input(self._workspace, smaller, replay=self._replay, asked_size=self.case.size)

    def variant(self, number: int) -> CaseFile:
        """Text of the same shape and size that no other case has; else the published text."""
        if not self.varies:
            return self.published
        workload, size, _, dialect, _ = self.wanted
        return self._file(number, lambda: workload.turns(size, dialect, self._seed + number))

    def small_requests(self, count: int, batch: int = 0) -> CaseFile:
        """Small turns with this case's options, whose text no other case or batch has."""
        first = self._seed - (batch + 1) * 1000
        numbers = range(first, first + count)
        return self._file((count, batch), lambda: list(map(self._small_turn, numbers)))

    def discard(self) -> None:
        """Free its disk space."""
        for file in self._files.values():
            file.path.unlink(missing_ok=True)

    @cached_property
    def _seed(self) -> int:
        return (zlib.crc32(self.case.name.encode()) + 1) << 32

    def _small_turn(self, variant: int) -> Turn:
        if self.varies:
            turns = self.wanted.workload.turns(_SMALL_SIZE, self.case.dialect, variant)
            return turns[0]
        [turn] = _OTHER_TEXT.turns(_SMALL_SIZE, self.case.dialect, variant)
        return replace(turn, stream_tools=self._stream_tools, recover=self._recover)

    def _file(
        self, key: Hashable, turns: Callable[[], Sequence[Turn]], replay: bool = False
    ) -> CaseFile:
        with self._building:
            if key not in self._files:
                path = self._workspace.new_path(".json")
                self._files[key] = write_case(path, turns(), self._cutting, replay)
            return self._files[key]
