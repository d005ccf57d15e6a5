"""What a stored result may use unless the user names more.

It may read what the current repository tracks. It may run only the parser, and what the project
configures: that a script is tracked does not make it safe to start. Lying inside the repository's
folder counts for nothing, since that is where a download gets unpacked.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath

from feedbench.targets.git import Repository


@dataclass(frozen=True)
class Trusted:
    """The repository, and what the user or the project's settings name."""

    repository: Repository | None
    workloads: Sequence[str] = ()
    entries: Sequence[str] = ()
    adapters: Sequence[str] = ()
    corpus: str | None = None
    tokenizer: str | None = None

    def tracked(self, name: str) -> Path | None:
        """The file or folder of this name, seen from the current folder or else from the top."""
        # Merely to look at a network path, Windows would sign in to its host.
        if not self.repository or not name.isprintable() or PureWindowsPath(name).anchor:
            return None
        paths = [Path.cwd() / name, self.repository.top / name]
        return next((path.resolve() for path in paths if self.tracks(path)), None)

    def tracks(self, path: Path) -> bool:
        """A tracked link may lead anywhere, so what it leads to must be tracked too."""
        repository = self.repository
        return bool(repository and repository.tracks(path) and repository.tracks(path.resolve()))


def own_copy(stored: str, own: Sequence[str]) -> str | None:
    """The first of these that has the stored file's name, in whatever folder."""
    return next((each for each in own if Path(each).name == PurePosixPath(stored).name), None)
