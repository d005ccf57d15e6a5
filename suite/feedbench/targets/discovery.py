"""Finds the parser among a project's files."""

from collections.abc import Collection
from pathlib import PurePosixPath
from posixpath import join

from feedbench.errors import InputError
from feedbench.targets.layout import Layout
from feedbench.targets.peers import PEERS

_STRATA = "feedbench.worker.adapters.strata:StrataAdapter"
CALLSTREAM = Layout("callstream/__init__.py", "", "callstream", "callstream:OutputParser")
KNOWN_LAYOUTS = [
    Layout("serve/frontend.py", "", "serve", adapter=_STRATA),
    Layout("terminal/serve/frontend.py", "terminal", "serve", adapter=_STRATA),
    CALLSTREAM._replace(marker="parser/callstream/__init__.py", root="parser"),
    CALLSTREAM,
    *(layout for layout in PEERS.values() if layout.marker),
]


def find_layout(
    paths: Collection[str], name: str, start: str, entry: str | None, adapter: str | None
) -> Layout:
    """Look in the subfolder `start` first, then at the top. `name` is for messages."""
    if entry:
        return _entry_layout(paths, name, start, entry)
    for base in (start, ""):
        for layout in KNOWN_LAYOUTS:
            if (marker := join(base, layout.marker)) in paths:
                root = "/".join(PurePosixPath(base, layout.root).parts)
                return layout._replace(marker=marker, root=root, adapter=adapter or layout.adapter)
    if adapter:
        in_src = any(path.startswith(join(start, "src/")) for path in paths)
        return Layout("", join(start, "src") if in_src else start, None, adapter=adapter)
    raise InputError(
        f"no parser found in {name}: it has no serve/frontend.py, terminal/serve/frontend.py or"
        " parser/callstream and is no peer's checkout; name the class with --entry MODULE:CLASS"
    )


def _entry_layout(paths: Collection[str], name: str, start: str, entry: str) -> Layout:
    module = entry.partition(":")[0]
    stem = module.replace(".", "/")
    roots = {
        f"/{path}".removesuffix(ending).lstrip("/"): path
        for path in paths
        for ending in (f"/{stem}.py", f"/{stem}/__init__.py")
        if f"/{path}".endswith(ending)
    }
    if not roots:
        raise InputError(f"no module {module} in {name}")

    def distance(root: str) -> tuple[bool, int]:
        return not f"{root}/".startswith(join(start, "")), len(root.split("/")) if root else 0

    nearest, *others = sorted(roots, key=lambda root: (distance(root), root))
    if others and distance(others[0]) == distance(nearest):
        both = f"{roots[nearest]} and {roots[others[0]]}"
        raise InputError(f"{name} has two modules {module}, {both}; run from the folder of one")
    return Layout(roots[nearest], nearest, module.partition(".")[0], entry)
