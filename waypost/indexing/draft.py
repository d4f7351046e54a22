"""Brings one repository's rows up to date, reading only the files that the family lacks."""

from collections.abc import Iterator, Mapping
from hashlib import sha1
from operator import attrgetter

from msgspec.structs import replace

from ranking.labels import ATTRIBUTES_FILE
from trigram.table import Kept, Row
from waypost.corpus.files import DELETED, EMPTY_KEY, NO_CONTENT, UNREADABLE, key_of, read_text
from waypost.corpus.manifest import Repository, Revision, Symbols
from waypost.corpus.rows import RowMaker
from waypost.corpus.source import Entry, Source, Survey
from waypost.indexing.contents import Stored, rows_of
from waypost.indexing.intake import Intake
from waypost.indexing.progress import Progress

_MOST_AWAITED = 200
_NO_ROW = Row("", b"", "", 0, 0)


class _KeptRows(Mapping[str, Row]):
    """Looks rows up where they lie, so that a small push to a large repository builds few."""

    def __init__(self, kept: Kept) -> None:
        self.kept = kept

    def __getitem__(self, path: str) -> Row:
        if row := self.kept.get(path):
            return row
        raise KeyError(path)

    def __iter__(self) -> Iterator[str]:
        return (row.path for row in self.kept.rows())

    def __len__(self) -> int:
        table, collection = self.kept.table, self.kept.collection
        return table.count(collection) + sum(
            bool(row) - (table.find(collection, path) is not None)
            for path, row in self.kept.changes.items()
        )


class Draft:
    """Works in two steps, because rows need texts that can be read only from finished segments."""

    def __init__(self, source: Source, survey: Survey, previous: Stored | None) -> None:
        self._source = source
        self._heads = survey.heads
        self._default, head = next(iter(survey.heads.items()))
        revisions = previous.repository.revisions if previous else ()
        self._kept = previous.collections if previous else {}
        self._earlier = _by_path(self._kept[revisions[0].name] if revisions else [])
        # Files that could not be read are tried again.
        usable = {each.name: each for each in revisions if not each.unreadable}
        base = usable.get(revisions[0].name) if revisions else None

        changes = source.changes(base.commit, head) if base else None
        if changes and _relabels(changes):
            changes = None
        self._listed = changes is None
        if changes is None:
            changes = source.listing(head, previous.repository if previous else None, self._earlier)
        self._entries = {self._default: changes}

        self._unchanged: dict[str, Revision] = {}
        for name, commit in list(survey.heads.items())[1:]:
            was = usable.get(name)
            still = was and was is not base and was.commit == commit and not self._listed
            if was and still and not (changes and _relabels(rows_of(self._kept[name]))):
                self._unchanged[name] = was
            else:
                self._entries[name] = source.changes(head, commit) or []

    def read(self, intake: Intake, progress: Progress, name: str) -> None:
        entries = [entry for entries in self._entries.values() for entry in entries]
        if EMPTY_KEY not in intake:
            intake.add(EMPTY_KEY, b"")
        wanted = {
            entry.key or entry.path: entry
            for entry in entries
            if not entry.flags & NO_CONTENT and not (entry.key and entry.key in intake)
        }
        missing = set()
        with progress.task(f"{name}: text", len(wanted)) as advance:
            contents = self._source.read(list(wanted.values()))
            for (identity, entry), raw in zip(wanted.items(), contents, strict=True):
                if raw is None:
                    missing.add(identity)
                else:
                    entry.key = entry.key or key_of(raw)
                    if entry.key not in intake:
                        intake.add(entry.key, *read_text(raw))
                advance(1)
        for entry in entries if missing else ():
            if (entry.key or entry.path) in missing and not entry.flags & NO_CONTENT:
                entry.flags |= UNREADABLE

    def finish(self, intake: Intake, repository: Repository) -> Stored:
        kept, entries = self._earlier, self._entries[self._default]
        if self._listed and kept:
            differences = _differences(entries, kept)
            kept, entries = ({}, entries) if _relabels(differences) else (kept, differences)
        changed = _rows(entries, kept, self._earlier, intake, self._source)
        whole: list[Row] | Kept = list(_by_path(changed).values())
        if isinstance(kept, _KeptRows) and kept:
            whole = _with(kept.kept, {r.path: None if r.flags & DELETED else r for r in changed})
        default = _by_path(whole)
        collections = {self._default: whole}
        revisions, touched = [], [changed]
        for name, commit in self._heads.items():
            if name in self._unchanged:
                collections[name] = self._rebased(self._kept[name], changed)
                revisions.append(self._unchanged[name])
                continue
            files = len(default)
            if name != self._default:
                rows = _rows(self._entries[name], default, default, intake, self._source)
                collections[name] = rows
                files += sum(-1 if row.flags & DELETED else row.path not in default for row in rows)
                touched.append(rows)
            if repository.kind == "folder":
                commit = _digest(rows_of(whole))
            unreadable = sum(1 for entry in self._entries[name] if entry.flags & UNREADABLE)
            revisions.append(Revision(name, commit, files=files, unreadable=unreadable))
        updated = replace(repository, revisions=tuple(revisions))
        symbols = self._symbols(repository, updated, touched)
        return Stored(replace(updated, symbols=symbols), collections)

    def _rebased(self, differences: list[Row] | Kept, changed: list[Row]) -> Kept:
        """A revision that stood still differs from the default one anew only where that moved."""
        assert isinstance(differences, Kept)
        changes = {}
        for row in changed:
            own = differences.get(row.path) or self._earlier.get(row.path) or _deletion(row.path)
            same = (own.key, own.flags & NO_CONTENT) == (row.key, row.flags & NO_CONTENT)
            changes[row.path] = None if same else own
        return _with(differences, changes)

    def _symbols(self, before: Repository, after: Repository, touched: list[list[Row]]) -> Symbols:
        """Names the few files that readers must parse until the syntax stage has caught up."""
        symbols = before.symbols
        if symbols.parsed != before.version and not symbols.awaited:
            return symbols
        awaited = set(symbols.awaited).union(
            row.path
            for rows in touched
            for row in rows
            if not row.flags & DELETED and row.key != self._earlier.get(row.path, _NO_ROW).key
        )
        if not awaited:
            return replace(symbols, parsed=after.version)
        few = len(awaited) <= _MOST_AWAITED
        return replace(symbols, parsed="", awaited=tuple(sorted(awaited)) if few else ())


def _by_path(rows: list[Row] | Kept) -> Mapping[str, Row]:
    return _KeptRows(rows) if isinstance(rows, Kept) else {row.path: row for row in rows}


def _with(kept: Kept, changes: dict[str, Row | None]) -> Kept:
    return replace(kept, changes=kept.changes | changes)


def _deletion(path: str) -> Row:
    return RowMaker(lambda _: None).row(path, b"", DELETED)


def _relabels(changes: list[Entry] | list[Row]) -> bool:
    """Whether any file's labels may have changed."""
    return any(entry.path.endswith(ATTRIBUTES_FILE) for entry in changes)


def _differences(listing: list[Entry], rows: Mapping[str, Row]) -> list[Entry]:
    gone = rows.keys() - {entry.path for entry in listing}
    return [Entry(path, DELETED) for path in gone] + [
        entry
        for entry in listing
        if not (row := rows.get(entry.path))
        or row.flags & NO_CONTENT != entry.flags
        or not (entry.flags or row.key == entry.key)
    ]


def _rows(
    entries: list[Entry],
    base: Mapping[str, Row],
    earlier: Mapping[str, Row],
    intake: Intake,
    source: Source,
) -> list[Row]:
    attributes = {entry.path: entry for entry in entries if entry.path.endswith(ATTRIBUTES_FILE)}

    def read(path: str) -> bytes | None:
        file = attributes.get(path) or base.get(path)
        return intake.text(file.key) if file and not file.flags & NO_CONTENT else None

    maker = RowMaker(read)
    return [
        maker.row(entry.path, entry.key, flags, earlier.get(entry.path))
        for entry, flags in zip(entries, intake.flags(entries, source), strict=True)
    ]


def _digest(rows: list[Row]) -> str:
    ordered = sorted(rows, key=attrgetter("path"))
    listing = b"".join(row.key + row.path.encode() + b"\0" for row in ordered)
    return sha1(listing, usedforsecurity=False).hexdigest()
