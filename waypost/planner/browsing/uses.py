"""A symbol's references, callers or implementations, by repository and a page at a time."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import groupby
from typing import Literal

from msgspec import Struct

from symbols import model
from symbols.stopping import stopped_by
from waypost.corpus.files import LABELS, label_names
from waypost.errors import NotFound
from waypost.planner.answers import Coverage, Evidence, Matched, Returned, Span
from waypost.planner.browsing.code import CodeLine
from waypost.planner.browsing.editions import Definition, Edition, Links, Spot
from waypost.planner.browsing.excerpts import excerpt
from waypost.planner.coverage import DEADLINE, report
from waypost.planner.plan import Plan
from waypost.planner.search import COMMANDS, Stop, lookup_query
from waypost.planner.targets import file_at, snapshot_of
from waypost.planner.view import View
from waypost.planner.wording import unlinked

Relation = Literal["references", "callers", "implementations"]

LINES_PER_PAGE = 100
_FILES_PER_PAGE = 30


class Wanted(Struct, frozen=True):
    relation: Relation = "references"
    tests: bool = True
    repo: str = ""
    skip: int = 0  # lines


class Use(Struct):
    line: CodeLine
    evidence: Evidence
    possible: bool
    versions: tuple[str, str] | None
    within: str  # the caller, or the implementation


class UsingFile(Struct):
    spot: Spot
    labels: list[str]
    lines: int
    uses: list[Use]


class Uses(Struct):
    subject: Definition
    wanted: Wanted
    query: str  # the search that asks the same, by name
    files: list[UsingFile]  # those of one repository together
    repos: dict[str, int]  # lines in each, whichever one is wanted
    in_tests: int  # lines, whether or not they are wanted
    next: int | None
    coverage: Coverage


class Relatives:
    """Looks up what is related to one symbol, until it is stopped."""

    def __init__(self, links: Links, symbol: model.Symbol, stop: Stop | None) -> None:
        self.links, self.symbol, self._stop = links, symbol, stop
        self.stopped = False
        self._is_test: Callable[..., bool] = cache(_is_test)

    def sites(self, relation: str) -> model.Sites:
        navigator = self.links.navigator
        try:
            with stopped_by(self._stop):
                found: model.Sites = getattr(navigator, relation)([self.symbol])
        except TimeoutError:
            self.stopped, found = True, navigator.definitions([])
        return found

    def nearest_first(self, sites: model.Sites) -> list[tuple[model.FileCount, bool]]:
        """Each file and whether it is a test: its own repository first, guesses and tests last."""
        tree, path = self.symbol.tree, self.symbol.path
        files = [(file, self._is_test(file.tree, file.path)) for file in sites.files]
        files.sort(
            key=lambda pair: (
                pair[0].tree is not tree,
                pair[0].tree.repository,
                pair[0].possible,
                pair[1],
                pair[0].path != path,
            )
        )
        return files


def uses_of(view: View, spot: Spot, id: str, wanted: Wanted, stop: Stop | None = None) -> Uses:
    relatives = Relatives(*identify(view, spot, id), stop)
    return uses_page(relatives, relatives.sites(wanted.relation), wanted)


def identify(view: View, spot: Spot, id: str) -> tuple[Links, model.Symbol]:
    edition = Edition(view, view.snapshot(spot.repo, spot.rev), spot.rev)
    links = edition.links({})
    if symbol := links.navigator.identified(links.tree, id):
        return links, symbol
    raise NotFound(f"{spot.repo} has no symbol {id!r} at {links.tree.rev}")


def _is_test(tree: model.Tree, path: str) -> bool:
    row = snapshot_of(tree).row(path)
    return bool(row and row.flags & LABELS["test"])


def uses_page(relatives: Relatives, sites: model.Sites, wanted: Wanted) -> Uses:
    links, symbol, every = relatives.links, relatives.symbol, relatives.nearest_first(sites)
    repos: Counter[str] = Counter()
    chosen = []
    for file, test in every:
        if wanted.tests or not test:
            repos[file.tree.repository] += file.lines
            if wanted.repo in ("", file.tree.repository):
                chosen.append(file)

    shown: list[UsingFile] = []
    passed, room = 0, LINES_PER_PAGE
    for file in chosen:
        start = max(0, wanted.skip - passed)
        passed += file.lines
        if start < file.lines and room > 0 and len(shown) < _FILES_PER_PAGE:
            shown.append(_using(links, sites, file, slice(start, start + room), wanted.relation))
            room -= len(shown[-1].uses)

    listed = LINES_PER_PAGE - room
    matched = Matched(passed, len(chosen), len({file.tree.repository for file in chosen}))
    view, query = links.edition.view, lookup_query(COMMANDS[wanted.relation], symbol.qualified)
    others = view.usual(name for name in view.repositories if name != links.tree.repository)
    selection = (
        view.everything if view.is_usual(links.tree) else view.selection((links.tree, *others))
    )
    plan = Plan(query, selection, None, uses_symbols=True, gaps=[DEADLINE] * relatives.stopped)
    plan.gaps += unlinked(sites.undecided)
    return Uses(
        subject=links.definition(model.Link(symbol, symbol.evidence)),
        wanted=wanted,
        query=str(query),
        files=shown,
        repos=dict(repos),
        in_tests=sum(file.lines for file, test in every if test),
        next=wanted.skip + listed if listed and wanted.skip + listed < passed else None,
        coverage=report(
            view, plan, matched, Returned(listed, len(shown)), exact=not relatives.stopped
        ),
    )


def _using(
    links: Links, sites: model.Sites, file: model.FileCount, part: slice, relation: Relation
) -> UsingFile:
    by_line = groupby(sites.within(file.tree, file.path), lambda site: site.span.line)
    rows = [list(same) for _, same in by_line][part]
    stored = file_at(snapshot_of(file.tree), file.path)
    spans = {
        row[0].span.line: [Span(s.span.column, s.span.end_column) for s in row] for row in rows
    }
    uses = []
    for line, row in zip(excerpt(stored, spans), rows, strict=False):
        within = row[0].symbol if relation == "implementations" else row[0].caller
        uses.append(
            Use(
                line=line,
                evidence=model.weakest(*(site.evidence for site in row)),
                possible=any(site.possible for site in row),
                versions=row[0].versions,
                within=model.unnumbered(within.anchor) if within else "",
            )
        )
    spot = links.spot(file.tree, file.path, 0)
    return UsingFile(spot, label_names(stored.row.flags), file.lines, uses)
