"""Finds a stored result's targets on this machine. The user must name any that is not trusted."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from feedbench.errors import InputError
from feedbench.jobs.reproduce.trust import Trusted, own_copy
from feedbench.targets.model import Identity, Target
from feedbench.targets.peers import PEERS
from feedbench.targets.resolve import BUILT_INS, resolve_all
from feedbench.targets.spec import Spec, parse_spec
from feedbench.targets.workspace import Workspace


class _UntrustedError(Exception):
    """Says what a target needs that only the user can allow."""


def local_targets(
    stored: Sequence[Identity],
    words: Sequence[str],
    shared: Spec,
    trusted: Trusted,
    workspace: Workspace,
) -> list[Target]:
    """The targets keep their stored labels, and none is run yet.

    `words` are the targets that the user named, and `shared` the user's options for all targets.
    """
    named = _by_label(words, [identity.label for identity in stored])
    specs, refusals = [], []
    for identity in stored:
        try:
            specs.append(_spec(identity, named.get(identity.label), shared, trusted))
        except _UntrustedError as error:
            refusals.append(f"{identity.label!r} {error}")
    if refusals:
        raise InputError(
            f"{'; '.join(refusals)}. A result is only data, so name each target that you trust, as"
            " in: feedbench reproduce RESULT LABEL=TARGET"
        )
    targets = []
    for identity, spec, target in zip(stored, specs, resolve_all(specs, workspace), strict=True):
        if identity.label not in named:
            _require_tracked_parser(identity.label, spec, target, trusted)
        relabelled = msgspec.structs.replace(target.identity, label=identity.label)
        targets.append(replace(target, identity=relabelled))
    return targets


def _by_label(words: Sequence[str], labels: Sequence[str]) -> dict[str, str]:
    """Each word is LABEL=TARGET, or else there is one for every target, in order."""
    if len(set(labels)) < len(labels):
        raise InputError("the result is damaged: two of its targets have one label")
    named = {}
    for place, word in enumerate(words):
        label = max((each for each in labels if word.startswith(f"{each}=")), key=len, default=None)
        if label is not None:
            named[label] = word.removeprefix(f"{label}=")
        elif len(words) == len(labels):
            named[labels[place]] = word
    if len(named) < len(words):
        raise InputError(
            f"the result's targets are {', '.join(map(repr, labels))}; name some as LABEL=TARGET,"
            " or all in that order"
        )
    return named


def _spec(stored: Identity, word: str | None, shared: Spec, trusted: Trusted) -> Spec:
    """`word` is what the user named this target, if anything."""
    unnamed = replace(shared, entry=None, adapter=None)
    if not stored.program:
        unnamed = replace(unnamed, build=None, program=None)
    own = (
        replace(unnamed, what=_what(stored, trusted)) if word is None else parse_spec(word, unnamed)
    )
    if stored.own_python and stored.project not in PEERS and not own.python and word is None:
        raise _UntrustedError("ran in an interpreter of its own (add ,python=PATH or --python)")
    if stored.program and not own.program and word is None:
        built = f", built by {stored.build!r}" if stored.build else ""
        raise _UntrustedError(
            f"would run the program {stored.program!r}{built}, and your settings name none (add"
            " --build and --program)"
        )
    if own.entry or own.adapter or own.program or own.what in BUILT_INS:
        return own
    if own.what == "installed":  # its entry could be any class on this machine
        return replace(own, entry=shared.entry, adapter=shared.adapter)
    entry = None if own.what in PEERS else stored.entry
    return replace(
        own,
        entry=_allowed("entry", entry, trusted.entries, shared.entry),
        adapter=_allowed("adapter", stored.adapter, trusted.adapters, shared.adapter),
    )


def _allowed(
    option: str, stored: str | None, configured: Sequence[str], named: str | None
) -> str | None:
    """If the result has this option, the value that the user or the project gives it."""
    if not stored:
        return None
    matching = own_copy(stored, [*filter(None, [named]), *configured])
    if not (matching or named):
        raise _UntrustedError(
            f"would run the {option} {stored!r}, which [tool.feedbench] does not name (add"
            f" ,{option}=... or --{option})"
        )
    return matching or named


def _what(stored: Identity, trusted: Trusted) -> str | None:
    """None for the working tree."""
    if stored.kind == "built-in" and stored.name in BUILT_INS:
        return stored.name
    if stored.kind in ("built-in", "installed"):
        raise _UntrustedError(f"is the installed package {stored.name!r}")
    if not (repository := trusted.repository):
        raise _UntrustedError(f"is a {stored.kind}, and this is no git repository")
    if stored.kind == "folder":
        if folder := trusted.tracked(stored.name):
            return str(folder)
        raise _UntrustedError(
            f"is the folder {stored.name!r}, which this repository does not track"
        )
    if stored.kind == "working tree" and (stored.edited or not stored.commit):
        return None
    commit = stored.commit or ""
    if not re.fullmatch(r"[0-9a-f]{40,64}", commit):
        raise InputError(f"the result is damaged: {commit!r} is no commit's hash")
    if repository.commit(commit) != commit:
        raise _UntrustedError(f"is a commit that this clone lacks (git fetch origin {commit})")
    return commit


def _require_tracked_parser(label: str, spec: Spec, target: Target, trusted: Trusted) -> None:
    """An entry is looked for among untracked files too, and one of those may be the result's."""
    marker = target.layout.marker
    if target.identity.kind in ("folder", "working tree") and marker:
        assert trusted.repository
        if not trusted.tracks(Path(spec.what or trusted.repository.top, marker)):
            raise InputError(
                f"the parser of {label!r} would be {marker!r}, which this repository does not"
                " track; if you trust it, name the target: feedbench reproduce RESULT LABEL=TARGET"
            )
