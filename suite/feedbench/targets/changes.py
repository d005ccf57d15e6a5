"""The Python files and lines in which frozen versions of a project differ."""

import difflib
import filecmp
from collections.abc import Iterable, Sequence
from pathlib import Path

from feedbench.targets.model import Target

Lines = dict[str, set[int]]  # numbered from 1, by path from the root with forward slashes


def differing_files(targets: Sequence[Target]) -> set[str]:
    """Those that are not equal in all targets. Empty unless all are versions of one project."""
    roots = [target.root for target in targets if target.root and not target.program]
    projects = {target.identity.project for target in targets}
    if len(roots) < max(2, len(targets)) or len(projects) > 1:
        return set()
    first, *others = roots
    files = {file.relative_to(root).as_posix() for root in roots for file in root.rglob("*.py")}
    return {file for file in files if not all(_same(first / file, each / file) for each in others)}


def changed_lines(baseline: Target, candidate: Target, files: Iterable[str]) -> tuple[Lines, Lines]:
    """The baseline's lines that the candidate lacks, and the candidate's that are new."""
    removed: Lines = {}
    added: Lines = {}
    for path in files:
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


def _same(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)


def _lines(target: Target, path: str) -> list[bytes]:
    """Without their endings, which a checkout on Windows has and a commit has not."""
    assert target.root
    file = target.root / path
    return file.read_bytes().splitlines() if file.is_file() else []
