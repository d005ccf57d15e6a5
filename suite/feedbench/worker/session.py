"""A worker's state: its target's adapter, and the case at hand."""

import gc
import hashlib
import json
import sys
from typing import Any, TypedDict

from feedbench.errors import UnsupportedError
from feedbench.worker.adapters import Adapter, Options
from feedbench.worker.answers import Answer
from feedbench.worker.loading import Source, load_adapter, own_files


class TurnData(TypedDict):
    chunks: list[str]
    options: Options
    answer: Answer


class CaseData(TypedDict):
    """A case as its file holds it."""

    turns: list[TurnData]
    answer_hash: str
    needs_streaming: bool
    whole_tags: bool
    replay: bool  # recorded output: only its calls are known, and no parser reads them all


#: An output's hash, its first difference from the answer, and a replay's misread turns.
Checked = tuple[str, str | None, list[int]]


class Session:
    adapter: Adapter
    last_check: tuple[bytes, Checked] | None = None

    def __init__(self, source: Source) -> None:
        self.source = source
        self._cases: dict[str, CaseData] = {}

    def case(self, path: str) -> CaseData:
        """The case in this file. Only the latest is kept, since one may be very large."""
        if path not in self._cases:
            self._cases.clear()
            with open(path, encoding="utf-8") as file:
                self._cases[path] = self._supported(json.load(file))
        return self._cases[path]

    def _supported(self, case: CaseData) -> CaseData:
        adapter = self.adapter
        for turn in case["turns"]:
            options = turn["options"]
            if case["replay"] and "recover" not in adapter.switches:
                options["recover"] = False
            for switch, value in options.items():
                if value is True and switch not in adapter.switches:
                    raise UnsupportedError(f"it has no {switch} option")
        if case["needs_streaming"] and not adapter.streams:
            raise UnsupportedError("it does not stream arguments")
        if adapter.whole_tags and not case["whole_tags"]:
            raise UnsupportedError("it needs chunks that keep tags whole, such as --chunk tags:16")
        return case


def load(session: Session) -> None:
    """Import the target."""
    session.adapter = load_adapter(session.source)
    gc.freeze()  # or each collection between parses would walk all that a large import made


def describe(session: Session) -> dict[str, Any]:
    """What is being measured, as `sampling.records.Build` holds it."""
    import platform

    files = own_files(session.source)
    digest = hashlib.sha256()
    for name, path in sorted(files.items()):
        with open(path, "rb") as file:  # a Windows checkout must hash as a Linux one does
            digest.update(name.encode() + b"\0" + file.read().replace(b"\r\n", b"\n") + b"\0")
    package = sys.modules.get(session.source["package"] or "")
    return {
        "python": f"{platform.python_implementation()} {platform.python_version()}",
        "version": str(getattr(package, "__version__", "")),
        "source_hash": digest.hexdigest(),
        "streams": session.adapter.streams,
    }


def imported_files(session: Session) -> list[str]:
    return sorted(own_files(session.source))
