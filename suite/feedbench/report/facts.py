"""What stands beneath the table: all that a reviewer needs to judge it."""

import math

from feedbench.analysis.comparison import Comparison, comparisons
from feedbench.analysis.statistics import TABLE_ERROR_RATE
from feedbench.report.table import range_text, workload_label
from feedbench.result.model import Result
from feedbench.sampling.machine import Machine
from feedbench.sampling.pyperf_protocol import WARM_UPS
from feedbench.sampling.records import Build
from feedbench.targets.model import Identity
from feedbench.units import count, long_size

_HEADLINE_ROWS = 3


def facts(result: Result) -> list[tuple[str, str]]:
    """Headings with their text."""
    roles = ["Baseline" if result.candidates else "Target"] + ["Candidate"] * len(result.candidates)
    found = [
        *(
            (role, describe_target(target, result.builds.get(target.label)))
            for role, target in zip(roles, result.targets, strict=True)
        ),
        *(("Machine", _machine(result, each)) for each in (result.machine, *result.other_machines)),
        ("Method", _method(result)),
        ("Verdicts", _verdicts(result)),
        ("Ranges", _ranges(result)),
        ("Outputs", _outputs(result)),
        ("Scope", _scope(result)),
    ]
    return [(heading, text) for heading, text in found if text]


def describe_target(target: Identity, build: Build | None) -> str:
    named = target.kind if target.name == target.label else f"{target.kind} {target.name}"
    parts = [] if named == target.label else [named]
    if build and build.version:
        parts.append(f"version {build.version}")
    if target.commit:
        parts.append(f"commit {target.commit[:12]}{' with uncommitted edits' * target.edited}")
    if build:
        streams = "streams arguments" if build.streams else "delivers arguments whole"
        parts += [f"source hash {build.source_hash[:12]}", build.python, streams]
    return f"{target.label} ({', '.join(parts)})" if parts else target.label


def _machine(result: Result, machine: Machine) -> str:
    quota = f" (quota {machine.cpu_quota:g})" if machine.cpu_quota else ""
    pinning = "no pinning"
    if result.plan.protocol == "paired":
        pinning = f"each round pinned to one CPU, {result.lanes} at a time"
    return (
        f"{machine.cpu}, {count(machine.cpu_count, 'CPU')}{quota}; {machine.platform};"
        f" {machine.scheduling}, {pinning}."
    )


def _method(result: Result) -> str:
    counts = sorted({len(samples) for samples in result.samples_by_cell().values()}) or [0]
    samples = f"{counts[0]} to " * (len(counts) > 1) + count(counts[-1], "sample")
    if result.plan.protocol == "pyperf":
        how = (
            f"pyperf protocol: {samples} a case, each from a fresh pyperf worker after"
            f" {WARM_UPS} warm-ups, one process at a time, the targets alternating in order"
        )
    else:
        how = (
            f"Paired protocol: {samples} a case, each from a fresh process after a warm-up, the"
            " targets taking turns in balanced random order"
        )
    chunks = ", ".join(dict.fromkeys(case.chunk for case in result.cases))
    return (
        f"{how}. Chunks: {chunks}. Building inputs, checking and hashing are outside the timing."
        f" feedbench {result.feedbench}, {result.started[:10]}."
    )


def _verdicts(result: Result) -> str:
    if not result.candidates:
        return ""
    return (
        "The change comes from the rounds' paired ratios, so it can differ a little from"
        f" the ratio of the medians. The intervals hold together at {1 - TABLE_ERROR_RATE:.0%} for"
        f" the whole table. A change within {result.plan.margin * 100:g}% counts as same."
    )


def _ranges(result: Result) -> str:
    def prominence(comparison: Comparison) -> tuple[bool, float]:
        assert comparison.estimate
        return comparison.verdict in ("faster", "slower"), abs(math.log(comparison.estimate.ratio))

    measured = [comparison for comparison in comparisons(result) if comparison.estimate]
    return " ".join(
        f"{workload_label(each.case, result)} at {long_size(each.case.size)}:"
        f" {range_text(each.before)} ms → {range_text(each.after)} ms"
        f"{f' ({each.target})' * (len(result.candidates) > 1)}."
        for each in sorted(measured, key=prominence, reverse=True)[:_HEADLINE_ROWS]
    )


def _outputs(result: Result) -> str:
    problems = result.problem_by_cell()
    right = [sample for sample in result.samples if sample.cell not in problems]
    checked = f"{len(right):,} samples ({sum(s.outputs for s in right):,} parses, with warm-ups)"
    matched = "matched the known answers, and their hashes agreed across samples and targets"
    if result.plan.corpus:
        matched = (
            "kept their hashes from parse to parse, and matched any known answers; in the corpus,"
            " no candidate misread a turn that the baseline reads"
        )
    if wrong := sum(problem.kind == "wrong" for problem in result.problems):
        others = f" The other {checked} {matched}." if right else ""
        return (
            f"The output was wrong in {count(wrong, 'case')}, for which no time is shown.{others}"
        )
    return f"The outputs of all {checked} {matched}." if right else "None was checked."


def _scope(result: Result) -> str:
    inputs = "recorded output" if result.plan.corpus else "synthetic input"
    other = "Linux" if result.machine.system == "Windows" else "Windows"
    lacking = "" if other in result.platforms else f" {other} is still to be measured."
    return f"These are the parser's own costs on {inputs}, not inference throughput.{lacking}"
