"""Which cases a run has, at what sizes, and how its workers start."""

import pytest

from feedbench import system
from feedbench.analysis.notes import notes
from feedbench.errors import InputError
from feedbench.report.command import reproducing_command
from feedbench.sampling.inputs import Input, Wanted
from feedbench.sampling.planning import planned_cases
from feedbench.sampling.records import Limits, Plan
from feedbench.sampling.sizing import fitted_table
from feedbench.targets.workspace import Workspace
from feedbench_workloads import WORKLOADS
from support import on_finish, parser_source, strata, write

TWO_READERS = """
from callstream import OutputParser as Right

def qwen(text):
    return {qwen}

def hermes(text):
    return {hermes}

class OutputParser:
    dialects = ("qwen-xml", "hermes")
    def __init__(self, tools, stream_tools, dialect="qwen-xml"):
        self.right = Right(tools=tools, stream_tools=stream_tools, dialect=dialect)
        self.changed = qwen if dialect == "qwen-xml" else hermes
    def feed(self, text):
        return self.right.feed(self.changed(text) if {when} else text)
    def finish(self):
        return self.right.finish()
"""


def test_the_source_hash_covers_a_module_that_only_a_parse_imports(measured, tmp_path):
    for name in "ab":
        strata(tmp_path / name, on_finish("import serve.late"))
        write(tmp_path / name / "serve/late.py", f"NAME = {name!r}")
    one, other = measured("a", "b", dialects=["qwen-xml"], samples=1).builds.values()
    assert (one.source_hash != other.source_hash, one.import_hash) == (True, other.import_hash)


def test_a_missing_dependency_is_one_line_and_no_table(measured, tmp_path):
    for name in "ab":
        write(tmp_path / name / "serve/frontend.py", "import absent")
    with pytest.raises(InputError, match=r"a needs absent, which .* lacks"):
        measured("a", "b")


def test_an_adapter_that_needs_whole_tags_gets_them(measured, tmp_path):
    adapter = """
from feedbench.worker.adapters.entry import EntryAdapter
from serve.frontend import OutputParser
class Own(EntryAdapter):
    whole_tags = True
    def __init__(self): super().__init__(OutputParser)
"""
    write(tmp_path / "adapter.py", adapter)
    result = measured("cursor", f"{strata(tmp_path / 'own')},adapter=adapter.py:Own", samples=1)
    assert (result.plan.chunks, result.problems) == (["tags:16"], [])


def cases_without(*skip):
    workloads, dialects = ["buffered", "streamed"], ["qwen-xml", "hermes"]
    plan = Plan(workloads=workloads, sizes=[1], chunks=["16"], dialects=dialects, skip=[*skip])
    return [f"{each.workload.name}/{each.dialect}" for each in planned_cases(plan)]


def test_skip_leaves_a_workload_out_everywhere_or_in_one_dialect():
    assert cases_without("streamed", "agent") == ["buffered/qwen-xml", "buffered/hermes"]
    assert cases_without("streamed/qwen-xml", "standard/hermes") == ["buffered/qwen-xml"]


@pytest.mark.parametrize(
    ("skip", "message"),
    [
        ("stramed", "did you mean streamed"),
        ("stramed/hermes", "did you mean streamed"),
        ("streamed/hermit", "unknown dialect 'hermit'"),
        ("standard", "leaves no workload"),
        ("standard/all", "leaves no workload"),
    ],
)
def test_a_skip_that_cannot_be_meant_is_refused(skip, message):
    with pytest.raises(InputError, match=message):
        cases_without(skip)


def test_a_slow_baseline_is_measured_at_the_largest_size_that_fits(measured, tmp_path):
    quadratic = """
        from feedbench.worker import clocks
        spent = [0.0]
        clocks.cpu = clocks.elapsed = lambda spent=spent: spent[0]
        def feed(self, text):
            self.spent[0] += len(self._buffer) * 1e-7
            return super().feed(text)
    """
    slow = strata(tmp_path / "slow", quadratic)  # 0.2 s at 8 KiB, and 215 s at 256 KiB
    result = measured(slow, "cursor", sizes=[4096, 128 << 10, 256 << 10], samples=1)
    assert [(c.size, c.asked_size) for c in result.cases] == [(4096, None), (64 << 10, 256 << 10)]
    assert "--timeout allows: 256 KiB would take a target too long" in notes(result)[0].text


def test_a_hang_in_every_case_costs_a_few_timeouts_and_not_one_for_each(measured, tmp_path):
    hangs = tmp_path / "hangs"
    strata(tmp_path / "bad", on_finish(f"open({str(hangs)!r}, 'a').write('x'); time.sleep(99)"))
    limited = {"limits": Limits(timeout=1.5), "budget": 1, "samples": None}
    result = measured("bad", workloads=["standard"], sizes=[4096, 8192], **limited)
    assert (len(result.problems), hangs.read_text()) == (12, "xx")


def test_dependencies_are_imported_once_and_the_target_in_every_process(
    measured, tmp_path, monkeypatch
):
    if system.LAYER != "linux":
        pytest.skip("workers are forked only on Linux")
    log = tmp_path / "log"
    note = f"import os\nopen({str(log)!r}, 'a').write(f'{{__name__}} {{os.getpid()}}\\n')\n"
    write(tmp_path / "site/heavy.py", f"{note}import time\ntime.sleep(0.3)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    write(tmp_path / "own/serve/frontend.py", f"{note}import heavy\n{parser_source()}")
    result = measured("own", samples=8)
    names, pids = zip(*map(str.split, log.read_text().splitlines()), strict=True)
    assert (result.problems, len(result.samples)) == ([], 8)
    assert (names.count("heavy"), names.count("serve.frontend"), len(set(pids))) == (3, 9, 11)


@pytest.mark.parametrize(
    ("when", "left_out"), [("'<' in text", True), ("True", False)], ids=["in calls", "in all text"]
)
def test_a_second_dialect_repeats_plain_text_only_if_that_runs_its_change(
    measured, tmp_path, when, left_out
):
    for name, value in ("old", "text"), ("new", "text[:]"):
        source = TWO_READERS.format(qwen=value, hermes=value, when=when)
        write(tmp_path / name / "serve/frontend.py", source)
    result = measured("old", "new", workloads=["buffered", "unbroken-line"], samples=1)
    names = ["buffered/2K/16", "unbroken-line/2K/16", "buffered/2K/16/hermes"]
    names += [] if left_out else ["unbroken-line/2K/16/hermes"]
    assert [case.name for case in result.cases] == names
    assert ("--skip unbroken-line/hermes" in reproducing_command(result)) == left_out
    assert any("left out in hermes" in note.text for note in notes(result)) == left_out


def test_a_table_tries_no_size_that_an_earlier_case_has_shown_to_fit():
    plan, tried = Plan(workloads=[], sizes=[], chunks=[]), set()

    def seconds_of(input_):
        tried.add(input_.case.size >> 10)
        return input_.case.size * 1e-6

    with Workspace() as workspace:
        wanted = (Wanted(WORKLOADS["buffered"], size << 10, "16") for size in (32, 256))
        inputs = [Input(workspace, each) for each in wanted]
        assert fitted_table(plan, inputs, seconds_of) == inputs
    assert tried == {2, 32}
