"""What every report, and the page, says about an impact in the same words."""

import re
from collections.abc import Callable, Iterable
from itertools import takewhile
from operator import eq

from waypost.impact.model import Change, End, Impact, Reference
from waypost.planner import wording
from waypost.planner.wording import counted

_BY_ID = re.compile(r"[0-9a-f]{7,64}([~^]\d*)*")
_LONGEST_SIGNATURE = 120
_HAPPENED = {
    "added": "was added",
    "removed": "was removed",
    "renamed": "was renamed",
    "signature": "has a new signature",
    "body": "has a new body",
}


def verdict(impact: Impact) -> str:
    if not (pinned := impact.summary.pinned):
        return _found(impact)
    return f"{_found(impact)}; a pinned version shields {counted(pinned, 'site')}"


def _found(impact: Impact) -> str:
    """Never says that nothing breaks: only that no break was found."""
    summary, at_least = impact.summary, "" if impact.coverage.exact else "At least "
    if summary.breaking:
        found = f"{at_least}{counted(summary.breaking, 'site')} will break"
        return f"{found}, and {summary.unknown:,} more may" if summary.unknown else found
    if summary.unknown:
        return f"{at_least}{counted(summary.unknown, 'site')} may break"
    found = "No break found" if summary.changes else "No changed symbol found"
    return found if impact.coverage.complete else f"{found} in what was searched"


def extent(impact: Impact) -> str:
    summary = impact.summary
    changed = (
        f"{counted(summary.changes, 'symbol')} changed in {counted(len(impact.files), 'file')}"
    )
    if not summary.references:
        return changed
    uses, repos = counted(summary.references, "reference"), counted(summary.repos, "repository")
    return f"{changed}, with {uses} in {repos}"


def gaps(impact: Impact) -> list[str]:
    return [wording.degraded(each) for each in impact.coverage.degraded]


def end(end: End) -> str:
    commit = end.commit[:10]
    if not commit or not end.rev or _BY_ID.fullmatch(end.rev):
        return commit or end.rev
    return f"{end.rev} ({commit})"


def subject(change: Change, quoted: Callable[[str], str]) -> str:
    was = change.was
    if change.change != "renamed" or not was:
        return f"{quoted(change.symbol)} {_HAPPENED[change.change]}"
    if was.symbol.rpartition(".")[2] != change.name:
        return f"{quoted(was.symbol)} was renamed to {quoted(change.symbol)}"
    target = change.path if change.symbol == was.symbol else change.symbol
    return f"{quoted(was.symbol)} was moved to {quoted(target)}"


def signatures(change: Change) -> tuple[str, ...]:
    """The old and the new one, if they differ. Long ones keep only the parameters that do."""
    if not change.was or change.change != "signature" or change.was.signature == change.signature:
        return ()
    both = [" ".join(each.split()) for each in (change.was.signature, change.signature)]
    if max(map(len, both)) <= _LONGEST_SIGNATURE:
        return tuple(both)
    split = [re.split(r"(?<=, )|(?<=\()", each) for each in both]
    start = _shared(*split)
    end = _shared(*(parts[start:][::-1] for parts in split))
    opening = split[0][0] * (start > 0) + "…, " * (start > 1)
    return tuple(
        opening + "".join(parts[start : len(parts) - end]) + "…" * (end > 0) for parts in split
    )


def _shared(one: list[str], other: list[str]) -> int:
    return len(list(takewhile(bool, map(eq, one, other))))


def step(symbol: str) -> str:
    """Its name, with its class if it has one, since methods are often namesakes."""
    *_, owner, name = f".{symbol}".split(".")
    return f"{owner}.{name}" if owner[:1].isupper() else name


def evidence(site: Reference) -> str:
    grade = "by name" if site.evidence == "syntactic" else str(site.evidence)
    return f"{grade}, possible" if site.possible else grade


def broken(change: Change) -> list[Reference]:
    return [site for site in change.references if site.breaks]


def doubtful(change: Change) -> list[Reference]:
    return [site for site in change.references if site.breaks is None]


def shielded(change: Change) -> list[Reference]:
    return [site for site in change.references if site.pinned]


def reason(site: Reference) -> str:
    return f"pinned to {site.pinned}; {site.reason}" if site.pinned else site.reason


def count(change: Change, sites: list[Reference]) -> str:
    return "At least " * is_cut(change, sites) + counted(len(sites), "site")


def is_cut(change: Change, sites: list[Reference]) -> bool:
    """Whether more like them may be among the references that are not listed."""
    return bool(change.more_references) and sites[-1] is change.references[-1]


def by_repository(sites: Iterable[Reference]) -> dict[str, list[Reference]]:
    """In the order of their first sites, which are the most serious."""
    grouped: dict[str, list[Reference]] = {}
    for site in sites:
        grouped.setdefault(site.repo, []).append(site)
    return grouped


def spread(sites: list[Reference], most: int) -> list[Reference]:
    """Some of them, by repository. Each takes its turn, so that none crowds out another."""
    groups = list(by_repository(sites).values())
    turns = sorted((turn, at) for at, group in enumerate(groups) for turn in range(len(group)))
    return [groups[at][turn] for turn, at in sorted(turns[:most], key=lambda pair: pair[1])]


def is_serious(change: Change) -> bool:
    return any(site.breaks is not False or site.pinned for site in change.references)


def short(symbol: str, path: str) -> str:
    """Without its module, for where its file is shown beside it."""
    folder, _, name = path.rpartition("/")
    if symbol == path:
        return name
    for module in (name.partition(".")[0], folder.rpartition("/")[2]):
        if rest := f".{symbol}".partition(f".{module}.")[2]:
            return rest
    return symbol
