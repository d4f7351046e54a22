"""The uncommitted work of whoever owns this machine's checkouts."""

import time
from collections.abc import Collection, Hashable, Mapping, Sequence, Set
from threading import Lock

from symbols.stopping import may_take_long
from waypost.corpus.data import DataFolder
from waypost.corpus.manifest import Repository
from waypost.corpus.overlay import Overlay, read_overlay, reread_overlay

_AT_ONCE = 8
_MOST_PATHS = 200  # past this many edits, git is asked about the whole checkout
# A checkout that is not watched is read again after this long, or after five times as long as
# reading all such checkouts takes.
_UNWATCHED_SECONDS = 0.25


class CheckoutsNow:
    """Reads each checkout when a view first needs it. For a process that asks once."""

    def __init__(self, data: DataFolder) -> None:
        self._data = data

    @property
    def version(self) -> Hashable:
        return self

    def of(self, repositories: Sequence[Repository]) -> Mapping[str, Overlay]:
        checkouts = [each for each in repositories if each.kind == "checkout"]
        # Stamps are compared in Python, where threads only slow each other down.
        found = {each.name: self.read(each) for each in checkouts if each.stamps}
        rest = [each for each in checkouts if not each.stamps]
        if len(rest) <= 1:
            return found | {each.name: self.read(each) for each in rest}

        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            overlays = pool.map(self.read, rest)
            return found | dict(zip((each.name for each in rest), overlays, strict=True))

    def read(self, checkout: Repository) -> Overlay:
        return read_overlay(*_basis(checkout), checkout.stamps, without=self._data.root)


class CheckoutsKept:
    """Keeps each overlay until its checkout changes, so that views last from request to request."""

    def __init__(self, data: DataFolder) -> None:
        self._data = data
        self._now = CheckoutsNow(data)
        self._reading = Lock()
        self._noting = Lock()  # never held for long, so a watcher need not wait for git
        self._kept: dict[str, tuple[Repository, Overlay]] = {}
        self._edited: dict[str, set[bytes | None]] = {}
        self._poll_at = 0.0
        self.version = 0

    def edited(self, name: str, path: bytes | None) -> None:
        """None stands for any path."""
        with self._noting:
            paths = self._edited.setdefault(name, set())
            paths.add(path if len(paths) < _MOST_PATHS else None)

    def keep_only(self, names: Collection[str]) -> None:
        with self._reading:
            self._kept = {name: kept for name, kept in self._kept.items() if name in names}

    def refresh(self, watched: Set[str]) -> None:
        """Moves `version` on if an overlay has truly changed."""
        if time.monotonic() > self._poll_at and self._kept.keys() <= watched:
            self._poll_at = time.monotonic() + _UNWATCHED_SECONDS
        # In this order: edits are taken under the lock, which is held until they are applied.
        if not (self._edited or self._reading.locked() or time.monotonic() > self._poll_at):
            return
        may_take_long()
        with self._reading:
            with self._noting:
                edited, self._edited = self._edited, {}
            started = time.monotonic()
            if started > self._poll_at:
                polled = [kept[0] for name, kept in self._kept.items() if name not in watched]
                self._keep(polled, self._now.of(polled))
                ended = time.monotonic()
                self._poll_at = ended + max(_UNWATCHED_SECONDS, 5 * (ended - started))
                for each in polled:
                    edited.pop(each.name, None)
            whole = []
            for name in edited.keys() & self._kept.keys() if edited else ():
                (record, earlier), paths = self._kept[name], edited[name]
                if None in paths or earlier.error:
                    whole.append(record)
                    continue
                files, own = list(filter(None, paths)), self._data.root
                overlay = reread_overlay(*_basis(record), earlier, files, without=own)
                self._keep([record], {name: overlay})
            if whole:
                self._keep(whole, self._now.of(whole))

    def of(self, repositories: Sequence[Repository]) -> Mapping[str, Overlay]:
        checkouts = [each for each in repositories if each.kind == "checkout"]
        with self._reading:
            new = [
                each
                for each in checkouts
                if each.name not in self._kept or _basis(self._kept[each.name][0]) != _basis(each)
            ]
            read = self._now.of(new)
            # Views made for the earlier commit hold an overlay that is no longer being followed.
            self.version += any(each.name in self._kept for each in new)
            self._kept |= {each.name: (each, read[each.name]) for each in new}
            return {each.name: self._kept[each.name][1] for each in checkouts}

    def _keep(self, records: Sequence[Repository], overlays: Mapping[str, Overlay]) -> None:
        for record in records:
            overlay, earlier = overlays[record.name], self._kept[record.name][1]
            if not overlay.same_as(earlier):
                self._kept[record.name] = record, overlay
                self.version += 1


def _basis(checkout: Repository) -> tuple[str, str]:
    return checkout.location, checkout.working.commit if checkout.working else ""
