"""The one way in: what a caller may see, as it stood at one moment.

Each feature is a function of a `View`, in a module of its own beside this one. A view holds only
the repositories that its caller may see, so nothing computed from it can depend on the others.
"""

import time
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from threading import Lock
from typing import TYPE_CHECKING, Protocol

from symbols.stopping import may_take_long
from waypost.corpus.data import DataFolder, Family
from waypost.corpus.manifest import Repository, Revision
from waypost.corpus.overlay import Overlay
from waypost.corpus.sightings import fresh_at, last_seen
from waypost.errors import NotFound, no_repository
from waypost.planner.answers import Degraded
from waypost.planner.recent import Recent
from waypost.planner.selection import Selection
from waypost.planner.snapshot import Snapshot

if TYPE_CHECKING:
    from symbols.navigator import Navigator

_REMEMBERED = 16
_SHORTEST_COMMIT = 7


class Access(Hashable, Protocol):
    """Which repositories a caller may see. Equal ones share their views."""

    @property
    def gaps(self) -> tuple[Degraded, ...]:
        """Why the caller may be seeing less than they should."""

    def allows(self, repository: Repository) -> bool: ...

    def shown(self, repository: Repository) -> Repository:
        """Its record, without the messages that this caller should not read."""

    def source(self, repository: Repository) -> str:
        """Its location, or "" if that is not for this caller to know."""


class Overlays(Protocol):
    """A caller's uncommitted work."""

    @property
    def version(self) -> Hashable:
        """Differs between callers' overlays, and changes when one of them does."""

    def of(self, repositories: Sequence[Repository]) -> Mapping[str, Overlay]:
        """By repository name. Each overlay is relative to the `working` revision."""


class View:
    def __init__(
        self,
        data: DataFolder,
        visible: Iterable[tuple[Family, Repository]],
        overlays: Overlays | None = None,
        access: Access | None = None,
    ) -> None:
        self.data = data
        self.access = access
        pairs = sorted(visible, key=lambda pair: pair[1].name)
        self.repositories = {record.name: record for _, record in pairs}
        self._homes = {record.name: home for home, record in pairs}
        self._overlays = overlays
        self._selecting = Lock()
        self._everything: Selection | None = None
        self._usual: dict[str, Snapshot] = {}
        self._committed: dict[tuple[str, str], Snapshot] = {}
        self._selections: Recent[tuple[Snapshot, ...], Selection] = Recent(_REMEMBERED)
        self._usual_navigator: Navigator | None = None
        self._navigating = Lock()
        self._navigators: Recent[tuple[Snapshot, ...], Navigator] = Recent(_REMEMBERED)

    def repository(self, name: str) -> Repository:
        if name not in self.repositories:
            raise no_repository(name)
        return self.repositories[name]

    def usual(self, names: Iterable[str]) -> list[Snapshot]:
        """What a query without `rev:` covers: the default branch, or the caller's checkout."""
        records = [self.repositories[name] for name in names if self.repositories[name].revisions]
        new = [record for record in records if record.name not in self._usual]
        overlays = self._overlays.of(new) if self._overlays and new else {}
        for record in new:
            if record.name in overlays and record.working:
                snapshot = self.committed(record, record.working).overlaid(overlays[record.name])
            else:
                snapshot = self.committed(record, record.revisions[0])
            self._usual.setdefault(record.name, snapshot)
        return [self._usual[record.name] for record in records]

    def has_usual(self, name: str) -> bool:
        """Whether that snapshot has been made already."""
        return name in self._usual

    def is_usual(self, snapshot: Snapshot) -> bool:
        return self._usual.get(snapshot.repository) is snapshot

    def committed(self, record: Repository, revision: Revision) -> Snapshot:
        key = record.name, revision.name
        if key not in self._committed:
            made = Snapshot.of(self._homes[record.name], record, revision, self.fork_of(record))
            self._committed.setdefault(key, made)
        return self._committed[key]

    def revisions(self, record: Repository, rev: str) -> list[Revision]:
        """Those that `rev` names outright, as a branch, a tag, a commit or HEAD."""
        named = [each for each in record.revisions if each.name == rev]
        if not named and rev == "HEAD":
            return list(record.revisions[:1])
        if not named and len(rev) >= _SHORTEST_COMMIT:
            return [each for each in record.revisions if each.commit.startswith(rev)][:1]
        return named

    def snapshot(self, name: str, rev: str | None = None) -> Snapshot:
        record = self.repository(name)
        if not record.revisions:
            raise NotFound(f"{name} has not been indexed: {record.error}")
        if not rev:
            return self.usual([name])[0]
        if found := self.revisions(record, rev):
            return self.committed(record, found[0])
        raise NotFound(not_indexed(rev, name))

    def age_of(self, name: str) -> int:
        """Seconds since the index was last known to match a repository's source."""
        return max(0, int(time.time() - fresh_at([self.repositories[name]], last_seen(self.data))))

    def fork_of(self, record: Repository) -> str | None:
        original = self._originals.get(record.lineage, record.name)
        return None if original == record.name or record.settings.fork is False else original

    @cached_property
    def _originals(self) -> dict[str, str]:
        """Of repositories with one history, the first indexed that no host calls a fork."""
        related = [record for record in self.repositories.values() if record.lineage]
        related.sort(
            key=lambda each: (each.settings.fork is not False, bool(each.settings.fork), each.added)
        )
        return {record.lineage: record.name for record in reversed(related)}

    @cached_property
    def unindexed(self) -> dict[str, str]:
        """Repositories that could never be read, and why."""
        return {name: each.error for name, each in self.repositories.items() if not each.revisions}

    @property
    def everything(self) -> Selection:
        if self._everything is None:
            may_take_long()
            with self._selecting:
                self._everything = self._everything or Selection(
                    self.usual(self.repositories), self.data.cluster
                )
        return self._everything

    def selection(self, snapshots: tuple[Snapshot, ...]) -> Selection:
        return self._selections.get(snapshots) or self._selections.keep(
            snapshots, Selection(snapshots, self.data.cluster)
        )

    def navigator(self, snapshots: Iterable[Snapshot] = ()) -> "Navigator":
        """Links resolve among `snapshots` and the usual revision of each other repository."""
        chosen = dict.fromkeys(snapshots)
        special = {each.repository for each in chosen if not self.is_usual(each)}
        key = tuple(each for each in chosen if each.repository in special)
        if not key and self._usual_navigator:
            return self._usual_navigator
        may_take_long()
        if not key:
            with self._navigating:
                self._usual_navigator = self._usual_navigator or self._navigate(())
            return self._usual_navigator
        return self._navigators.get(key) or self._navigators.keep(key, self._navigate(key))

    def _navigate(self, snapshots: tuple[Snapshot, ...]) -> "Navigator":
        from symbols.navigator import Navigator

        special = {each.repository for each in snapshots}
        others = self.usual(name for name in self.repositories if name not in special)
        return Navigator([*snapshots, *others])

    @cached_property
    def digest(self) -> str:
        """Names the state of the visible repositories, and of no others."""
        digest = sha256()
        for record in self.repositories.values():
            runs = [(run.commit, run.root, run.indexer) for run in record.symbols.runs]
            revisions = [(revision.name, revision.commit) for revision in record.revisions]
            digest.update(repr((record.name, revisions, record.symbols.parsed, runs)).encode())
        return digest.hexdigest()[:16]


def not_indexed(rev: str, repository: str = "SOURCE") -> str:
    from shlex import join

    command = join(("waypost", "index", repository, "--branch", rev))
    return f"revision {rev!r} is not indexed; add it with `{command}`"
