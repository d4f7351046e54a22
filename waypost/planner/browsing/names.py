"""What the name at a place on a page stands for, for a hover card or a click."""

from msgspec import Struct

from symbols import model
from waypost.planner.browsing.code import CodeLine, lines_of, snippet
from waypost.planner.browsing.editions import (
    Definition,
    Edition,
    Heading,
    Links,
    Spot,
    definition_of,
)
from waypost.planner.browsing.files import content_at
from waypost.planner.targets import snapshot_of
from waypost.planner.view import View

_OTHERS_LISTED = 50


class Meaning(Struct):
    definition: Definition
    signature: list[CodeLine]
    documentation: str
    possible_uses: int
    versions: tuple[str, str] | None  # the consumer's and the library's, where they differ
    indexed: Definition | None  # the symbol whose uses are known, which a past commit may lack


class Name(Struct):
    heading: Heading
    written: str
    meaning: Meaning | None  # the likeliest
    others: list[Definition]
    others_left_out: int
    is_definition: bool

    @property
    def is_guess(self) -> bool:
        return bool(self.others or (self.meaning and self.meaning.definition.possible))


def name_at(view: View, spot: Spot, column: int, version: str) -> Name:
    edition = Edition.of(view, spot)
    content = content_at(edition, spot.path, version)
    links = edition.links({spot.path: content})
    found = []
    if links.tree.blob(spot.path):
        found = links.navigator.at(links.tree, spot.path, spot.line, column)
    others = [links.definition(link) for link in found[1 : _OTHERS_LISTED + 1]]
    return Name(
        heading=edition.heading(spot.path),
        written=found[0].symbol.name if found else _word(content.text, spot.line, column),
        meaning=meaning_of(links, found[0]) if found else None,
        others=others,
        others_left_out=len(found[1:]) - len(others),
        is_definition=bool(found) and _defines(links, found[0].symbol, spot, column),
    )


def meaning_of(links: Links, link: model.Link, uses: model.Count | None = None) -> Meaning:
    """`uses` is for a caller who has counted them already."""
    symbol, edition = link.symbol, links.edition
    uses = uses or links.navigator.uses(symbol)
    definition = links.definition(link, uses)
    indexed: Definition | None = definition
    if edition.past and snapshot_of(symbol.tree) is links.tree:
        now = edition.view.navigator([edition.snapshot]).identified(edition.snapshot, symbol.id)
        indexed = definition_of(edition.view, now) if now else None
        definition.uses = None
    signature = snippet(symbol.path, symbol.signature or symbol.name)
    return Meaning(
        definition, signature, symbol.documentation, uses.possible, link.versions, indexed
    )


def _defines(links: Links, symbol: model.Symbol, spot: Spot, column: int) -> bool:
    span = symbol.span
    here = symbol.tree is links.tree and (symbol.path, span.line) == (spot.path, spot.line)
    return here and span.column <= column < span.end_column


def _word(text: bytes, line: int, column: int) -> str:
    rest = "".join(lines_of(text)[line - 1 : line])[column - 1 :]
    ends = (at for at, letter in enumerate(rest) if not (letter.isalnum() or letter in "_$"))
    return rest[: next(ends, len(rest))]
