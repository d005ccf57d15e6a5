"""Keeps a search's measurements until it ends, so that the same call can take it up again.

The search is a function of its measurements, so replaying them leads it to where it stopped.
"""

import contextlib
import hashlib
from collections.abc import Sequence

import msgspec
import platformdirs

from feedbench.result.folder import write_whole
from feedbench.result.model import Result


class Journal:
    def __init__(self, search: object) -> None:
        """`search` is all that tells this search from another."""
        name = hashlib.sha256(msgspec.json.encode(search)).hexdigest()[:32]
        self._file = platformdirs.user_cache_path("feedbench") / "bisect" / f"{name}.json"
        self._done: list[Result] = []
        self.waiting: list[Result] = []
        with contextlib.suppress(OSError, msgspec.DecodeError):  # then it starts afresh
            self.waiting = msgspec.json.decode(self._file.read_bytes(), type=list[Result])

    def replay(self, commits: Sequence[str]) -> Result | None:
        """The next stored measurement, if it is of these commits."""
        if self.waiting and [target.label for target in self.waiting[0].targets] == list(commits):
            self._done.append(self.waiting.pop(0))
            return self._done[-1]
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
