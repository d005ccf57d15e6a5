"""The stored nights, in order."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from feedbench.jobs.nightly.model import Night


class Site(Struct):
    nights: Annotated[list[Night], Meta(min_length=1)]  # in order
    repository_url: str | None = None


def in_order(records: Iterable[Night]) -> list[Night]:
    """Oldest first. A rerun takes the place of the job that it repeats."""
    nights: dict[tuple[str, str], dict[tuple[str, int], Night]] = {}
    for record in sorted(records, key=lambda record: record.started):
        nights.setdefault(record.key, {})[record.platform, record.share[0]] = record
    return [jobs[job] for jobs in nights.values() for job in sorted(jobs)]


def latest_jobs(nights: Sequence[Night]) -> list[Night]:
    """The newest record of each platform and shard, even if it has missed later nights."""
    shard_counts = {night.platform: night.share[1] for night in nights}
    newest = {
        (night.platform, night.share): night
        for night in nights
        if night.share[1] == shard_counts[night.platform]
    }
    return [newest[job] for job in sorted(newest)]


def missing_jobs(nights: Sequence[Night]) -> list[tuple[str, tuple[int, int]]]:
    """The platforms and shards that the newest night lacks."""
    current = latest_jobs(nights)
    expected = {
        (night.platform, (number, night.share[1]))
        for night in current
        for number in range(1, night.share[1] + 1)
    }
    present = {(n.platform, n.share) for n in current if n.key == nights[-1].key or n.backfilled}
    return sorted(expected - present)
