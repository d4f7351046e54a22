"""The report for people: a merge request's comment, or the summary of a CI job.

It uses lists and no tables, since a `|` in a cell ends the cell even inside a code span.
"""

from collections.abc import Iterable, Iterator
from itertools import filterfalse, islice

from waypost.impact.model import Change, Impact, Reference
from waypost.impact.reports import phrases
from waypost.impact.reports.quoting import code, prose
from waypost.planner import wording
from waypost.planner.wording import counted

# With five lists beside the findings, a report stays under the 65,536 characters of a comment on
# GitHub. GitLab takes more.
_FINDINGS_BYTES = 36_000
_LIST_BYTES = 4000
_SITES = 10
_ROWS = 30
_OUTCOMES = (
    (phrases.broken, "will break"),
    (phrases.doubtful, "may break"),
    (phrases.shielded, "shielded by a pinned version"),
)


def markdown(impact: Impact) -> str:
    serious = list(filter(phrases.is_serious, impact.changes))
    others = filterfalse(phrases.is_serious, impact.changes)
    findings = _fitting(map(_finding, serious), _FINDINGS_BYTES)
    if left_out := len(serious) - len(findings):
        findings.append(f"And {counted(left_out, 'more symbol')} whose uses break, or may.")
    tests = (
        f"{code(test.symbol)} in {code(f'{test.repo}:{test.path}')}{', possibly' * test.possible}"
        for test in impact.tests
    )
    owners = (
        f"{code(each.owner)} in {code(each.repo)}: {len(each.changed):,} changed and "
        f"{counted(len(each.affected), 'affected file')}"
        for each in impact.owners
    )
    unread = (f"{code(each.path)}: {prose(each.reason)}" for each in impact.not_analysed)
    blocks = [
        f"### Waypost: {phrases.verdict(impact)}",
        f"{phrases.extent(impact)}, from {code(phrases.end(impact.base))} "
        f"to {code(phrases.end(impact.head))}.",
        *findings,
        _folded(
            "Other changed symbols" if serious else "Changed symbols",
            map(_brief, others),
            impact.summary.changes - len(serious),
        ),
        _folded("Tests that reach the change", tests, len(impact.tests) + impact.more_tests),
        _folded("Owners", owners, len(impact.owners)),
        _folded("Files not analysed", unread, len(impact.not_analysed)),
        _coverage(impact),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _finding(change: Change) -> str:
    blocks = [f"#### {phrases.subject(change, code)}", _signatures(change)]
    for chosen, outcome in _OUTCOMES:
        if sites := chosen(change):
            blocks.append(f"**{phrases.count(change, sites)} {outcome}:**")
            blocks.append(_list(map(_site, phrases.spread(sites, _SITES)), len(sites)))
    if change.undecided:
        blocks.append(f"{counted(change.undecided, 'more use')} of its name could not be linked.")
    if updated := sum(site.updated and site.breaks is False for site in change.references):
        blocks.append(f"The change itself updates {counted(updated, 'site')}.")
    return "\n\n".join(filter(None, blocks))


def _signatures(change: Change) -> str:
    place = f"In {code(f'{change.path}:{change.line}')}"
    if both := phrases.signatures(change):
        return f"{place}:\n\n- Before: {code(both[0])}\n- After: {code(both[1])}"
    return f"{place}."


def _site(site: Reference) -> str:
    facts = [code(f"{site.repo}:{site.path}:{site.line}")]
    facts += [f"in {code(site.caller)}"] if site.caller else []
    marks = [phrases.evidence(site), *["test"] * site.test, *["edited here"] * site.updated]
    reason = f": {prose(phrases.reason(site))}" if site.reason else ""
    return f"{' '.join(facts)} ({', '.join(marks)}){reason}<br>{code(site.text)}"


def _brief(change: Change) -> str:
    total = len(change.references) + change.more_references
    uses = f": {counted(total, 'reference')}" if total else ""
    repos = list(phrases.by_repository(change.references))
    named = [*map(code, repos[:3]), *["others"] * (len(repos) > 3)]
    unlinked = f"; {counted(change.undecided, 'use')} of its name not linked" * bool(
        change.undecided
    )
    return (
        f"{phrases.subject(change, code)}{uses}{' in ' * bool(named)}{', '.join(named)}{unlinked}"
    )


def _coverage(impact: Impact) -> str:
    state = "" if impact.coverage.complete else "**Incomplete.** "
    gaps = phrases.gaps(impact)
    searched = f"{state}Waypost {wording.searched(impact.coverage)}."
    return f"{searched}\n\n{_list(map(prose, gaps), len(gaps))}".rstrip()


def _folded(title: str, rows: Iterable[str], total: int) -> str:
    if not total:
        return ""
    return f"<details><summary>{title} ({total:,})</summary>\n\n{_list(rows, total)}\n\n</details>"


def _list(rows: Iterable[str], total: int) -> str:
    shown = _fitting((f"- {row}" for row in islice(rows, _ROWS)), _LIST_BYTES)
    return "\n".join([*shown, *[f"- and {total - len(shown):,} more"] * (total > len(shown))])


def _fitting(parts: Iterator[str], most_bytes: int) -> list[str]:
    kept = []
    for part in parts:
        if (most_bytes := most_bytes - len(part.encode()) - 2) < 0:
            break
        kept.append(part)
    return kept
