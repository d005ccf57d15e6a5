"""Stand-ins for a runner of GitHub Actions and for GitHub's API, both on this machine."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import yaml

TOKEN = "a-token-of-the-stand-in"
_NAME = re.compile(r"'[^']*'|[a-z][\w-]*(?:\.[\w-]+)+")


class Runner:
    """Runs a composite action's steps. Caches and artifacts are folders, which outlast a job."""

    def __init__(self, folder, **variables):
        self.folder, self.variables = folder, variables
        self.caches = {}

    def run(self, action, workspace, context, **inputs):
        """Returns the exit code, the job summary and the log."""
        definition = yaml.safe_load((action / "action.yml").read_text(encoding="utf-8"))
        defaults = {
            name: each.get("default") for name, each in definition.get("inputs", {}).items()
        }
        temp = Path(tempfile.mkdtemp(dir=self.folder))
        self._context = context | {f"inputs.{k}": v for k, v in (defaults | inputs).items()}
        self._context |= {"runner.temp": str(temp), "github.token": TOKEN}
        (temp / "event").write_text(json.dumps(context.get("event", {})))
        (temp / "summary").touch()
        files = {"EVENT_PATH": "event", "STEP_SUMMARY": "summary", "OUTPUT": "output"}
        env = {f"GITHUB_{name}": str(temp / file) for name, file in files.items()}
        env |= {"GITHUB_ACTION_PATH": str(action), "GITHUB_WORKSPACE": str(workspace)}
        env |= {"GITHUB_JOB": "job", "GITHUB_REPOSITORY": "base/project", "no_proxy": "127.0.0.1"}
        env |= {"RUNNER_TEMP": str(temp), "RUNNER_OS": "Linux", "RUNNER_ARCH": "X64"}
        code, log = 0, ""
        for step in definition["runs"]["steps"]:
            condition = step.get("if", "True").removeprefix("${{").removesuffix("}}")
            if (code and "cancelled()" not in condition) or not self._value(condition):
                continue
            if "uses" in step:
                outputs = self._use(step["uses"].partition("@")[0], self._filled(step["with"]))
            else:
                (temp / "output").write_text("")
                done = subprocess.run(
                    ["bash", "-eo", "pipefail", "-c", step["run"]],
                    cwd=workspace,
                    env=os.environ | env | self.variables | self._filled(step["env"]),
                    capture_output=True,
                    encoding="utf-8",
                )
                code, log = done.returncode, log + done.stdout + done.stderr
                outputs = dict(r.split("=", 1) for r in (temp / "output").read_text().splitlines())
            self._context |= {f"steps.{step.get('id')}.outputs.{k}": v for k, v in outputs.items()}
        return code, (temp / "summary").read_text(encoding="utf-8"), log

    def _use(self, name, inputs):
        artifacts = self.folder / "artifacts"
        match name:
            case "actions/setup-python":
                return {"python-path": self._context["python"]}
            case "actions/cache/save":
                assert inputs["key"] not in self.caches
                copy = Path(tempfile.mkdtemp(dir=self.folder), "cache")
                self.caches[inputs["key"]] = shutil.copytree(inputs["path"], copy, symlinks=True)
            case "actions/cache/restore":
                start = inputs.get("restore-keys", inputs["key"])
                for key in [key for key in self.caches if key.startswith(start)][-1:]:
                    shutil.copytree(self.caches[key], inputs["path"], symlinks=True)
                    return {"cache-hit": str(key == inputs["key"]).lower()}
            case "actions/upload-artifact":
                folder = artifacts / self._context["github.run_id"] / inputs["name"]
                folder.mkdir(parents=True, exist_ok=True)
                shutil.copy(inputs["path"], folder)
            case "actions/download-artifact":
                for folder in (artifacts / inputs["run-id"]).glob(inputs["pattern"]):
                    shutil.copytree(folder, Path(inputs["path"], folder.name))
            case _:
                raise AssertionError(f"no stand-in for {name}")
        return {}

    def _filled(self, fields):
        return {
            name: re.sub(r"\$\{\{(.*?)\}\}", lambda m: self._value(m[1]), str(value))
            for name, value in fields.items()
        }

    def _value(self, expression):
        python = expression.replace("!cancelled()", "True").replace("&&", "and")
        python = python.replace("toJSON(matrix)", "job.matrix")
        return eval(
            _NAME.sub(lambda m: m[0] if "'" in m[0] else repr(self._context.get(m[0], "")), python)
        )


class GitHub(HTTPServer):
    """The pull requests and comments of one repository."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Api)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pulls, self.comments, self.may_write = {}, [], True

    def propose(self, number, label, commit):
        self.pulls[number] = {"number": number, "head": {"label": label, "sha": commit}}

    def say(self, number, body, login="github-actions[bot]"):
        fields = {"id": len(self.comments), "on": number, "body": body, "user": {"login": login}}
        self.comments.append(fields)

    def finished(self, run_id, label, commit):
        """The context of the workflow that a pull request's run starts."""
        owner, branch = label.split(":")
        run = {"event": "pull_request", "workflow_id": 5, "html_url": f"{self.url}/runs/{run_id}"}
        run |= {"head_sha": commit, "head_branch": branch}
        run |= {"head_repository": {"owner": {"login": owner}}}
        return {"event": {"workflow_run": run}, "github.event.workflow_run.id": run_id}


class _Api(BaseHTTPRequestHandler):
    def _serve(self):
        url = urlsplit(self.path)
        status, reply = self._answer(url.path.split("/")[1:], dict(parse_qsl(url.query)))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PATCH = _serve

    def _answer(self, path, query):
        github = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        if self.headers["Authorization"] != f"Bearer {TOKEN}" or (body and not github.may_write):
            return 403, {}
        if len(body.get("body", "")) > 65_536:
            return 422, {}
        size = min(int(query.get("per_page", 30)), 100)
        page = slice((int(query.get("page", 1)) - 1) * size, int(query.get("page", 1)) * size)
        match self.command, *path[3:]:
            case "GET", "pulls":
                pulls = github.pulls.values()
                return 200, [p for p in pulls if p["head"]["label"] == query["head"]][page]
            case "GET", "issues", number, "comments":
                return 200, [c for c in github.comments if c["on"] == int(number)][page]
            case "POST", "issues", number, "comments":
                github.say(int(number), body["body"])
                return 201, {}
            case "PATCH", "issues", "comments", number:
                github.comments[int(number)] |= body
                return 200, {}
        return 404, {}

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving():
    with GitHub() as github:
        threading.Thread(target=github.serve_forever, args=[0.02]).start()
        try:
            yield github
        finally:
            github.shutdown()
