"""The choice of dialects by changed lines, on a small project with a module for each dialect."""

import pytest

from feedbench.report.document import Paragraph, Table, plain
from feedbench.report.reach import reach_blocks
from feedbench.sampling.planning import settled
from feedbench.sampling.reach.cover import Coverage, Line, fewest_dialects
from feedbench.sampling.reach.model import Choice, Route
from feedbench.sampling.records import Plan
from feedbench.targets.resolve import resolve_all
from feedbench.targets.spec import Spec, parse_spec
from feedbench.targets.workspace import Workspace
from support import write

ADAPTER = """
import importlib
from feedbench.worker.adapters import Adapter

MODULES = {"qwen-xml": "qwen", "hermes": "hermes", "glm-4.7": "glm", "glm-4.5": "glm"}

class Toy(Adapter):
    dialects, completes = list(MODULES), True

    def __init__(self):
        import toy.engine, toy.models.base

    def prepare(self, options):
        reader = importlib.import_module("toy.models." + MODULES[options["dialect"]]).Reader
        reader.check(options["tools"])
        method = "complete" if options["complete"] else "feed"
        return lambda: (getattr(reader(), method), list)

    def relay(self, items, log):
        list(items)
"""
BASE = '''
class Base:
    opener = "<"

    @classmethod
    def check(cls, tools):
        assert tools

    def feed(self, text):
        """Shared by all."""
        return [self.opener, self.read(text)]

    def complete(self, text):
        return [text]
'''
READER = """
import functools, re
from toy.models.base import Base

WORD = "[a-z]+"
PATTERN = re.compile(WORD)
UNUSED = 1

@functools.cache
def once():
    return 2

class Reader(Base):
    opener = "<tool_call>"

    def read(self, text):
        once()
        if "(" in text:
            text = text.lower()
        if text is None:
            raise ValueError("no text")
        return PATTERN.findall(text)
"""
FILES = {
    "toy/__init__.py": "",
    "toy/engine.py": "WORKERS = 1\n",
    "toy/models/__init__.py": "",
    "toy/models/base.py": BASE,
    **{f"toy/models/{name}.py": READER for name in ("qwen", "hermes", "glm", "llama")},
    "tests/test_toy.py": "WORKERS = 1\n",
}
FINDALL = "findall(text)", "findall(text)[:]"


@pytest.fixture
def changing(tmp_path, monkeypatch):
    """Settles a plan for two versions that differ by `(file, old, new)` edits."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "adapter.py", ADAPTER)

    def settle(*edits, **choices):
        files = dict(FILES)
        for side in ("old", "new"):
            for name, text in files.items():
                write(tmp_path / side / name, text)
            for name, old, new in edits:
                file = name if name in files else f"toy/models/{name}.py"
                files[file] = files[file].replace(old, new)
        plan = Plan(**{"workloads": ["buffered"], "sizes": [2048], "chunks": ["16"]} | choices)
        with Workspace() as workspace:
            options = Spec(None, adapter="adapter.py:Toy")
            targets = resolve_all([parse_spec(s, options) for s in ("./old", "./new")], workspace)
            return settled(workspace, plan, targets)

    return settle


@pytest.mark.parametrize(
    ("edit", "dialect", "reason", "ran"),
    [
        (("glm", *FINDALL), "glm-4.7", "lines", 2),
        (("base", "[self.opener, ", "[self.opener, 0, "), "qwen-xml", "default", 2),
        # Run at import, and used by one dialect's parse: through another constant, or inherited.
        (("hermes", "[a-z]+", "[a-y]+"), "hermes", "lines", 2),
        (("hermes", "<tool_call>", "<call>"), "hermes", "lines", 2),
        # Run at import or once in a process, or never: not measured, though the dialect is plain.
        (("glm", "UNUSED = 1", "UNUSED = 3"), "glm-4.7", "near", 0),
        (("glm", "return 2", "return 3"), "glm-4.7", "near", 0),
        (("hermes", "no text", "none"), "hermes", "near", 0),
        (("base", "assert tools", "assert tools, 0"), "qwen-xml", "default", 0),
        (("llama", *FINDALL), "qwen-xml", "default", 0),
    ],
)
def test_one_changed_line(changing, edit, dialect, reason, ran):
    plan = changing(edit)
    assert (plan.dialects, plan.reach.choices[0].reason) == ([dialect], reason)
    assert (plan.reach.changed, plan.reach.ran, len(plan.reach.gaps)) == (2, ran, 2 - ran)


def test_only_the_parsers_code_counts(changing):
    plan = changing(
        ("toy/engine.py", "1", "2"),
        ("tests/test_toy.py", "1", "2"),
        ("base", "Shared by all", "Shared"),
        ("glm", "        once()\n", "\n        # A comment.\n        once()\n"),
    )
    assert (plan.dialects, plan.reach.changed) == (["qwen-xml"], 0)


def test_the_report_says_what_was_not_run_and_what_would_run_it(changing):
    plan = changing(
        ("glm", *FINDALL),
        ("hermes", *FINDALL),
        ("glm", "text = text.lower()", "text = text.lower()\n\n            text += '.'"),
        ("base", "return [text]", "text += '.'\n        return [text]"),
        ("base", "assert tools", "assert tools\n        pass"),
    )
    assert plan.reach.gaps[1].route == Route("agent", "complete", "hermes")
    sentence, folded, in_terminal = reach_blocks(plan)
    assert "--chunk complete" in plain(in_terminal.blocks[0].text)
    assert sentence == Paragraph(
        "Measured in hermes and glm-4.7, which ran 4 of the parser's 7 changed lines"
        " while timed, and 1 in set-up."
    )
    [table] = (block for block in folded.blocks if isinstance(block, Table))
    assert [(plain(row[0]), row[1], plain(row[3])) for row in table.rows] == [
        ("toy/models/base.py:8", "Base.check", "only untimed set-up"),
        ("toy/models/base.py:15", "Base.complete", "-w agent --dialect hermes --chunk complete"),
        ("toy/models/glm.py:21", "Reader.read", "-w source-code --dialect glm-4.7"),
    ]


def test_a_workload_of_one_dialect_stays_in_the_table(changing):
    plan = changing(("glm", *FINDALL), workloads=["buffered", "no-call-closer"])
    assert [(each.dialect, each.reason) for each in plan.reach.choices] == [
        ("qwen-xml", "workload"),
        ("glm-4.7", "lines"),
    ]


@pytest.mark.parametrize("fault", ["1 / 0", "__import__('os')._exit(3)"])
def test_a_dialect_that_the_change_breaks_is_measured(changing, fault):
    assert "hermes" in changing(("hermes", "UNUSED = 1", fault)).dialects


def test_no_pass_without_a_difference_or_with_a_named_dialect_or_a_failed_import(changing):
    plans = [
        changing(),
        changing(("glm", *FINDALL), dialects=["qwen-xml"]),
        changing(("base", "class Base:", "class Base")),
    ]
    assert [(plan.dialects, plan.reach) for plan in plans] == [(["qwen-xml"], None)] * 3


def covering(*numbers, comparable=True):
    lines = {Line("new", "parser.py", number, "feed") for number in numbers}
    return Coverage({"buffered"}, lines, comparable=comparable)


def test_the_cover_is_the_smallest_where_taking_the_largest_first_is_not():
    coverages = {"a": covering(1, 2, 4, 5), "b": covering(1, 2, 3), "c": covering(4, 5, 6)}
    assert fewest_dialects(coverages) == [Choice(name, "lines", 3, ["parser.py"]) for name in "bc"]


def test_a_shared_line_is_measured_where_both_sides_have_a_time():
    coverages = {"old": covering(1), "added": covering(1, 2, comparable=False)}
    assert [choice.dialect for choice in fewest_dialects(coverages)] == ["old", "added"]
