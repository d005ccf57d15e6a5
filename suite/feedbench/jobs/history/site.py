"""Writes the site."""

from pathlib import Path

from feedbench.analysis.nights import in_order
from feedbench.errors import InputError
from feedbench.jobs.history.folder import History
from feedbench.report.output import Report
from feedbench.report.site import Site
from feedbench.result.folder import claim_folder


def build_site(history: History, url: str | None, out: Path | None) -> tuple[Report, Path]:
    if not (nights := in_order(history.read())):
        raise InputError(f"there are no nights in {history}; `feedbench nightly` adds them")
    folder, site = claim_folder(out, "site"), Site(nights, url)
    for path, text in site.files():
        file = folder / path
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(text.encode())
    return site.report(), folder
