"""`list`."""

from itertools import groupby

from feedbench.commands.options import Format, FormatOption


def list_all(format: FormatOption = Format.TABLE) -> None:
    """List the workloads and the targets."""
    from feedbench.report.output import Report
    from feedbench.targets.resolve import named_targets
    from feedbench_workloads import WORKLOADS

    rows = [
        *(("workload", w.group, w.name, w.summary) for w in WORKLOADS.values()),
        *(("target", *target) for target in named_targets()),
    ]
    lines = []
    for (kind, group), members in groupby(rows, key=lambda row: row[:2]):
        heading = f"Workloads, -w {group}" if kind == "workload" else f"Targets, {group}"
        lines += [heading, *(f"  {name:22} {summary}" for *_, name, summary in members), ""]
    text = "\n".join([*lines, "Any git ref or folder is a target too."])
    records = [dict(zip(("kind", "group", "name", "summary"), row, strict=True)) for row in rows]
    document = {
        f"{kind}s": [r for r in records if r["kind"] == kind] for kind in ("workload", "target")
    }
    Report(text, f"```\n{text}\n```\n", document, records).print(format)
