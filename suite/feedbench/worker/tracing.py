"""Finds which of a target's lines a timed parse would run.

A line outside any function runs at import, whatever is parsed. It therefore counts only if the
parse uses what it defines: the constant, the class or the imported name.
"""

import linecache
import os
import re
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from inspect import CO_OPTIMIZED
from types import FrameType, ModuleType
from typing import Any, TypedDict

from feedbench.errors import UnsupportedError
from feedbench.worker import loading, timing
from feedbench.worker.cases import requests
from feedbench.worker.outlines import Statement, outline
from feedbench.worker.session import Session

# Unrelated constants of these types may be one object, so they are told apart by name.
_SHARED_TYPES = (bool, int, float, str, bytes, type(None))

Names = Mapping[str, Any]  # a module's globals


class Traced(TypedDict):
    """Files are paths from the target's root. Lines are given only for the files asked about."""

    ran: dict[str, list[int]]
    set_up: dict[str, list[int]]  # run by the warm-up, or before a request's timing starts
    entered: list[str]  # every file with a function that either of those ran
    raised: bool


def trace(session: Session, case: str, warm_up: str | None, files: list[str]) -> Traced:
    """What only a process's first request runs is never timed, so a warm-up counts as set-up."""
    root = f"{session.source['root']}{os.sep}"
    setting_up, parsing = _Recorder(root), _Recorder(root)
    if warm_up:
        _serve(session, warm_up, setting_up, setting_up)
    raised = not _serve(session, case, setting_up, parsing)
    modules = _modules_under(root)
    asked = {_from_root(path, root): (path, names) for path, names in modules.items()}
    asked = {file: asked[file] for file in files if file in asked}
    entered = setting_up.lines.keys() | parsing.lines.keys()
    return {
        "ran": parsing.lines_run(asked, modules),
        "set_up": setting_up.lines_run(asked, modules),
        "entered": [_from_root(path, root) for path in entered],
        "raised": raised,
    }


def loaded_files(session: Session) -> tuple[list[str], list[str]]:
    """The target's files that its import loaded, and those that requests have loaded since."""
    at_import = session.files_at_import.keys()
    return list(at_import), list(loading.own_files(session.source).keys() - at_import)


def code_lines(session: Session, files: list[str]) -> dict[str, list[tuple[int, str]]]:
    """Each file's lines of code, each with its function's name, or "" outside any function."""
    root = session.source["root"] or ""
    return {
        file: [
            (line, statement.function)
            for statement in outline(os.path.join(root, *file.split("/")))
            for line in statement.lines
        ]
        for file in files
    }


def _serve(session: Session, case: str, setting_up: "_Recorder", parsing: "_Recorder") -> bool:
    """False if the parser raised. The lines that ran until then still count."""
    data = session.case(case)
    prepared = requests(session.adapter, data)
    try:
        for _ in data["turns"]:
            with setting_up.watching():
                request = next(prepared)
            timing.set_aside_heap()
            with parsing.watching():
                timing.serve(session.adapter, request, [])
    except UnsupportedError:
        raise
    except Exception:
        return False
    return True


class _Recorder:
    """The lines run in functions under `root`, and the objects that those were called with."""

    def __init__(self, root: str) -> None:
        self.lines: dict[str, set[int]] = defaultdict(set)
        self._root = root
        self._arguments: set[Hashable] = set()
        self._classes: set[type] = set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        sys.settrace(self._on_call)
        try:
            yield
        finally:
            sys.settrace(None)

    def lines_run(
        self, asked: Mapping[str, tuple[str, Names]], modules: Mapping[str, Names]
    ) -> dict[str, list[int]]:
        used = self._objects_used(modules)
        found = {}
        for file, (path, names) in asked.items():
            seen = self.lines.get(path, set())
            read = {name for line in seen for name in _words(path, line)}
            live = read | {name for name, value in names.items() if _key(name, value) in used}
            if lines := list(_lines_run(outline(path), seen, read, live, names)):
                found[file] = lines
        return found

    def _on_call(self, frame: FrameType, *_: object) -> Any:
        code = frame.f_code
        # Only functions are optimized; the rest are the bodies of modules and classes.
        if not (code.co_filename.startswith(self._root) and code.co_flags & CO_OPTIMIZED):
            return None
        for name, value in frame.f_locals.items():
            self._arguments.add(_key(name, value))
            self._classes.add(value if issubclass(type(value), type) else type(value))
        seen = self.lines[code.co_filename].add

        def on_line(frame: FrameType, *_: object) -> Any:
            seen(frame.f_lineno)
            return on_line

        return on_line

    def _objects_used(self, modules: Mapping[str, Names]) -> set[Hashable]:
        used = self._arguments | {id(base) for each in self._classes for base in each.__mro__}
        for path, lines in self.lines.items():
            for line in lines:
                spaces = [modules.get(path, {})]
                for name in _words(path, line):  # in order, so `module.NAME` is found too
                    for value in [space[name] for space in spaces if name in space]:
                        used.add(_key(name, value))
                        spaces += [vars(value)] if type(value) is ModuleType else []
        return used


def _lines_run(
    statements: list[Statement], seen: set[int], read: set[str], live: set[str], names: Names
) -> Iterator[int]:
    """`read` holds the names on the lines seen. `live` adds those that other files used."""
    for statement in reversed(statements):  # a constant is made from those above it
        if statement.defines & live or statement.imports & read:
            yield from statement.lines
            # A dictionary may list every dialect's parser, and using it is not using them all.
            if not any(type(names.get(name)) is dict for name in statement.defines):
                read |= statement.reads
                live |= statement.reads
        elif not seen.isdisjoint(statement.body):
            yield from statement.lines
        elif not seen.isdisjoint(statement.lines):
            yield from statement.lines - (statement.compiled - seen)


def _key(name: str, value: object) -> Hashable:
    return (name, id(value)) if type(value) in _SHARED_TYPES else id(value)


@cache
def _words(path: str, line: int) -> list[str]:
    return re.findall(r"\w+", linecache.getline(path, line or 0))


def _modules_under(root: str) -> dict[str, Names]:
    # Not getattr on the module's attributes: a lazy one would import on it.
    spaces = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
    return {
        path: names for names in spaces if (path := str(names.get("__file__"))).startswith(root)
    }


def _from_root(path: str, root: str) -> str:
    return path.removeprefix(root).replace(os.sep, "/")
