"""A repository's commits as targets, each frozen once."""

import contextlib
from dataclasses import replace

from msgspec import structs

from feedbench.errors import InputError
from feedbench.targets.git import Repository
from feedbench.targets.model import Target
from feedbench.targets.resolve import resolve_commit
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace


class Commits:
    """Commits are full hashes. One that the clone lacks is asked of `remote`, if there is one."""

    def __init__(
        self, repository: Repository, spec: Spec, workspace: Workspace, remote: str | None = None
    ) -> None:
        self.repository = repository
        self.spec = spec
        self._workspace = workspace
        self._remote = remote
        self._outcomes: dict[str, Target | InputError] = {}

    def target(self, commit: str, label: str | None = None) -> Target:
        """Labelled by its hash by default. Raises InputError if it is gone or has no parser."""
        if commit not in self._outcomes:
            try:
                self._outcomes[commit] = self._freeze(commit)
            except InputError as error:
                self._outcomes[commit] = error
        target = self._outcomes[commit]
        if isinstance(target, InputError):
            raise target
        return replace(target, identity=structs.replace(target.identity, label=label or commit))

    def usable(self, commit: str) -> bool:
        """A rewritten branch may have dropped it, or the parser may have been elsewhere then."""
        with contextlib.suppress(InputError):
            self.target(commit)
            return True
        return False

    def _freeze(self, commit: str) -> Target:
        if self._remote:  # it may have the commit on no branch
            self.repository.fetch(self._remote, commit)
        spec = replace(self.spec, what=commit)
        return resolve_commit(spec, self.repository, commit, self._workspace)
