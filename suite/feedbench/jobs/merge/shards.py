"""Joins shards into one result a platform, once they are shown to be parts of the same table."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import islice, zip_longest

from msgspec.structs import asdict, replace

from feedbench.errors import InputError
from feedbench.jobs.compare.model import Place
from feedbench.result.model import Result
from feedbench.sampling.records import Build, Case, Shard

Parts = Mapping[str, Result]  # by the names that the user knows them by

_MOST_NAMED = 8


def by_platform(parts: Parts) -> dict[str, Result]:
    groups: defaultdict[str, dict[str, Result]] = defaultdict(dict)
    for name, part in parts.items():
        if not part.complete:
            raise InputError(f"{name} is from a run that stopped early; run it again")
        groups[part.machine.system][name] = part
    _check_agreement(parts, _table_traits)
    merged = {platform: _merged(platform, groups[platform]) for platform in sorted(groups)}
    _check_agreement(merged, _input_traits)
    return _as_one_table(merged) if len(merged) > 1 else merged


def _as_one_table(platforms: Parts) -> dict[str, Result]:
    """Side by side they share one error rate, as shards do, so each interval is a little wider."""
    size = sum(len(result.cases) for result in platforms.values())
    return {
        name: replace(result, table_size=size, platforms=list(platforms))
        for name, result in platforms.items()
    }


def _merged(platform: str, parts: Parts) -> Result:
    _check_agreement(parts, _platform_traits)
    shards = _in_order(platform, parts)
    first = shards[0]
    machine, *others = dict.fromkeys(m for s in shards for m in (s.machine, *s.other_machines))
    return replace(
        first,
        started=min(shard.started for shard in shards),
        plan=replace(first.plan, shard=None),
        cases=_in_table_order(shards),
        machine=machine,
        other_machines=others,
        platforms=[],
        table_size=None,
        lanes=max(shard.lanes for shard in shards),
        seconds=max(shard.seconds for shard in shards),
        builds=_joined_builds(shards),
        problems=[problem for shard in shards for problem in shard.problems],
        behaviours=[behaviour for shard in shards for behaviour in shard.behaviours],
        samples=[sample for shard in shards for sample in shard.samples],
    )


def _joined_builds(shards: Sequence[Result]) -> dict[str, Build]:
    """Where shards loaded different files, no source hash is that of the whole table."""
    builds: dict[str, Build] = {}
    for label, build in (each for shard in shards for each in shard.builds.items()):
        known = builds.get(label, build)
        builds[label] = replace(
            build,
            source_hash=build.source_hash if build.source_hash == known.source_hash else "",
            streams=build.streams or known.streams,
            dependencies=known.dependencies | build.dependencies,
        )
    return builds


def _shard(part: Result) -> Shard:
    shard = part.plan.shard
    return shard if shard and shard.of > 1 else Shard(1, 1, len(part.cases))


def _in_order(platform: str, parts: Parts) -> list[Result]:
    names: dict[int, str] = {}
    for name, part in parts.items():
        shard = _shard(part)
        if (twin := names.setdefault(shard.number, name)) != name:
            what = f"shard {shard.number}/{shard.of}" if shard.of > 1 else "the whole table"
            raise InputError(f"{what} for {platform} is doubled: {twin} and {name}")
    if len(names) != shard.of or max(names) != shard.of:
        missing = (f"{n}/{shard.of}" for n in range(1, shard.of + 1) if n not in names)
        raise InputError(f"{platform} is missing shard {', '.join(islice(missing, _MOST_NAMED))}")
    return [parts[names[number]] for number in sorted(names)]


def _in_table_order(shards: Sequence[Result]) -> list[Case]:
    """Undoes the dealing, which went round the shards from the smallest size up."""
    hands = [sorted(shard.cases, key=lambda case: case.asked_size or case.size) for shard in shards]
    dealt = [case for turn in zip_longest(*hands) for case in turn if case]
    if len({case.name for case in dealt}) != len(dealt):
        twice = next(case for case in dealt if sum(c.name == case.name for c in dealt) > 1)
        raise InputError(f"two shards hold {twice.name}; they were dealt from different workloads")
    rows = {row: n for n, row in enumerate(dict.fromkeys(Place.of(case)[:3] for case in dealt))}
    return sorted(dealt, key=lambda case: (rows[Place.of(case)[:3]], case.size))


def _check_agreement(parts: Parts, traits: Callable[[Result], Mapping[str, object]]) -> None:
    seen: dict[str, tuple[str, object]] = {}
    for name, part in parts.items():
        for trait, value in traits(part).items():
            other, expected = seen.setdefault(trait, (name, value))
            if value != expected:
                raise InputError(f"{other} and {name} differ in {trait}: {expected} and {value}")


def _table_traits(part: Result) -> dict[str, object]:
    traits = asdict(replace(part.plan, shard=None, reach=None)) | {
        "feedbench version": part.feedbench,
        "method": part.method,
        "number of cases": _shard(part).table_cases,
        "targets": [target.label for target in part.targets],
    }
    for target in part.targets:
        traits[f"the commit of {target.label}"] = target.commit
        traits[f"the entry of {target.label}"] = target.entry or target.adapter
        if build := part.builds.get(target.label):  # none, if it could not be imported
            traits[f"the source hash of {target.label}"] = build.import_hash[:12]
    return traits


def _platform_traits(part: Result) -> dict[str, object]:
    pythons = {f"the Python of {label}": build.python for label, build in part.builds.items()}
    return {"number of shards": _shard(part).of, "clock": part.clock, **pythons}


def _input_traits(result: Result) -> dict[str, object]:
    """A slow machine may have made a case smaller, and then it has another input."""
    hashes = {f"the input of {case.name}": case.input_hash[:12] for case in result.cases}
    asked = [replace(case, size=case.asked_size or case.size).name for case in result.cases]
    return {"cases": asked, **hashes}
