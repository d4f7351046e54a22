"""`DataFolder.cluster`: all that the planner and the write path ask of a cluster."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from math import inf
from pathlib import Path
from typing import TypeVar

from waypost.cluster import publishing
from waypost.cluster.copies import Copies, together
from waypost.cluster.jobs import run_jobs
from waypost.cluster.link import Link
from waypost.cluster.outlines import Outlined
from waypost.cluster.settings import ClusterSettings
from waypost.cluster.spread import Spread
from waypost.corpus.data import DataFolder, Family
from waypost.corpus.ledger import Ledger
from waypost.corpus.manifest import FamilyEntry, Manifest
from waypost.errors import BadRequest
from waypost.indexing.progress import Progress
from waypost.planner.probes import Searcher
from waypost.planner.selection import Selection

S = TypeVar("S")
T = TypeVar("T")

_SWEEP_SECONDS = 3600


class Cluster:
    def __init__(self, data: DataFolder, settings: ClusterSettings, *, is_front: bool) -> None:
        """A front hands its jobs to workers. A worker does them."""
        # Its files would be taken for stale copies, and deleted.
        if data.catalogue_path.exists() or Path(settings.storage).resolve() == data.root.resolve():
            raise BadRequest(
                f"{data.root} holds an index, and a cluster's front needs a folder of its own "
                "for copies; choose one with --data"
            )
        self.is_front = is_front
        self.link = Link(settings)
        self.copies = Copies(data, settings.storage)
        self._swept = -inf

    def families(self, known: Mapping[str, Family]) -> dict[str, Family]:
        """What is published now, by the name of each manifest. Those in `known` are kept."""
        asked, entries = time.time(), self.copies.catalogue().families
        families = {each.manifest: known.get(each.manifest) for each in entries.values()}

        def add(id: str) -> None:
            name = entries[id].manifest
            families[name] = family = Outlined(self.copies, id, name)
            if self.is_front:
                family.prepare()

        together(add, [id for id, entry in entries.items() if entry.manifest not in known])
        found = {name: family for name, family in families.items() if family}
        if self.is_front:
            kept = {each.id: (name, each.manifest) for name, each in found.items()}
            earlier = {file for each in known.values() for file in each.manifest.files()}
            self.copies.tidy(kept, asked, retired=earlier.union(known))
        return found

    def tidy(self) -> None:
        """Deletes this machine's copies of whatever is no longer published."""
        asked, ledger = time.time(), Ledger(self.copies.data)
        ledger.refresh()
        self.copies.tidy(ledger.manifests, asked)

    def searcher(self, selection: Selection) -> Searcher:
        return Spread(selection, self.link, self.copies)

    def run(
        self,
        lane: str,
        work: Callable[[DataFolder, S, Progress], T],
        subjects: Sequence[tuple[str, S]],
        progress: Progress,
    ) -> list[T]:
        if not subjects:
            return []
        if time.monotonic() - self._swept > _SWEEP_SECONDS:
            self._swept = time.monotonic()
            with suppress(FileNotFoundError):
                publishing.sweep_abandoned(self.copies)
        return run_jobs(self.link, self.copies, lane, work, subjects, progress)

    def locked(self, name: str, *, wait: bool) -> AbstractContextManager[None]:
        return self.link.locked(name, wait=wait)

    def upload(self, family: str, names: set[str]) -> None:
        publishing.upload(self.copies, family, names)

    def size(self, family: str, name: str) -> int:
        return publishing.size(self.copies, family, name)

    def swap(
        self,
        entries: Mapping[str, FamilyEntry | None],
        before: Mapping[str, tuple[FamilyEntry | None, Manifest]],
    ) -> None:
        publishing.swap(self.copies, entries, before)

    def sweep(self, family: str, name: str, manifest: Manifest, *, retired: bool) -> None:
        publishing.sweep(self.copies, family, name, manifest, retired=retired)
