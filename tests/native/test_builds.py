"""Building, with a build command that needs no toolchain."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest

from feedbench.errors import InputError
from feedbench.targets.resolve import resolve
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import Workspace
from support import write

PYTHON = shlex.quote(Path(sys.executable).as_posix())
BUILD = """
import pathlib, sys
with open(sys.argv[1], "a") as log:
    log.write("built\\n")
parts = [file.read_text() for file in sorted(pathlib.Path().glob("*.part"))]
if "bad" in parts:
    sys.exit("compiling\\nerror: no such thing\\n --> a.part:1:1\\ngiving up")
if "nothing" not in parts:
    pathlib.Path("out").write_text("+".join(parts))
"""


@pytest.fixture
def built(tmp_path, own_cache, monkeypatch):
    """Build a ref or the working tree: the program's text or failure, and the count of builds."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "build.py", BUILD)
    log = write(own_cache / "log", "")
    usual = f"{PYTHON} -IS build.py {shlex.quote(log.as_posix())}"

    def build(what=None, command=usual):
        with Workspace() as workspace:
            program = resolve(Spec(what, build=command, program="out"), workspace).program
            outcome = program.failure or Path(program.command[0]).read_text()
        return outcome, len(log.read_text().split())

    return build


def test_each_content_is_built_once_and_outside_the_tree(built, repository, tmp_path):
    write(tmp_path / "a.part", "one")
    first = repository.commit()
    assert built(first) == built() == built(repository.commit("Empty")) == ("one", 1)
    write(tmp_path / "a.part", "two")
    assert built() == ("two", 2)
    assert built(first) == ("one", 2)
    assert not (tmp_path / "out").exists()


def test_nothing_of_an_earlier_version_is_taken_for_this_ones(built, tmp_path):
    write(tmp_path / "a.part", "one")
    removed = write(tmp_path / "b.part", "two")
    assert built() == ("one+two", 1)
    removed.unlink()
    assert built() == ("one", 2)
    write(tmp_path / "a.part", "nothing")
    assert built() == ("it did not build: the program out is not among its files", 3)


def test_a_path_may_turn_from_a_file_into_a_folder_and_back(built, tmp_path):
    file = write(tmp_path / "notes", "")
    built()
    file.unlink()
    inner = write(file / "inner", "")
    built()
    inner.unlink()
    file.rmdir()
    write(file, "again")
    assert built() == ("", 3)


def test_other_compiler_flags_build_again(built, monkeypatch):
    built()
    monkeypatch.setenv("RUSTFLAGS", "-Copt-level=1")
    assert built()[1] == 2


def test_cargos_own_output_is_no_source(built, tmp_path):
    built()
    write(tmp_path / "target" / "CACHEDIR.TAG", "")
    write(tmp_path / "target" / "release" / "out", "")
    assert built()[1] == 1


def test_a_failed_build_shows_the_compilers_words(built, tmp_path, capsys):
    write(tmp_path / "a.part", "bad")
    assert built()[0] == "it did not build: error: no such thing --> a.part:1:1"
    assert "a.part:1:1\ngiving up" in capsys.readouterr().err


def test_commands_run_beside_the_settings(built, repository, tmp_path, monkeypatch):
    for name, text in {
        "feedbench.toml": "",
        "build.py": BUILD,
        "a.part": "in",
        "src/x": "",
    }.items():
        write(tmp_path / "parser" / name, text)
    monkeypatch.chdir(tmp_path / "parser" / "src")
    assert built() == ("in", 1)


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("cargo build", "the build needs cargo, which is not on PATH; install Rust"),
        ("cd parser && make", "--build runs no shell, so && has no meaning; use a script"),
        ("make 'all", "no closing quotation"),
    ],
)
def test_a_command_that_cannot_run_gets_one_line(built, monkeypatch, command, line):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "cargo" else which(name))
    with pytest.raises(InputError, match=line):
        built(command=command)
