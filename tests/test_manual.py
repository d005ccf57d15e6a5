"""Every example in the manual runs.

A page's `sh` and `python` blocks run in order, in one shell, as do the commands that its workflows
give the action. A block that starts with a comment such as `# bench/adapter.py` is written to that
file first. Each command must exit with 0, unless its comment says otherwise: `# exits with 1`.

They run in a small server's checkout, unless a mark follows the fence's language. Blocks with the
same marks share a checkout and a shell.

    in=feedbench     in a copy of this project
    in=rust, in=go   in a project made of that language's driver and its example
    in=PEER          in a checkout of that peer
    slow             needs the network or minutes, so it runs only under .ci/run
    from=FILE        quotes that file, and is compared with it instead of being run
"""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from feedbench.peers import NAMES
from manual.checkouts import make_checkout, make_environment, require_peer
from manual.pages import PAGES, blocks
from support import strata

SMALL = {"-w": "buffered", "--size": "1K"}
#: The options that make each command short. They are added where the manual leaves them open.
CHEAP = {
    "compare": {"-w": "buffered streamed", "--size": "1K", "--samples": "2"},
    "run": SMALL | {"--samples": "2"},
    "check": SMALL,
    "profile": SMALL | {"--budget": "0.2"},
    "bisect": SMALL,
    "bisect-step": SMALL,
    "scale": {"-w": "buffered", "--size": "32K", "--budget": "0.5"},
    "backfill": SMALL | {"--margin": "30%"},
    "nightly": SMALL | {"--samples": "2", "--scale-budget": "0"},
    "survey": {"--dialect": "qwen-xml", "--size": "4K", "--budget": "0.2", "--samples": "2"},
}
VARIABLES = {
    **{f"GIT_{role}_NAME": "Reader" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "reader@example.invalid" for role in ("AUTHOR", "COMMITTER")},
    "PYTEST_XDIST_AUTO_NUM_WORKERS": "1",
}
#: pip reads "0" here as "do not isolate", and then builds with the tests' own hatchling.
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}


def sessions():
    for name, page in PAGES.items():
        by_marks = {}
        for block in blocks(page.read_text("utf-8")):
            runs = block.commands or block.file or block.language == "python"
            if runs and not block.mark("from"):
                by_marks.setdefault(block.marks, []).append(block)
        for marks, examples in by_marks.items():
            yield pytest.param(marks, examples, id="-".join((name, *marks)).replace("in=", ""))


def cheaply(line):
    def with_options(command):
        named = set(re.findall(r"(?<= )-[-\w]+", line.partition(" #")[0]))
        if named & {"--corpus", "--skip", "--workload"}:
            named.add("-w")
        left_open = ((o, values) for o, values in CHEAP[command[1]].items() if o not in named)
        return command[0] + "".join(f" {o} {v}" for o, values in left_open for v in values.split())

    return re.sub(rf"\bfeedbench ({'|'.join(CHEAP)})(?!\S)", with_options, line)


def shell_lines(block):
    if block.file:
        yield f"mkdir -p $(dirname {block.file}); printf %s {shlex.quote(block.text)} >{block.file}"
    if block.file in ("pyproject.toml", "feedbench.toml"):
        yield "feedbench list"  # any command checks all the settings
    if block.language == "python":
        yield f"python -X utf8 -c {shlex.quote(block.text)}"
    for line in block.commands:
        if line.startswith(".ci/run"):  # it runs these tests, so they cannot run it
            yield "test -x .ci/run"
        elif expected := re.search(r"#.*exits with (\d+)", line):
            yield f"code=0; {{ {cheaply(line)}\n}} || code=$?; test $code = {expected[1]}"
        else:
            yield cheaply(line)


def run_script(lines, folder, variables):
    done = subprocess.run(
        ["bash", "-exo", "pipefail", "-c", "\n".join(lines)],
        cwd=folder,
        env=os.environ | VARIABLES | variables,
        input="",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout
    assert "Traceback" not in done.stdout, done.stdout


needs_bash = pytest.mark.skipif(
    os.name == "nt" or not shutil.which("bash"), reason="the examples are for a POSIX shell"
)


@needs_bash
@pytest.mark.parametrize(("marks", "examples"), list(sessions()))
def test_examples_run(marks, examples, tmp_path):
    if "slow" in marks and not os.environ.get("FEEDBENCH_SLOW_EXAMPLES"):
        pytest.skip("needs the network or minutes; set FEEDBENCH_SLOW_EXAMPLES=1, as .ci/run does")
    commands = "\n".join(line for block in examples for line in block.commands)
    for word in shlex.split(commands, comments=True):
        if word in NAMES:
            require_peer(word)

    kind = examples[0].mark("in") or "server"
    folder = tmp_path / kind
    repository = make_checkout(kind, folder)
    for short_hash in set(re.findall(r"(?<=[ =])(?=\d*[a-f])[0-9a-f]{7,12}\b", commands)):
        repository.git("tag", short_hash)  # stands in for a commit of the real project
    if kind == "server" and "git bisect" not in commands:
        strata(folder)  # an uncommitted edit that makes the parser fast again
    # scripts/dev.py looks for its environment in the checkout.
    path = make_environment((folder if kind == "feedbench" else tmp_path) / ".venv")
    lines = [line for block in examples for line in shell_lines(block)]
    run_script(lines, folder, {"PATH": path} | ({} if "slow" in marks else OFFLINE))


@needs_bash
@pytest.mark.parametrize(
    "commands", ["false\ntrue", "false | cat", "true  # exits with 1", "(exit 2)  # exits with 1"]
)
def test_an_unexpected_exit_code_fails_the_page(commands, tmp_path):
    [block] = blocks(f"```sh\n{commands}\n```\n")
    with pytest.raises(AssertionError):
        run_script(shell_lines(block), tmp_path, {})
