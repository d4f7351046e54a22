"""Write a family's routing table. Its format is described in routing.py."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from symbols import database, routing
from symbols.database import Connection
from symbols.identity import Trait
from symbols.keys import LOW_HALF, key_of, source_key
from symbols.mapped_writer import append_mapped
from symbols.model import Files
from symbols.packages import Layout
from symbols.run_file import Entry
from symbols.syntax import grammar_for
from symbols.syntax.model import SUPERTYPE, Reach

_BITS = {
    "DECLARATION": routing.DECLARATION,
    "TOP_LEVEL": routing.TOP_LEVEL,
    "EXPORTED": routing.EXPORTED,
    "ANYWHERE": Reach.ANYWHERE.value,
    "SUPERTYPE": SUPERTYPE,
    "LOW_HALF": LOW_HALF,
    "KIND_SHIFT": routing.KIND_SHIFT,
}
_KINDS = """
    CREATE TABLE kinds AS
    SELECT kind, row_number() OVER (ORDER BY kind) - 1 AS number FROM definitions GROUP BY kind;
    SELECT kind FROM kinds ORDER BY number
"""
_NAMES = """
    SELECT spelling FROM (SELECT lower(spelling) AS folded, min(spelling) AS spelling
                          FROM definitions GROUP BY ALL)
    ORDER BY length(folded), folded
"""
_ROUTE_RUN = """
    INSERT INTO runs SELECT name, {run} FROM old.symbols WHERE NOT local OR doc < 0
               UNION SELECT token, {run} FROM old.aliases;
    INSERT INTO exports SELECT DISTINCT link, {run} FROM old.symbols WHERE doc >= 0 AND link != 0;
    INSERT INTO externals SELECT name, link, {run}, uses FROM old.symbols WHERE doc < 0;
"""


def write_routing(
    out: Path, *, syntax: Sequence[Path], runs: Sequence[Path], trees: Iterable[Files]
) -> None:
    """`trees` are the family's indexed revisions. Files are recorded by their base names."""
    try:
        with database.workspace(out) as connection:
            connection.execute(database.script("routing"))
            header = _Router(connection).route(syntax, runs, trees)
            out.write_bytes(b"")
            append_mapped(connection, out, header)
    except BaseException:
        out.unlink(missing_ok=True)
        raise


class _Router:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._blobs: list[tuple[int, str, bytes]] = []  # with their keys and grammars
        self._numbers: dict[int, int] = {}
        self._cohorts: dict[frozenset[int], int] = {}
        self._holders: dict[int, frozenset[int]] = {}
        self._repositories: dict[str, int] = {}

    def route(
        self, syntax: Sequence[Path], runs: Sequence[Path], trees: Iterable[Files]
    ) -> routing.Header:
        connection = self._connection
        sql = "SELECT key, grammar, blob, package FROM {file}.sources ORDER BY source"
        firsts, packages = [], {}
        for path in syntax:
            firsts.append(len(self._blobs))
            for key, grammar, blob, package in database.rows(path, sql):
                # Where two files hold a source, the later one counts.
                self._numbers[key], packages[key] = len(self._blobs), package
                self._blobs.append((key, grammar, blob))
        parsed_sources = len(self._blobs)
        self._holders = self._survey(trees, packages)
        sources = [(source, key, self._cohort(key)) for key, source in self._numbers.items()]
        database.append(connection, "sources", sources)
        for file, path in enumerate(syntax):
            database.attach(connection, path, "old")
            script = database.script("route_syntax")
            database.run_script(connection, script.format(file=file, first=firsts[file], **_BITS))
            connection.execute("DETACH old")
        for run, path in enumerate(runs):
            database.attach(connection, path, "old")
            self._route_run(run)
            connection.execute("DETACH old")

        kinds = [kind for (kind,) in connection.execute(_KINDS).fetchall()]
        grammars = sorted({grammar for _, grammar, _ in self._blobs})
        self._map(grammars)
        return routing.Header(
            syntax=[(path.name, first) for path, first in zip(syntax, firsts, strict=True)],
            parsed_sources=parsed_sources,
            runs=[path.name for path in runs],
            repositories=list(self._repositories),
            cohorts=[sorted(cohort) for cohort in self._cohorts],
            kinds=kinds,
            grammars=grammars,
        )

    def _cohort(self, key: int | None) -> int:
        members = self._holders.get(key, frozenset()) if key is not None else frozenset()
        return self._cohorts.setdefault(members, len(self._cohorts))

    def _survey(
        self, trees: Iterable[Files], packages: dict[int, str]
    ) -> dict[int, frozenset[int]]:
        """Record what each repository offers to others, and return who holds each source."""
        holders: dict[int, frozenset[int]] = {}
        shared: dict[frozenset[int], frozenset[int]] = {}
        offers = set()
        for tree in trees:
            member = self._repositories.setdefault(tree.repository, len(self._repositories))
            layout = Layout(tree)
            for path, blob in tree.files():
                key = source_key(blob, grammar := grammar_for(path) or "")
                members = holders.get(key, frozenset()) | {member}
                holders[key] = shared.setdefault(members, members)
                if grammar and (offer := layout.offered(path, grammar, packages.get(key, ""))):
                    offers.add((offer, member))
        database.append(self._connection, "offers", list(offers))
        return holders

    def _route_run(self, run: int) -> None:
        connection = self._connection
        connection.execute(_ROUTE_RUN.format(run=run))

        # Documents that have no syntax get their definitions from the run.
        sources, keys = {}, []
        for doc, path, blob in connection.execute("FROM old.documents").fetchall():
            key = source_key(blob, grammar := grammar_for(os.fsdecode(path)) or "")
            if key not in self._numbers:
                self._numbers[key] = sources[doc] = len(self._blobs)
                keys.append((len(self._blobs), key, -1))
                self._blobs.append((key, grammar, blob))
        if sources:
            database.append(connection, "sources", keys)
            sql = "FROM old.symbols WHERE doc IN ? AND NOT local AND col != end_col"
            entries = (Entry.of(row) for row in connection.execute(sql, [list(sources)]).fetchall())
            rows = [
                (key_of(e.spelling.casefold()), e.name, sources[e.doc], e.line, e.kind, _facts(e),
                 e.spelling)
                for e in entries
            ]  # fmt: skip
            database.append(connection, "definitions", rows)

    def _map(self, grammars: list[str]) -> None:
        connection = self._connection
        database.run_script(connection, database.script("map_routing").format(**_BITS))
        # A source that a later one replaces is held by nobody.
        blobs = [
            (
                self._cohort(key if self._numbers[key] == source else None),
                grammars.index(grammar),
                blob,
            )
            for source, (key, grammar, blob) in enumerate(self._blobs)
        ]
        database.append(connection, "mapped.blobs", blobs)
        result = connection.execute(_NAMES)
        batches = iter(lambda: result.fetchmany(100_000), [])
        lines = ("".join(f"\n{name}" for (name,) in batch).casefold().encode() for batch in batches)
        database.append(connection, "mapped.names", [(text,) for text in (*lines, b"\n")])


def _facts(entry: Entry) -> int:
    top_level = routing.TOP_LEVEL if entry.traits & Trait.TOP_LEVEL else 0
    return entry.declaration * routing.DECLARATION | top_level | routing.EXPORTED
