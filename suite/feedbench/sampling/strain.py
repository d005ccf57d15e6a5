"""The two figures of a parse that its total time hides."""

from msgspec import Struct

from feedbench.sampling.inputs import Input
from feedbench.sampling.workers import Worker


class Strain(Struct, frozen=True):
    peak_bytes: int  # that the parser had allocated
    worst_feed: float  # seconds; `finish` counts as a feed


def measure_strain(worker: Worker, given: Input) -> Strain:
    """Takes three parses or more, unchecked, so keep it away from timed ones."""
    worst_feed = worker.ask("streaming.latency", given)["worst"]  # first, as it also warms up
    return Strain(max(worker.ask("streaming.allocation", given)), worst_feed)
