import os
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from support import write

PROJECT = Path(__file__).parents[2]
WORKFLOWS = sorted((PROJECT / ".github" / "workflows").glob("*.yml"))


def documented_workflows(folder):
    blocks = (PROJECT / "docs" / "nightly.md").read_text(encoding="utf-8").split("```yaml\n")[1:]
    return [write(folder / f"{n}.yml", block.split("```")[0]) for n, block in enumerate(blocks)]


def test_the_workflows_and_the_manuals_pass_actionlint(tmp_path):
    if not (actionlint := shutil.which("actionlint")):
        pytest.skip("actionlint is not on PATH")
    files = [*WORKFLOWS, *documented_workflows(tmp_path)]
    assert len(files) > len(WORKFLOWS) > 0
    done = subprocess.run([actionlint, *files], cwd=PROJECT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr


def test_nothing_that_a_fork_can_start_may_write():
    texts = [file.read_text(encoding="utf-8") for file in WORKFLOWS]
    forks = [text for text in texts if "pull_request" in text]
    assert forks
    for text in forks:
        assert "\npermissions:\n  contents: read\n" in text
        assert not any(risk in text for risk in (": write", "pull_request_target", "secrets."))


@pytest.mark.skipif(sys.platform == "win32", reason="bash on PATH may be the Linux subsystem's")
def test_the_action_passes_words_as_text_and_keeps_the_exit_code(tmp_path):
    script = textwrap.dedent((PROJECT / "action.yml").read_text().split("run: |\n")[1])
    echo = "import shlex, sys; print(shlex.join(sys.argv[1:])); sys.exit(3)"
    write(tmp_path / "the action" / "scripts" / "dev.py", echo)
    env = os.environ | {
        "ARGUMENTS": "compare 'a b'\n  $HOME; *",
        "PYTHON": sys.executable,
        "FEEDBENCH": str(tmp_path / "the action"),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
    }
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], env=env, cwd=tmp_path)
    assert done.returncode == 3
    words = shlex.split((tmp_path / "summary").read_text())
    assert words == ["feedbench", "compare", "a b", "$HOME;", "*", "--format", "markdown"]
