"""All that a reviewer needs to judge a table, under headings."""

from feedbench.analysis.comparison import timings
from feedbench.analysis.statistics import TABLE_ERROR_RATE
from feedbench.report.wording import describe_machine, describe_target, listed
from feedbench.result.model import Result
from feedbench.sampling.machine import Machine
from feedbench.sampling.pyperf_protocol import WARM_UPS
from feedbench.units import count

_DEPENDENCIES_NAMED = 12


def method_entries(result: Result) -> list[tuple[str, str]]:
    roles = ["Baseline" if result.candidates else "Target"] + ["Candidate"] * len(result.candidates)
    entries = [
        *(
            (role, describe_target(target, result.builds.get(target.label)))
            for role, target in zip(roles, result.targets, strict=True)
        ),
        ("Environment", _environment(result)),
        ("Streaming", _streaming(result)),
        *(("Machine", _machine(result, each)) for each in (result.machine, *result.other_machines)),
        ("Method", _method(result)),
        ("Verdicts", _verdicts(result)),
        ("Outputs", _outputs(result)),
    ]
    return [(heading, text) for heading, text in entries if text]


def _environment(result: Result) -> str:
    loaded = (each for build in result.builds.values() for each in build.dependencies.items())
    names = listed((f"{name} {version}" for name, version in sorted(loaded)), _DEPENDENCIES_NAMED)
    return names and f"{names}."


def _streaming(result: Result) -> str:
    """Empty for format 1, which did not observe streaming."""
    seen: dict[str, set[bool]] = {}
    for behaviour in result.behaviours:
        if behaviour.streams is not None and not behaviour.fault:
            seen.setdefault(behaviour.cell.target, set()).add(behaviour.streams)
    streamed = listed((label for label in seen if True in seen[label]), len(seen))
    whole = listed((label for label in seen if True not in seen[label]), len(seen))
    return " ".join(
        f"{what}: {labels}."
        for what, labels in (
            ("Seen to stream arguments", streamed),
            ("Delivered arguments only whole", whole),
        )
        if labels
    )


def _machine(result: Result, machine: Machine) -> str:
    # The portable layer cannot pin, and outside Windows only it shows elapsed time.
    can_pin = machine.system == "Windows" or result.clock == "cpu"
    pinned = result.plan.protocol == "paired" and can_pin
    pinning = f"each round pinned to one CPU, {result.lanes} at a time" if pinned else "no pinning"
    return f"{describe_machine(machine)}; {machine.scheduling}, {pinning}."


def _method(result: Result) -> str:
    counts = sorted({len(samples) for samples in result.samples_by_cell().values()}) or [0]
    samples = count(counts[-1], "sample")
    samples = f"{counts[0]} to {samples}" if len(counts) > 1 else samples
    if result.plan.protocol == "pyperf":
        how = (
            f"pyperf protocol: {samples} a case, each one parse of the published text in a fresh"
            f" pyperf worker after {WARM_UPS} warm-ups, one process at a time, the targets"
            " alternating in order."
        )
    else:
        how = (
            f"Paired protocol: {samples} a case, each from a fresh process, the targets taking"
            " turns in balanced random order. "
        )
        how += (
            "A sample is the mean cost of parsing text and tools that its process has not seen."
            if result.method == "server"
            else "A sample is the least of several parses of the same text, which flatters a cache."
        )
    timed = (
        "Reading the events, releasing the parser and collecting its garbage are timed; building"
        " inputs and checking are not."
        if result.method == "server"
        else "By this earlier method, events were read and checked outside the timing."
    )
    chunks = ", ".join(dict.fromkeys(case.chunk for case in result.cases))
    dialects = ", ".join(dict.fromkeys(case.dialect for case in result.cases))
    return (
        f"{how} {timed} Dialects: {dialects}. Chunks: {chunks}."
        f" feedbench {result.feedbench}, {result.started[:10]}."
    )


def _verdicts(result: Result) -> str:
    if not result.candidates:
        return ""
    medians = "It can differ a little from the ratio of the medians."
    if result.method == "server" and result.plan.protocol == "paired":
        medians = "A candidate's time is the baseline's median times the median of those ratios."
    return (
        f"A change is the average ratio of the two sides' times in the same round. {medians} The"
        f" brackets are intervals for the change, with {1 - TABLE_ERROR_RATE:.0%} confidence for"
        f" the whole table. A change within {result.plan.margin * 100:g}% counts as same."
    )


def _outputs(result: Result) -> str:
    found = timings(result)
    wrong = sum(bool(each.problem and each.problem.kind == "wrong") for each in found.values())
    marked = sum(bool(each.fault and not each.problem) for each in found.values())
    right = [s for s in result.samples if not (found[s.cell].problem or found[s.cell].fault)]
    parts = []
    if right:
        checked = f"{count(len(right), 'sample')} ({sum(s.outputs for s in right):,} outputs)"
        matched = "matched the known answers, and their hashes agreed between the targets"
        if result.plan.corpus:
            matched = (
                "kept their hashes from parse to parse, and matched any known answers; in the"
                " corpus, no candidate misread a turn that the baseline reads"
            )
        parts.append(f"{checked if wrong or marked else f'All {checked}'} {matched}.")
    if marked:
        parts.append(f"Timed, though not the workload's answer: {count(marked, 'cell')}.")
    if wrong:
        parts.append(f"Wrong, and so shown with no time: {count(wrong, 'cell')}.")
    return " ".join(parts) or "None was checked."
