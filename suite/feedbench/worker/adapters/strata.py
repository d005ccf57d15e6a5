"""Strata, whose later revisions have a second class for models that write calls as JSON."""

from serve import frontend

from feedbench.worker.adapters import Options, Start
from feedbench.worker.adapters.entry import EntryAdapter


class StrataAdapter(EntryAdapter):
    def __init__(self) -> None:
        super().__init__(frontend.OutputParser)
        self._hermes = None
        if "hermes" not in self.dialects and hasattr(frontend, "JsonOutputParser"):
            self._hermes = EntryAdapter(frontend.JsonOutputParser)
            self.dialects = (*self.dialects, "hermes")

    def prepare(self, options: Options) -> Start:
        if self._hermes and options["dialect"] == "hermes":
            return self._hermes.prepare(options)
        return super().prepare(options)
