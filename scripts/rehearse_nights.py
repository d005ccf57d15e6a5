"""Rehearses thirty nights against a bare repository, and checks what each of them found.

    python scripts/dev.py python scripts/rehearse_nights.py results/rehearsal

A step is planted, left for some nights and fixed. Then a creep begins, too slow for any one night
to see, until the anchor is moved. Each night runs in a fresh clone, as on a hosted runner.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from feedbench.targets import rescan_cursor

NIGHTS = range(1, 31)
IDLE, STEP, FIX, CREEP, ACCEPT = 4, 7, 11, 15, 27  # the night on which each happens
STEP_SIZE, CREEP_SIZE = 1.25, 1.008
CREEP_SHOWS = CREEP + 7  # by when it must: it is then three times the margin

_BRANCH = ("--branch", "history")
_OPTIONS = ("-w", "buffered", "--size", "2K", "--scale-budget", "0", "--format", "json")
_AUTHOR = ("-c", "user.name=Rehearsal", "-c", "user.email=rehearsal@example.invalid")
# Nearly all of its time is this hashing, so the planted changes are of a known size.
_PARSER = """
import hashlib

class OutputParser(Cursor):
    def finish(self, reason=None):
        hashlib.pbkdf2_hmac("sha256", b"", b"", {work})
        return super().finish(reason)
"""


def git(folder: Path, *words: str) -> str:
    done = subprocess.run(["git", *words], cwd=folder, capture_output=True, text=True, check=True)
    return done.stdout.strip()


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.culprit = ""
        self._source = folder / "source"
        (folder / "source" / "serve").mkdir(parents=True)
        git(self._source, "init", "-b", "main")
        git(self._source, "init", "--bare", "-b", "main", "../origin.git")

    def work_a_day(self, night: int) -> None:
        if night == IDLE:
            return
        self._commit(night - 1, f"Start day {night}")
        changed = self._commit(night, f"Work on day {night}")
        self._commit(night, f"End day {night}")
        git(self._source, "push", "../origin.git", "main")
        if night == STEP:
            self.culprit = changed

    def run(self, night: int) -> tuple[int, dict[str, Any]]:
        git(self.folder, "clone", "origin.git", clone := f"night-{night}")
        anchor = ("--anchor", "HEAD") if night == ACCEPT else ()
        done = self.feedbench(clone, "nightly", "--night", str(night), *_OPTIONS, *anchor)
        return done.returncode, json.loads(done.stdout)["cases"][0]

    def feedbench(self, clone: str, *words: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", "feedbench", *words, *_BRANCH]
        done = subprocess.run(command, cwd=self.folder / clone, capture_output=True, text=True)
        if done.returncode > 1 or not done.stdout:
            sys.exit(done.stderr)
        return done

    def _commit(self, night: int, subject: str) -> str:
        step = STEP_SIZE if STEP <= night < FIX else 1
        creep = CREEP_SIZE ** max(min(night + 1, ACCEPT) - CREEP, 0)
        parser = _PARSER.format(work=round(5000 * step * creep))
        text = f"{Path(rescan_cursor.__file__).read_text(encoding='utf-8')}{parser}# {subject}\n"
        (self._source / "serve" / "frontend.py").write_text(text, encoding="utf-8")
        git(self._source, "add", ".")
        git(self._source, *_AUTHOR, "commit", "-m", subject)
        return git(self._source, "rev-parse", "HEAD")


def allowed(night: int) -> set[str | None]:
    if STEP <= night < FIX:
        return {"step"}
    if CREEP < night < CREEP_SHOWS:
        return {None, "creep"}
    return {"creep"} if CREEP_SHOWS <= night < ACCEPT else {None}


def main() -> int:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path, help="a new folder for the repositories and site")
    folder = arguments.parse_args().folder
    if folder.exists():
        arguments.error(f"{folder} exists already")
    project, began, surprises = Project(folder), time.monotonic(), 0
    print("night  exit  last night  anchor  regression")
    for night in NIGHTS:
        project.work_a_day(night)
        code, case = project.run(night)
        kind = case["regression"]
        right = kind in allowed(night) and code == bool(kind)
        right &= case["suspects"] == (project.culprit if kind == "step" else "")
        surprises += not right
        step, drift = (f"{r - 1:+.1%}" if r else "" for r in (case["step_ratio"], case["ratio"]))
        found = f"{kind or ''} {case['suspects'][:10]} {'' if right else 'UNEXPECTED'}"
        print(f"{night:5}  {code:4}  {step:>10}  {drift:>6}  {found}".rstrip(), flush=True)
    project.feedbench(f"night-{NIGHTS[-1]}", "history", "--out", "../site")
    print(f"{surprises} surprises in {time.monotonic() - began:.0f} s. See {folder / 'site'}")
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
