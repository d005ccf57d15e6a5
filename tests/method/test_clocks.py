"""Time asleep is told from time that other processes took."""

import pytest

from feedbench.worker import clocks

pytestmark = pytest.mark.skipif(not clocks.COUNTS_WAITS, reason="only Linux counts waits")


@pytest.mark.parametrize(
    ("waits", "queued", "asleep"), [(0, 0, 0), (1, 8, 0), (1, 5, 3), (1, 0, 8), (1, 8.1, 0)]
)
def test_only_the_rest_of_the_time_off_the_cpu_is_sleep(monkeypatch, waits, queued, asleep):
    for name, rise in {"cpu": 2, "elapsed": 10, "waits": waits, "queued": queued}.items():
        monkeypatch.setattr(clocks, name, iter([100, 100 + rise]).__next__)
    assert clocks.Stopwatch().lap() == (2, 10, asleep)
