"""One repository at one revision, perhaps with uncommitted work laid over it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from msgspec import Struct

from symbols import model
from trigram.segment import Segment, SegmentWriter
from trigram.table import Row, Table, write_table
from waypost.corpus.data import Family
from waypost.corpus.files import (
    DELETED,
    EMPTY_KEY,
    NO_CONTENT,
    NO_TEXT,
    UNCOMMITTED,
    flags_in_text,
    key_of,
    label_names,
    read_text,
)
from waypost.corpus.manifest import REQUEST_KINDS, Repository, Revision
from waypost.corpus.overlay import Overlay
from waypost.corpus.rows import RowMaker

# Views come and go with every publication; an overlay's table lasts as long as the overlay.
_PATCHES: WeakKeyDictionary[Overlay, tuple[tuple[str, str], Table]] = WeakKeyDictionary()


class Sheet(NamedTuple):
    """Rows of a table, less those that a later sheet replaces or deletes."""

    table: Table
    collection: int
    hidden: frozenset[int] = frozenset()


class File(Struct, frozen=True, gc=False):
    sheet: int
    table: Table
    number: int

    @property
    def row(self) -> Row:
        return self.table.row(self.number)

    @property
    def text(self) -> bytes:
        return self.table.text(self.number)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Also the `Tree` that the symbol store reads."""

    home: Family
    record: Repository
    revision: Revision
    fork_of: str | None
    sheets: tuple[Sheet, ...]
    rev: str  # with `commit`, what an answer shows: a checkout may be ahead of its `revision`
    commit: str
    edited: tuple[Row, ...] = ()  # by an overlay
    problem: str = ""  # why a checkout's uncommitted work is missing

    @classmethod
    def of(
        cls, home: Family, record: Repository, revision: Revision, fork_of: str | None
    ) -> "Snapshot":
        default = record.revisions[0]
        sheets: tuple[Sheet, ...] = (Sheet(home.table, default.collection),)
        if revision is not default:
            sheets = _stack(sheets, home.table, revision.collection)
        return cls(home, record, revision, fork_of, sheets, revision.name, revision.commit)

    def overlaid(self, overlay: Overlay) -> "Snapshot":
        moved = replace(
            self,
            rev=overlay.branch or self.rev,
            commit=overlay.commit or self.commit,
            problem=overlay.error,
        )
        if not overlay.edits:
            return moved
        base, table = _PATCHES.get(overlay, (None, None))
        if table is None or base != (self.repository, self.revision.commit):
            table = _patch(self, overlay)
            _PATCHES[overlay] = (self.repository, self.revision.commit), table
        return replace(moved, sheets=_stack(self.sheets, table, 0), edited=tuple(table.rows(0)))

    @property
    def is_fork(self) -> bool:
        return self.fork_of is not None or bool(self.record.settings.fork)

    @property
    def uncommitted_files(self) -> int:
        return sum(bool(row.flags & UNCOMMITTED) for row in self.edited)

    def labels(self, flags: int) -> list[str]:
        """Those of a file with these flags."""
        return [*label_names(flags), "fork"] if self.is_fork else label_names(flags)

    def find(self, path: str) -> File | None:
        for index, (table, collection, hidden) in enumerate(self.sheets):
            number = table.find(collection, path)
            if number is not None and number not in hidden:
                return File(index, table, number)
        return None

    def row(self, path: str) -> Row | None:
        file = self.find(path)
        return file.row if file else None

    def rows(self) -> Iterator[Row]:
        for table, collection, hidden in self.sheets:
            gone = {table.row(number).path for number in hidden}
            yield from (row for row in table.rows(collection) if row.path not in gone)

    @property
    def repository(self) -> str:
        return self.record.name

    @cached_property
    def family(self) -> model.Family:
        manifest, folder = self.home.manifest, self.home.folder
        if self.record.settings.symbols == "none" or not manifest.routes:
            return model.Family()
        return model.Family(
            tuple(folder / name for name in manifest.syntax), folder / manifest.routes
        )

    @cached_property
    def runs(self) -> Sequence[Path]:
        """For each project: the run of this very commit, of this revision, or of the default one.

        Failing those, the newest, unless it is of a merge request, which anyone may open.
        """
        label = self.record.run_label(self.revision)
        runs = [
            run
            for run in (
                self.record.symbols.runs if self.record.settings.symbols == "precise" else ()
            )
            if run.commit == self.commit
            or run.revision == label
            or run.revision.rpartition("/")[0] not in REQUEST_KINDS
        ]
        runs.sort(key=lambda r: (r.commit == self.commit, r.revision == label, not r.revision))
        chosen = {run.project: run for run in runs}.values()
        preferred = sorted(chosen, key=lambda run: (run.commit != self.commit, not run.given))
        return [self.home.folder / run.file for run in preferred]

    @cached_property
    def unparsed(self) -> Collection[str]:
        if self.record.settings.symbols == "none":
            return ()
        edited = (row.path for row in self.edited)
        return {path for path in (*edited, *self.record.symbols.awaited) if self.blob(path)}

    def files(self) -> Iterator[tuple[str, bytes]]:
        if self.record.settings.symbols != "none":
            yield from ((row.path, row.key) for row in self.rows() if not row.flags & NO_TEXT)

    def blob(self, path: str) -> bytes | None:
        row = self.row(path)
        return row.key if row and not row.flags & NO_TEXT else None

    def paths(self, blob: bytes) -> Sequence[str]:
        paths = []
        for table, collection, hidden in self.sheets:
            for holder, number in table.holders(blob):
                if holder == collection and number not in hidden:
                    row = table.row(number)
                    if not row.flags & NO_TEXT:
                        paths.append(row.path)
        return sorted(paths)

    def text(self, path: str) -> bytes | None:
        file = self.find(path)
        return file.text if file and not file.row.flags & NO_TEXT else None


def _stack(sheets: tuple[Sheet, ...], table: Table, collection: int) -> tuple[Sheet, ...]:
    """Lays a collection of differences over `sheets`."""
    rows = table.rows(collection)

    def numbers(sheet: Sheet, paths: list[str]) -> frozenset[int]:
        found = (sheet.table.find(sheet.collection, path) for path in paths)
        return sheet.hidden.union(number for number in found if number is not None)

    changed = [row.path for row in rows]
    top = Sheet(table, collection)
    return (
        *(sheet._replace(hidden=numbers(sheet, changed)) for sheet in sheets),
        top._replace(hidden=numbers(top, [row.path for row in rows if row.flags & DELETED])),
    )


def _patch(base: Snapshot, overlay: Overlay) -> Table:
    """An index in memory of the files that truly differ, so that one engine serves both."""
    texts = {EMPTY_KEY: b""}
    changed = {}
    for path, edit in overlay.edits.items():
        key, was = key_of(edit.content), base.find(path)
        text, recoding = read_text(edit.content)
        if edit.flags & DELETED:
            same = not was
        elif edit.flags or not was or was.row.flags & NO_CONTENT:
            same = bool(was and was.row.flags & NO_CONTENT == edit.flags and edit.flags)
        else:  # the keys differ where git converts line ends, or does not use SHA-1
            same = was.row.key == key or (was.text == text and bool(text))
        if not same:
            texts[key] = text
            flags = edit.flags or flags_in_text(key, text) | recoding
            changed[path] = (
                key,
                flags | (0 if edit.committed else UNCOMMITTED),
                was.row if was else None,
            )

    maker = RowMaker(lambda path: texts[changed[path][0]] if path in changed else base.text(path))
    rows = [maker.row(path, *facts) for path, facts in changed.items()]
    return table_in_memory(rows, texts)


def table_in_memory(rows: Sequence[Row], texts: Mapping[bytes, bytes]) -> Table:
    writer = SegmentWriter(content := BytesIO())
    for key, text in texts.items():
        writer.add(key, text)
    writer.finish()
    segments = [Segment.from_bytes(content.getvalue())]
    write_table(table := BytesIO(), segments, [rows])
    return Table.from_bytes(table.getvalue(), segments)
