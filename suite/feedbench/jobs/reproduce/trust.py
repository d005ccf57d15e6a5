"""What a stored result may use without the user's word: what the current repository tracks.

Lying inside its folder is not enough, since that is where a downloaded result gets unpacked.
"""

from pathlib import Path, PureWindowsPath

from feedbench.targets.git import Repository


def tracked(repository: Repository | None, name: str) -> Path | None:
    """The file or folder of this name, seen from the current folder or else from the top."""
    # Merely to look at a network path, Windows would sign in to its host.
    if not repository or not name.isprintable() or PureWindowsPath(name).anchor:
        return None
    paths = [Path.cwd() / name, repository.top / name]
    return next((path.resolve() for path in paths if is_tracked(repository, path)), None)


def is_tracked(repository: Repository, path: Path) -> bool:
    """A tracked link may lead anywhere, so what it leads to must be tracked too."""
    return repository.tracks(path) and repository.tracks(path.resolve())
