"""The words that all reports share."""

from collections.abc import Iterable, Mapping, Sequence

from feedbench.report.document import GAP, Folded, Notes, Paragraph, Span, Style, Text, printable
from feedbench.result.model import Result
from feedbench.sampling.machine import Machine
from feedbench.sampling.records import Build
from feedbench.targets.model import Identity
from feedbench.units import count

#: Candidate over baseline, and the ends of its interval. An `Estimate` is one.
Ratio = tuple[float, float | None, float | None]

NO_FIGURE = "–"
_VERDICT_STYLES: dict[str, Style] = {
    **dict.fromkeys(("faster", "fixed"), "good"),
    **dict.fromkeys(("slower", "superlinear", "regressed", "lost", "delayed"), "bad"),
    **dict.fromkeys(("wrong", "failed"), "fault"),
    **dict.fromkeys(("unsupported", "unavailable"), "quiet"),
    "unsure": "doubt",
}
_WIDEST_DOUBT = 3  # high over low; an undecided figure with a wider interval is not shown


def verdict(word: str) -> Span:
    return Span(word, _VERDICT_STYLES.get(word, "plain"))


def factor(ratio: float, words: tuple[str, str] = ("faster", "slower")) -> str:
    """The one notation for a change: `1.27× faster`, `1.04× slower`."""
    return f"{_digits(1 / ratio)}× {words[0]}" if ratio < 1 else f"{_digits(ratio)}× {words[1]}"


def interval(estimate: Ratio) -> str:
    """The interval of the factor that `factor` shows. An end below 1 points the other way."""
    ratio, low, high = estimate
    if not low or not high:
        return ""
    ends = (1 / high, 1 / low) if ratio < 1 else (low, high)
    return f"[{', '.join(map(_digits, ends))}]"


def change(
    estimate: Ratio | None, judged: str, words: tuple[str, str] = ("faster", "slower")
) -> Text:
    """`1.27× faster [1.25, 1.29]`, or for any other verdict `same (1.01× slower [0.99, 1.02])`."""
    if not estimate:
        return verdict(judged)
    ratio, low, high = estimate
    figure = factor(ratio, words)
    ends: list[Text] = [GAP, Span(interval(estimate), "quiet")] if low and high else []
    if judged in ("faster", "slower"):
        return [Span(figure, _VERDICT_STYLES[judged]), ends]
    if ratio == low == high == 1:
        return verdict(judged)
    if judged == "unsure" and not (low and high and high / low <= _WIDEST_DOUBT):
        return verdict(judged)
    return [verdict(judged), Span(f" ({figure}", "quiet"), ends, Span(")", "quiet")]


def clipped(text: str, length: int = 48) -> str:
    """One printable line."""
    line = printable(" ".join(text.split()))
    return line if len(line) <= length else line[: length - 1] + "…"


def listed(names: Iterable[str], most: int = 4) -> str:
    """`a, b and c`, or `a, b, c and 9 more`."""
    shown = list(dict.fromkeys(names))
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def labelled(label: str, text: Text) -> Text:
    return [Span(f"{label}:", "strong"), " ", text]


def partial_warning(complete: bool) -> Paragraph:
    return Paragraph("" if complete else "Partial result: the run was stopped.", warning=True)


def how_measured(entries: Iterable[tuple[str, Text]]) -> Folded:
    """Each entry is a heading and its text. Those with no text are left out."""
    items = [labelled(label, text) for label, text in entries if text]
    return Folded("How this was measured", [Notes(items)])


def setting(result: Result, method: str) -> list[tuple[str, str]]:
    """The entries for targets, machine and method."""
    return [
        *describe_targets(result.targets, result.builds),
        ("Machine", f"{describe_machine(result.machine)}."),
        ("Method", f"{method} feedbench {result.feedbench}, {result.started[:10]}."),
    ]


def describe_targets(
    targets: Sequence[Identity], builds: Mapping[str, Build]
) -> list[tuple[str, str]]:
    return [("Target", describe_target(target, builds.get(target.label))) for target in targets]


def describe_target(target: Identity, build: Build | None) -> str:
    named = target.kind if target.name == target.label else f"{target.kind} {target.name}"
    parts = [] if named == target.label else [named]
    if build and build.version:
        parts.append(f"version {build.version}")
    if target.commit:
        edits = " with uncommitted edits" if target.edited else ""
        parts.append(f"commit {target.commit[:12]}{edits}")
    if build:
        parts += [f"source hash {build.source_hash[:12]}"] if build.source_hash else []
        parts.append(build.runtime or build.python)
        if build.stand_ins:
            parts.append(f"with stand-ins for {listed(build.stand_ins, 8)}, which no parse touched")
    return f"{target.label} ({', '.join(parts)})" if parts else target.label


def describe_machine(machine: Machine) -> str:
    quota = f" (quota {machine.cpu_quota:g})" if machine.cpu_quota else ""
    return f"{machine.cpu}, {count(machine.cpu_count, 'CPU')}{quota}; {machine.platform}"


def _digits(factor: float) -> str:
    return f"{factor:,.{0 if factor >= 99.95 else 1 if factor >= 9.995 else 2}f}"
