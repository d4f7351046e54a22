"""All about one symbol: its source, its place in a hierarchy, what calls it and what it calls."""

from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from symbols import model
from waypost.planner.browsing.code import CodeLine, coloured, lines_of
from waypost.planner.browsing.editions import Definition, Heading, Links, Spot
from waypost.planner.browsing.names import Meaning, meaning_of
from waypost.planner.browsing.uses import Relatives, Uses, Wanted, identify, uses_page
from waypost.planner.search import Stop
from waypost.planner.view import View

_SOURCE_LINES = 16
_MOST_RELATIVES = 40
_MOST_PICTURED = 10
# Linking the names of a larger file would take longer than all the rest of the page.
_LINKED_BYTES = 256 << 10


class Some(Struct):
    symbols: list[Definition]
    more: bool


class SymbolPage(Struct):
    heading: Heading
    meaning: Meaning
    version: str
    source: list[CodeLine]
    source_left_out: int
    owner: Definition | None
    members: list[Definition]
    above: Some  # base types, or overridden methods
    below: Some
    callers: Some
    callees: Some
    uses: Uses
    stopped: bool


def symbol_page(
    view: View, spot: Spot, id: str, wanted: Wanted, stop: Stop | None = None
) -> SymbolPage:
    links, symbol = identify(view, spot, id)
    navigator, path = links.navigator, symbol.path
    content = links.edition.content(path)
    assert content
    lines = lines_of(content.text)
    first = max(symbol.first_line, symbol.span.line - _SOURCE_LINES // 2)
    numbers = range(first, min(symbol.last_line, len(lines)) + 1)
    names = links.names(path) if len(content.text) <= _LINKED_BYTES else []
    outline = [entry.symbol for entry in navigator.outline(links.tree, path)]
    parent = symbol.anchor.rpartition(".")[0]
    members = [
        each
        for each in outline
        if each.anchor.rpartition(".")[0] == symbol.anchor and not (each.local or symbol.local)
    ]

    relatives = Relatives(links, symbol, stop)
    listed = relatives.sites(wanted.relation)
    references = listed if wanted.relation == "references" else relatives.sites("references")
    count = model.Count(sum(file.lines for file in references.files))

    def related(relation: str, most: int) -> Some:
        sites, callers = relatives.sites(relation), relation == "callers"
        found = (
            model.Link(end, site.evidence, possible=site.possible)
            for file, _ in relatives.nearest_first(sites)
            for site in sites.within(file.tree, file.path)
            if (end := site.caller if callers else site.symbol) and not (end.local and not callers)
        )
        return _some(links, found, most)

    return SymbolPage(
        heading=links.edition.heading(path),
        meaning=meaning_of(links, model.Link(symbol, symbol.evidence), count),
        version=content.version,
        source=coloured(path, lines, numbers[:_SOURCE_LINES], names),
        source_left_out=len(numbers[_SOURCE_LINES:]),
        owner=next((_plain(links, each) for each in outline if each.anchor == parent), None),
        members=[_plain(links, each) for each in members],
        above=related("supertypes", _MOST_RELATIVES),
        below=related("implementations", _MOST_RELATIVES),
        callers=related("callers", _MOST_PICTURED),
        callees=related("callees", _MOST_PICTURED),
        uses=uses_page(relatives, listed, wanted),  # last, so that it knows of any stop
        stopped=relatives.stopped,
    )


def _plain(links: Links, symbol: model.Symbol) -> Definition:
    return links.definition(model.Link(symbol, symbol.evidence))


def _some(links: Links, found: Iterable[model.Link], most: int) -> Some:
    """Reads no further than it must."""
    seen: dict[object, model.Link] = {}
    distinct = (link for link in found if seen.setdefault(link.symbol.place, link) is link)
    first = list(islice(distinct, most + 1))
    return Some([links.definition(link) for link in first[:most]], len(first) > most)
