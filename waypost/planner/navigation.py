"""Symbols as an editor wants them: exact places, with the text of the files that they are in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from symbols import model
from symbols.languages import language_of
from symbols.model import Evidence, Link, Site, Sites
from symbols.stopping import in_time, stopped_by
from waypost.planner.snapshot import Snapshot
from waypost.planner.targets import position_of, snapshot_of
from waypost.planner.view import View

if TYPE_CHECKING:
    from symbols.navigator import Navigator

__all__ = ["stopped_by"]

Relation = Literal["definitions", "references", "implementations", "callers", "callees"]

MOST_PLACES = 10_000


@dataclass(frozen=True)
class Place:
    snapshot: Snapshot
    path: str
    line: int
    column: int
    end_column: int


@dataclass(frozen=True)
class Definition:
    place: Place  # of its name
    name: str
    qualified: str
    kind: str
    signature: str
    first_line: int
    last_line: int
    depth: int = 0  # in an outline


@dataclass(frozen=True)
class Use:
    place: Place
    symbol: Definition
    caller: Definition | None
    evidence: Evidence
    possible: bool


@dataclass(frozen=True)
class Uses:
    found: list[Use]  # guesses last
    left_out: int  # past `MOST_PLACES`, or fitting too many symbols to link


def links_of(
    view: View, target: str, snapshots: Sequence[Snapshot] = ()
) -> tuple["Navigator", list[Link]]:
    """What a name, or the name at REPO:PATH:LINE:COLUMN, may stand for; the likeliest first."""
    if position := position_of(view, target):
        navigator = view.navigator([position.snapshot])
        return navigator, navigator.at(*position)
    navigator = view.navigator(snapshots)
    return navigator, [Link(each, each.evidence) for each in navigator.meant(target.strip())]


def related(view: View, target: str, relation: Relation) -> Uses:
    navigator, links = links_of(view, target)
    sites: Sites = getattr(navigator, relation)(links)
    found: list[Site] = []
    left_out = sites.undecided
    for file in sites.files:
        in_time()
        if len(found) < MOST_PLACES:
            found += sites.within(file.tree, file.path)
        else:
            left_out += file.lines
    order = {link.symbol.place: index for index, link in enumerate(links)}
    found.sort(key=lambda site: (site.possible, order.get(site.symbol.place, 0)))
    return Uses(list(map(_use, found)), left_out)


def meanings(view: View, target: str) -> list[Definition]:
    return [_definition(link.symbol) for link in links_of(view, target)[1]]


def outline(view: View, snapshot: Snapshot, path: str) -> list[Definition]:
    entries = view.navigator([snapshot]).outline(snapshot, path)
    return [_definition(entry.symbol, entry.depth) for entry in entries]


def resembling(view: View, letters: str, most: int, first: Sequence[str]) -> list[Definition]:
    """Names that hold these letters, those of the repositories in `first` before the others."""
    navigator = view.navigator()
    found: dict[object, model.Symbol] = {}
    for within in (view.usual(name for name in first if name in view.repositories), None):
        for lookup in (navigator.containing, navigator.resembling):
            for symbol in (
                lookup(letters, most, within) if len(found) < most and within != [] else ()
            ):
                found.setdefault(symbol.place, symbol)
    return [_definition(symbol) for symbol in found.values()][:most]


def language_tag(path: str) -> str:
    """What follows a Markdown fence."""
    return "".join(language_of(path).lower().replace("++", "pp").replace("#", "sharp").split())


def _use(site: Site) -> Use:
    caller = _definition(site.caller) if site.caller else None
    place = _place(site.tree, site.path, site.span)
    return Use(place, _definition(site.symbol), caller, site.evidence, site.possible)


def _definition(symbol: model.Symbol, depth: int = 0) -> Definition:
    described = symbol.name, symbol.qualified, symbol.kind, symbol.signature
    return Definition(_place(*symbol.place), *described, symbol.first_line, symbol.last_line, depth)


def _place(tree: model.Tree, path: str, span: model.Span) -> Place:
    return Place(snapshot_of(tree), path, span.line, span.column, span.end_column)
