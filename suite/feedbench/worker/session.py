"""A worker's state: its target's adapter, and the case at hand."""

import hashlib
import json
import sys
from collections.abc import Mapping
from typing import Any

from feedbench.worker import loading
from feedbench.worker.adapters import Adapter
from feedbench.worker.cases import CaseData


class Session:
    source: loading.Source
    adapter: Adapter
    files_at_import: dict[str, str]

    def __init__(self) -> None:
        self._cases: dict[str, CaseData] = {}

    def case(self, path: str) -> CaseData:
        """The case in this file. Only the latest is kept, since one may be very large."""
        if path not in self._cases:
            self._cases.clear()
            with open(path, encoding="utf-8") as file:
                self._cases[path] = json.load(file)
        return self._cases[path]


def load(session: Session, source: loading.Source) -> None:
    """Import the target."""
    session.source = source
    session.adapter = loading.load_adapter(source)
    session.files_at_import = loading.own_files(source)


def describe(session: Session) -> dict[str, Any]:
    """What is being measured, as `sampling.records.Build` holds it. Ask after the parses."""
    import platform

    source = session.source
    loading.prove_origin(source)
    package = sys.modules.get(source["package"] or "")
    return {
        "python": f"{platform.python_implementation()} {platform.python_version()}",
        "version": str(getattr(package, "__version__", "")),
        "source_hash": _hash(loading.own_files(source) | loading.adapter_file()),
        "import_hash": _hash(session.files_at_import),
        "dependencies": loading.dependency_versions(source),
        "stand_ins": list(session.adapter.stand_ins),
        "whole_tags": session.adapter.whole_tags,
        "dialects": list(session.adapter.dialects),
    }


def imported_files(session: Session) -> list[str]:
    return sorted(loading.own_files(session.source))


def dependencies(session: Session) -> list[str]:
    return loading.dependencies(session.source)


def _hash(files: Mapping[str, str]) -> str:
    digest = hashlib.sha256()
    for name, path in sorted(files.items()):
        with open(path, "rb") as file:  # a Windows checkout must hash as a Linux one does
            digest.update(name.encode() + b"\0" + file.read().replace(b"\r\n", b"\n") + b"\0")
    return digest.hexdigest()
