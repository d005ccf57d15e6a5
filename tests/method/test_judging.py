"""A table judges the change, its stream included, and not the project's old faults."""

import pytest

from feedbench import system
from feedbench.analysis.comparison import comparisons, timings
from feedbench.analysis.gate import exit_code
from feedbench.analysis.notes import notes
from feedbench.errors import InputError
from feedbench.sampling.records import Limits
from support import costing, on_finish, parser_source, strata, write


def editing(expression, condition="True"):
    """A class body that puts this in place of each event `e`."""
    return f"""
        def feed(self, text):
            events = super().feed(text)
            return [x for e in events for x in ({expression} if {condition} else [e])]
    """


def suffixed(text):
    edit = f"[e._replace(call=e.call._replace(name=e.call.name + {text!r}))]"
    return editing(edit, "e.call")


MUTABLE = """
    class Loose:
        def __init__(self, e): self.kind, self.text, self.call = e
"""
BROKEN = {
    "changed an event after": MUTABLE
    + """
    def feed(self, text):
        events = list(map(self.Loose, super().feed(text)))
        last = getattr(self, "last", None)
        if last and last.kind == "tool_args" and [e.kind for e in events] == ["tool_args"]:
            last.text += events.pop().text
        self.last = events[-1] if events else last
        return events
    """,
    "changed an event after it had": """
    def feed(self, text):
        events = super().feed(text)
        for e in events:
            if e.kind == "tool_call":
                self.late = e.call.arguments, dict(e.call.arguments)
                e.call.arguments.clear()
        return events
    def finish(self, reason=None):
        self.late[0].update(self.late[1])
        return super().finish(reason)
    """,
    "had not been announced": editing("[]", "e.kind == 'tool_start'"),
    "announced twice": editing("[e, e]", "e.kind == 'tool_start'"),
    "announced as other": editing(
        "[e._replace(call=e.call._replace(name='other'))]", "e.kind == 'tool_start'"
    ),
    "not been announced under that id": editing(
        "[e._replace(call=e.call._replace(id='other'))]", "e.kind == 'tool_start'"
    ),
    "ended under another id": editing(
        "[e._replace(call=e.call._replace(id='other'))]", "e.kind == 'tool_call'"
    ),
}
WHOLE = editing("[]", "e.kind in ('tool_start', 'tool_args')")
AT_THE_END = """
    def feed(self, text):
        self.text = getattr(self, "text", "") + text
        return []
    def finish(self, reason=None): return [*super().feed(self.text), *super().finish(reason)]
"""
NO_OPTION = "def __init__(self, tools=None): super().__init__(tools)"
RAISES = "def feed(self, text): raise KeyError(len(text))"


@pytest.fixture
def versions(measured, tmp_path):
    def run(before, after, **choices):
        folders = strata(tmp_path / "before", before), strata(tmp_path / "after", after)
        return measured(*folders, **{"workloads": ["streamed"], "samples": 1} | choices)

    return run


@pytest.mark.parametrize("fault", BROKEN)
def test_a_stream_that_no_client_could_follow_is_wrong(versions, fault):
    result = versions("pass", BROKEN[fault])
    (found,) = comparisons(result)
    assert (found.verdict, found.estimate, exit_code(result)) == ("wrong", None, 3)
    assert fault in found.after.problem.message


@pytest.mark.parametrize(
    ("before", "after", "verdict", "code"),
    [
        (suffixed("x"), "pass", "fixed", 0),
        (RAISES, "pass", "fixed", 0),
        ("pass", suffixed("x"), "wrong", 3),
        (suffixed("x"), suffixed("y"), "wrong", 3),
        ("pass", RAISES, "failed", 3),
        (RAISES, RAISES, "failed", 3),  # nothing was compared
        (NO_OPTION, NO_OPTION, "unsupported", 2),
        (NO_OPTION, "pass", "unsupported", 2),
        (NO_OPTION, suffixed("x"), "unsupported", 2),
        ("pass", NO_OPTION, "lost", 1),
        ("pass", WHOLE, "lost", 1),
    ],
)
def test_verdicts_that_are_no_matter_of_speed(versions, before, after, verdict, code):
    result = versions(before, after)
    (found,) = comparisons(result)
    assert (found.verdict, found.estimate, exit_code(result)) == (verdict, None, code)


def test_a_shared_fault_is_timed_and_marked(versions):
    result = versions(suffixed("x"), suffixed("x"))
    (found,) = comparisons(result)
    assert (found.shared_fault, bool(found.estimate), exit_code(result, True)) == (True, True, 0)
    assert "Both sides give the same output" in notes(result)[0].text


def test_a_fault_that_only_a_variant_shows_is_judged_like_any_other(versions):
    odd = editing("[e._replace(text=e.text + '!')]", "e.text and 'abcdefgh' not in e.text")
    for before, after, verdict in (
        (odd, odd, "unsure"),
        (odd, "pass", "fixed"),
        ("pass", odd, "wrong"),
    ):
        (found,) = comparisons(versions(before, after, workloads=["unbroken-line"]))
        assert (found.verdict, found.shared_fault) == (verdict, before == after)


def test_a_case_that_neither_side_can_run_fails_no_table(versions):
    crash = on_finish("assert not self._streams")
    result = versions(crash, f"x = 1\n{crash}", workloads=["buffered", "streamed"])
    assert [each.unavailable for each in comparisons(result)] == [False, True]
    assert exit_code(result) == 0


def test_a_crash_that_becomes_a_wrong_output_is_no_regression(versions):
    before, after = on_finish("assert not self._streams"), editing("[]", "self._streams")
    result = versions(before, after, workloads=["buffered", "streamed"])
    assert [each.unavailable for each in comparisons(result)] == [False, True]
    assert exit_code(result) == 0


def test_a_parser_that_waits_for_the_end_shows_no_gain_and_trips_the_gate(versions):
    workloads = ["buffered", "streamed", "literal-closer", "unbroken-line", "many-calls"]
    result = versions("pass", AT_THE_END, workloads=workloads, sizes=[4096])
    assert [each.verdict for each in comparisons(result)][1:] == ["lost"] * 4
    assert (exit_code(result), exit_code(result, fail_on_slower=True)) == (0, 1)


def test_a_gain_that_comes_with_a_delay_is_no_plain_gain(versions):
    batching = """
        def feed(self, text):
            self.text = getattr(self, "text", "") + text
            if len(self.text) < 300: return []
            return super().feed(self.__dict__.pop("text"))
        def finish(self, reason=None):
            return [*super().feed(getattr(self, "text", "")), *super().finish(reason)]
    """
    (found,) = comparisons(versions(costing(10), batching, samples=6))
    assert (found.verdict, found.holds_back_longer) == ("delayed", True)


def test_a_call_delivered_whole_is_right_and_streaming_is_observed(measured, tmp_path):
    whole = strata(tmp_path / "whole", WHOLE)
    result = measured("cursor", whole, workloads=["literal-closer"], samples=1)
    (found,) = comparisons(result)
    assert (found.after.fault, bool(found.estimate)) == (None, True)  # another project lost nothing
    assert [build.streams for build in result.builds.values()] == [True, False]
    assert "less work" in notes(result)[0].text


def test_the_source_hash_covers_a_module_that_only_a_parse_imports(measured, tmp_path):
    for name in "ab":
        strata(tmp_path / name, on_finish("import serve.late"))
        write(tmp_path / name / "serve/late.py", f"NAME = {name!r}")
    one, other = measured("a", "b", samples=1).builds.values()
    assert (one.source_hash != other.source_hash, one.import_hash) == (True, other.import_hash)


def test_a_missing_dependency_is_one_line_and_no_table(measured, tmp_path):
    for name in "ab":
        write(tmp_path / name / "serve/frontend.py", "import absent")
    with pytest.raises(InputError, match=r"a needs absent, which .* lacks"):
        measured("a", "b")


def test_an_adapter_that_needs_whole_tags_gets_them(measured, tmp_path):
    adapter = """
from feedbench.worker.adapters.native import Native
from serve.frontend import OutputParser
class Own(Native):
    whole_tags = True
    def __init__(self): super().__init__(OutputParser)
"""
    write(tmp_path / "adapter.py", adapter)
    result = measured("cursor", f"{strata(tmp_path / 'own')},adapter=adapter.py:Own", samples=1)
    assert (result.plan.chunks, result.problems) == (["tags:16"], [])


def test_skip_leaves_workloads_out(measured):
    result = measured("cursor", workloads=["standard"], skip=["streamed", "recovery"], samples=1)
    names = [case.workload for case in result.cases]
    assert names == ["buffered", "many-calls", "literal-closer", "unbroken-line"]
    with pytest.raises(InputError, match="did you mean streamed"):
        measured("cursor", skip=["stramed"])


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
    assert "256 KiB would take a target too long" in notes(result)[0].text


def test_a_hang_in_every_case_costs_a_few_timeouts_and_not_one_for_each(measured, tmp_path):
    hangs = tmp_path / "hangs"
    strata(tmp_path / "bad", on_finish(f"open({str(hangs)!r}, 'a').write('x'); time.sleep(99)"))
    limited = {"limits": Limits(timeout=1.5), "budget": 1, "samples": None}
    result = measured("bad", workloads=["standard"], sizes=[4096, 8192], **limited)
    assert (len(result.problems), hangs.read_text()) == (12, "xx")


def test_memory_gets_a_verdict_and_covers_what_is_left_behind(versions):
    leak = "kept = []\n" + on_finish("self.kept.append(bytes(50_000))")
    result = versions("pass", leak, columns=["memory"], samples=4, workloads=["buffered"])
    (peak,), (left,) = comparisons(result, "memory"), comparisons(result, "retained")
    assert (peak.verdict, left.verdict) == ("slower", "slower")
    before, after = (each.median for each in timings(result, "retained").values())
    assert (before < 2000, after) == (True, pytest.approx(50_000, rel=0.05))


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
