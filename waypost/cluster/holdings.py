"""The families that a worker has copied and mapped."""

import logging
import time
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from threading import Lock

from waypost.cluster.copies import Copies
from waypost.cluster.roster import Roster
from waypost.corpus.data import Family
from waypost.corpus.disk import delete_folder
from waypost.corpus.manifest import Catalogue, Manifest
from waypost.corpus.source import mirror_folder

# A query waits for a copy until this long after the copying began. That covers a push or a small
# family, and yet a takeover of gigabytes does not hold up query after query.
PATIENCE_SECONDS = 2
# A family that has moved is kept until every front has heard of that.
LINGER_SECONDS = 5
_RETRY_SECONDS = 2
# A newer file may belong to a publication that this worker has not heard of.
_YOUNG_SECONDS = 10
_AT_ONCE = 4

log = logging.getLogger("distributed.waypost")


@dataclass
class _Copy:
    family: Future[Family]
    started: float = field(default_factory=time.monotonic)
    used: float = field(default_factory=time.monotonic)

    @property
    def ready(self) -> Family | None:
        future = self.family
        sound = future.done() and not future.cancelled() and not future.exception()
        return future.result() if sound else None


class Holdings:
    def __init__(self, copies: Copies) -> None:
        self._copies = copies
        self._lock = Lock()
        self._held: dict[tuple[str, str], _Copy] = {}  # by family and manifest
        self._mirrored = Catalogue()  # the last one that mirrors were checked against
        self._first = ThreadPoolExecutor(_AT_ONCE, "waypost-copy")
        self._later = ThreadPoolExecutor(_AT_ONCE, "waypost-update")  # never behind a takeover

    def ready(self) -> dict[str, Family]:
        with self._lock:
            copies = list(self._held.values())
        return {family.id: family for copy in copies if (family := copy.ready)}

    def states(self) -> set[tuple[str, str]]:
        with self._lock:
            return set(self._held)

    def get(self, manifests: Mapping[str, str]) -> dict[str, Family]:
        """Those that are here, or arrive soon."""
        copies = {id: self._want(id, manifest) for id, manifest in manifests.items()}
        for copy in copies.values():
            if not copy.family.done():
                wait([copy.family], max(0, copy.started + PATIENCE_SECONDS - time.monotonic()))
        return {id: family for id, copy in copies.items() if (family := copy.ready)}

    def follow(self, roster: Roster, me: str) -> None:
        """Copies what this worker owns, and lets go of what its owner now has."""
        catalogue = self._copies.catalogue()
        ready = self.ready()
        for id, owner in roster.owners(catalogue).items():
            if owner == me or (id in ready and id not in roster.holdings[owner]):
                self._want(id, catalogue.families[id].manifest)
        with self._lock:
            lately = time.monotonic() - LINGER_SECONDS
            for state in [state for state, copy in self._held.items() if copy.used < lately]:
                self._held.pop(state).family.cancel()

    def tidy(self) -> None:
        """Deletes the files of what is not held. No job may be reading them."""
        with self._lock:
            held = dict(self._held)
        data, catalogue = self._copies.data, self._copies.last_catalogue
        if catalogue is not self._mirrored and (mirrors := set(data.root.glob("mirrors/*"))):
            for folder in mirrors - {mirror_folder(data, name) for name in catalogue.homes()}:
                delete_folder(folder)
        self._mirrored = catalogue
        kept: dict[str, tuple[str, Manifest]] = {}
        for (id, name), copy in held.items():
            if not copy.family.done():
                return  # its files are arriving
            family, published = copy.ready, kept[id][1].published if id in kept else 0
            if family and family.manifest.published >= published:
                kept[id] = name, family.manifest
        self._copies.tidy(kept, before=time.time() - _YOUNG_SECONDS)

    def discard(self, family: str) -> None:
        with self._lock:
            self._held = {state: copy for state, copy in self._held.items() if state[0] != family}
        self._copies.discard(family)

    def close(self) -> None:
        for pool in (self._first, self._later):
            pool.shutdown(wait=False, cancel_futures=True)

    def _want(self, id: str, manifest: str) -> _Copy:
        with self._lock:
            copy, now = self._held.get((id, manifest)), time.monotonic()
            failed = copy and copy.family.done() and not copy.ready
            if not copy or (failed and now - copy.started > _RETRY_SECONDS):
                others = (each.ready for state, each in self._held.items() if state[0] == id)
                earlier = next(filter(None, others), None)
                pool = self._later if earlier else self._first
                copy = self._held[id, manifest] = _Copy(
                    pool.submit(self._copy, id, manifest, earlier)
                )
            copy.used = now
            return copy

    def _copy(self, id: str, name: str, earlier: Family | None) -> Family:
        try:
            manifest = self._copies.data.manifest(id, name)
            if manifest.routes:  # of the symbol files, a search reads only this
                self._copies.fetch(id, manifest.routes)
            return self._copies.data.family(id, manifest, earlier)
        except Exception as error:
            log.warning("cannot copy family %s: %s", id, error)
            raise
