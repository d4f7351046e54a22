"""The symbol terms of a query: which files and lines each one stands for."""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import astuple, replace

from ranking.definitions import certainty_bonus, order_by_use
from symbols.model import Count, Evidence, Link, Site, Sites, Tree, weakest
from symbols.stopping import QUICK_ROWS, may_take_long
from trigram.query import Line, Location
from waypost.planner.answers import Degraded, Symbol, SymbolLine
from waypost.planner.selection import Selection
from waypost.planner.targets import Position, described, snapshot_of
from waypost.planner.terms import Filter
from waypost.planner.view import View
from waypost.planner.wording import unlinked

_SYMBOLS_LISTED = 50


@dataclass
class Lookup:
    term: Filter
    sites: Sites
    lines: dict[Location, int]
    symbols: list[Symbol]
    surest: Evidence  # how well a position is known to name the symbol; no site is surer
    boosts: dict[Location, int]

    @property
    def gaps(self) -> list[Degraded]:
        return unlinked(self.sites.undecided)


def look_up(view: View, selection: Selection, term: Filter, position: Position | None) -> Lookup:
    if term.key not in ("definition", "references"):
        may_take_long()  # some of their lines need a file's outline
    everywhere = selection is view.everything
    trees = [
        *([position.snapshot] if position else ()),
        *(() if everywhere else selection.snapshots),
    ]
    navigator = view.navigator(trees)
    defines = term.key in ("definition", "sym")
    within = selection.first_layer if defines and not everywhere else None
    uses: list[Count | None]
    if position:
        links = navigator.at(*position)
        uses = [None] * len(links)
    elif term.key == "sym":
        symbols = navigator.containing(term.value, _SYMBOLS_LISTED, within)
        links, uses = [Link(each, each.evidence) for each in symbols], [None] * len(symbols)
    else:
        candidates = navigator.named(term.value, within)
        links = [Link(each.symbol, each.symbol.evidence) for each in candidates]
        uses = [each.uses for each in candidates]

    if term.key == "sym" and not position:
        sites = navigator.defining(term.value, within)
    else:
        sites = {
            "references": navigator.references,
            "implements": navigator.implementations,
            "callers": navigator.callers,
        }.get(term.key, navigator.definitions)(links)

    if sum(each.lines for each in sites.files) > QUICK_ROWS:
        may_take_long()

    def locate(tree: Tree, path: str) -> Location | None:
        snapshot = snapshot_of(tree)
        file = snapshot.find(path) if snapshot in selection.first_layer else None
        return selection.location(snapshot, file) if file else None

    boosts: dict[Location, int] = {}
    sure = [each.sure if each else None for each in uses]
    for link, boost in zip(links, order_by_use(sure), strict=True) if defines else ():
        if at := locate(link.symbol.tree, link.symbol.path):
            boosts.setdefault(at, boost)
    files = {at: each for each in sites.files if (at := locate(each.tree, each.path))}
    if not defines:
        boosts = {
            at: certainty_bonus(possible=each.possible, by_name=each.evidence is Evidence.SYNTACTIC)
            for at, each in files.items()
        }
    return Lookup(
        term=term,
        sites=sites,
        lines={at: each.lines for at, each in files.items()},
        symbols=[
            described(link.symbol, link.evidence, count, possible=link.possible)
            for link, count in zip(links[:_SYMBOLS_LISTED], uses, strict=False)
        ],
        surest=weakest(Evidence.PRECISE, *(link.evidence for link in links if position)),
        boosts=boosts,
    )


def sites_at(
    lookups: Iterable[Lookup], selection: Selection, location: Location
) -> dict[int, list[Site]]:
    """By line."""
    snapshot = selection.owners[location[0]]
    path = selection.layers[location[0]].table.row(location[1]).path
    found: dict[int, list[Site]] = {}
    for lookup in lookups:
        surest = lookup.surest
        sites = lookup.sites.within(snapshot, path) if location in lookup.lines else ()
        for site in sites:
            if surest is not Evidence.PRECISE:
                site = replace(site, evidence=weakest(surest, site.evidence))
            found.setdefault(site.span.line, []).append(site)
    return found


def symbol_lines(
    lookups: Iterable[Lookup], selection: Selection, location: Location, most: int | None
) -> list[Line]:
    """A line with several sites is stated as surely as the least sure of them."""
    sites = sites_at(lookups, selection, location)
    marks = [astuple(site.span) for line in sorted(sites)[:most] for site in sites[line]]
    lines: list[Line] = []
    for line in selection.layers[location[0]].table.marked(location[1], marks):
        first, *others = sites[line.line]
        evidence, possible = first.evidence, first.possible
        for other in others:
            evidence, possible = weakest(evidence, other.evidence), possible or other.possible
        lines.append(
            SymbolLine(
                *astuple(line),
                symbol=first.symbol.qualified,
                evidence=evidence,
                caller=first.caller.qualified if first.caller else None,
                possible=possible,
                versions=first.versions,
            )
        )
    return lines
