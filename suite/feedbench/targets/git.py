"""Reads git repositories. Nothing here writes to one, not even to refresh its index."""

import os
import shutil
import subprocess
from pathlib import Path

from feedbench.errors import InputError


class Repository:
    def __init__(self, top: Path) -> None:
        self.top = top

    @classmethod
    def holding(cls, folder: Path) -> "Repository | None":
        if not shutil.which("git"):
            return None
        top = cls(folder).maybe("rev-parse", "--show-toplevel")
        return cls(Path(top).resolve()) if top else None

    def run(self, *arguments: str, feed: bytes = b"") -> bytes:
        done = subprocess.run(
            ["git", "--no-optional-locks", "--literal-pathspecs", *arguments],
            cwd=self.top,
            input=feed,
            capture_output=True,
        )
        if done.returncode:
            reason = " ".join(done.stderr.decode(errors="replace").split())
            raise InputError(f"git {arguments[0]} failed: {reason}")
        return done.stdout

    def text(self, *arguments: str) -> str:
        return os.fsdecode(self.run(*arguments)).rstrip("\n")

    def maybe(self, *arguments: str) -> str | None:
        try:
            return self.text(*arguments)
        except InputError:
            return None

    def commit(self, ref: str) -> str | None:
        return self.maybe("rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")

    @property
    def shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def is_edited(self, folder: Path) -> bool:
        return bool(self.run("status", "--porcelain", "--untracked-files=normal", str(folder)))

    def advice_for_missing(self, ref: str) -> str:
        """How to get a ref that this clone lacks, if that is why it is missing."""
        if self.commit(f"origin/{ref}"):
            return f"; did you mean origin/{ref}?"
        if self.shallow:
            everything = "'+refs/heads/*:refs/remotes/origin/*'"
            return f"; this clone is shallow, so try: git fetch --unshallow origin {everything}"
        return ""
