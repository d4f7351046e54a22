"""Read the tables that end every symbol file, mapped into memory and searched in place.

A DuckDB statement costs as much as a whole lookup may, and loading the library as much as a whole
command. So what lookups need is written out again, after the database's last block, where DuckDB
does not look. One file then holds both, and they cannot be published apart.

    [a database], sections, sums, `Header` as JSON, its CRC and length, the version, "WAYTABLE"

The last three numbers are u32, as are the sums: a CRC-32 of each 4 KB page of the file, from the
one where the sections start. A page is checked when it is first read.

A table has up to five sections, each 8-aligned. All numbers are little-endian.

    rows     integers, packed as its `layout` tells `struct`
    keys     u64, distinct and sorted, if it is searched by key
    starts   u32: the first row of each key, and then the number of rows
    texts    the bytes that go with each row, if any do
    offsets  u64: where each row's text starts, and then where the last ends
"""

import mmap
import struct
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec
from msgspec import Struct

from symbols.model import FormatError
from symbols.opened import kept_while_present
from symbols.stopping import QUICK_ROWS, may_take_long

MAGIC = b"WAYTABLE"
FORMAT_VERSION = 3
FOOTER = struct.Struct("<III8s")
PAGE = 4096

Row = tuple[Any, ...]


class Stored(Struct, frozen=True):
    layout: str
    sections: dict[str, tuple[int, int]]
    """Where each starts and ends in the file."""


class Header(Struct, frozen=True):
    facts: msgspec.Raw
    """Whatever else this kind of file has to say."""
    tables: dict[str, Stored]
    summed: tuple[int, int]
    """Where the pages start and end. Their sums follow."""


class Pages:
    def __init__(self, path: Path, whole: memoryview, summed: tuple[int, int]) -> None:
        self._path, self._whole, (self._start, self._end) = path, whole, summed
        self._unchecked = bytearray(b"\1" * -(-self._end // PAGE))

    def read(self, start: int, end: int) -> memoryview:
        while (page := self._unchecked.find(1, start // PAGE, -(-end // PAGE))) >= 0:
            at, sum_at = page * PAGE, self._end + 4 * (page - self._start // PAGE)
            found = crc32(self._whole[at : min(at + PAGE, self._end)]).to_bytes(4, "little")
            if found != self._whole[sum_at : sum_at + 4]:
                raise FormatError(f"{self._path} is damaged.")
            self._unchecked[page] = 0
        return self._whole[start:end]


class Table:
    def __init__(self, whole: memoryview, pages: Pages, stored: Stored) -> None:
        self.stored, self._row = stored, struct.Struct(f"<{stored.layout}")
        self._read = pages.read
        (self._keys_at, keys_end), (self._starts_at, _), (self._offsets_at, _) = (
            stored.sections.get(name, (0, 0)) for name in ("keys", "starts", "offsets")
        )
        (self._rows_at, _), (self._texts_at, _) = (
            stored.sections.get(name, (0, 0)) for name in ("rows", "texts")
        )
        self._keys = whole[self._keys_at : keys_end].cast("Q")

    def section(self, name: str) -> memoryview:
        """All of it."""
        return self._read(*self.stored.sections.get(name, (0, 0)))

    def __getitem__(self, key: int) -> list[Row]:
        return list(self.lazily(key))

    def lazily(self, key: int) -> Iterator[Row]:
        found = self.numbers(key)
        return self.rows(found.start, found.stop) if found else iter(())

    def numbers(self, key: int) -> range:
        """Of the rows with this key."""
        at = self._place(key)
        if at == len(self._keys) or self._keys[at] != key:
            return range(0)
        return self._found(at, at + 1)

    def between(self, first: int, last: int) -> Iterator[Row]:
        """The rows of these keys and of those between them."""
        if not self._keys:
            return iter(())
        found = self._found(self._place(first), self._place(last + 1))
        return self.rows(found.start, found.stop)

    def _place(self, key: int) -> int:
        """Damage cannot have misled the search if the keys on both sides of its end are sound."""
        at = bisect_left(self._keys, key)
        if self._keys:
            end = min(at + 1, len(self._keys))
            self._read(self._keys_at + 8 * max(at - 1, 0), self._keys_at + 8 * end)
        return at

    def _found(self, first_key: int, end_key: int) -> range:
        at = self._starts_at
        starts = self._read(at + 4 * first_key, at + 4 * end_key + 4).cast("I")
        if len(found := range(starts[0], starts[-1])) > QUICK_ROWS:
            may_take_long()
        return found

    def rows(self, start: int, end: int) -> Iterator[Row]:
        at, size = self._rows_at, self._row.size
        return self._row.iter_unpack(self._read(at + start * size, at + end * size))

    def row(self, number: int) -> Row:
        at = self._rows_at + number * self._row.size
        return self._row.unpack(self._read(at, at + self._row.size))

    def text(self, number: int) -> bytes:
        at = self._offsets_at + 8 * number
        start, end = self._read(at, at + 16).cast("Q")
        return self._read(self._texts_at + start, self._texts_at + end).tobytes()


class Mapped:
    def __init__(self, path: Path) -> None:
        may_take_long()
        with path.open("rb") as file:
            end = file.seek(0, 2) - FOOTER.size
            file.seek(max(0, end))
            footer = file.read()
            if end < 0 or not footer.endswith(MAGIC):
                raise FormatError(f"{path} is truncated, or is not a file of symbols.")
            checksum, size, version, _ = FOOTER.unpack(footer)
            if version != FORMAT_VERSION:
                raise FormatError.of_version(path, version, FORMAT_VERSION)
            self.map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        whole, encoded = memoryview(self.map), self.map[max(0, end - size) : end]
        sound = encoded and crc32(encoded) == checksum
        header = msgspec.json.decode(encoded, type=Header) if sound else None
        if not header or header.summed[1] > end - size:
            raise FormatError(f"{path} is damaged.")
        self.facts, pages = header.facts, Pages(path, whole, header.summed)
        self.tables = {name: Table(whole, pages, each) for name, each in header.tables.items()}


# Each holds a file descriptor, and the usual limit on those is 1,024.
@kept_while_present(192)
def tables_of(path: Path) -> dict[str, Table]:
    """Shared by all callers, who keep the path rather than the tables."""
    return Mapped(path).tables
