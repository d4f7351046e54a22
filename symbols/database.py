"""Write DuckDB files once, and read them through one shared connection.

A connection for each file would cost milliseconds and threads apiece, so files are attached to a
single in-memory database, and the least recently used are detached again. A file's format version
is with the mapped tables that follow its database.
"""

import itertools
import tempfile
import threading
from collections import Counter, OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from symbols.columns import groups
from symbols.mapped import Row, tables_of
from symbols.mapped_writer import append_mapped, batches
from symbols.model import FormatError, SymbolsError

Connection = duckdb.DuckDBPyConnection

# Each holds a file descriptor, and the usual limit on those is 1,024.
MAX_ATTACHED = 64

_USUAL_MEGABYTES = 600
_LARGER_ALLOWANCES = ("1GB", "4GB")
_OPTIMIZERS_FOR_READING = ("filter_pushdown", "unused_columns", "expression_rewriter")
_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
# Small blocks keep a small file small, and these are the smallest in which DuckDB packs integers.
# Small row groups let a point query skip the most.
_NEW_FILE = "TYPE duckdb, BLOCK_SIZE 32768, ROW_GROUP_SIZE 16384"


def script(name: str) -> str:
    return files("symbols").joinpath("sql", f"{name}.sql").read_text()


def attach(connection: Connection, path: Path, alias: str, *, new: bool = False) -> None:
    if not new:
        # DuckDB's own error would not tell a caller that the file has been retired.
        path.stat()
        tables_of(path)  # refuses another version
    literal = str(path.absolute()).replace("'", "''")
    options = _NEW_FILE if new else "TYPE duckdb, READ_ONLY"
    try:
        connection.execute(f"ATTACH '{literal}' AS {alias} ({options})")
    except (duckdb.IOException, duckdb.CatalogException, duckdb.SerializationException) as error:
        connection.execute(f"DETACH DATABASE IF EXISTS {alias}")
        raise FormatError(f"Cannot open {path}: {error}") from error


@contextmanager
def workspace(beside: Path, megabytes: int = _USUAL_MEGABYTES) -> Iterator[Connection]:
    """A scratch database in bounded memory. It spills beside the output: /tmp may be memory."""
    with tempfile.TemporaryDirectory(dir=beside.parent, prefix=".scratch-") as folder:
        # With a second thread, joins that spill run out of this much memory.
        settings = {"memory_limit": f"{megabytes}MB", "threads": 1, "temp_directory": folder}
        try:
            with duckdb.connect(config=settings | _OFFLINE) as connection:  # type: ignore[arg-type]
                # It would go to standard output, in any process that DuckDB takes for interactive.
                connection.execute("SET enable_progress_bar = false; CREATE SCHEMA mapped")
                yield connection
        except (duckdb.OperationalError, duckdb.FatalException) as error:
            cause = str(error).partition("\n")[0]
            raise SymbolsError(f"Cannot write {beside}: {cause}") from error


@contextmanager
def creating(path: Path, facts: object, megabytes: int = _USUAL_MEGABYTES) -> Iterator[Connection]:
    """A workspace with a new file attached as `out`, to which its schema `mapped` is then added.

    On an error, no file is left.
    """
    if path.exists() and path.stat().st_size:
        raise FileExistsError(path)
    path.unlink(missing_ok=True)
    try:
        with workspace(path, megabytes) as connection:
            attach(connection, path, "out", new=True)
            yield connection
            connection.execute("CHECKPOINT out; DETACH out")
            append_mapped(connection, path, facts)
    except BaseException:
        path.unlink(missing_ok=True)
        Path(f"{path}.wal").unlink(missing_ok=True)
        raise


def run_script(connection: Connection, sql: str) -> None:
    """Statement by statement. One that cannot spill enough gets more memory rather than fail."""
    for statement in connection.extract_statements(sql):
        for larger in (*_LARGER_ALLOWANCES, None):
            try:
                connection.execute(statement)
                break
            except duckdb.OutOfMemoryException:
                if larger is None:
                    raise
                connection.execute("SET memory_limit = ?", [larger])


def append(connection: Connection, table: str, rows: Sequence[Row]) -> None:
    """Insert by columns, which is hundreds of times faster than `executemany`."""
    if rows:
        columns = [
            np.array(values, dtype=np.int64 if isinstance(values[0], int) else object)
            for values in zip(*rows, strict=True)
        ]
        append_columns(connection, table, columns)


def append_columns(connection: Connection, table: str, columns: Sequence[NDArray[Any]]) -> None:
    connection.register("batch", {f"c{n}": np.ascontiguousarray(c) for n, c in enumerate(columns)})
    connection.execute(f"INSERT INTO {table} FROM batch")
    connection.unregister("batch")


def append_groups(connection: Connection, uses: str, shared: int) -> None:
    """Fill `mapped.groups` from a sorted table. A group that two batches share becomes two."""
    first = 0
    for batch in batches(connection, uses, "*"):
        append_columns(connection, "mapped.groups", list(groups(batch, shared, first)))
        first += batch.shape[1]


class _Attachments:
    def __init__(self) -> None:
        # With one thread, a statement runs on its caller's, which is the quickest for small ones.
        settings = {"threads": 1, "memory_limit": "1GB", "temp_directory": "", **_OFFLINE}
        self._database = duckdb.connect(config=settings)  # type: ignore[arg-type]
        # Parsing and planning are most of what a point query costs, and ours only filter a table.
        optimizers = self._database.execute("SELECT name FROM duckdb_optimizers()").fetchall()
        needless = ",".join(name for (name,) in optimizers if name not in _OPTIMIZERS_FOR_READING)
        self._database.execute("SET disabled_optimizers = ?", [needless])
        self._parsed = lru_cache(maxsize=16 * MAX_ATTACHED)(self._parse)
        self._threads = threading.local()
        self._lock = threading.Lock()
        self._aliases: OrderedDict[Path, str] = OrderedDict()
        self._busy: Counter[Path] = Counter()
        self._numbers = itertools.count()

    @contextmanager
    def execute(self, path: Path, sql: str, parameters: Sequence[object]) -> Iterator[Connection]:
        with self._lock:
            if not hasattr(self._threads, "cursor"):
                self._threads.cursor = self._database.cursor()
            if path not in self._aliases:
                self._make_room()
                alias = f"file{next(self._numbers)}"
                attach(self._database, path, alias)
                self._aliases[path] = alias
            self._aliases.move_to_end(path)
            alias = self._aliases[path]
            self._busy[path] += 1
        try:
            yield self._threads.cursor.execute(self._parsed(sql, alias), parameters)
        except (duckdb.IOException, duckdb.SerializationException) as error:
            raise FormatError(f"Cannot read {path}: {error}") from error
        finally:
            with self._lock:
                self._busy[path] -= 1

    def _parse(self, sql: str, alias: str) -> duckdb.Statement:
        cursor: Connection = self._threads.cursor
        return cursor.extract_statements(sql.replace("{file}", alias))[0]

    def _make_room(self) -> None:
        """Detach the oldest files, and the deleted ones so that their disk space is freed."""
        for path in [path for path in self._aliases if not self._busy[path]]:
            if len(self._aliases) >= MAX_ATTACHED or not path.exists():
                self._database.execute(f"DETACH {self._aliases.pop(path)}")
                del self._busy[path]


_starting = threading.Lock()
_started = cache(_Attachments)


def _attachments() -> _Attachments:
    with _starting:
        return _started()


def rows(path: Path, sql: str, *parameters: object) -> list[Row]:
    """Run a statement in which `{file}` stands for the file at `path`."""
    with _attachments().execute(path, sql, parameters) as result:
        return result.fetchall()
