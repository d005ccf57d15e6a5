"""`list`."""

from itertools import groupby

from feedbench.commands.options import Format, FormatOption


def list_all(format: FormatOption = Format.TABLE) -> None:
    """List the workloads, the dialects and the targets."""
    from feedbench.report.document import Block, Column, Document, Heading, Paragraph, Table
    from feedbench.report.publishing import print_document
    from feedbench.targets.resolve import named_targets
    from feedbench_workloads import WORKLOADS
    from feedbench_workloads.dialects import DIALECTS

    rows = [
        *(("workload", w.group, w.name, w.summary) for w in WORKLOADS.values()),
        *(("dialect", "all", name, " ".join(d.markers[:2])) for name, d in DIALECTS.items()),
        *(("target", *target) for target in named_targets()),
    ]
    headings = {"workload": "Workloads, -w", "dialect": "Dialects, --dialect", "target": "Targets,"}
    blocks: list[Block] = []
    for (kind, group), members in groupby(rows, key=lambda row: row[:2]):
        table = Table(["Name", Column("Summary", wraps=True)], [row[2:] for row in members])
        blocks += [Heading(f"{headings[kind]} {group}"), table]
    blocks.append(Paragraph("Any git ref or folder is a target too."))
    records = [dict(zip(("kind", "group", "name", "summary"), row, strict=True)) for row in rows]
    data = {f"{kind}s": [r for r in records if r["kind"] == kind] for kind in headings}
    print_document(Document("Workloads, dialects and targets", blocks, data, records), format)
