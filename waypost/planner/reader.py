"""Follows what is published in a data folder, and hands out views of it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import TypeVar

from symbols.stopping import may_take_long
from waypost.corpus.data import DAMAGE, DataFolder, Family, damaged
from waypost.corpus.manifest import Manifest, Repository
from waypost.planner.recent import Recent
from waypost.planner.view import Access, Overlays, View

__all__ = ["Access"]

T = TypeVar("T")

_MOST_VIEWS = 64


@dataclass
class _Published:
    generation: Hashable
    families: dict[str, Family] = field(default_factory=dict)  # by the name of their manifest
    damaged: list[tuple[Manifest, Exception]] = field(default_factory=list)
    views: Recent[Hashable, View] = field(default_factory=lambda: Recent(_MOST_VIEWS))


class Reader:
    def __init__(self, data: DataFolder) -> None:
        self.data = data
        self._lock = Lock()
        self._published = _Published(generation=None)

    def ask(
        self,
        question: Callable[[View], T],
        access: Access | None = None,
        overlays: Overlays | None = None,
    ) -> T:
        """Runs `question` on a current view; again on a newer one if a writer took a file away.

        Without `access`, every repository is visible.
        """
        if self.data.cluster:
            may_take_long()
        while True:
            generation = self.data.generation()
            try:
                return question(self._view(generation, access, overlays))
            except DAMAGE as error:
                if self.data.generation() == generation:
                    raise damaged(error) from error

    def _view(self, generation: Hashable, access: Access | None, overlays: Overlays | None) -> View:
        published = self._published
        if published.generation != generation or published.damaged:
            may_take_long()
            with self._lock:
                if self._published.generation != generation or self._published.damaged:
                    self._published = self._load(generation)
                published = self._published
        key = access, overlays.version if overlays else None
        return published.views.get(key) or published.views.keep(
            key, self._new_view(published, access, overlays)
        )

    def _new_view(
        self, published: _Published, access: Access | None, overlays: Overlays | None
    ) -> View:
        may_take_long()

        def visible(manifest: Manifest) -> Sequence[Repository]:
            records = manifest.repositories
            return (
                [access.shown(each) for each in records if access.allows(each)]
                if access
                else records
            )

        for manifest, error in published.damaged:
            if visible(manifest):
                raise error
        homes = published.families.values()
        pairs = [(home, record) for home in homes for record in visible(home.manifest)]
        return View(self.data, pairs, overlays, access)

    def _load(self, generation: Hashable) -> _Published:
        known = self._published.families
        if self.data.cluster:
            return _Published(generation, self.data.cluster.families(known))
        earlier = {family.id: family for family in known.values()}
        loaded = _Published(generation)
        for id, entry in self.data.catalogue().families.items():
            if entry.manifest in known:
                loaded.families[entry.manifest] = known[entry.manifest]
                continue
            manifest = self.data.manifest(id, entry.manifest)
            try:
                loaded.families[entry.manifest] = self.data.family(id, manifest, earlier.get(id))
            except DAMAGE as error:
                loaded.damaged.append((manifest, error))
        return loaded
