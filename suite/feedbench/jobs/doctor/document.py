"""An examination as a document."""

from msgspec.structs import asdict

from feedbench.jobs.doctor.model import STANDARD_CASES, Examination
from feedbench.report.document import Column, Document, Paragraph, Span, Table, Text
from feedbench.report.wording import listed


def document(found: Examination) -> Document:
    reach = listed(f"{size:.1%} after {n} rounds" for n, size in found.resolutions.items())
    outcome = (
        f"In a table of {STANDARD_CASES} cases, the smallest change that this machine can resolve"
        f" is about {reach}."
    )
    lines: list[list[Text]] = [
        [
            each.check,
            Span("!", "doubt", footnotes=[each.remedy]) if each.remedy else "ok",
            each.state,
        ]
        for each in found.checks
    ]
    table = Table(["Check", "Fit", Column("State", wraps=True)], lines)
    rows = list(map(asdict, found.checks))
    data = {"checks": rows, "noise": found.noise, "resolution": min(found.resolutions.values())}
    return Document("This machine", [Paragraph(outcome), table], data, rows)
