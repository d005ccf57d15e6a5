import pytest

from feedbench import commands


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    """The one line with which a command is refused. It runs in this process, which is quicker."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["feedbench", *map(str, arguments)])
        code, printed = commands._run(), capsys.readouterr()
        assert (code, printed.out) == (2, ""), printed.err
        [line] = printed.err.splitlines()
        return line

    return run
