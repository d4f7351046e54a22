"""Answers a query: a ranked page, or every match as a stream."""

from collections import Counter
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import groupby, islice

from msgspec import Struct
from msgspec.structs import replace

from symbols.stopping import may_take_long
from trigram.query import Hit, Line, Tally
from trigram.search import Stop
from waypost.errors import BadRequest
from waypost.planner.answers import (
    Answer,
    Facets,
    Matched,
    Place,
    Result,
    Returned,
)
from waypost.planner.coverage import DEADLINE, report
from waypost.planner.cursors import cursor_at, resumed
from waypost.planner.explain import explanation
from waypost.planner.grammar import parse
from waypost.planner.haste import give_up_if_late
from waypost.planner.lookups import symbol_lines
from waypost.planner.patterns import looks_like_regex
from waypost.planner.plan import NO_FILE, Plan, make_plan
from waypost.planner.probes import Paging, lacks_shard
from waypost.planner.snapshot import Snapshot
from waypost.planner.terms import All, Filter, Query, Text, leaves
from waypost.planner.view import View
from waypost.planner.wording import NOTHING_INDEXED

__all__ = ["Stop"]

DEFAULT_LIMIT = 50
DEFAULT_LINES = 10
MOST_FILES = 10_000
MOST_LINES = 10_000
DEFAULT_SECONDS = 30.0

# The query term behind each command or route that takes a target.
LOOKUPS = {"def": "definition", "refs": "references", "impls": "implements", "callers": "callers"}
# The command that finds each of a symbol's relations.
COMMANDS = {"references": "refs", "implementations": "impls", "callers": "callers"}

_COPIES_NAMED = 20
_QUICK_ITEMS = 2500  # files and lines, which are built in about a microsecond each
_TERMS_HINTED = 4  # each may be compiled as a regex


class Page(Struct, frozen=True):
    """Which part of an answer is wanted."""

    limit: int = DEFAULT_LIMIT  # files
    lines: int = DEFAULT_LINES  # for each file
    cursor: str | None = None
    count: bool = True
    facets: bool = False
    explain: bool = False
    first_lines: bool = False  # not the best ones, so that asking for more continues them


def lookup_query(command: str, target: str, scope: str = "") -> Query:
    """`refs NAME` is `references:NAME`, with nothing in NAME read as syntax. `scope` narrows it."""
    if not target.strip():
        raise BadRequest("give a name, or a position as REPO:PATH:LINE:COLUMN")
    term = Filter(LOOKUPS[command], target.strip())
    if not scope.strip():
        return parse(str(term))
    narrowing = parse(scope)
    return parse(str(replace(narrowing, root=All((term, narrowing.root)))))


def search(view: View, query: str | Query, page: Page, stop: Stop | None = None) -> Answer:
    if not (0 <= page.limit <= MOST_FILES and 0 <= page.lines <= MOST_LINES):
        raise BadRequest(f"a page holds up to {MOST_FILES} files, of up to {MOST_LINES} lines each")
    if page.limit * (1 + page.lines) > _QUICK_ITEMS or page.facets or page.explain:
        may_take_long()
    plan = _planned(view, query, stop or Stop(DEFAULT_SECONDS))
    offset, _, gaps = resumed(view, page.cursor)
    plan.gaps += gaps
    shape = plan.query.shape
    lines = page.lines if shape == "match" else 0
    paging = Paging(
        limit=0 if shape == "repo" else page.limit,
        offset=0 if shape == "repo" else offset,
        lines=lines,
        count=page.count or page.facets or shape == "repo",
        tally=page.facets or shape == "repo",
    )
    found = plan.page(replace(plan.probe, best_lines=not page.first_lines), paging, plan.stop)
    if not found.finished and DEADLINE not in plan.gaps:
        plan.gaps.append(DEADLINE)
    exact = found.exact and DEADLINE not in plan.gaps
    more = found.more
    if shape == "repo" and found.tally:
        every = _repositories(plan, found.tally)
        results, more = every[offset : offset + page.limit], offset + page.limit < len(every)
    else:
        results = [_result(plan, hit, _shown(plan, hit, lines)) for hit in found.hits]
    matched = Matched(found.lines, found.files, found.groups)
    returned = Returned(sum(len(result.matches) for result in results), len(results))
    return Answer(
        query=str(plan.query),
        results=results,
        coverage=report(view, plan, matched, returned, exact=exact),
        next=cursor_at(view, offset + len(results)) if more and results else None,
        hints=[] if found.files else _hints(view, plan),
        symbols=[symbol for lookup in plan.lookups for symbol in lookup.symbols],
        facets=_facets(plan, found.tally) if page.facets and found.tally else None,
        plan=explanation(plan) if page.explain else None,
    )


class Matches:
    """Every match, unfolded, in constant memory. A file's lines last until the next file."""

    def __init__(
        self, view: View, query: str | Query, stop: Stop | None = None, *, explain: bool = False
    ) -> None:
        self._view = view
        self._stop = stop
        self.plan = _planned(view, query, stop)
        self.explanation = explanation(self.plan) if explain else None
        self._lines = self._files = self._listed = 0
        self._repositories: set[str] = set()

    def __iter__(self) -> Iterator[tuple[Result, Iterator[Line]]]:
        plan = self.plan
        shape = plan.query.shape
        try:
            for hit, lines in plan.stream(plan.probe, self._stop, lines=shape == "match"):
                result = _result(plan, hit, [])
                known = result.repo in self._repositories
                self._repositories.add(result.repo)
                self._lines += hit.line_count
                self._files += 1
                if shape == "repo":
                    result = _whole_repository(result.repo, result.rev, result.commit)
                if not (shape == "repo" and known):
                    self._listed += 1
                    yield result, self._in_time(hit, lines if shape == "match" else None)
        except TimeoutError:
            plan.gaps.append(DEADLINE)

    def _in_time(self, hit: Hit, lines: Iterator[Line] | None) -> Iterator[Line]:
        try:
            if lines is not None:
                yield from (
                    _with_symbols(self.plan, hit, lines, None) if self.plan.lookups else lines
                )
        except TimeoutError:
            self.plan.gaps.append(DEADLINE)

    def ending(self) -> Answer:
        """The answer without its results, once they have all been read."""
        plan = self.plan
        plan.gaps = list(dict.fromkeys(plan.gaps))
        matched = Matched(self._lines, self._files, len(self._repositories))
        returned = Returned(self._lines if plan.query.shape == "match" else 0, self._listed)
        coverage = report(self._view, plan, matched, returned, exact=DEADLINE not in plan.gaps)
        hints = [] if self._files else _hints(self._view, plan)
        symbols = [symbol for lookup in plan.lookups for symbol in lookup.symbols]
        return Answer(str(plan.query), [], coverage, None, hints, symbols, plan=self.explanation)


def _planned(view: View, query: str | Query, stop: Stop | None) -> Plan:
    query = parse(query) if isinstance(query, str) else query
    try:
        return make_plan(view, query, stop)
    except TimeoutError:
        return Plan(query, view.selection(()), None, NO_FILE, gaps=[DEADLINE], stop=stop)


def _result(plan: Plan, hit: Hit, lines: list[Line]) -> Result:
    selection = plan.selection
    snapshot = selection.owners[hit.layer]
    also_in = []
    for layer, row in hit.copies[:_COPIES_NAMED]:
        other, path = selection.owners[layer], selection.layers[layer].table.row(row).path
        also_in.append(Place(other.repository, other.rev, path))
    return Result(
        snapshot.record.name,
        snapshot.rev,
        snapshot.commit,
        snapshot in plan.unusual,
        hit.path,
        hit.language,
        snapshot.labels(hit.flags),
        also_in,
        len(hit.copies),
        hit.line_count,
        lines,
    )


def _shown(plan: Plan, hit: Hit, most: int) -> list[Line]:
    if not plan.lookups:
        return hit.lines
    give_up_if_late(plan.stop)
    if not hit.lines:
        return symbol_lines(plan.lookups, plan.selection, (hit.layer, hit.row), most)
    return list(islice(_with_symbols(plan, hit, hit.lines, most), most))


def _with_symbols(plan: Plan, hit: Hit, text: Iterable[Line], most: int | None) -> Iterator[Line]:
    """Where a line is both, the symbol hit stands for it."""
    symbols = symbol_lines(plan.lookups, plan.selection, (hit.layer, hit.row), most)
    ordered = merge(symbols, text, key=lambda line: line.line)
    return (next(same) for _, same in groupby(ordered, key=lambda line: line.line))


def _repositories(plan: Plan, tally: Tally) -> list[Result]:
    places = sorted(tally.places, key=lambda place: (-tally.places[place], place))
    best: dict[str, Snapshot] = {}
    for snapshot in (plan.selection.snapshots[place] for place in places):
        best.setdefault(snapshot.repository, snapshot)
    return [_whole_repository(name, each.rev, each.commit) for name, each in best.items()]


def _whole_repository(name: str, rev: str, commit: str) -> Result:
    return Result(name, rev, commit, False, "", "", [], [], 0, 0, [])


def _facets(plan: Plan, tally: Tally) -> Facets:
    def most_first(counts: dict[str, int]) -> dict[str, int]:
        return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))

    repositories: Counter[str] = Counter()
    for place, files in tally.places.items():
        repositories[plan.selection.snapshots[place].repository] += files
    return Facets(*map(most_first, (repositories, tally.languages, tally.folders)))


def _hints(view: View, plan: Plan) -> list[str]:
    if not view.repositories:
        return [NOTHING_INDEXED]
    if plan.repositories == []:
        return ["No repository matches. `waypost status` lists them."]
    if DEADLINE in plan.gaps or lacks_shard(plan.gaps):
        return []
    terms = (t for t in leaves(plan.query.root) if isinstance(t, Text) or t.key == "path")
    hints = [
        f"{term.value} was searched as text. For a regex, write {replace(term, regex=True)}"
        for term in islice(terms, _TERMS_HINTED)
        if looks_like_regex(term)
    ]
    return hints + [
        f"No indexed definition is known for {lookup.term.value}. Try it as text, or with sym:."
        for lookup in plan.lookups
        if not lookup.symbols and lookup.term.key != "sym"
    ]
