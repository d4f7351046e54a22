"""Write a syntax file. Its format is described in syntax_file.py."""

import os
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from symbols import database
from symbols.analysis import parsed_or_empty
from symbols.columns import WAY_COLUMNS, Columns, analyse, local_uses, pack
from symbols.database import Connection
from symbols.keys import key_of, source_key
from symbols.mapped import Mapped, Row, tables_of
from symbols.model import SymbolsError
from symbols.packages import wanted
from symbols.syntax.model import EXTRACTOR_VERSION

Item = tuple[bytes, str, bytes]
Failure = tuple[bytes, str, str]

_CHUNK_BYTES = 2 << 20
_CHUNK_SOURCES = 2_000
# Starting processes takes about as long as parsing a chunk.
_CHUNKS_WORTH_A_POOL = 3
_TEXTS_AT_ONCE = 2_000
_FACTS = {"extractor": EXTRACTOR_VERSION}
_KEEP = """
    CREATE OR REPLACE TABLE kept AS
    SELECT source,
           (SELECT count(*) FROM out.sources) + row_number() OVER (ORDER BY source) - 1 AS new
    FROM old.sources SEMI JOIN live USING (blob) ANTI JOIN out.sources USING (key)
"""
_COPY = """
    INSERT INTO {into} SELECT new, t.* EXCLUDE source FROM old.{table} t JOIN kept USING (source)
"""
# For each table whose texts are only mapped: where they go, and each kept row with its old number.
_WITH_TEXTS = {
    "scopes": ("mapped.scopes", "SELECT source FROM kept ORDER BY new"),
    "parses": ("mapped.parses", "SELECT source FROM kept ORDER BY new"),
    "definitions": (
        "definitions",
        "SELECT new, d.* EXCLUDE source, d.rowid FROM old.definitions d JOIN kept USING (source)",
    ),
}


class _Chunk(Struct):
    rows: dict[str, list[Row]]
    uses: Columns
    locals: Columns
    failures: list[Failure]


def write_syntax(out: Path, items: Iterable[Item], workers: int | None = None) -> list[Failure]:
    """Analyse each (blob, grammar, text). Returns (blob, grammar, reason) of those past a limit.

    Those are held all the same, with no symbols, so that they are not tried at every push.
    """
    failures = []
    with database.creating(out, _FACTS) as connection:
        connection.execute(database.script("syntax"))
        for chunk in _analysed(_chunks(items), workers or os.cpu_count() or 1):
            for table, rows in chunk.rows.items():
                database.append(connection, table, rows)
            database.append_columns(connection, "uses", list(chunk.uses))
            database.append_columns(connection, "out.locals", list(chunk.locals))
            failures += chunk.failures
        _finish(connection)
    return failures


def merge_syntax(out: Path, paths: Sequence[Path], live: Collection[bytes]) -> None:
    """Write one file that holds what `paths` hold of the `live` blobs."""
    with database.creating(out, _FACTS) as connection:
        connection.execute(database.script("syntax"))
        connection.execute("CREATE TABLE live (blob BLOB)")
        database.append(connection, "live", [(blob,) for blob in live])
        for path in filter(_is_current, paths):
            database.attach(connection, path, "old")
            connection.execute(_KEEP)
            for table in ("sources", "imports", "renames", "locals"):
                connection.execute(_COPY.format(into=f"out.{table}", table=table) + "ORDER BY new")
            connection.execute(_COPY.format(into="uses", table="uses"))
            _copy_texts(connection, path)
            connection.execute("DETACH old")
        _finish(connection)


def _copy_texts(connection: Connection, path: Path) -> None:
    for table, (into, sql) in _WITH_TEXTS.items():
        with connection.cursor() as reading:
            reading.execute(sql)
            while rows := reading.fetchmany(_TEXTS_AT_ONCE):
                text = tables_of(path)[table].text
                database.append(connection, into, [(*row[:-1], text(row[-1])) for row in rows])


def held(path: Path) -> set[tuple[bytes, str]]:
    """Each (blob, grammar) that needs no analysing again: none, if the extractor has changed."""
    if not _is_current(path):
        return set()
    return set(database.rows(path, "SELECT blob, grammar FROM {file}.sources"))


def _is_current(path: Path) -> bool:
    return bool(msgspec.json.decode(Mapped(path).facts) == _FACTS)


def _finish(connection: Connection) -> None:
    database.run_script(connection, database.script("map_syntax"))
    database.append_groups(connection, "out.uses", 1 + WAY_COLUMNS)


def _chunks(items: Iterable[Item]) -> Iterator[list[tuple[int, Item]]]:
    chunk: list[tuple[int, Item]] = []
    size = 0
    seen: set[tuple[bytes, str]] = set()
    for item in items:
        if item[:2] not in seen:
            chunk.append((len(seen), item))
            seen.add(item[:2])
            size += len(item[2])
        if size >= _CHUNK_BYTES or len(chunk) >= _CHUNK_SOURCES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _analysed(chunks: Iterator[list[tuple[int, Item]]], workers: int) -> Iterator[_Chunk]:
    """In order, with only a few chunks in flight."""
    import multiprocessing
    from concurrent.futures import Future
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    first = list(islice(chunks, _CHUNKS_WORTH_A_POOL))
    if (
        workers == 1
        or len(first) < _CHUNKS_WORTH_A_POOL
        or multiprocessing.current_process().daemon
    ):
        yield from map(_analyse, chain(first, chunks))
        return
    # Spawned, not forked: the parent has threads.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    pending: deque[Future[_Chunk]] = deque()
    try:
        for chunk in chain(first, chunks):
            pending.append(pool.submit(_analyse, chunk))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool as error:
        raise SymbolsError("A process that was parsing files died. Is memory short?") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _analyse(items: list[tuple[int, Item]]) -> _Chunk:
    sources: list[Row] = []
    scopes: list[Row] = []
    parses: list[Row] = []
    imports: list[Row] = []
    renames: list[Row] = []
    definitions: list[Row] = []
    uses, locals_, failures = [], [], []
    for source, (blob, grammar, text) in items:
        parsed, fault = parsed_or_empty(grammar, text)
        if fault:
            failures.append((blob, grammar, fault))
        analysis = analyse(grammar, parsed)
        sources.append((source, source_key(blob, grammar), blob, grammar, parsed.package))
        scopes.append((msgspec.msgpack.encode(analysis.scope),))
        parses.append((pack(parsed),))
        renames += [(source, key, msgspec.msgpack.encode(item)) for key, item in analysis.renames]
        imports += [(source, key) for key in wanted(grammar, parsed.imports)]
        definitions += [
            (source, d.name, d.line, d.column, key_of(d.spelling.casefold()), d.spelling, d.kind,
             d.reach, d.declaration, d.top_level, d.ordinal, msgspec.msgpack.encode(d))
            for d in analysis.definitions
        ]  # fmt: skip
        uses.append(np.insert(analysis.uses, 0, source, axis=0))
        locals_.append(np.insert(local_uses(parsed), 0, source, axis=0))
    rows = {
        "out.sources": sources,
        "mapped.scopes": scopes,
        "mapped.parses": parses,
        "out.imports": imports,
        "out.renames": renames,
        "definitions": definitions,
    }
    return _Chunk(rows, np.concatenate(uses, axis=1), np.concatenate(locals_, axis=1), failures)
