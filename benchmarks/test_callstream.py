"""callstream on every workload: `pytest benchmarks`. See docs/pytest.md."""

from callstream import OutputParser
from feedbench.pytest_benchmarks import workload_benchmarks

test_callstream = workload_benchmarks(OutputParser, workloads=["all"], sizes=["32K"])
