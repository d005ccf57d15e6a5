import json
import random

import pytest
from msgspec.structs import replace

from feedbench.analysis.comparison import comparisons
from feedbench.errors import InputError
from feedbench.jobs.compare.method import method_entries
from feedbench.jobs.merge.shards import by_platform
from feedbench.result import manifest
from feedbench.result.model import Result
from feedbench.sampling.machine import Machine
from feedbench.sampling.planning import planned_inputs
from feedbench.sampling.records import Build, Cell, Plan, Sample, Shard
from feedbench.targets.model import Identity
from feedbench.targets.workspace import Workspace
from support import cases

PLAN = Plan(
    workloads=["standard"], sizes=[300, 600], chunks=["16"], dialects=["qwen-xml"], samples=12
)
TARGETS = [Identity("old", "ref", "old", "a" * 40), Identity("new", "ref", "new", "b" * 40)]


def part(shard=None, system="Linux", plan=PLAN):
    """Really dealt, with made-up samples that depend on the case alone."""
    with Workspace() as workspace:
        plan, inputs = planned_inputs(workspace, replace(plan, shard=shard and Shard(*shard)), [])
    samples = []
    for cell in (Cell(each.case.name, target.label) for each in inputs for target in TARGETS):
        times = random.Random(str(cell))
        for number in range(plan.samples):
            seconds = times.lognormvariate(-6, 0.02)
            samples.append(
                Sample(cell, number, {"cpu": seconds, "elapsed": seconds}, False, 2, "hash")
            )
    return Result(
        started="2026-01-01T00:00:00+00:00",
        plan=plan,
        targets=TARGETS,
        cases=[each.case for each in inputs],
        machine=Machine("Some CPU", 4, system, system, "normal priority"),
        clock="cpu",
        lanes=1,
        complete=True,
        builds={t.label: Build("CPython 3.12.1", "", t.label, True, t.label) for t in TARGETS},
        samples=samples,
    )


def estimates(result):
    return {each.case.name: (each.estimate, each.verdict) for each in comparisons(result)}


def saved(folder, result):
    folder.mkdir(parents=True)
    manifest.save(folder, result)


@pytest.mark.parametrize("of", [1, 2, 3, 5, 7, 12])
def test_shards_are_even_and_join_into_the_unsplit_table(of):
    shards = [part((number, of)) for number in range(1, of + 1)]
    sizes = [len(shard.cases) for shard in shards]
    assert max(sizes) - min(sizes) <= 1
    random.Random(of).shuffle(shards)
    joined = by_platform({str(n): shard for n, shard in enumerate(shards)})["Linux"]
    assert joined.cases == part().cases
    assert estimates(joined) == estimates(part())
    # Each shard was already as strict as the whole table, so none stopped sampling too soon.
    assert all(estimates(shard).items() <= estimates(joined).items() for shard in shards)


def test_two_platforms_share_the_error_rate_of_a_table_twice_as_large():
    both = by_platform({"a": part(), "b": part(system="Windows")})
    twice = estimates(part(plan=replace(PLAN, sizes=[300, 600, 900, 1200])))
    assert estimates(both["Windows"]).items() <= twice.items()
    assert estimates(by_platform(both)["Linux"]) == estimates(both["Linux"])


def test_every_kind_of_machine_is_named():
    other = part((2, 2))
    other.machine = replace(other.machine, cpu="Another CPU")
    joined = by_platform({"a": part((1, 2)), "b": other})["Linux"]
    machines = [
        text.split(",")[0] for heading, text in method_entries(joined) if heading == "Machine"
    ]
    assert machines == ["Some CPU", "Another CPU"]


def test_shards_that_loaded_different_files_have_no_one_source_hash():
    joined = by_platform(
        {"a": part((1, 2)), "b": replace(part((2, 2)), **built(source_hash="more"))}
    )
    assert [build.source_hash for build in joined["Linux"].builds.values()] == ["old", ""]


def built(**changes):
    return {"builds": {"new": replace(Build("CPython 3.12.1", "", "new", True, "new"), **changes)}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"complete": False}, "b is from a run that stopped early"),
        ({"feedbench": "9"}, "a and b differ in feedbench version"),
        ({"targets": TARGETS[::-1]}, "a and b differ in targets"),
        ({"targets": [TARGETS[0], replace(TARGETS[1], commit="c")]}, "in the commit of new"),
        (built(import_hash="edited"), "differ in the source hash of new: new and edited"),
        (built(python="CPython 3.13.0"), "differ in the Python of new"),
        ({"plan": replace(PLAN, margin=0.05, shard=Shard(2, 2, 12))}, "margin: 0.02 and 0.05"),
        ({"plan": replace(PLAN, shard=Shard(2, 3, 12))}, "number of shards: 2 and 3"),
        ({"plan": replace(PLAN, shard=Shard(1, 2, 12))}, "1/2 for Linux is doubled: a and b"),
        ({"machine": Machine("", 1, "Windows", "", "")}, "Linux is missing shard 2/2"),
    ],
)
def test_a_part_that_does_not_belong_is_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        by_platform({"a": part((1, 2)), "b": replace(part((2, 2)), **changes)})


def test_platforms_must_have_had_the_same_input():
    windows = part(system="Windows")
    windows.cases[0] = replace(windows.cases[0], input_hash="other")
    with pytest.raises(InputError, match="Linux and Windows differ in the input of buffered/300"):
        by_platform({"a": part(), "b": windows})


def test_real_shards_merge_into_a_result(feedbench, measured, tmp_path):
    for number in (1, 2):
        (folder := tmp_path / "artifacts" / f"shard {number}").mkdir(parents=True)
        choices = {"workloads": ["buffered", "streamed"], "shard": Shard(number, 2)}
        measured("cursor", "rescan", folder=folder, **choices)
    rows = cases(feedbench("merge", "artifacts", "--out", "whole", "--format", "json"))
    assert [(row["workload"], row["samples"]) for row in rows] == [("buffered", 2), ("streamed", 2)]
    assert len(manifest.load(tmp_path / "whole").samples) == 8
    assert "--shard" not in (tmp_path / "whole" / "report.md").read_text(encoding="utf-8")
    assert "missing shard 1/2" in feedbench("merge", "artifacts/shard 2", exits=2).stderr


def test_platforms_stand_side_by_side_and_trip_the_gate(feedbench, tmp_path):
    plan = replace(PLAN, workloads=["buffered"])
    saved(tmp_path / "parts" / "linux", part(plan=plan))
    missing = feedbench("merge", "parts", "--platform", "linux", "--platform", "windows", exits=2)
    assert "windows is missing" in missing.stderr
    windows = part(system="Windows", plan=plan)
    windows.samples = [
        replace(s, values=s.values | {"cpu": s.values["cpu"] * 2}) if s.cell.target == "new" else s
        for s in windows.samples
    ]
    saved(tmp_path / "parts" / "windows", windows)
    feedbench("merge", "parts", "--out", "both", "--fail-on-slower", exits=1)
    rows = json.loads((tmp_path / "both" / "report.json").read_bytes())["cases"]
    assert [row["result"] for row in rows if row["verdict"] == "slower"] == ["Windows"] * 2
    assert cases(feedbench("report", "both", "--format", "json")) == rows
    assert manifest.load(tmp_path / "both" / "windows").machine.system == "Windows"
