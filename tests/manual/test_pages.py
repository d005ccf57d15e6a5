"""What the manual's pages say outside their examples."""

import re

import pytest
import typer

from feedbench import commands
from manual.pages import FENCED, PAGES, PROJECT, blocks

EVERY_PAGE = pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
NOT_RUN = {"text", "json", "toml", "yaml", "rust", "go", "markdown"}
#: A program with arguments. Two words, such as `git bisect`, only name a command.
COMMAND_LINE = re.compile(
    rf"""\$\ |(\w+=\S*\ )*(
        feedbench\ (-|({"|".join(commands.COMMANDS)})\ \S)
      | (git(?!\ bisect\ run$)|pip|uv|cargo|ruff)\ [a-z-]+\ \S
      | go\ (build|run|test|vet)\ \S
      | (python3?|pytest|mypy|cd|export|\.ci/run|scripts/\S+)\ [^\s=]
    )""",
    re.VERBOSE,
)
#: The options of other programs that the manual names.
FOREIGN = re.compile(r"--(benchmark-.*|target)")


def inline_code(markdown):
    return [" ".join(code.split()) for code in re.findall(r"`([^`]+)`", FENCED.sub("", markdown))]


def untested_commands(markdown):
    """What a reader would take for a command, outside the blocks that test_manual.py runs."""
    prose = FENCED.sub("", markdown)
    found = re.findall(r"(?m)(?:(?<=\n\n)(?: {4}|\t)| *```| *~~~|^\$ ).*", prose)
    found += filter(COMMAND_LINE.match, inline_code(markdown))
    for block in blocks(markdown):
        if block.language == "text":
            found += filter(COMMAND_LINE.match, map(str.strip, block.text.splitlines()))
        elif block.language not in {"sh", "python", *NOT_RUN}:
            found.append(f"```{block.language}")
    return found


@EVERY_PAGE
def test_commands_are_shown_only_where_they_are_run(page):
    assert untested_commands(page.read_text("utf-8")) == []


@pytest.mark.parametrize(
    "markdown",
    [
        "Run this:\n\n    feedbench doctor\n",
        "$ feedbench doctor\n",
        "```text\n$ ls\n```\n",
        "```text\nfeedbench compare main\n```\n",
        "```console\nls\n```\n",
        "- In a list:\n  ```sh\n  ls\n  ```\n",
        "Run `feedbench report\nFOLDER` then.",
        "Run `A=1 pytest tests`.",
        "| `pip install .` |",
    ],
)
def test_a_command_elsewhere_is_noticed(markdown):
    assert untested_commands(markdown)


@EVERY_PAGE
def test_the_commands_and_options_that_are_named_exist(page, options):
    for code in inline_code(page.read_text("utf-8")):
        if named := re.fullmatch(r"feedbench ([a-z-]+)", code):
            assert named[1] in commands.COMMANDS
        for option in re.findall(r"(?<!\S)--[a-z][a-z-]*", code):
            assert option in options or FOREIGN.fullmatch(option), code


@pytest.fixture(scope="module")
def options():
    each = typer.main.get_command(commands._app()).commands.values()
    flags = (p.opts + p.secondary_opts for command in each for p in command.params)
    return {"--help", "--version"}.union(*flags)


@pytest.mark.parametrize(
    "block",
    [b for page in PAGES.values() for b in blocks(page.read_text("utf-8")) if b.mark("from")],
    ids=lambda block: block.mark("from"),
)
def test_quoted_source_is_as_in_its_file(block):
    """Indentation aside. A line of `...` stands for lines that are left out."""

    def unindented(text):
        return re.sub(r"(?m)^[ \t]+", "", text)

    rest = unindented((PROJECT / block.mark("from")).read_text("utf-8"))
    for part in re.split(r"(?m)^\.\.\.\n", unindented(block.text)):
        assert part.strip() in rest
        rest = rest[rest.index(part.strip()) + len(part.strip()) :]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text("utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@EVERY_PAGE
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
