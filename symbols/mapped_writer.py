"""Write the tables of a workspace's schema `mapped` in the format of mapped.py.

Rows keep their order. A first column called `key` is what a table is searched by, and a last one
called `text` holds each row's bytes. The others are integers, stored as narrowly as they fit.
"""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import IO
from zlib import crc32

import msgspec
import numpy as np
from duckdb import DuckDBPyConnection as Connection
from numpy.typing import NDArray

from symbols.mapped import FOOTER, FORMAT_VERSION, MAGIC, PAGE, Header, Stored

_ROWS_AT_ONCE = 200_000
_TEXTS_AT_ONCE = 1_000
_IN_MEMORY_BYTES = 1 << 20
_WIDTHS = {code: np.iinfo(code) for code in "BbHhIiq"}
_TABLES = """
    SELECT table_name, list(column_name ORDER BY column_index) FROM duckdb_columns()
    WHERE schema_name = 'mapped' GROUP BY ALL ORDER BY ALL
"""


def append_mapped(connection: Connection, path: Path, facts: object) -> None:
    """Add them to the end of a file, which DuckDB must have let go of."""
    tables = {}
    with path.open("a+b") as file:
        start = file.tell() // PAGE * PAGE
        for name, columns in connection.execute(_TABLES).fetchall():
            tables[name] = _write(connection, f"mapped.{name}", columns, file, path.parent)
            connection.execute(f"DROP TABLE mapped.{name}")
        summed = start, file.tell()
        file.seek(start)
        sums = [crc32(page) for page in iter(partial(file.read, PAGE), b"")]
        encode = msgspec.json.encode
        header = encode(Header(msgspec.Raw(encode(facts)), tables, summed))
        file.write(np.array(sums, "<u4").tobytes() + header)
        file.write(FOOTER.pack(crc32(header), len(header), FORMAT_VERSION, MAGIC))


def batches(connection: Connection, table: str, columns: str) -> Iterator[NDArray[np.int64]]:
    """A table's integers in bounded memory, a column to each row of the array."""
    sql = f"SELECT {columns} FROM {table} WHERE rowid >= ? AND rowid < ?"
    start, size = 0, _ROWS_AT_ONCE
    while size == _ROWS_AT_ONCE:
        found = connection.execute(sql, [start, start + size]).fetchnumpy()
        batch = np.array(list(found.values()), np.int64)
        if size := batch.shape[1]:
            yield batch
        start += size


def _write(
    connection: Connection, table: str, columns: list[str], file: IO[bytes], scratch: Path
) -> Stored:
    parts: dict[str, IO[bytes]] = defaultdict(
        lambda: tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=str(scratch))  # noqa: SIM115
    )
    try:
        layout = _write_numbers(connection, table, [c for c in columns if c != "text"], parts)
        if "text" in columns:
            _write_texts(connection, table, parts)
        sections = {}
        for name, part in parts.items():
            file.write(bytes(-file.tell() % 8))
            start = file.tell()
            part.seek(0)
            shutil.copyfileobj(part, file)
            sections[name] = start, file.tell()
        return Stored(layout, sections)
    finally:
        for part in parts.values():
            part.close()


def _write_numbers(
    connection: Connection, table: str, columns: list[str], parts: dict[str, IO[bytes]]
) -> str:
    if not columns:
        return ""
    keyed = columns[0] == "key"
    layout = _layout(connection, table, columns[keyed:])
    row = np.dtype([("", f"<{code}") for code in layout])
    count, last = 0, -1
    for batch in batches(connection, table, ", ".join(columns)):
        if keyed:
            starts = np.flatnonzero(np.diff(batch[0], prepend=last))
            parts["keys"].write(batch[0, starts].astype("<u8").tobytes())
            parts["starts"].write((starts + count).astype("<u4").tobytes())
            count, last = count + batch.shape[1], batch[0, -1]
        packed = np.empty(batch.shape[1], row)
        for field, column in zip(row.names or (), batch[keyed:], strict=True):
            packed[field] = column
        parts["rows"].write(packed.tobytes())
    if keyed:
        parts["starts"].write(count.to_bytes(4, "little"))
    return layout


def _layout(connection: Connection, table: str, columns: list[str]) -> str:
    ranges = ", ".join(f"[min({column}), max({column})]::BIGINT[]" for column in columns)
    [found] = connection.execute(f"SELECT {ranges} FROM {table}").fetchall()
    return "".join(
        next(
            code for code, fit in _WIDTHS.items() if fit.min <= (low or 0) <= (high or 0) <= fit.max
        )
        for low, high in found
    )


def _write_texts(connection: Connection, table: str, parts: dict[str, IO[bytes]]) -> None:
    result = connection.execute(f"SELECT text FROM {table}")
    parts["offsets"].write(bytes(8))
    while texts := [text for (text,) in result.fetchmany(_TEXTS_AT_ONCE)]:
        ends = list(accumulate(map(len, texts), initial=parts["texts"].tell()))[1:]
        parts["offsets"].write(np.array(ends, "<u8").tobytes())
        parts["texts"].write(b"".join(texts))
