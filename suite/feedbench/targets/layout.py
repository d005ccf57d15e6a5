"""Where a project keeps its parser, and how that parser is driven."""

from typing import NamedTuple

#: In a frozen root: the copy of each module that an editable install finds in the working tree.
REDIRECTS_FILE = ".redirects.json"


class Layout(NamedTuple):
    marker: str  # a file, relative to the project's top, that shows it is this project
    root: str  # the folder that imports start from, relative to the project's top
    package: str | None  # the top-level module that must come from the target itself
    entry: str | None = None  # MODULE:CLASS of a parser with callstream's interface
    adapter: str | None = None  # MODULE:CLASS of the adapter for any other parser
    whole_tags: bool = False  # as `Adapter.whole_tags`, needed here before any worker starts
