"""Runs the workloads on a project's own parser from pytest, with pytest-benchmark."""

import gc
import itertools
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pytest
from pytest_benchmark.fixture import BenchmarkFixture

from feedbench.errors import UnsupportedError
from feedbench.sampling.case_files import CaseFile
from feedbench.sampling.cycles import PROBED_REQUESTS, confirmed_cycle
from feedbench.sampling.inputs import Input, Wanted
from feedbench.sampling.planning import wanted_cases
from feedbench.sampling.records import DEFAULT_SIZES
from feedbench.sampling.runner import require_streaming, timed_parse
from feedbench.sampling.selection import select_dialects, select_workloads
from feedbench.targets.workspace import Workspace
from feedbench.units import parse_size, short_size
from feedbench.worker import inspection, timing
from feedbench.worker.adapters import Adapter
from feedbench.worker.adapters.entry import EntryAdapter
from feedbench.worker.session import Session
from feedbench_workloads import Workload
from feedbench_workloads.dialects import DEFAULT_DIALECT

_SECONDS_A_CASE = 0.5
_FEWEST_ROUNDS, _MOST_ROUNDS = 5, 50


class _ParseClock:
    """Moves only by what the timed loop measures, so pytest-benchmark sees none of the harness."""

    __name__ = "feedbench"
    now = 0.0

    def __call__(self) -> float:
        return self.now


_clock = _ParseClock()


def workload_benchmarks(
    parser: type | Adapter,
    workloads: Sequence[str | Workload] = ("standard",),
    sizes: Sequence[int | str] = DEFAULT_SIZES,
    chunks: Sequence[int | str] = (),
    dialects: Sequence[str] = (DEFAULT_DIALECT,),
) -> Callable[..., None]:
    """A test function with a benchmark for each case; give it a name that starts with `test`.

    `parser` is a class with callstream's interface, or an adapter. The other arguments take what
    `-w`, `--size`, `--chunk` and `--dialect` do.
    """
    adapter = _adapter(parser)
    wanted = wanted_cases(
        _workloads(workloads),
        [parse_size(str(size)) for size in _listed(sizes)],
        list(map(str, _listed(chunks))) or ["tags:16" if adapter.whole_tags else "16"],
        select_dialects(_listed(dialects)),
    )
    cases = {_name(case): case for case in wanted}

    @pytest.mark.benchmark(timer=_clock)
    @pytest.mark.parametrize("case", cases)
    def test(benchmark: BenchmarkFixture, case: str) -> None:
        try:
            with Workspace() as workspace:
                _benchmark(benchmark, adapter, Input(workspace, cases[case]))
        except UnsupportedError as error:
            pytest.skip(f"unsupported: {error}")
        finally:
            gc.unfreeze()

    return test


def _benchmark(benchmark: BenchmarkFixture, adapter: Adapter, input_: Input) -> None:
    session = Session()
    session.adapter = adapter

    def inspect() -> float:
        found = inspection.inspect(session, str(input_.published.path))
        _require_right(found["checked"]["fault"])
        require_streaming(input_, found)
        benchmark.extra_info["output_hash"] = found["checked"]["output_hash"]
        return found["seconds"]

    def seconds(text: CaseFile) -> float:
        parse = timed_parse(text, timing.parse(session, str(text.path)))
        _require_right(parse.checked["fault"])
        return parse.values["elapsed"]

    def one_round(texts: Iterator[CaseFile], cycle: int) -> None:
        _clock.now += statistics.fmean(map(seconds, itertools.islice(texts, cycle)))

    if input_.varies:
        affordable = int(_SECONDS_A_CASE / inspect())
        probes = (input_.small_requests(PROBED_REQUESTS, batch).path for batch in (1, 2))
        cycle = confirmed_cycle(timing.parse(session, str(path))["elapsed"] for path in probes)
        arguments = map(input_.variant, itertools.count(1)), cycle
        rounds = min(max(affordable // cycle, _FEWEST_ROUNDS), _MOST_ROUNDS)
        benchmark.pedantic(lambda: one_round(*arguments), rounds=rounds)  # type: ignore[no-untyped-call]
    else:  # only the first parse of its one text is what a server pays
        benchmark.pedantic(lambda: one_round(iter([input_.published]), 1))  # type: ignore[no-untyped-call]
        inspect()


def _require_right(fault: str | None) -> None:
    if fault:
        raise AssertionError(f"wrong output: {fault}")


def _adapter(parser: type | Adapter) -> Adapter:
    if isinstance(parser, Adapter):
        return parser
    return parser() if issubclass(parser, Adapter) else EntryAdapter(parser)


def _workloads(asked: Sequence[str | Workload]) -> list[Workload]:
    asked = _listed(asked)
    named = select_workloads([each for each in asked if isinstance(each, str)])
    return named + [each for each in asked if isinstance(each, Workload)]


def _listed(values: Any) -> list[Any]:
    return [values] if isinstance(values, str | int | Workload) else list(values)


def _name(case: Wanted) -> str:
    name = f"{case.workload.name}-{short_size(case.size)}-{case.chunk}"
    return name if case.dialect == DEFAULT_DIALECT else f"{name}-{case.dialect}"
