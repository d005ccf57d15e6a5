import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from support import write

PROJECT = Path(__file__).parents[2]
OURS = [file.read_text(encoding="utf-8") for file in PROJECT.glob(".github/workflows/*.yml")]
BLOCKS = (PROJECT / "docs" / "ci.md").read_text(encoding="utf-8").split("```yaml\n")[1:]
WORKFLOWS = OURS + [block.split("```")[0] for block in BLOCKS]


def test_the_workflows_and_the_manuals_pass_actionlint(tmp_path):
    if not (actionlint := shutil.which("actionlint")):
        pytest.skip("actionlint is not on PATH")
    assert len(WORKFLOWS) > len(OURS) > 0
    # As local actions, ours have their inputs checked too.
    (tmp_path / ".git").mkdir()
    for action in ("action.yml", "comment/action.yml"):
        write(tmp_path / action, (PROJECT / action).read_text(encoding="utf-8"))
    for number, text in enumerate(WORKFLOWS):
        local = text.replace("OWNER/feedbench@main", "./").replace("OWNER/feedbench/", "./")
        write(tmp_path / f".github/workflows/{number}.yml", local.replace("@main", ""))
    done = subprocess.run([actionlint], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr


def started_by(event):
    found = [text for text in WORKFLOWS if event in yaml.load(text, yaml.BaseLoader)["on"]]
    assert found
    return found


def test_nothing_that_runs_a_forks_code_may_write():
    for text in started_by("pull_request"):
        assert yaml.safe_load(text)["permissions"] == {"contents": "read"}
        assert not any(risk in text for risk in (": write", "pull_request_target", "secrets."))


def test_what_may_write_runs_none_of_a_forks_code():
    for text in started_by("workflow_run"):
        for job in yaml.safe_load(text)["jobs"].values():
            assert all("run" not in s and "ref" not in s.get("with", {}) for s in job["steps"])
