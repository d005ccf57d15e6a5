"""What a run leaves on the machine, and what it says about it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from feedbench.targets.workspace import Workspace
from support import QUICK, GitRepository, on_finish, strata, wait_for, write

HOLD = """
import sys
from feedbench.targets.workspace import Workspace
with Workspace() as workspace:
    mirror = workspace.bytecode / workspace.folder.relative_to(workspace.folder.anchor)
    for folder in (workspace.new_path(), mirror):
        folder.mkdir(parents=True)
        print(folder, flush=True)
    sys.stdin.read()
"""


def test_a_later_run_clears_up_after_a_killed_one_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    env = os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(tmp_path))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": env}
    users = [write(tmp_path / name, "mine") for name in ("feedbench-a/notes", "feedbench-a.lock")]

    def cleared(folders):
        with Workspace():
            return [not folder.exists() for folder in folders]

    with subprocess.Popen([sys.executable, "-c", HOLD], **pipes) as run:
        copy, mirror = (Path(run.stdout.readline().strip()) for _ in range(2))
        orphan = write(mirror.with_name("feedbench-rebooted") / "old.pyc", "")
        assert cleared([copy, mirror, orphan]) == [False, False, True]
        run.kill()
    wait_for(lambda: all(cleared([copy, mirror])), seconds=10)
    assert sorted(tmp_path.rglob("*")) == sorted([*users, users[0].parent])


@pytest.mark.parametrize(
    ("message", "public"),
    [
        ("no file /srv/acme/models/x.json here", "no file .../x.json here"),
        ("denied: '/mnt/Jo Ann Doe/my data/x.json'", "denied: '.../x.json'"),
        ("path=/opt/a/b:/usr/c/d", "path=.../b:.../d"),
        (r"in D:\Users\Jo Doe\x.py, line 3", "in .../x.py, line 3"),
        (r"'D:\\Users\\jo\\x.py' or \\server\share\y", "'.../x.py' or .../y"),
        ("see file:///srv/jo/x.html", "see .../x.html"),
        ("got '</parameter></function>' for a/b/c, 1/2", None),
        (r"'\\n\\n' from https://example.invalid/a/b", None),
    ],
)
def test_a_message_loses_every_absolute_path(message, public):
    with Workspace() as workspace:
        assert workspace.anonymous(message) == (public or message)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such names")
def test_names_that_are_not_utf_8(feedbench, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    project = GitRepository(strata(tmp_path / name))
    write(project.folder / "serve" / f"{name}.txt", "")
    strata(project.folder / name, on_finish(f"raise OSError({name!r})"))
    project.commit()
    scratch = write(project.folder / "scratch" / ".gitignore", "*").parent
    where = {"cwd": project.folder, "env": {"TMPDIR": str(scratch)}}
    done = feedbench("compare", "main", name, *QUICK, "--out", f"{name}.out", exits=3, **where)
    assert r"caf\xe9" in done.stdout
    assert r"caf\xe9" in feedbench("report", f"{name}.out", **where).stdout
