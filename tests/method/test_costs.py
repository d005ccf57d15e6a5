"""Costs that a server pays are inside the timing. The targets bring a clock of their own, which
moves only when they say so, so every ratio here is exact."""

import textwrap

import pytest

from feedbench.analysis.comparison import comparisons
from feedbench.sampling.cycles import PROBED_REQUESTS, common_cycle, confirmed_cycle, cycle_length
from support import parser_source, write

CLOCK = """
import functools, gc
from feedbench.worker import clocks

spent = [0.0]
clocks.cpu = clocks.elapsed = lambda: spent[0]
clocks.waits = lambda: 0

def spend(ms):
    spent[0] += ms / 1000

Plain = OutputParser

class Base(Plain):
    def __init__(self, tools=None, stream_tools=False):
        super().__init__(tools, stream_tools)
        self.tools, self.chunks = tools, []
    def feed(self, text):
        self.chunks.append(text)
        return super().feed(text)
    def finish(self, reason=None):
        spend(2)
        self.extra("".join(self.chunks))
        return super().finish(reason)
    def extra(self, text):
        pass

class OutputParser(Base):
"""
CACHED_TEXT = """
    once = staticmethod(functools.cache(lambda text: spend(2)))
    def extra(self, text): self.once(text)
"""
EVERY = """
    requests = [0]
    def extra(self, text):
        self.requests[0] += 1
        if self.requests[0] % {0} == 0: spend(2 * {0})
"""
DOUBLING = {
    "a cache of whole texts": CACHED_TEXT,
    "a cache of a value's start": """
        once = staticmethod(functools.cache(lambda start: spend(2)))
        def extra(self, text): self.once(text[:80])
    """,
    "a cache of chunks": """
        seen = set()
        def extra(self, text):
            middle = self.chunks[5:-5]
            spend(2 * len(set(middle) - self.seen) / len(middle))
            self.seen.update(middle)
    """,
    "a result kept on the tool": """
        def extra(self, text):
            if "kept" not in self.tools[0]: self.tools[0]["kept"] = spend(2)
    """,
    "a lazy event": """
        class Lazy:
            kind, call = "content", None
            text = property(lambda self: spend(2) or "")
        def finish(self, reason=None): return [*super().finish(reason), self.Lazy()]
    """,
    "work after the last yield": """
        def finish(self, reason=None):
            yield from super().finish(reason)
            spend(2)
    """,
    "a destructor": "def __del__(self): spend(2)",
    "a destructor in a cycle": """
        def extra(self, text): self.itself = self
        def __del__(self): spend(2)
    """,
    "a collection during the parse": """
        def extra(self, text):
            gc.callbacks.append(lambda phase, _: collections.append(phase))
            collections = []
            kept = [[] for _ in range(30_000)]
            gc.callbacks.pop()
            spend(2 if collections else 0)
    """,
}
OWN_WORKLOAD = """
from dataclasses import replace
from feedbench_workloads import WORKLOADS, Workload
[turn] = WORKLOADS["streamed"].build(600)
WORKLOADS = [Workload("own", lambda size: [replace(turn), replace(turn), replace(turn)])]
"""


@pytest.fixture
def ratios(measured, tmp_path):
    def run(*bodies, baseline="pass", **choices):
        folders = [tmp_path / f"version-{number}" for number in range(1 + len(bodies))]
        for folder, body in zip(folders, [baseline, *bodies], strict=True):
            methods = textwrap.indent(textwrap.dedent(body).strip(), "    ")
            write(folder / "serve/frontend.py", parser_source() + CLOCK + methods)
        usual = {"workloads": ["streamed"], "dialects": ["qwen-xml"], "samples": 1}
        return [each.estimate.ratio for each in comparisons(measured(*folders, **usual | choices))]

    return run


def test_hidden_costs_count_in_full(ratios):
    found = dict(zip(DOUBLING, ratios(*DOUBLING.values()), strict=True))
    assert found == pytest.approx(dict.fromkeys(DOUBLING, 2))


@pytest.mark.parametrize("period", [4, 7, 16])
def test_work_in_every_few_requests_counts_at_its_average(ratios, period):
    assert ratios(EVERY.format(period)) == [pytest.approx(2)]


def test_no_case_warms_a_cache_for_another(ratios):
    found = ratios(CACHED_TEXT, workloads=["buffered", "streamed"], chunks=["16", "7"])
    assert found == [pytest.approx(2)] * 4


@pytest.mark.parametrize("body", [CACHED_TEXT, EVERY.format(3)], ids=["cache", "every third"])
def test_a_workload_with_one_text_flatters_nothing(ratios, tmp_path, body):
    write(tmp_path / "own.py", OWN_WORKLOAD)
    assert ratios(body, workloads=["own.py"], sizes=[1000, 2000]) == [pytest.approx(2)] * 2


def test_a_corpus_row_that_recurs_flatters_no_cache(ratios, tmp_path):
    write(tmp_path / "turns.jsonl", '{"text": "Hello", "calls": [], "count": 9}\n')
    assert ratios(CACHED_TEXT, workloads=[], corpus="turns.jsonl") == [pytest.approx(2)]


def test_a_cache_that_would_help_a_server_earns_its_gain(ratios):
    by_content = """
        once = staticmethod(functools.cache(lambda schema: spend(2)))
        def extra(self, text): self.once(json.dumps(self.tools))
    """
    assert ratios(by_content, baseline="def extra(self, text): spend(2)") == [pytest.approx(0.5)]


def test_the_harness_gives_the_collector_nothing_to_walk(ratios):
    assert ratios("def extra(self, text): spend(len(gc.get_objects()) // 40)") == [pytest.approx(1)]


@pytest.mark.parametrize(
    ("times", "length"),
    [
        ([1.0] * 49, 1),
        ([1.0] * 20 + [1.6] * 29, 1),  # the machine slowed down
        ([3.0 if n in (9, 31) else 1.0 for n in range(49)], 1),  # interruptions
        ([3e-4 if n in (3, 7, 14, 16, 23, 29, 38, 41) else 1e-4 for n in range(49)], 1),  # load
        ([1.2 if n % 5 == 2 else 1.0 for n in range(49)], 5),
        ([3.0 if n in (3, 7, 14, 16, 23, 29, 38, 41) else 1.0 for n in range(49)], 12),
    ],
)
def test_cycles_are_told_from_noise(times, length):
    assert cycle_length(times) == length


@pytest.mark.parametrize("period", range(2, 17))
def test_a_rhythm_that_starts_again_with_each_batch_is_no_cycle(period):
    times = [2e-4 if n % period == 1 else 1e-4 for n in range(2 * PROBED_REQUESTS)]
    first, second = times[:PROBED_REQUESTS], times[PROBED_REQUESTS:]
    assert confirmed_cycle(iter([first, second])) == period
    assert confirmed_cycle(iter([first, first])) == 1


def test_two_long_cycles_do_not_multiply():
    assert (common_cycle([4, 6]), common_cycle([14, 15]), common_cycle([])) == (12, 15, 1)
