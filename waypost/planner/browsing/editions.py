"""A repository at the revision that a page names: from the index, or else from git.

A commit that is not indexed opens by its full id, while a ref leads to it. Its names are
linked by laying the files in question over the default revision, as uncommitted work would be.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from msgspec import Struct
from msgspec.structs import asdict, replace

from symbols import model
from symbols.navigator import Navigator
from waypost.corpus import history
from waypost.corpus.files import (
    DELETED,
    NO_TEXT,
    UNREADABLE,
    flags_in_text,
    key_of,
    text_of,
)
from waypost.corpus.git_objects import open_objects
from waypost.corpus.git_source import GitSource
from waypost.corpus.overlay import Edit, Overlay
from waypost.corpus.source import git_folder
from waypost.errors import NotFound
from waypost.planner.answers import Evidence, Result, Symbol
from waypost.planner.recent import Recent
from waypost.planner.snapshot import Snapshot
from waypost.planner.targets import described, snapshot_of
from waypost.planner.terms import Filter
from waypost.planner.view import View

TOO_LARGE = 1 << 15  # beside the flags of `waypost.corpus.files`

_MOST_BYTES_FROM_GIT = 64 << 20
_MOST_FILES_LAID, _MOST_BYTES_LAID = 300, 1 << 20
_REMEMBERED = 4
_VERSION_BYTES = 3
_WHOLE: WeakKeyDictionary[Snapshot, Recent[str, Snapshot]] = WeakKeyDictionary()  # by commit


class Spot(Struct, frozen=True):
    """What a link leads to."""

    repo: str
    rev: str = ""  # empty for what a query without `rev:` covers
    path: str = ""
    line: int = 0


class Definition(Symbol, kw_only=True):
    spot: Spot

    @property
    def short(self) -> str:
        """Its name within its file: `Client.send`."""
        return model.unnumbered(self.id.removeprefix(f"{self.path}:")) or self.name


class Heading(Struct):
    """What every page of a repository says about where it is."""

    spot: Spot
    rev: str  # as shown: never empty
    commit: str  # empty where there is no history
    revisions: list[str]
    usual: str  # the name of the revision that needs no naming
    linked_to: str  # for a commit that is not indexed, the revision that its names lead into


class Content(NamedTuple):
    text: bytes
    flags: int
    key: bytes

    @property
    def version(self) -> str:
        """Goes with each position in a link, which means nothing once the text has changed."""
        return self.key[:_VERSION_BYTES].hex()


@dataclass(frozen=True)
class Edition:
    view: View
    snapshot: Snapshot  # for a commit that is not indexed, the default revision
    rev: str
    past: bool = False

    @classmethod
    def of(cls, view: View, spot: Spot) -> "Edition":
        try:
            return cls(view, view.snapshot(spot.repo, spot.rev), spot.rev)
        except NotFound:
            record = view.repository(spot.repo)
            folder = git_folder(view.data, record)
            if not (record.revisions and folder and history.is_kept(folder, spot.rev, record)):
                raise
        return cls(view, view.committed(record, record.revisions[0]), spot.rev, past=True)

    @property
    def commit(self) -> str:
        """Empty for a plain folder, and before the first commit."""
        return self.rev if self.past else self.snapshot.commit if self.git else ""

    @cached_property
    def git(self) -> str:
        return git_folder(self.view.data, self.snapshot.record) or ""

    def spot(self, path: str = "", line: int = 0) -> Spot:
        return Spot(self.snapshot.repository, self.rev, path, line)

    def heading(self, path: str) -> Heading:
        record = self.snapshot.record
        by_id = self.rev and (self.past or self.rev != self.snapshot.revision.name)
        return Heading(
            spot=self.spot(path),
            rev=self.snapshot.rev if self.rev == "HEAD" or not by_id else self.commit[:10],
            commit=self.commit,
            revisions=[each.name for each in record.revisions] if self.git else [],
            usual=self.view.snapshot(record.name).rev,
            linked_to=self.snapshot.rev if self.past else "",
        )

    def filters(self) -> tuple[Filter, ...]:
        """What keeps a query to its snapshot."""
        repo = Filter("repo", self.snapshot.repository)
        return (repo, Filter("rev", self.snapshot.revision.name)) if self.rev else (repo,)

    def missing(self, path: str) -> NotFound:
        rev = self.rev or self.snapshot.rev
        return NotFound(f"{self.snapshot.repository} has no {path!r} at {rev}")

    def content(self, path: str) -> Content | None:
        return self.contents([path]).get(path)

    def contents(
        self, paths: Sequence[str], most_bytes: int = _MOST_BYTES_FROM_GIT
    ) -> dict[str, Content]:
        """Leaves out the paths that are no files."""
        if self.past:
            return dict(
                self._from_git([path for path in paths if history.is_path(path)], most_bytes)
            )
        files = ((path, self.snapshot.find(path)) for path in paths)
        return {
            path: Content(file.text, file.row.flags, file.row.key) for path, file in files if file
        }

    def _from_git(self, paths: Sequence[str], most_bytes: int) -> Iterator[tuple[str, Content]]:
        objects = open_objects(self.git)
        for entry in history.entries(self.git, self.rev, paths) if paths else ():
            if entry.is_folder or entry.path not in paths:
                continue
            flags = entry.flags or (TOO_LARGE if entry.size > most_bytes else 0)
            if flags or (raw := next(objects.read([entry.blob]))) is None:
                yield entry.path, Content(b"", flags or UNREADABLE, bytes.fromhex(entry.blob))
            else:
                key, text = key_of(raw), text_of(raw)
                yield entry.path, Content(text, flags_in_text(key, text), key)

    def children(self, folder: str) -> list[str]:
        """The names directly in a folder, folders first and ending in "/"."""
        prefix = folder + "/" if folder else ""
        names: Iterable[str]
        if not self.past:
            names = set(self._indexed_children(prefix))
        elif not folder or history.is_path(folder):
            found = history.entries(self.git, self.rev, [prefix] if prefix else [])
            names = (each.path.removeprefix(prefix) + "/" * each.is_folder for each in found)
        else:
            names = ()
        return sorted(names, key=lambda name: (not name.endswith("/"), name.casefold(), name))

    def _indexed_children(self, prefix: str) -> Iterator[str]:
        for table, collection, hidden in self.snapshot.sheets:
            for name in table.children(collection, prefix):
                if not hidden:
                    yield name
                elif name.endswith("/"):
                    if any(self._indexed_children(prefix + name)):
                        yield name
                elif self.snapshot.find(prefix + name):
                    yield name

    def links(self, contents: Mapping[str, Content]) -> "Links":
        """For following the names in these files, and from there anywhere."""
        tree = self.snapshot
        small = all(len(each.text) <= _MOST_BYTES_LAID for each in contents.values())
        if self.past and small and (whole := self._whole()):
            opened = frozenset(contents).union(row.path for row in whole.edited)
            return Links(self, whole, self.view.navigator([whole]), opened)
        edits = {
            path: Edit(content.text, committed=True)
            for path, content in contents.items()
            if self.past
            and not content.flags & (NO_TEXT | TOO_LARGE)
            and content.text != tree.text(path)
        }
        if edits:
            tree = tree.overlaid(Overlay(edits))
        return Links(self, tree, self.view.navigator([tree]), frozenset(contents))

    def _whole(self) -> Snapshot | None:
        """All of a commit near the default revision, such as a merge request's head.

        A name in one of its files may stand for what another of them adds.
        """
        known = _WHOLE.setdefault(self.snapshot, Recent(_REMEMBERED))
        if whole := known.get(self.rev):
            return whole
        source = GitSource(self.git, checkout=False)
        entries = source.changes(self.snapshot.commit, self.rev)
        if not entries or len(entries) > _MOST_FILES_LAID:
            return None
        texts = self.contents([each.path for each in entries], _MOST_BYTES_LAID)
        edits = {each.path: Edit(b"", DELETED, committed=True) for each in entries}
        for path, content in texts.items():
            if not content.flags & (NO_TEXT | TOO_LARGE):
                edits[path] = Edit(content.text, committed=True)
        return known.keep(self.rev, self.snapshot.overlaid(Overlay(edits)))


@dataclass(frozen=True)
class Links:
    edition: Edition
    tree: Snapshot
    navigator: Navigator
    opened: frozenset[str]

    def names(self, path: str) -> list[model.Occurrence]:
        found = self.navigator.occurrences(self.tree, path) if self.tree.blob(path) else []
        if not self.edition.past:
            return found
        return [replace(name, evidence=self.known_as(name.evidence)) for name in found]

    def known_as(self, evidence: Evidence) -> Evidence:
        """No indexer has seen a commit that is not indexed."""
        return model.weakest(evidence, Evidence.CARRIED) if self.edition.past else evidence

    def spot(self, tree: model.Tree, path: str, line: int) -> Spot:
        """Stays on the revision being read wherever the place is known to be there."""
        edition, snapshot = self.edition, snapshot_of(tree)
        if snapshot is self.tree and (not edition.past or path in self.opened):
            return edition.spot(path, line)
        return spot_in(edition.view, snapshot, path, line)

    def definition(self, link: model.Link, uses: model.Count | None = None) -> Definition:
        symbol = link.symbol
        fields = asdict(
            described(symbol, self.known_as(link.evidence), uses, possible=link.possible)
        )
        spot = self.spot(symbol.tree, symbol.path, symbol.span.line)
        return Definition(**fields, spot=spot)


def spot_of(result: Result) -> Spot:
    return Spot(result.repo, result.rev if result.other_rev else "", result.path)


def spot_in(view: View, snapshot: Snapshot, path: str, line: int = 0) -> Spot:
    usual = view.snapshot(snapshot.repository) is snapshot
    return Spot(snapshot.repository, "" if usual else snapshot.revision.name, path, line)


def definition_of(view: View, symbol: model.Symbol, uses: model.Count | None = None) -> Definition:
    spot = spot_in(view, snapshot_of(symbol.tree), symbol.path, symbol.span.line)
    return Definition(**asdict(described(symbol, None, uses)), spot=spot)
