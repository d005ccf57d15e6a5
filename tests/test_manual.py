"""The manual's examples run, its links lead somewhere, and the reference results open."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from feedbench.peers import NAMES
from feedbench.targets.peers import is_set_up
from support import costing, strata

PROJECT = Path(__file__).parent.parent
PAGES = [
    PROJECT / "README.md",
    PROJECT / "results/reference/README.md",
    *sorted(PROJECT.glob("docs/*.md")),
]
REFERENCE = sorted(file.parent for file in PROJECT.glob("results/reference/*/report.md"))
SMALL = {"-w": ["buffered"], "--size": ["1K"]}
CHEAP = {
    "compare": {"-w": ["buffered", "streamed"], "--size": ["1K"], "--samples": ["2"]},
    "run": SMALL | {"--samples": ["2"]},
    "check": SMALL,
    "profile": SMALL,
    "bisect": SMALL,
    "scale": {"-w": ["buffered"], "--size": ["32K"], "--budget": ["0.5"]},
    "backfill": SMALL | {"--margin": ["30%"]},
    "nightly": SMALL | {"--samples": ["2"], "--scale-budget": ["0"]},
}


def examples(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
        )
    ]


def shell_commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return list(filter(None, (shlex.split(line, comments=True) for line in lines)))


def cheaply(arguments):
    """The options that make a command short, where the manual leaves them open."""
    named = {*arguments, *(["-w"] if {"--corpus", "--skip", "--workload"} & {*arguments} else [])}
    options = CHEAP.get(arguments[0], {}).items()
    return [
        w for option, values in options if option not in named for v in values for w in (option, v)
    ]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("code", examples("python"))
def test_python_examples_run(code, tmp_path):
    subprocess.run([sys.executable, "-X", "utf8", "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", [*filter(shell_commands, PAGES)], ids=lambda page: page.stem)
def test_shell_examples_run(page, feedbench, repository):
    """A page's commands run in order, in a checkout whose last commit made the parser slower."""
    for number, body in enumerate(("pass", "pass", costing(3))):
        strata(repository.folder, f"{body}\nversion = {number}")
        repository.commit()
        repository.git("tag", f"v{number + 1}.0")
    strata(repository.folder)
    for program, *arguments in shell_commands(page):
        if absent := [word for word in arguments if word in NAMES and not is_set_up(word)]:
            pytest.skip(f"{absent[0]} is not set up")
        if program == "feedbench":
            feedbench(*arguments, *cheaply(arguments))
        elif program == "git":
            repository.git(*arguments)
        else:
            assert program == "python"
            subprocess.run([sys.executable, *arguments], cwd=repository.folder, check=True)


def test_every_command_and_option_in_the_manual_exists(feedbench):
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    used = {}
    for command, rest in re.findall(
        r"(?:^ {4}|^|`)feedbench ([a-z-]+)( [^`\n]*)?(?=`|$)", text, re.M
    ):
        if "--" in rest:
            used.setdefault(command, set()).update(re.findall(r"--[a-z-]+", rest))
    assert len(used) > 5
    for command, options in used.items():
        assert options <= set(re.findall(r"--[a-z-]+", feedbench(command, "--help").stdout))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("folder", REFERENCE, ids=lambda folder: folder.name)
def test_reference_results_give_the_tables_that_were_published(feedbench, folder):
    def table(markdown):
        return [line for line in markdown.splitlines() if line.startswith("|")]

    published = table((folder / "report.md").read_text("utf-8"))
    assert len(published) > 2
    assert table(feedbench("report", folder, "--format", "markdown").stdout) == published
