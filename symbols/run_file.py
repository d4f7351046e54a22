"""Read a run: what one indexer found in one project at one commit, checked against the source.

A `name` is `key_of` a spelling. A `symbol` is a number within this file, and 0 stands for anything
in a language's own library. Its database holds all that is known. Each table is sorted by its first
columns, which lets DuckDB skip to the rows asked for; an index would be slower.

    documents    doc, path, blob
    line_hashes  doc, hashes             8 bytes a line, for carrying
    symbols      the fields of `Entry`   a row for each definition, the main one first;
                                         one row, with doc -1, for a symbol defined elsewhere
    occurrences  doc, line, col, end_col, flags, symbol, name, and the doc of its main definition
    aliases      symbol, token           the other names that it is imported under
    relations    child_name, child, parent_name, parent

Its mapped tables, with `Facts`, are derived from those for the usual lookups:

    documents                      two texts: all paths, and all blob ids
    occurrences  doc << 32 | line  line, col, end_col, flags, symbol
    homes        (by symbol)       name, and the doc, line and col of its main definition
    symbols      name              an `Entry`, but for the run's own locals and parameters
    aliases      token             name, symbol
    above, below symbol            the name and symbol of a parent, or of a child
    groups       name              doc, symbol, flags, digest, and `Places`: uses, not definitions.
                                   The key of a local or a parameter is its symbol.
    places                         line, col, end_col
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from symbols.identity import Trait, package_name
from symbols.keys import LOW_HALF
from symbols.mapped import Mapped, Row, tables_of
from symbols.model import Package
from symbols.opened import kept_while_present
from symbols.stopping import may_take_long

# The bits of `flags`.
DEFINITION = 1
CALL = 2
REPAIRED = 4
ALIAS = 8  # written under another name
SEVERAL = 16  # the symbol has more than one definition
QUALIFIED = 32  # follows `.` or `::`
SCOPED = 64  # the symbol is a local or a parameter
VARIABLE = 128  # it is a local, not a parameter
FLAGS = {
    "DEFINITION": DEFINITION,
    "CALL": CALL,
    "REPAIRED": REPAIRED,
    "ALIAS": ALIAS,
    "SEVERAL": SEVERAL,
    "QUALIFIED": QUALIFIED,
    "SCOPED": SCOPED,
    "VARIABLE": VARIABLE,
}

STANDARD_LIBRARY = 0
_BLOB_SIZE = 20


class Facts(Struct, frozen=True):
    repository: str
    commit: str
    indexer: str
    package: Package


class Entry(Struct, frozen=True, gc=False):
    name: int
    symbol: int
    doc: int
    line: int
    column: int
    end_column: int
    first_line: int
    last_line: int
    declaration: bool
    local: bool
    traits: int
    link: int
    uses: int
    spelling: str
    nested: str
    kind: str
    module: str
    package: str
    version: str
    signature: str
    documentation: str

    @classmethod
    def of(cls, row: Row) -> "Entry":
        """Its strings share the last column."""
        flags = bool(row[8]), bool(row[9])
        fields: Row = *row[:8], *flags, *row[10:-1], *row[-1].split("\x1f")
        return cls(*fields)


class Mark(NamedTuple):
    """An occurrence, with the home of its symbol."""

    line: int
    column: int
    end_column: int
    flags: int
    symbol: int
    name: int
    home: int
    home_line: int
    home_column: int


class Run:
    def __init__(self, path: Path) -> None:
        self.path, mapped = path, Mapped(path)
        self.facts = msgspec.json.decode(mapped.facts, type=Facts)
        self.requirements: dict[str, list[str]] = {}
        for name, wanted in self.facts.package.requirements:
            self.requirements.setdefault(package_name(name), []).append(wanted)
        paths, self._blobs = map(mapped.tables["documents"].text, (0, 1))
        self.paths = os.fsdecode(paths).split("\0")[:-1]
        self.numbers = {name: doc for doc, name in enumerate(self.paths)}

    def blob(self, doc: int) -> bytes:
        return self._blobs[doc * _BLOB_SIZE : (doc + 1) * _BLOB_SIZE]

    def line_hashes(self, doc: int) -> bytes:
        [(hashes,)] = self._ask("SELECT hashes FROM {file}.line_hashes WHERE doc = ?", doc)
        return bytes(hashes)

    def occurrences(
        self, doc: int, first_line: int = 0, last_line: int = LOW_HALF
    ) -> Iterator[Row]:
        """The first five fields of each `Mark`."""
        table = tables_of(self.path)["occurrences"]
        return table.between(doc << 32 | first_line, doc << 32 | last_line)

    def mark(self, occurrence: Row) -> Mark:
        return Mark._make((*occurrence, *tables_of(self.path)["homes"].row(occurrence[-1])))

    def groups(self, key: int) -> Iterator[Row]:
        return tables_of(self.path)["groups"].lazily(key)

    def places(self, start: int, end: int) -> Iterator[Row]:
        return tables_of(self.path)["places"].rows(start, end)

    def named(self, name: int) -> list[Entry]:
        """But for the run's own locals and parameters."""
        table = tables_of(self.path)["symbols"]
        return [
            Entry.of((name, *table.row(n), table.text(n).decode())) for n in table.numbers(name)
        ]

    def aliased(self, token: int) -> list[Row]:
        """The name and number of its own symbols that are imported or exported under `token`."""
        return tables_of(self.path)["aliases"][token]

    def above(self, symbol: int) -> list[Row]:
        return tables_of(self.path)["above"][symbol]

    def below(self, symbol: int) -> list[Row]:
        return tables_of(self.path)["below"][symbol]

    def entries(self, symbol: int) -> list[Entry]:
        return self._entries("FROM {file}.symbols WHERE symbol = ?", symbol)

    def linked(self, name: int, link: int) -> list[Entry]:
        return self._entries("FROM {file}.symbols WHERE name = ? AND link = ?", name, link)

    def defined_in(self, doc: int) -> list[Entry]:
        return self._entries("FROM {file}.symbols WHERE doc = ? AND NOT local", doc)

    def externals(self) -> list[Entry]:
        return self._entries("FROM {file}.symbols WHERE doc < 0")

    def used(self) -> list[tuple[int, int, str, int]]:
        """Doc, line, spelling and number of references of each definition that has any."""
        sql = """SELECT doc, line, split_part(words, chr(31), 1), uses FROM {file}.symbols
                 WHERE doc >= 0 AND uses > 0 AND traits & ? = 0"""
        return self._ask(sql, (Trait.LOCAL | Trait.MODULE).value)

    def edges(self) -> list[tuple[int, int, int]]:
        sql = """SELECT doc, home, count(*) FROM {file}.occurrences
                 WHERE home >= 0 AND home != doc AND flags & ? = 0 GROUP BY ALL ORDER BY ALL"""
        return self._ask(sql, DEFINITION)

    def _entries(self, sql: str, *parameters: object) -> list[Entry]:
        return [Entry.of(row) for row in self._ask(sql, *parameters)]

    def _ask(self, sql: str, *parameters: object) -> list[Row]:
        may_take_long()
        from symbols import database  # most commands end without loading DuckDB

        return database.rows(self.path, sql, *parameters)


@kept_while_present(512)
def open_run(path: Path) -> Run:
    """Shared by all callers: a file never changes, and its name is never reused."""
    return Run(path)
