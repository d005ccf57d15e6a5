"""A search's outcome: the commits measured, the culprit, and the command that explains it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Group, RenderableType

from feedbench import system
from feedbench.analysis.bisection import Bisection, Finding, Goal
from feedbench.analysis.comparison import Comparison, comparisons
from feedbench.report import pages
from feedbench.report.facts import facts
from feedbench.report.output import Report
from feedbench.report.table import change_text, workload_label
from feedbench.report.terminal import grid, plain
from feedbench.sampling.planning import public_plan
from feedbench.sampling.records import Plan
from feedbench.targets.spec import Spec
from feedbench.targets.workspace import public_path
from feedbench.units import count, long_size, milliseconds, short_size
from feedbench_workloads import WORKLOADS

_LISTED = 12  # commits of one range; JSON and CSV hold them all
_MOST = 0.75  # a lone culprit's share is shown only if it is less
_NOUNS = {Goal.SLOWER: "slow", Goal.FASTER: "fast", Goal.WRONG: "wrong"}


class _Culprit(NamedTuple):
    heading: str
    commits: list[str]
    change: str


def bisection_report(found: Bisection, plan: Plan, spec: Spec) -> Report:
    """`plan` and `spec` are as the user gave them, so that the suggested command runs."""
    values = _page_values(found, plan, spec)
    document = _document(found) | {"explain": values["command"]}
    markdown = pages.render("bisection.md", **values)
    return Report(_terminal_view(values), markdown, document, _csv_rows(found))


def write_bisection_report(folder: Path, found: Bisection, plan: Plan, spec: Spec) -> None:
    from feedbench.report.bisection_plot import commit_plots  # slow to import

    plan, spec = public_plan(plan), _public_spec(spec)
    plots = commit_plots(found)
    html = pages.render("bisection.html", plots=plots, **_page_values(found, plan, spec))
    bisection_report(found, plan, spec).write(folder, html, plots)


def _page_values(found: Bisection, plan: Plan, spec: Spec) -> dict[str, Any]:
    shares = zip(found.findings, found.shares(), strict=True)
    headings, rows = _commit_table(found) if found.overall else _ends_table(found)
    return {
        "title": f"Bisect {found.good[:12]} → {found.bad[:12]}",
        "summary": list(_summary(found)),
        "headings": headings,
        "rows": rows,
        "culprits": [_culprit(found, finding, share) for finding, share in shares],
        "command": _explaining_command(found, plan, spec),
        "facts": [fact for fact in facts(found.ends) if fact[0] == "Machine"],
    }


def _summary(found: Bisection) -> Iterator[str]:
    goal, ends = found.goal, comparisons(found.ends)
    if overall := found.overall:
        case = f"{overall.case.workload} at {long_size(overall.case.size)}"
        yield f"Over {count(found.commit_count, 'commit')}, {case} became {_change(overall)}."
        if not found.findings:
            yield (
                "That did not hold when it was measured again within BAD's own history, so no"
                " commit is named."
            )
    elif goal is Goal.WRONG:
        yield "BAD's output is not wrong where GOOD's is right, so no commit is named."
    else:
        yield f"BAD is not measurably {goal} than GOOD, so no commit is named."
    for other in Goal:
        if other is not goal and any(map(other.shown_by, ends)):
            yield f"In some cases BAD is {other}; --find {other} looks for that commit."
    if lost := sum(each.estimate is None and not Goal.WRONG.shown_by(each) for each in ends):
        yield f"{count(lost, 'case')} could not be compared; feedbench compare says why."


def _ends_table(found: Bisection) -> tuple[list[str], list[list[str]]]:
    rows = [
        [
            workload_label(c.case, found.ends),
            long_size(c.case.size),
            *change_text(c.estimate, c.verdict),
            c.verdict,
        ]
        for c in comparisons(found.ends)
    ]
    return ["Workload", "Size>", "Change>", "Interval", "Verdict"], rows


def _commit_table(found: Bisection) -> tuple[list[str], list[list[str]]]:
    levels, measured = found.levels(), found.measured_commits()
    ends = {found.good: "GOOD", found.bad: "BAD"}
    wrong = found.wrong_commits()
    rows = []
    for commit in measured:
        if commit in found.skipped:
            figure, note = "", f"skipped; {found.skipped[commit]}"
        elif found.goal is Goal.WRONG:
            figure, note = "wrong" if commit in wrong else "right", ""
        else:
            figure, note = f"{levels[commit]:.3f}×" if commit in levels else "", ""
        rows.append([commit[:12], figure, found.subjects[commit], note or ends.get(commit, "")])
    return ["Commit", "Output" if found.goal is Goal.WRONG else "Time>", "Subject", "Note"], rows


def _culprit(found: Bisection, finding: Finding, share: float | None) -> _Culprit:
    commits, leads = finding.commits, finding is found.leading
    if len(commits) == 1:
        heading = f"First {_NOUNS[found.goal]} commit" if leads else f"Also {found.goal}"
    elif finding.gradual:
        heading = f"Spread over {len(commits):,} commits, none of which stands out"
    else:
        heading = f"One of {len(commits):,} commits; skipped ones hide which"
    listed = [f"{commit[:12]} {found.subjects[commit]}" for commit in commits]
    if len(listed) > _LISTED:
        listed[_LISTED - 2 : -1] = [f"… {len(listed) - _LISTED + 1:,} more"]
    against = "its parent" if len(commits) == 1 else finding.before[:12]
    change = f"Against {against}: {_change(finding.comparison)}"
    if share is not None and (len(found.findings) > 1 or share < _MOST):
        change += f"; {share:.0%} of the whole change"
    return _Culprit(heading, listed, f"{change}.")


def _change(comparison: Comparison) -> str:
    before, after = comparison.before.median, comparison.after.median
    if not (before and after):
        return f"wrong: {comparison.after.problem and comparison.after.problem.message}"
    change, interval = change_text(comparison.estimate, comparison.verdict)
    times = f"{milliseconds(before)} → {milliseconds(after)} ms"
    return f"{change} {interval} {comparison.verdict}, {times}"


def _explaining_command(found: Bisection, plan: Plan, spec: Spec) -> str | None:
    leading, case = found.leading, found.case
    if not (leading and case):
        return None
    commits = [leading.before[:12], leading.after[:12]]
    wrong = found.goal is Goal.WRONG
    if case.answer_hash is None:  # a corpus cannot be profiled
        words = ["check" if wrong else "compare", *commits, "--corpus", plan.corpus or ""]
    else:
        words = ["check", commits[1]] if wrong else ["profile", *commits]
        files = [name for name in plan.workloads if name.endswith(".py")]
        names = [case.workload] if case.workload in WORKLOADS else files
        words += [word for name in names for word in ("-w", name)]
        words += ["--size", short_size(case.size)]
    chunk = case.chunk if case.chunk != "16" else None
    given = {"chunk": chunk, "entry": spec.entry, "adapter": spec.adapter, "python": spec.python}
    words += [word for name, value in given.items() if value for word in (f"--{name}", value)]
    return system.quote_command(["feedbench", *words])


def _public_spec(spec: Spec) -> Spec:
    adapter, python = spec.adapter, spec.python
    return replace(
        spec, adapter=adapter and public_path(adapter), python=python and Path(python).name
    )


def _document(found: Bisection) -> dict[str, Any]:
    case, levels = found.case, found.levels()
    return {
        "first_bad": found.first_bad,
        "candidates": found.candidates,
        "good": found.good,
        "bad": found.bad,
        "find": found.goal.value,
        "case": case and {"workload": case.workload, "size": case.size, "chunk": case.chunk},
        "overall": found.overall and _figures(found.overall),
        "findings": [
            {"commits": each.commits, "gradual": each.gradual, "share": share}
            | _figures(each.comparison)
            for each, share in zip(found.findings, found.shares(), strict=True)
        ],
        "measured": [
            {"commit": commit, "ratio": levels.get(commit), "skipped": found.skipped.get(commit)}
            for commit in found.measured_commits()
        ],
    }


def _csv_rows(found: Bisection) -> list[dict[str, Any]]:
    """One for each candidate."""
    return [
        {
            "commit": commit,
            "subject": found.subjects[commit],
            "first_bad": commit == found.first_bad,
        }
        | _figures(finding.comparison)
        | {"share": share}
        for finding, share in zip(found.findings, found.shares(), strict=True)
        for commit in finding.commits
    ]


def _figures(comparison: Comparison) -> dict[str, Any]:
    ratio, low, high = comparison.estimate or (None, None, None)
    return {"against": comparison.before.target, "ratio": ratio, "low": low, "high": high}


def _terminal_view(values: Mapping[str, Any]) -> RenderableType:
    parts: list[RenderableType] = [grid(values["headings"], values["rows"]), ""]
    parts += map(plain, values["summary"])
    for heading, commits, change in values["culprits"]:
        parts += ["", plain(f"{heading}:", "bold"), *(plain(f"  {c}", "bold") for c in commits)]
        parts.append(plain(f"  {change}"))
    if values["command"]:
        parts += ["", "To see why:", plain(f"  {values['command']}")]
    return Group(*parts)
