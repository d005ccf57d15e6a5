"""Keeps one comment on a pull request up to date with the tables in the folder named.

This has a token that can write, and the tables come from a run of a stranger's code. So they are
only ever text, and GitHub's event, not they, says which pull request it was. Standard library only.
"""

import itertools
import json
import os
import re
import sys
import urllib.error
import urllib.request
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from limits import COMMENT_BYTES, fitted

_AUTHOR = "github-actions[bot]"
_PAGE = 100
_MAX_TABLES = 20
# A mention, or the start of a line that another bot would take for a command.
_LIVE = re.compile(r"(?<!\w)@(?=\w)|^\s*?/", re.MULTILINE)


def main(folder: Path) -> None:
    run = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes()).get("workflow_run")
    if not run:
        sys.exit("feedbench: the comment action is for the workflow_run event")
    files = sorted(
        file for file in folder.rglob("*.md") if file.is_file() and not file.is_symlink()
    )
    marker = f"<!-- feedbench {run['workflow_id']} -->"
    for number in _pull_requests(run):
        tables = [file for file in files if file.stem == str(number)][:_MAX_TABLES]
        if files and not tables:  # one branch may be proposed to several bases
            continue
        body = {"body": _body(marker, run, tables)}
        comments = _pages(f"issues/{number}/comments")
        ours = (
            c for c in comments if c["user"]["login"] == _AUTHOR and c["body"].startswith(marker)
        )
        if earlier := next(ours, None):
            _call("PATCH", f"issues/comments/{earlier['id']}", body)
        elif tables:
            _call("POST", f"issues/{number}/comments", body)


def _pull_requests(run: Any) -> list[int]:
    """Those still at the commit that was measured. The event lists none that come from forks."""
    if run["event"] != "pull_request" or not (source := run["head_repository"]):
        return []
    pulls = _pages("pulls", head=f"{source['owner']['login']}:{run['head_branch']}")
    return [pull["number"] for pull in pulls if pull["head"]["sha"] == run["head_sha"]]


def _body(marker: str, run: Any, tables: Sequence[Path]) -> str:
    origin = f"[This pull request's own run]({run['html_url']}) of {run['head_sha']}"
    parts = [f"{marker}\n{origin} gave {'this:' if tables else 'no table.'}"]
    for table in tables:
        with table.open(encoding="utf-8", errors="replace") as file:
            text = _LIVE.sub("\\g<0>\N{ZERO WIDTH SPACE}", file.read(COMMENT_BYTES))
        parts.append(fitted(text, (COMMENT_BYTES - len(parts[0].encode())) // len(tables) - 2))
    return "\n\n".join(parts)


def _pages(path: str, **query: str) -> Iterator[Any]:
    for page in itertools.count(1):
        items = _call("GET", f"{path}?{urlencode({**query, 'per_page': _PAGE, 'page': page})}")
        yield from items
        if len(items) < _PAGE:
            return


def _call(method: str, path: str, body: object = None) -> Any:
    url = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/{path}"
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    data = json.dumps(body).encode() if body else None
    request = urllib.request.Request(url, data, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['GITHUB_TOKEN']}")
    try:
        with urllib.request.urlopen(request, timeout=60) as reply:
            return json.load(reply)
    except OSError as error:
        refused = isinstance(error, urllib.error.HTTPError) and error.code == 403
        advice = "; the job needs the permission `pull-requests: write`" if refused else ""
        sys.exit(f"feedbench: GitHub did not take {method} {path}: {error}{advice}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
