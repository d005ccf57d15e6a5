"""Runs the workloads on a project's own parser from pytest, with pytest-benchmark."""

from collections.abc import Callable, Sequence
from typing import Any

import pytest
from pytest_benchmark.fixture import BenchmarkFixture

from feedbench.errors import UnsupportedError
from feedbench.sampling.inputs import Wanted, build_input, wanted_cases
from feedbench.sampling.records import DEFAULT_SIZES
from feedbench.sampling.selection import select_workloads
from feedbench.targets.workspace import Workspace
from feedbench.units import parse_size, short_size
from feedbench.worker import timing
from feedbench.worker.adapters import Adapter
from feedbench.worker.adapters.native import Native
from feedbench.worker.session import CaseData, Session
from feedbench_workloads import Workload


def workload_benchmarks(
    parser: type | Adapter,
    workloads: Sequence[str | Workload] = ("standard",),
    sizes: Sequence[int | str] = DEFAULT_SIZES,
    chunks: Sequence[int | str] = (),
) -> Callable[..., None]:
    """A test function with a benchmark for each case; give it a name that starts with `test`.

    `parser` is a class with callstream's interface, or an adapter. The other arguments take what
    `-w`, `--size` and `--chunk` do.
    """
    adapter = _adapter(parser)
    cases = wanted_cases(
        _workloads(workloads),
        [parse_size(str(size)) for size in _listed(sizes)],
        list(map(str, _listed(chunks))) or ["tags:16" if adapter.whole_tags else "16"],
    )

    # The collector is off, as in a worker: it would charge the parser for the events we keep.
    @pytest.mark.benchmark(disable_gc=True)
    @pytest.mark.parametrize("case", [_name(case) for case in cases])
    def test(benchmark: BenchmarkFixture, case: str) -> None:
        _benchmark(benchmark, adapter, next(each for each in cases if _name(each) == case))

    return test


def _benchmark(benchmark: BenchmarkFixture, adapter: Adapter, case: Wanted) -> None:
    try:
        data = _case_data(adapter, case)
    except UnsupportedError as error:
        pytest.skip(f"unsupported: {error}")
    turns = timing.prepare(adapter, data)
    _checked_hash(adapter, data, timing.drive(turns))  # first, so that wrong output gets no time
    emitted = benchmark(timing.drive, turns)
    benchmark.extra_info["output_hash"] = _checked_hash(adapter, data, emitted)


def _case_data(adapter: Adapter, case: Wanted) -> CaseData:
    """As a worker would have it."""
    session = Session({"root": None, "package": None, "entry": None, "adapter": None})
    session.adapter = adapter
    with Workspace() as workspace:
        return session.case(str(build_input(workspace, *case).file))


def _checked_hash(adapter: Adapter, data: CaseData, emitted: list[list[Any]]) -> str:
    output_hash, difference, _ = timing.check(adapter, data, list(map(adapter.read, emitted)))
    if difference:
        pytest.fail(f"wrong output: {difference}", pytrace=False)
    return output_hash


def _adapter(parser: type | Adapter) -> Adapter:
    if isinstance(parser, Adapter):
        return parser
    return parser() if issubclass(parser, Adapter) else Native(parser)


def _workloads(asked: Sequence[str | Workload]) -> list[Workload]:
    asked = _listed(asked)
    named = select_workloads([each for each in asked if isinstance(each, str)])
    return named + [each for each in asked if isinstance(each, Workload)]


def _listed(values: Any) -> list[Any]:
    return [values] if isinstance(values, str | int | Workload) else list(values)


def _name(case: Wanted) -> str:
    return f"{case.workload.name}-{short_size(case.size)}-{case.chunk}"
