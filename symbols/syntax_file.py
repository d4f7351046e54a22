"""Read a syntax file: what tree-sitter found in a batch of blobs.

It knows no paths, so forks and branches share it. A source is a blob read with one grammar,
numbered from 0. A `name` is `key_of` a spelling. Its database is for routing, ranking and merging:

    sources      source, key, blob, grammar, package
    imports      source, key               what `packages.wanted` gives for it
    renames      source, name, record      as `analysis.renames` gives them
    locals       source, ...               as `columns.local_uses` gives them
    definitions  source, name, line, ...   in the order of the mapped table
    uses         name, source, ...         as in `Analysis.uses`, sorted

Lookups read its mapped tables, whose facts hold the version of the extractor:

    parses       (by source)               the whole `ParsedFile`, for a page or a position
    scopes       (by source)               its `Scope`
    definitions  name  source, line, col   a `Defined`
    renames      name  source              an `Import`
    locals       source << 32 | bound_line, and the other columns of `locals`
    groups       name  source, flags, alias, receiver, binding, digest, and `Places`
    places                                 line, col, end_col, enclosing
"""

from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import msgspec

from symbols.analysis import Defined, Scope
from symbols.mapped import Row, tables_of
from symbols.stopping import may_take_long
from symbols.syntax.model import Import, ParsedFile

_DECODE_DEFINED = msgspec.msgpack.Decoder(Defined).decode
_DECODE_SCOPE = msgspec.msgpack.Decoder(Scope).decode
_DECODE_IMPORT = msgspec.msgpack.Decoder(Import).decode


@lru_cache(maxsize=128)
def read_parsed(path: Path, source: int) -> ParsedFile:
    may_take_long()
    from symbols.columns import unpack

    return unpack(tables_of(path)["parses"].text(source))


@lru_cache(maxsize=10_000)
def read_scope(path: Path, source: int) -> Scope:
    return _DECODE_SCOPE(tables_of(path)["scopes"].text(source))


def read_definitions(path: Path, name: int) -> list[tuple[int, Defined]]:
    table = tables_of(path)["definitions"]
    return [(table.row(n)[0], _DECODE_DEFINED(table.text(n))) for n in table.numbers(name)]


def read_definition(path: Path, source: int, name: int, line: int, column: int) -> Defined | None:
    table, wanted = tables_of(path)["definitions"], (source, line, column)
    numbers = table.numbers(name)
    at = numbers.start + bisect_left(numbers, wanted, key=table.row)
    return _DECODE_DEFINED(table.text(at)) if at in numbers and table.row(at) == wanted else None


def read_renames(path: Path, name: int) -> list[tuple[int, Import]]:
    table = tables_of(path)["renames"]
    return [(table.row(n)[0], _DECODE_IMPORT(table.text(n))) for n in table.numbers(name)]


def read_locals(path: Path, source: int, line: int) -> list[Row]:
    return tables_of(path)["locals"][source << 32 | line]


def read_groups(path: Path, name: int) -> Iterator[Row]:
    return tables_of(path)["groups"].lazily(name)


def read_places(path: Path, start: int, end: int) -> Iterator[Row]:
    return tables_of(path)["places"].rows(start, end)
