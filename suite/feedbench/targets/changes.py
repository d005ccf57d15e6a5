"""The lines of Python in which two frozen targets differ."""

import difflib
from collections.abc import Iterable

from feedbench.targets.model import Target

Lines = dict[str, set[int]]  # numbered from 1, by path from the root with forward slashes


def changed_lines(
    baseline: Target, candidate: Target, files: Iterable[str] | None = None
) -> tuple[Lines, Lines]:
    """The baseline's lines that the candidate lacks, and the candidate's that are new.

    Naming the `files` that matter saves comparing the rest of a large project.
    """
    removed: Lines = {}
    added: Lines = {}
    for path in _modules(baseline) | _modules(candidate) if files is None else set(files):
        old, new = _lines(baseline, path), _lines(candidate, path)
        if old == new:
            continue
        blocks = difflib.SequenceMatcher(None, old, new).get_matching_blocks()
        old_kept = {block.a + n for block in blocks for n in range(block.size)}
        new_kept = {block.b + n for block in blocks for n in range(block.size)}
        for side, lines, kept in ((removed, old, old_kept), (added, new, new_kept)):
            if changed := {index + 1 for index in range(len(lines)) if index not in kept}:
                side[path] = changed
    return removed, added


def _modules(target: Target) -> set[str]:
    assert target.root
    return {file.relative_to(target.root).as_posix() for file in target.root.rglob("*.py")}


def _lines(target: Target, path: str) -> list[bytes]:
    """Without their endings, which a checkout on Windows has and a commit has not."""
    assert target.root
    file = target.root / path
    return file.read_bytes().splitlines() if file.is_file() else []
