"""Fills a history from past commits: each becomes a night, dated as the commit is."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from msgspec import structs

from feedbench.errors import InputError, TargetError
from feedbench.jobs import nightly
from feedbench.jobs.bisect.measurer import Bench
from feedbench.jobs.history.folder import History
from feedbench.jobs.history.model import in_order
from feedbench.jobs.nightly.measuring import Request, require_whole_history, run_night
from feedbench.jobs.nightly.model import Night
from feedbench.jobs.nightly.tonight import save_with_reports
from feedbench.sampling.planning import settled
from feedbench.targets.git import Repository


def past_commits(
    repository: Repository, since: str | None, tags: str | None, most: int
) -> dict[str, str]:
    """Each commit's name, oldest first, evenly thinned to `most`. The last is HEAD."""
    require_whole_history(repository)
    head = repository.require_commit("HEAD")
    start = None if since is None else repository.require_commit(since)
    if start and repository.fork(start, head) != start:
        raise InputError(f"HEAD does not descend from {since}")
    if tags is None:
        names = dict.fromkeys(repository.first_parents(head, start), "")
    else:
        later = repository.parents_since(start, head) if start else repository.ancestors(head)
        tagged = {c: name for name, c in repository.tags(head, tags).items() if c in later}
        if not tagged:
            raise InputError(f"no tag that matches {tags} leads to HEAD; try: git fetch --tags")
        names = {c: tagged[c] for c in sorted(tagged, key=repository.dates(tagged).__getitem__)}
    line = list(dict.fromkeys([*filter(None, [start]), *names, head]))
    if len(line) < 2:
        raise InputError("there is only one commit to measure; start from an earlier one")
    kept = (line[round(n * (len(line) - 1) / (most - 1))] for n in range(most))
    return {commit: names.get(commit) or commit[:10] for commit in kept}


def backfill(
    bench: Bench, history: History, request: Request, names: dict[str, str], folder: Path
) -> list[Night]:
    """Each night is stored as it is finished, and one that is stored is not measured again."""
    nights = in_order(history.read())
    own = [night for night in nights if night.platform == request.platform]
    dates = _dates(bench, list(names), own)
    line = list(dates)
    ends = [bench.commits.target(line[0], "first"), bench.commits.target(line[-1], "last")]
    plan = settled(bench.workspace, bench.plan, ends)  # the same dialects on every night
    bench = replace(bench, plan=structs.replace(plan, reach=None))
    done: list[Night] = []
    for number, (commit, date) in enumerate(dates.items(), 1):
        if stored := [n for n in own if n.backfilled and n.commit.hash == commit]:
            done += stored
            continue
        bench.tell(f"Commit {number} of {len(dates)}: {names[commit]}, {date:%Y-%m-%d}")
        anchor = done[0].pin if done else commit
        asked = replace(request, name=names[commit], commit=commit, anchor=anchor, backdated=date)
        place = folder / "commits" / commit[:10]
        night = run_night(bench, done, asked, place)
        save_with_reports(nightly.JOB, place, night)
        if done or not night.faults:  # the first is the anchor, and must be one that runs
            history.append(night)
            done.append(night)
            nights.append(night)
        else:
            bench.tell(f"Left out: {night.faults[0].text}")
    if not done:
        raise TargetError("none of these commits could be timed")
    return in_order(nights)


def _dates(bench: Bench, commits: Sequence[str], own: Sequence[Night]) -> dict[str, datetime]:
    """The dates of the commits that have a parser and are older than the first real night.

    Nights are ordered by date, so a commit that is no later than the one before it is moved up.
    """
    first_real = next((night.started for night in own if not night.backfilled), None)
    committed, dates = bench.commits.repository.dates(commits), dict[str, datetime]()
    for commit in commits:
        date = max([committed[commit], *(d + timedelta(milliseconds=1) for d in dates.values())])
        is_past = first_real is None or date.isoformat() < first_real
        if is_past and bench.commits.usable(commit):
            dates[commit] = date
    if not dates:
        bench.commits.target(commits[-1])  # raises a clearer error if it has no parser
        raise InputError("none of these commits has a parser and is older than the first night")
    return dates
