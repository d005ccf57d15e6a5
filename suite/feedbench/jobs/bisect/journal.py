"""Keeps a search's measurements until it ends, so that the same call can take it up again.

The search is a function of its measurements, so replaying them leads it to where it stopped.
"""

import contextlib
import hashlib
from collections.abc import Sequence

import msgspec
import platformdirs

from feedbench.jobs.bisect.goal import asked_name
from feedbench.result.folder import write_whole
from feedbench.result.model import Result
from feedbench.sampling.records import Case


class Journal:
    def __init__(self, search: object) -> None:
        """`search` holds everything that identifies this search, and names its file."""
        name = hashlib.sha256(msgspec.json.encode(search)).hexdigest()[:32]
        self._file = platformdirs.user_cache_path("feedbench") / "bisect" / f"{name}.json"
        self._done: list[Result] = []
        self.waiting: list[Result] = []
        with contextlib.suppress(OSError, msgspec.DecodeError):  # then it starts afresh
            self.waiting = msgspec.json.decode(self._file.read_bytes(), type=list[Result])

    def replay(self, commits: Sequence[str], cases: Sequence[Case]) -> Result | None:
        """The next stored measurement, if it is of these commits and cases."""
        for stored in self.waiting[:1]:
            same_cases = list(map(asked_name, stored.cases)) == [case.name for case in cases]
            if same_cases and [target.label for target in stored.targets] == list(commits):
                self._done.append(self.waiting.pop(0))
                return stored
        self.waiting.clear()
        return None

    def add(self, result: Result) -> None:
        self._done.append(result)
        with contextlib.suppress(OSError):  # a read-only cache need not stop the search
            self._file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(self._file, msgspec.json.encode(self._done))

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            self._file.unlink()
