import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from feedbench.errors import InputError
from feedbench.jobs.history import JOB, branch
from feedbench.jobs.history.branch import BranchHistory
from feedbench.jobs.history.folder import FolderHistory
from feedbench.jobs.history.links import repository_url
from feedbench.jobs.history.model import Site
from feedbench.report.publishing import write_document
from feedbench.targets.git import Repository
from support import GitRepository, write


def on_branch(clone, name="history"):
    return BranchHistory(Repository(clone.folder), "origin", name)


def test_jobs_that_push_together_lose_nothing(clone, night, tmp_path):
    jobs = [GitRepository(tmp_path / f"runner {number}") for number in range(4)]
    for job in jobs:
        job.git("remote", "add", "origin", tmp_path / "origin.git")
    nights = [night(day) for day in range(1, 9)]

    def two_nights(number):
        for each in nights[number::4]:
            on_branch(jobs[number]).append(each)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(two_nights, range(4)))
    assert on_branch(clone).read() == nights
    log = clone.git("--git-dir", "../origin.git", "log", "--format=", "--name-status", "history")
    assert [line[0] for line in log.splitlines()] == ["A"] * 8
    clone.git("--git-dir", "../origin.git", "fsck", "--strict")


def test_the_clone_is_left_as_it_was(clone, night):
    write(clone.folder / "kept.txt", "one")
    clone.commit()
    write(clone.folder / "staged.txt", "two")
    clone.git("add", "staged.txt")
    write(clone.folder / "kept.txt", "three")

    def state():
        index = (clone.folder / ".git" / "index").read_bytes()
        status = clone.git("--no-optional-locks", "status", "--porcelain=2", "--branch")
        return index, status, clone.git("branch", "-v")

    before = state()
    on_branch(clone).append(night(1))
    assert on_branch(clone).read() == [night(1)]
    assert state() == before


def test_a_branch_of_code_is_never_written_to(clone, night):
    write(clone.folder / "code.py", "")
    tip = clone.commit()
    clone.git("push", "origin", "main")
    with pytest.raises(InputError, match="main holds something other than history"):
        on_branch(clone, "main").append(night(1))
    assert clone.git("ls-remote", "origin", "main").startswith(tip)


def test_a_remote_that_refuses_is_reported(clone, night, tmp_path, monkeypatch):
    monkeypatch.setattr(branch, "_PAUSE_SECONDS", 0)
    hook = write(tmp_path / "origin.git/hooks/pre-receive", "#!/bin/sh\necho read only\nexit 1\n")
    hook.chmod(0o755)
    with pytest.raises(InputError, match=r"git push failed.*read only"):
        on_branch(clone).append(night(1))


def test_a_remote_that_is_not_there_is_not_an_empty_history(clone):
    with pytest.raises(InputError, match="git ls-remote failed"):
        BranchHistory(Repository(clone.folder), "elsewhere", "history").read()


def test_twins_in_a_folder_are_both_kept(tmp_path, night):
    history = FolderHistory(tmp_path)
    history.append(night(1))
    history.append(night(1))
    assert history.read() == [night(1)] * 2


@pytest.mark.parametrize(
    ("text", "message"), [("{", "x.json is damaged"), ('{"format": 99}', "newer feedbench")]
)
def test_an_unreadable_night_is_named(tmp_path, text, message):
    write(tmp_path / "nights" / "x.json", text)
    with pytest.raises(InputError, match=message):
        FolderHistory(tmp_path).read()


@pytest.mark.parametrize(
    ("remote", "url"),
    [
        ("https://example.invalid/a/b.git", "https://example.invalid/a/b"),
        ("https://user:token@example.invalid/a/b/", "https://example.invalid/a/b"),
        ("git@example.invalid:a/b.git", "https://example.invalid/a/b"),
        ("ssh://git@example.invalid:2222/a/b", "https://example.invalid/a/b"),
        (sys.prefix, None),
    ],
)
def test_links_come_from_the_remote_without_its_secrets(clone, remote, url):
    clone.git("remote", "set-url", "origin", remote)
    assert repository_url(None, Repository(clone.folder), "origin") == url


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_someone_elses_history_cannot_lead_a_write_outside_it(clone, night, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (clone.folder / "nights").symlink_to(outside)
    clone.commit()
    clone.git("push", "origin", "HEAD:history")
    for history in (FolderHistory(clone.folder), on_branch(clone)):
        with pytest.raises(InputError):
            history.read()
        with pytest.raises(InputError):
            history.append(night(1))
    assert not list(outside.iterdir())


def test_names_in_a_night_stay_inside_the_history_and_the_site(night, tmp_path):
    history = FolderHistory(tmp_path / "inner" / "history")
    history.append(night(1, "../../x", workload="../../y", name="../../z"))
    write_document(tmp_path / "inner" / "site", JOB.document(Site(history.read())))
    tops = {file.relative_to(tmp_path).parts[:2] for file in tmp_path.rglob("*.*")}
    assert tops == {("inner", "history"), ("inner", "site")}
