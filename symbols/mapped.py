"""Read the tables that end every symbol file, mapped into memory and searched in place.

A DuckDB statement costs as much as a whole lookup may, and loading the library as much as a whole
command. So what lookups need is written out again, after the database's last block, where DuckDB
does not look. One file then holds both, and they cannot be published apart.

    [a database], sections, `Header` as JSON, its length (u32), version (u32), "WAYTABLE"

A table has up to five sections, each 8-aligned. All numbers are little-endian.

    rows     integers, packed as its `layout` tells `struct`
    keys     u64, distinct and sorted, if it is searched by key
    starts   u32: the first row of each key, and then the number of rows
    texts    the bytes that go with each row, if any do
    offsets  u64: where each row's text starts, and then where the last ends
"""

import mmap
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from symbols.model import FormatError
from symbols.opened import kept_while_present
from symbols.stopping import QUICK_ROWS, may_take_long

MAGIC = b"WAYTABLE"
FORMAT_VERSION = 2
FOOTER = struct.Struct("<II8s")

Row = tuple[Any, ...]


class Stored(Struct, frozen=True):
    layout: str
    sections: dict[str, tuple[int, int]]
    """Where each starts and ends in the file."""


class Header(Struct, frozen=True):
    facts: msgspec.Raw
    """Whatever else this kind of file has to say."""
    tables: dict[str, Stored]


class Table:
    def __init__(self, whole: memoryview, stored: Stored) -> None:
        def section(name: str) -> memoryview:
            return whole[slice(*stored.sections.get(name, (0, 0)))]

        self.stored, self._row = stored, struct.Struct(f"<{stored.layout}")
        self.packed, self.texts = section("rows"), section("texts")
        self.keys, self.starts = section("keys").cast("Q"), section("starts").cast("I")
        self._offsets = section("offsets").cast("Q")

    def __getitem__(self, key: int) -> list[Row]:
        return list(self.lazily(key))

    def lazily(self, key: int) -> Iterator[Row]:
        found = self.numbers(key)
        return self.rows(found.start, found.stop) if found else iter(())

    def numbers(self, key: int) -> range:
        """Of the rows with this key."""
        keys = self.keys
        at = bisect_left(keys, key)
        if at == len(keys) or keys[at] != key:
            return range(0)
        return self._found(at, at + 1)

    def between(self, first: int, last: int) -> Iterator[Row]:
        """The rows of these keys and of those between them."""
        at = bisect_left(self.keys, first)
        found = self._found(at, bisect_right(self.keys, last, at))
        return self.rows(found.start, found.stop)

    def _found(self, first_key: int, end_key: int) -> range:
        found = range(self.starts[first_key], self.starts[end_key])
        if len(found) > QUICK_ROWS:
            may_take_long()
        return found

    def rows(self, start: int, end: int) -> Iterator[Row]:
        size = self._row.size
        return self._row.iter_unpack(self.packed[start * size : end * size])

    def row(self, number: int) -> Row:
        return self._row.unpack_from(self.packed, number * self._row.size)

    def text(self, number: int) -> bytes:
        return self.texts[self._offsets[number] : self._offsets[number + 1]].tobytes()


class Mapped:
    def __init__(self, path: Path) -> None:
        may_take_long()
        with path.open("rb") as file:
            end = file.seek(0, 2) - FOOTER.size
            file.seek(max(0, end))
            footer = file.read()
            if end < 0 or not footer.endswith(MAGIC):
                raise FormatError(f"{path} is truncated, or is not a file of symbols.")
            size, version, _ = FOOTER.unpack(footer)
            if version != FORMAT_VERSION:
                raise FormatError.of_version(path, version, FORMAT_VERSION)
            self.map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        try:
            header = msgspec.json.decode(self.map[end - size : end], type=Header)
        except msgspec.DecodeError as error:
            raise FormatError(f"{path} is damaged.") from error
        if any(to > end - size for t in header.tables.values() for _, to in t.sections.values()):
            raise FormatError(f"{path} is damaged.")
        self.facts, whole = header.facts, memoryview(self.map)
        self.tables = {name: Table(whole, stored) for name, stored in header.tables.items()}


# Each holds a file descriptor, and the usual limit on those is 1,024.
@kept_while_present(192)
def tables_of(path: Path) -> dict[str, Table]:
    """Shared by all callers, who keep the path rather than the tables."""
    return Mapped(path).tables
