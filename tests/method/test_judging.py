"""A table judges the change, its stream included, and not the project's old faults."""

import pytest
from msgspec.structs import replace

from feedbench.analysis.comparison import comparisons, timings
from feedbench.analysis.gate import exit_code
from feedbench.analysis.notes import notes
from made_up import made_up, troubled
from support import costing, on_finish, strata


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
    def run(*bodies, **choices):
        folders = [strata(tmp_path / f"version-{n}", body) for n, body in enumerate(bodies)]
        usual = {"workloads": ["streamed"], "dialects": ["qwen-xml"], "samples": 1}
        return measured(*folders, **usual | choices)

    return run


def test_a_stream_that_no_client_could_follow_is_wrong(versions):
    result = versions("pass", *BROKEN.values())
    for fault, found in zip(BROKEN, comparisons(result), strict=True):
        assert (found.verdict, found.estimate) == ("wrong", None), fault
        assert fault in found.after.problem.message
    assert exit_code(result) == 3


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


def test_memory_gets_a_verdict_and_covers_what_is_left_behind(versions):
    leak = "kept = []\n" + on_finish("self.kept.append(bytes(50_000))")
    result = versions("pass", leak, columns=["memory"], samples=4, workloads=["buffered"])
    (peak,), (left,) = comparisons(result, "memory"), comparisons(result, "retained")
    assert (peak.verdict, left.verdict) == ("slower", "slower")
    before, after = (each.median for each in timings(result, "retained").values())
    assert (before < 2000, after) == (True, pytest.approx(50_000, rel=0.05))


@pytest.mark.parametrize(
    ("column", "quantity", "ratio", "code"),
    [
        ("memory", "memory", 1.5, 1),
        ("memory", "retained", 1.5, 1),
        ("worst-feed", "worst-feed", 1.5, 1),
        ("memory", "memory", 1.03, 0),
        ("memory", "memory", 0.5, 0),
    ],
)
def test_a_column_that_is_worse_trips_the_gate(column, quantity, ratio, code):
    result = made_up({"a": 1})
    result.plan = replace(result.plan, columns=[column])
    for sample in result.samples:
        sample.values[quantity] = 1e6 * (ratio if sample.cell.target == "new" else 1)
    assert (exit_code(result), exit_code(result, fail_on_slower=True)) == (0, code)


@pytest.mark.parametrize(
    ("rounds", "waits", "clock"),
    [(1, 1, "elapsed"), (4, 1, "cpu"), (2, 2, "elapsed"), (8, 2, "cpu"), (8, 3, "elapsed")],
)
def test_a_stray_wait_does_not_change_the_clock(rounds, waits, clock):
    result = made_up({"a": 1}, sizes=[1024], rounds=rounds, crowding=4)
    result.samples[:waits] = [replace(each, waited=True) for each in result.samples[:waits]]
    assert result.clock_by_case() == {"a/1K/16": clock}


def test_two_failures_with_no_message_are_alike():
    result = made_up({"a": 1}, sizes=[1024])
    for label in ("old", "new"):
        troubled(result, "a/1K/16", label, "failed", message="")
    assert [each.unavailable for each in comparisons(result)] == [True]
