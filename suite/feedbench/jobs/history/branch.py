"""History on a branch of a remote repository. None of its files is ever written to the disk.

A push is never forced: the job that loses a race puts its file on top of the winner's.
"""

import random
import time

from feedbench.errors import InputError
from feedbench.jobs.history.folder import NIGHTS, decoded, file_name
from feedbench.jobs.nightly.model import Night
from feedbench.result import store
from feedbench.targets.git import Repository

_MOST_REFUSALS = 4  # a push that only lost a race with another job is not counted
_PAUSE_SECONDS = 0.5


class BranchHistory:
    def __init__(self, repository: Repository, remote: str, branch: str) -> None:
        self._repository = repository
        self._remote = remote
        self._branch = branch
        if not repository.is_branch_name(branch):
            raise InputError(f"{branch!r} cannot be a branch's name")

    def __str__(self) -> str:
        return f"the branch {self._branch}"

    def read(self) -> list[Night]:
        tip = self._tip()
        return decoded(self._repository.files_in(tip, NIGHTS)) if tip else []

    def append(self, night: Night) -> None:
        files = {file_name(night): store.encode(night)}
        subject = f"Add the night of {night.date} on {night.platform}, at {night.commit.short}"
        tip, refusals = self._tip(), 0
        while True:
            commit = self._repository.commit_files(tip, NIGHTS, files, subject)
            try:
                self._repository.push(self._remote, commit, self._branch)
                return
            except InputError:
                time.sleep(random.uniform(0, _PAUSE_SECONDS))
                tried, tip = tip, self._tip()
                refusals += tip == tried
                if refusals == _MOST_REFUSALS:
                    raise

    def _tip(self) -> str | None:
        """The remote's newest commit, fetched. None before the first night."""
        if tip := self._repository.remote_tip(self._remote, self._branch):
            nights = self._repository.entries(tip).get(NIGHTS)
            if not nights or nights.kind != "tree":
                raise InputError(f"{self} holds something other than history; name a new branch")
        return tip
