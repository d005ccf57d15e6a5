import json

import pytest
import typer

from feedbench import commands
from feedbench.commands.config import project_setting
from support import cases, strata, write

OWN = """
from feedbench_workloads import Turn, Workload
WORKLOADS = [Workload("mine", lambda size: [Turn("a" * size, content=["a" * size])])]
"""


@pytest.fixture
def configure(tmp_path):
    def write_table(settings, saved=lambda text: text):
        text = f'[project]\nname = "size"\n\n[tool.feedbench]\n{settings}\n'
        write(tmp_path / "pyproject.toml", saved(text))

    return write_table


def workloads(done):
    return [row["workload"] for row in cases(done)]


@pytest.fixture
def parsed(tmp_path, monkeypatch):
    """The values that a command would be called with."""
    monkeypatch.chdir(tmp_path)

    def parse(name, *words):
        monkeypatch.setattr("sys.argv", ["feedbench", name])
        command = typer.main.get_command(commands._app()).commands[name]
        return command.make_context(name, ["an argument", *words]).params

    return parse


def test_a_shared_key_has_one_meaning(configure, parsed):
    usual = parsed("scale")
    configure('size = "2K"\nbudget = 7\nworkload = "buffered"')
    assert (parsed("run")["size"], parsed("run")["budget"]) == (["2K"], 7)
    assert parsed("scale") == usual | {"workload": ["buffered"]}
    assert parsed("profile")["budget"] != 7
    assert not parsed("reproduce")["workload"] and not parsed("reproduce")["budget"]
    configure('size = "2K"\n[tool.feedbench.scale]\nsize = "8K"')
    assert parsed("scale")["size"] == "8K"


def test_an_exact_command_takes_no_part_of_its_plan_from_the_file(configure, parsed):
    usual = parsed("run", "--exact")
    configure('skip = "recovery"\ndialects = ["hermes"]\nmargin = "9%"\nentry = "a:B"')
    assert (parsed("run")["skip"], parsed("run")["dialect"]) == (["recovery"], ["hermes"])
    assert parsed("run", "--exact") == usual | {"entry": "a:B"}


@pytest.mark.parametrize("heading", ["", "[tool.feedbench]"])
def test_feedbench_toml_has_the_same_keys(refusal, configure, parsed, tmp_path, heading):
    configure('margin = "9%"')
    own = write(tmp_path / "feedbench.toml", f'{heading}\nsamples = 3\ntokenizer = "t.json"\n')
    assert (parsed("run")["samples"], parsed("run")["margin"]) == (3, "2%")
    assert (
        [parsed("run")["tokenizer"]] == project_setting("tokenizer") == [str(tmp_path / "t.json")]
    )
    write(own, own.read_text() + "exact = true")
    assert "feedbench.toml, line 4: unknown key 'exact'" in refusal("list")


def test_a_models_name_is_no_path(configure, parsed):
    configure('tokenizer = "maker/model"')
    assert parsed("run")["tokenizer"] == "maker/model"


def test_defaults_reach_the_plan_and_the_command_line_wins(feedbench, configure, tmp_path):
    configure('workload = "buffered"\nsizes = [500, "1K"]\nchunk = 8\nsamples = 1\nmargin = "5%"')
    done = feedbench("run", "cursor", "--size", "2K", "--format", "markdown", "--out", "out")
    assert "--size 2K --chunk 8 --samples 1 --margin 5%" in done.stdout
    assert "run cursor -w buffered -" in done.stdout


def test_paths_start_at_the_file_which_is_found_from_below(feedbench, configure, tmp_path):
    saved_on_windows = lambda text: "\ufeff" + text.replace("\n", "\r\n")  # noqa: E731
    configure('workload = ["bench/mine.py"]\nsize = 9\nformat = "json"', saved_on_windows)
    write(tmp_path / "bench" / "mine.py", OWN)
    below = write(tmp_path / "a" / "b" / "pyproject.toml", "[tool.other]").parent
    assert workloads(feedbench("check", "cursor", cwd=below)) == ["mine"]


def test_the_search_stops_at_the_top_of_a_repository(feedbench, configure, tmp_path):
    configure('format = "json"')
    (tmp_path / "other" / ".git").mkdir(parents=True)
    assert "targets" in json.loads(feedbench("list").stdout)
    assert feedbench("list", cwd=tmp_path / "other").stdout.startswith("Workloads")


def test_a_commands_own_table_comes_before_the_shared_one(feedbench, configure):
    own = '[tool.feedbench.check]\nworkload = "recovery"\n[tool.feedbench.run]\nformat = "csv"'
    configure(f'workload = "buffered"\nsize = 9\nformat = "json"\nfail_on_slower = true\n{own}')
    assert workloads(feedbench("check", "cursor")) == ["recovery"]


def test_naming_workloads_or_a_corpus_sets_both_defaults_aside(feedbench, configure, tmp_path):
    strata(tmp_path)
    write(tmp_path / "c.jsonl", '{"text": "", "calls": []}')
    configure('workload = "buffered"\ncorpus = "c.jsonl"\nsize = 9\nformat = "json"')

    def ran(*options):
        found = json.loads(feedbench("check", *options).stdout)
        return len(found["cases"]), len(found["corpus"])

    assert [ran(), ran("-w", "recovery"), ran("--corpus", "c.jsonl")] == [(1, 1), (1, 0), (0, 1)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('# margn\nmargn = "2%"', "line 6: unknown key 'margn'; did you mean margin?"),
        ("margin = 2", "line 5: margin must be a string in quotes, not 2"),
        ('samples = "7"', "line 5: samples must be a whole number, not '7'"),
        ("samples = [1, 2]", "line 5: samples takes one value"),
        ("fail-on-slower = 1", "line 5: fail-on-slower must be true or false"),
        ('format = "xml"', "line 5: format must be one of table, markdown, json, csv"),
        ("workload = []", "line 5: workload is an empty list"),
        ('size = [\n  "big",\n]', "line 5: 'big' is not a size"),
        ("timeout = -1", "line 5: --timeout must be a positive"),
        ('workload = "bufered"', "line 5: unknown workload 'bufered'"),
        ("samples = 2\n[tool.feedbench.list]\nsamples = 2", "line 7: unknown key 'samples'"),
        ("size = 32K", "at line 5, column 10"),
        ("size = [", "at line 5"),
    ],
)
def test_a_mistake_is_one_line_that_names_its_place(refusal, configure, settings, message):
    configure(settings)
    line = refusal("check", "cursor")
    assert line.startswith("feedbench: pyproject.toml")
    assert message in line


def test_a_mistake_on_the_command_line_is_not_blamed_on_the_file(refusal, configure):
    configure("timeout = 5")
    assert refusal("check", "cursor", "--timeout", "0").startswith("feedbench: --timeout must be")
