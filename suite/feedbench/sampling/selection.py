"""Finds the workloads that a user names: built-in ones, groups, and files of their own."""

import difflib
import re
import runpy
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from feedbench.errors import InputError
from feedbench.sampling.reach.model import Repeat
from feedbench_workloads import WORKLOADS, Workload
from feedbench_workloads.dialects import DIALECTS

GROUPS = list(dict.fromkeys(workload.group for workload in WORKLOADS.values()))


def select_workloads(names: Sequence[str], skip: Sequence[str] = ()) -> list[Workload]:
    chosen: dict[str, Workload] = {}
    for name in names:
        for workload in _own_workloads(Path(name)) if name.endswith(".py") else _built_in(name):
            if chosen.setdefault(workload.name, workload) is not workload:
                raise InputError(f"two workloads are named {workload.name}")
    skipped = {name for name, dialect in _skipped(skip, chosen) if dialect is None}
    if chosen and skipped >= chosen.keys():
        raise InputError("--skip leaves no workload")
    return [workload for name, workload in chosen.items() if name not in skipped]


def skipped_in_one_dialect(skip: Sequence[str], chosen: Sequence[Workload]) -> set[tuple[str, str]]:
    """The workloads and dialects that `skip` names as WORKLOAD/DIALECT."""
    names = [workload.name for workload in chosen]
    return {(name, dialect) for name, dialect in _skipped(skip, names) if dialect}


def skip_word(repeat: Repeat) -> str:
    return f"{repeat.workload}/{repeat.dialect}"


def select_dialects(names: Sequence[str]) -> list[str]:
    for name in names:
        if name != "all" and name not in DIALECTS:
            raise InputError(f"unknown dialect {name!r}; they are {', '.join(DIALECTS)} and all")
    return [name for name in DIALECTS if name in names or "all" in names]


def _skipped(skip: Sequence[str], chosen: Collection[str]) -> Iterator[tuple[str, str | None]]:
    """A name that is not among the chosen is looked up all the same, for it may be misspelt."""
    for word in skip:
        name, dialect = word, None
        if word not in chosen and "/" in word:
            name, dialect = word.rsplit("/", 1)
        for workload in [name] if name in chosen else [each.name for each in _built_in(name)]:
            for each in [None] if dialect is None else select_dialects([dialect]):
                yield workload, each


def _built_in(name: str) -> list[Workload]:
    if found := [w for w in WORKLOADS.values() if name in (w.name, w.group, "all")]:
        return found
    close = difflib.get_close_matches(name, [*WORKLOADS, *GROUPS], n=1)
    advice = f"did you mean {close[0]}?" if close else "`feedbench list` shows them"
    raise InputError(f"unknown workload {name!r}; {advice}")


def _own_workloads(file: Path) -> list[Workload]:
    try:
        found = runpy.run_path(str(file)).get("WORKLOADS")
    except Exception as error:
        raise InputError(f"cannot load {file}: {type(error).__name__}: {error}") from error
    if not (found and isinstance(found, list) and all(isinstance(w, Workload) for w in found)):
        raise InputError(f"{file} must define WORKLOADS, a list of Workload objects")
    for workload in found:
        if not re.fullmatch(r"\S([^\n\r]*\S)?", str(workload.name)):
            raise InputError(f"{file}: {workload.name!r} cannot be a workload's name")
    return found
