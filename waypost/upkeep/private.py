"""Changes that one user has sent, kept in this process's memory until they expire."""

import time
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from waypost.corpus.data import DataFolder
from waypost.corpus.files import DELETED, original, printable
from waypost.corpus.history import FULL_ID, is_kept
from waypost.corpus.manifest import Repository
from waypost.corpus.overlay import Edit, Overlay, committed_edits
from waypost.corpus.source import git_folder
from waypost.errors import BadRequest, SourceError, TooLarge, UnknownCommit
from waypost.indexing.target import Target
from waypost.planner.view import Overlays

MOST_FILES = 5000
LARGEST_BYTES = 32 << 20
_USER_BYTES = 64 << 20
_ALL_BYTES = 1 << 30
_LONGEST_PATH = 4096
_BYTES_FOR_EACH = 256  # what a file or an overlay costs beyond its text


class Changes(Struct, frozen=True, forbid_unknown_fields=True):
    """How a working copy differs from `commit`, or else from what its user would see anyway."""

    files: Annotated[dict[str, str | None], Meta(max_length=MOST_FILES)]  # None deletes
    commit: Annotated[str, Meta(pattern=rf"\A({FULL_ID.pattern})?\Z")] = ""
    seconds: Annotated[float, Meta(gt=0, le=86_400)] = 3600


@dataclass(eq=False)
class _Held:
    edits: dict[str, Edit]
    commit: str
    expires: float
    size: int
    made: tuple[Hashable, Overlay] | None = None  # and what it was laid over


class _Laid(NamedTuple):
    """One user's changes over what they would see without them."""

    data: DataFolder
    held: Mapping[str, _Held]
    below: Overlays | None
    version: Hashable

    def of(self, repositories: Sequence[Repository]) -> Mapping[str, Overlay]:
        found = dict(self.below.of(repositories)) if self.below else {}
        for record in repositories:
            if held := self.held.get(record.name):
                try:
                    found[record.name] = _lay(self.data, record, held, found.get(record.name))
                except (BadRequest, SourceError):
                    problem = "your overlay's commit is gone or too far behind; send it again"
                    found[record.name] = Overlay({}, error=problem)
        return found


class PrivateOverlays:
    def __init__(self, data: DataFolder) -> None:
        self._data = data
        self._lock = Lock()
        self._users: dict[str, dict[str, _Held]] = {}  # each is replaced whole, never changed

    def put(self, user: str, record: Repository, changes: Changes) -> None:
        """Replaces what this user sent before. `record` must come from their own view."""
        edits = {
            _checked(path): Edit(b"", DELETED) if text is None else Edit(text.encode())
            for path, text in changes.files.items()
        }
        held = _Held(edits, changes.commit, time.monotonic() + changes.seconds, _size(edits))
        if len(edits) > MOST_FILES or held.size > LARGEST_BYTES:
            raise TooLarge(f"an overlay holds {MOST_FILES:,} files and {LARGEST_BYTES >> 20} MB")
        earlier = self._live(user).get(record.name)
        if earlier and (earlier.commit, earlier.edits) == (held.commit, edits):
            # Clients send it with every call, and its views and its parsed files are worth keeping.
            if changes.commit:
                _lay(self._data, record, earlier, None)  # its commit may have gone meanwhile
            earlier.expires = held.expires
            return
        if changes.commit:
            held.size = _size(_lay(self._data, record, held, None).edits)
        self.expire()
        with self._lock:
            own = self._users.get(user, {}) | {record.name: held}
            users = self._users | {user: own}
            if sum(each.size for each in own.values()) > _USER_BYTES:
                raise TooLarge(f"one user's overlays hold {_USER_BYTES >> 20} MB; delete one")
            if sum(each.size for all in users.values() for each in all.values()) > _ALL_BYTES:
                raise TooLarge("the server has no room for more overlays; try again later")
            self._users = users

    def drop(self, user: str, name: str) -> None:
        with self._lock:
            own = self._users.get(user, {})
            self._users = self._users | {user: {key: own[key] for key in own if key != name}}

    def expire(self) -> None:
        with self._lock:
            self._users = {user: own for user in self._users if (own := self._live(user))}

    def over(self, user: str, below: Overlays | None) -> Overlays | None:
        """A user who has sent nothing shares views with others."""
        if not (own := self._live(user)):
            return below
        version = below.version if below else None, tuple(own.values())
        return _Laid(self._data, own, below, version)

    def _live(self, user: str) -> dict[str, _Held]:
        now = time.monotonic()
        return {
            name: each for name, each in self._users.get(user, {}).items() if each.expires > now
        }


def _lay(data: DataFolder, record: Repository, held: _Held, below: Overlay | None) -> Overlay:
    """The same object for as long as what it lies on is the same."""
    if not record.working:
        raise BadRequest(f"{record.name} has not been indexed yet")
    commit = held.commit or ("" if below else record.revisions[0].commit)
    key = record.version, record.working.commit, commit or below
    if not held.made or held.made[0] != key:
        base = below if below and not commit else _up_to(data, record, commit)
        held.made = key, Overlay({**base.edits, **held.edits}, base.branch, base.commit, base.error)
    return held.made[1]


def _up_to(data: DataFolder, record: Repository, commit: str) -> Overlay:
    """What turns the indexed commit into the client's, which may be behind it or on a branch."""
    assert record.working
    branch = next((each.name for each in record.revisions if each.commit == commit), "")
    if commit == record.working.commit:
        return Overlay({})
    indexed = (
        f"send the changes since a commit that is pushed, such as {record.revisions[0].commit}"
    )
    try:
        source = Target.of(record).open(data)
        kept = (folder := git_folder(data, record)) and is_kept(folder, commit, record)
        entries = source.changes(record.working.commit, commit) if kept else None
    except SourceError:
        entries = None
    if entries is None:
        raise UnknownCommit(f"{record.name} has no commit {commit}; {indexed}")
    edits = committed_edits(source, entries, LARGEST_BYTES - _BYTES_FOR_EACH * len(entries))
    if edits is None:
        raise TooLarge(f"{commit} is too far from what is indexed; {indexed}")
    return Overlay(edits, branch, commit)


def _checked(path: str) -> str:
    if len(path) > _LONGEST_PATH or not {b"", b".", b".."}.isdisjoint(original(path).split(b"/")):
        raise BadRequest(f"{path[:200]!r} is not a path from the repository's root")
    return printable(original(path))


def _size(edits: Mapping[str, Edit]) -> int:
    sizes = (len(path) + len(edit.content) + _BYTES_FOR_EACH for path, edit in edits.items())
    return sum(sizes, _BYTES_FOR_EACH)
