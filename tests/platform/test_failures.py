"""Targets that misbehave. The others finish, the verdict is right, and no process is left."""

import pytest

from feedbench.analysis.comparison import comparisons
from feedbench.sampling.records import Limits
from support import assert_ended, costing, on_finish, parser_source, strata, write

PROTOCOLS = pytest.mark.parametrize("protocol", ["paired", "pyperf"])
#: When a target misbehaves. Both protocols start with the same untimed check, so a fault that
#: showed there would never reach pyperf's worker.
NOW = {"paired": "True", "pyperf": "'pyperf' in sys.modules"}


@PROTOCOLS
@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("raise KeyError('é→')", "KeyError: 'é→' (frontend.py, line"),
        ("sys.exit(0)", "SystemExit: 0"),
        ("print('goodbye é→', file=sys.stderr, flush=True); os._exit(7)", "exited with"),
        ("self.kept = [b'x' * (1 << 20) for _ in range(400)]; time.sleep(99)", "over 200 MiB"),
    ],
)
def test_a_failure_costs_only_its_own_case(measured, tmp_path, protocol, statement, message):
    result = measured(
        "cursor",
        strata(tmp_path / "bad", on_finish(f"if self._streams and {NOW[protocol]}: {statement}")),
        workloads=["streamed", "buffered"],
        protocol=protocol,
        limits=Limits(memory=200 << 20),
    )
    failed, fine = comparisons(result)
    assert failed.verdict == "failed"
    assert message in failed.after.problem.message
    assert (failed.after.median, failed.estimate) == (None, None)
    assert len(failed.before.by_round) == len(fine.log_ratios) == 2


@pytest.mark.parametrize(
    ("protocol", "when"), [("paired", "import"), ("paired", "parse"), ("pyperf", "parse")]
)
def test_a_hang_is_ended_with_all_that_it_started(measured, tmp_path, protocol, when):
    pids = tmp_path / "pids"
    hang = f"""
        if {NOW[protocol]}:
            import subprocess
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
            with open({str(pids)!r}, "a") as file: print(os.getpid(), child.pid, file=file)
            while True: pass
    """
    strata(tmp_path / "bad", hang if when == "import" else on_finish(hang))
    result = measured("bad", protocol=protocol, samples=1, limits=Limits(timeout=3))
    (problem,) = result.problems
    assert problem.message.endswith("timed out after 3 s")
    assert_ended(pids)


def test_memory_is_limited_even_in_a_parse_too_short_to_be_watched(measured, tmp_path):
    strata(tmp_path / "bad", on_finish("b'x' * (80 << 20)"))
    (problem,) = measured("bad", limits=Limits(memory=70 << 20)).problems
    assert problem.message == "used over 70 MiB of memory"


def test_a_failed_import_is_tried_once_a_round_and_not_once_a_case(measured, tmp_path):
    tries = tmp_path / "tries"
    write(
        tmp_path / "bad/serve/frontend.py", f"open({str(tries)!r}, 'a').write('x')\nimport absent"
    )
    result = measured("cursor", "bad", workloads=["standard"], samples=1)
    assert {each.verdict for each in comparisons(result)} == {"failed"}
    assert "at import: ModuleNotFoundError: No module named 'absent'" in result.problems[0].message
    assert tries.read_text() == "x"


def at_interpreter_start(tmp_path, monkeypatch, statement):
    """Run this as each worker's interpreter starts; `earlier` counts the starts before it."""
    starts = write(tmp_path / "starts", "")
    hook = f"""import os, time
with open({str(starts)!r}, "r+") as file: earlier = len(file.read()); file.write("x")
{statement}
"""
    write(tmp_path / "site" / "sitecustomize.py", hook)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    return starts


# The second start of the pyperf protocol is that of pyperf's own worker.
@pytest.mark.parametrize(("protocol", "start"), [("paired", 0), ("pyperf", 0), ("pyperf", 1)])
def test_an_interpreter_that_once_fails_to_start_fails_no_target(
    measured, tmp_path, monkeypatch, protocol, start
):
    starts = at_interpreter_start(tmp_path, monkeypatch, f"if earlier == {start}: os._exit(66)")
    result = measured("cursor", protocol=protocol, samples=1)
    assert (result.problems, len(result.samples)) == ([], 1)
    assert len(starts.read_text()) > start + 1


def test_an_interpreter_that_never_starts_is_named_as_the_cause(measured, tmp_path, monkeypatch):
    starts = at_interpreter_start(tmp_path, monkeypatch, "os._exit(66)")
    result = measured("cursor", workloads=["standard"], samples=1)
    assert {p.message for p in result.problems} == {"its interpreter did not start: exited with 66"}
    assert starts.read_text() == "xxx"


def test_an_interpreters_start_does_not_count_against_the_timeout(measured, tmp_path, monkeypatch):
    at_interpreter_start(tmp_path, monkeypatch, "time.sleep(3.5)")
    assert measured("cursor", samples=1, limits=Limits(timeout=3)).problems == []


@PROTOCOLS
def test_printing_and_reading_do_no_harm(measured, tmp_path, protocol):
    chatter = """
        print('["ok", 1] é→'); os.write(1, b'\\xff\\n'); print("x" * 99999, file=sys.stderr)
        assert sys.stdin.read() == ""
    """
    write(
        tmp_path / "loud/serve/frontend.py", "print('hello')\n" + parser_source(on_finish(chatter))
    )
    result = measured("loud", protocol=protocol)
    assert (result.problems, len(result.samples)) == ([], 2)


def test_a_target_that_sleeps_is_slower_though_it_uses_less_cpu(measured, tmp_path):
    busy = strata(tmp_path / "busy", costing(2))
    sleepy = strata(tmp_path / "sleepy", on_finish("time.sleep(0.1)"))
    (found,) = comparisons(measured(busy, sleepy, samples=3))
    assert found.after.clock == "elapsed"
    assert found.estimate.ratio > 1
    assert found.after.median >= 0.05


@PROTOCOLS
def test_output_that_goes_wrong_after_the_warm_up_is_wrong(measured, tmp_path, protocol):
    lazy = f"""
        parses = 0
        def feed(self, text): return [] if self.parses else super().feed(text)
        def finish(self, reason=None):
            type(self).parses += {NOW[protocol]}
            return []
    """
    (found,) = comparisons(measured("rescan", strata(tmp_path / "lazy", lazy), protocol=protocol))
    assert (found.verdict, found.estimate) == ("wrong", None)
    assert found.after.fault == "calls: expected 1, got 0"


def test_a_wrong_baseline_gives_no_gain_either(measured, tmp_path):
    result = measured(strata(tmp_path / "empty", "def feed(self, text): return []"), "rescan")
    (found,) = comparisons(result)
    assert (found.verdict, found.estimate, found.before.median) == ("fixed", None, None)


def test_a_lazy_feed_is_made_to_do_its_work_inside_the_timing(measured, tmp_path):
    lazy = """
        def feed(self, text):
            time.sleep(0.02)
            yield from super().feed(text)
    """
    result = measured(strata(tmp_path / "lazy", lazy), chunks=["whole"])
    assert min(sample.seconds("elapsed") for sample in result.samples) >= 0.015


def test_a_clock_that_reads_zero_gives_no_nan(measured, tmp_path):
    stopped = """
        import feedbench.worker.clocks as clocks
        clocks.cpu = clocks.elapsed = lambda: 1.0
    """
    (found,) = comparisons(measured(strata(tmp_path / "instant", stopped), "cursor"))
    assert 0 < found.before.median < 1e-6
    assert 1 < found.estimate.ratio < found.estimate.high < float("inf")
