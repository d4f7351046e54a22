"""What a search asks for, and what it answers with.

A query is a tree that is judged once per file, never per line or block: `And` of two patterns
holds when both occur anywhere in the file. The lines and bonuses of a hit come from the leaves
that made it true. So a leaf under `Not`, or in an `And` that failed, adds nothing.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeAlias

from msgspec import Struct

from trigram.pattern import Pattern

if TYPE_CHECKING:
    from trigram.rows import Table

# One file in a scope: the position of its layer, and its row in that layer's table.
Location: TypeAlias = tuple[int, int]


class Row(Struct, frozen=True, gc=False):
    """A file. Many rows may share a key or a path."""

    path: str
    key: bytes  # of its text, in one of the table's segments
    language: str
    flags: int  # 16 bits
    score: int  # up to 65535; higher comes first


class Kept(Struct, frozen=True):
    """A collection of an older table, to be copied without building its rows."""

    table: "Table"
    collection: int
    changes: dict[str, Row | None] = {}  # by path: a row to put there, or None to leave one out

    def get(self, path: str) -> Row | None:
        if path in self.changes:
            return self.changes[path]
        number = self.table.find(self.collection, path)
        return None if number is None else self.table.row(number)

    def rows(self) -> list[Row]:
        rows = self.table.rows(self.collection)
        if not self.changes:
            return rows
        kept = (row for row in rows if row.path not in self.changes)
        return [*kept, *filter(None, self.changes.values())]


class Content(Struct, frozen=True):
    """The file's text matches."""

    pattern: Pattern
    shown: bool = True  # False selects files without returning or counting the lines
    word_bonus: int = 0  # earned when a literal occurs as a whole word


class InPath(Struct, frozen=True):
    """The file's path matches."""

    pattern: Pattern
    name_bonus: int = 0  # earned when the last part of the path matches


class InLanguage(Struct, frozen=True):
    languages: frozenset[str]


class Flagged(Struct, frozen=True):
    """The row has at least one of these bits."""

    bits: int


class InLayers(Struct, frozen=True):
    layers: frozenset[int]


class Among(Struct, frozen=True):
    """Files chosen elsewhere, each with a number of lines to add to its count."""

    lines: Mapping[Location, int]


class And(Struct, frozen=True):
    """With no parts, every file."""

    parts: tuple["Node", ...]


class Or(Struct, frozen=True):
    """With no parts, no file."""

    parts: tuple["Node", ...]


class Not(Struct, frozen=True):
    part: "Node"


Node: TypeAlias = Content | InPath | InLanguage | Flagged | InLayers | Among | And | Or | Not


class Span(Struct, gc=False):
    """Characters of a line, counted from 1, with an exclusive end."""

    column: int
    end_column: int


class Line(Struct, gc=False, omit_defaults=True):
    line: int
    text: str
    spans: list[Span]
    offset: int = 0  # characters of a very long line that come before `text`
    cut: bool = False  # a very long line goes on after `text`


class Hit(Struct, gc=False):
    layer: int
    row: int
    path: str
    language: str
    flags: int
    score: int
    line_count: int  # matching lines in the whole file
    lines: list[Line]  # some of them, in order, up to the number asked for
    copies: list[Location]  # other matching files with the same text, best first


class Tally(Struct):
    """Matching files, broken down."""

    places: dict[int, int]
    languages: dict[str, int]
    folders: dict[str, int]  # by the first part of the path; "" for files at the top


class Found(Struct):
    hits: list[Hit]
    lines: int  # these three count every location, folded copies included
    files: int
    groups: int
    exact: bool  # False when the search stopped once the page was certain
    finished: bool  # False when it was stopped by its deadline or its caller
    more: bool  # hits remain after this page
    tally: Tally | None = None
    shown: list[int] = []  # for each hit, a bit for each pattern whose lines it shows
