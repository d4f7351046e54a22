"""From the two ends of a change to the answer."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from symbols.model import Symbol
from symbols.packages import ecosystem
from symbols.stopping import stopped_by
from symbols.syntax import grammar_for
from waypost.errors import BadRequest
from waypost.impact.comparison import Comparison, compare
from waypost.impact.context import context_of
from waypost.impact.entries import VALUES
from waypost.impact.exports import LostNames
from waypost.impact.findings import Findings, seriousness
from waypost.impact.model import MOST_DEPTH, Change, Impact, NotAnalysed, Request, Test
from waypost.impact.pairing import Delta, Pairing
from waypost.impact.reach import MOST_CALLS, MOST_FOLLOWED, test_of
from waypost.impact.sides import Side, is_test
from waypost.impact.sites import MOST_SITES, Finder
from waypost.impact.verdicts import FINE, Judge, unless_assigned, with_generics
from waypost.planner.answers import Coverage, Degraded, Matched, Returned
from waypost.planner.briefs.layout import MOST_BUDGET, coverage_of
from waypost.planner.search import Stop
from waypost.planner.view import View
from waypost.planner.wording import unlinked

MOST_CALLERS = 50  # listed for one symbol
MOST_TESTS = 1_000

_RISKIEST_FIRST = ("removed", "renamed", "signature", "added", "body")
_MISREAD = "not_analysed"
_DEADLINE = Degraded("deadline", "the analysis was stopped early; allow it more time")
_SITES_CUT = Degraded("references_cut", f"a symbol has over {MOST_SITES:,} references")
_CALLERS_CUT = Degraded(
    "callers_cut",
    f"indirect callers and tests are partial: {MOST_FOLLOWED} functions are followed at each "
    f"depth, and {MOST_CALLS} calls of each",
)


def impact(view: View, request: Request, stop: Stop | None = None) -> Impact:
    return analyse(compare(view, request), request, stop)


def analyse(comparison: Comparison, request: Request, stop: Stop | None = None) -> Impact:
    """Past `stop`, the answer has what was found until then, and says so."""
    if not 1 <= request.depth <= MOST_DEPTH:
        raise BadRequest(f"depth must be from 1 to {MOST_DEPTH}")
    if not 0 <= request.budget <= MOST_BUDGET:
        raise BadRequest(f"budget must be from 0 to {MOST_BUDGET} tokens")
    if comparison.head.record.settings.symbols == "none":
        raise BadRequest(f"{request.repo} is indexed without symbols; run `waypost index` on it")
    view, stop = comparison.view, stop or Stop()
    base, head = Side(view, comparison.base), Side(view, comparison.head)
    pairing, files, not_analysed = Pairing(base, head), comparison.changed, []
    for file in files:
        if reason := "time ran out" if stop.is_set() else pairing.add(file):
            not_analysed.append(NotAnalysed(path=file.path or file.old_path, reason=reason))
    findings = Findings(base, head, files)
    deltas, gaps = pairing.finish(), [_DEADLINE]
    with suppress(TimeoutError), stopped_by(stop):
        gaps = _find(base, head, comparison, deltas, findings, stop)
    findings.reach.climb(request.depth, stop)
    gaps += [_CALLERS_CUT] * findings.reach.cut
    if misread := pairing.misread:
        more = f" and {len(misread) - 1:,} more" if len(misread) > 1 else ""
        gaps.append(Degraded(_MISREAD, f"changed code does not parse: {misread[0]}{more}"))
    tests = _climbed(head, findings, request.depth)
    changes = sorted(findings.changes, key=seriousness)
    return Impact(
        repo=request.repo,
        base=comparison.base_end,
        head=comparison.head_end,
        summary=findings.summary(),
        changes=changes,
        tests=tests[:MOST_TESTS],
        more_tests=len(tests[MOST_TESTS:]),
        owners=findings.owned(),
        files=comparison.files,
        not_analysed=not_analysed,
        context=[] if stop.is_set() else context_of(view, head, files, changes, request.budget),
        coverage=_coverage(comparison, findings, gaps),
    )


def _find(
    base: Side,
    head: Side,
    comparison: Comparison,
    deltas: Iterable[Delta],
    findings: Findings,
    stop: Stop,
) -> list[Degraded]:
    """What may break goes first, in case time runs out. Namesakes share their lookups."""
    if stop.is_set():
        return [_DEADLINE]
    deltas = sorted(
        deltas,
        key=lambda d: (0 if d.unbinding else _RISKIEST_FIRST.index(d.kind), d.entry.main.name),
    )
    finder, judge = Finder(base, head, comparison.changed, deltas), Judge(base, head)
    gaps: list[Degraded] = []
    for delta in deltas:
        if stop.is_set():
            return [*gaps, _DEADLINE]
        found = finder.of(delta)
        verdicts = dict.fromkeys(found.sites.values(), FINE)
        for site in verdicts if delta.kind != "body" or delta.unbinding else ():
            updated = findings.is_updated(site, with_arguments=True)
            verdicts[site] = judge.verdict(delta, site, updated=updated)
        if (gone := delta.old) and delta.kind in ("removed", "renamed"):
            if delta.owner and gone.main.kind in VALUES:
                verdicts = unless_assigned(gone, verdicts, head)
            elif gone.code.grammar == "python":
                verdicts = with_generics(gone, verdicts, head)
        findings.add(delta.kind, *_ends(delta), verdicts, found.undecided)
        gaps = [_SITES_CUT] if found.cut else gaps
    lost_names = LostNames(base, head, finder, judge)
    for file in comparison.changed:
        if stop.is_set():
            return [*gaps, _DEADLINE]
        for lost in lost_names.of(file):
            findings.add("body" if lost.now else "removed", lost.symbol, lost.now, lost.verdicts)
    return gaps


def _ends(delta: Delta) -> tuple[Symbol | None, Symbol | None]:
    """Where an overload changed and the implementation did not, they have its signatures."""
    old, new = delta.old, delta.new
    if old and new and old.symbol.signature == new.symbol.signature:
        for was, now in zip(old.definitions, new.definitions, strict=False):
            if was.signature != now.signature:
                return replace(old.symbol, signature=was.signature), replace(
                    new.symbol, signature=now.signature
                )
    return old.symbol if old else None, new.symbol if new else None


def _climbed(head: Side, findings: Findings, depth: int) -> list[Test]:
    """Gives each change its indirect callers, and returns the tests."""
    nearest: dict[tuple[str, str, str], Test] = {}
    for number, change in enumerate(findings.changes):
        ways = list(findings.reach.ways(number, depth))
        indirect = [way for way in ways if len(way.through) > 1]
        indirect.sort(key=lambda way: (len(way.through), way.possible, way.test))
        change.callers, change.more_callers = indirect[:MOST_CALLERS], len(indirect[MOST_CALLERS:])
        for test in (*_as_test(head, change), *(test_of(way) for way in ways if way.test)):
            key = test.repo, test.path, test.symbol
            nearest[key] = min(nearest.get(key, test), test, key=_distance)
    return sorted(nearest.values(), key=_distance)


def _as_test(head: Side, change: Change) -> Iterator[Test]:
    if change.change != "removed" and is_test(head.snapshot, change.path):
        yield Test(
            symbol=change.symbol,
            repo=head.snapshot.repository,
            path=change.path,
            line=change.line,
            depth=0,
            reaches=change.symbol,
            possible=False,
        )


def _distance(test: Test) -> tuple[bool, int, str, str, int]:
    return test.possible, test.depth, test.repo, test.path, test.line


def _coverage(comparison: Comparison, findings: Findings, gaps: list[Degraded]) -> Coverage:
    view, head = comparison.view, comparison.head
    coverage, summary = coverage_of(view, symbols=True), findings.summary()
    listed = {
        (each.repo, each.path, each.line, each.column)
        for change in findings.changes
        for each in change.references
    }
    coverage.matched = Matched(summary.references, findings.affected_files, summary.repos)
    coverage.returned = Returned(len(listed), len({place[:2] for place in listed}))
    usual = view.snapshot(head.repository)
    coverage.uncommitted_files += head.uncommitted_files - usual.uncommitted_files
    coverage.exact = not {_DEADLINE, _SITES_CUT} & set(gaps)
    coverage.complete &= coverage.exact and all(gap.reason != _MISREAD for gap in gaps)
    undecided: Counter[str] = Counter()
    for change in findings.changes:  # namesakes count the same uses
        undecided |= Counter({change.name: change.undecided})
    gaps = [*gaps, *unlinked(undecided.total(), "changed names")]
    coverage.degraded = [*gaps, *(each for each in coverage.degraded if _bears(each, comparison))]
    return coverage


def _bears(gap: Degraded, comparison: Comparison) -> bool:
    """That a Java repository is linked by name says nothing about a change to Python."""
    if gap.reason != "syntactic_only" or gap.more_repos or not gap.repos:
        return True

    def systems(paths: Iterable[str]) -> Iterator[str]:
        return (ecosystem(grammar) for grammar in map(grammar_for, paths) if grammar)

    changed = set(systems(file.path or file.old_path for file in comparison.changed))
    rows = (row for name in gap.repos for row in comparison.view.snapshot(name).rows())
    return not changed.isdisjoint(systems(row.path for row in rows))
