"""The records of what is published, without mapping any text."""

from collections.abc import Collection, Hashable

from waypost.corpus.data import DataFolder, damaged
from waypost.corpus.manifest import Manifest, Repository


class Ledger:
    """Follows some families, or all. Each manifest is read once."""

    def __init__(self, data: DataFolder, families: Collection[str] | None = None) -> None:
        self._data = data
        self._wanted = families
        self._generation: Hashable = None
        self.manifests: dict[str, tuple[str, Manifest]] = {}  # each family's, with its name
        self.families: dict[str, Manifest] = {}
        self.records: dict[str, Repository] = {}

    def refresh(self) -> bool:
        """Whether anything has been published since the last call."""
        while (generation := self._data.generation()) != self._generation:
            entries = self._data.catalogue().families
            ids = [id for id in entries if self._wanted is None or id in self._wanted]
            names = {id: entries[id].manifest for id in ids}
            known = dict(self.manifests.values())
            try:
                self.families = {
                    id: known.get(name) or self._data.manifest(id, name)
                    for id, name in names.items()
                }
            except FileNotFoundError as error:
                if generation == self._data.generation():
                    raise damaged(f"{error.filename} is missing from the index") from error
                continue
            self._generation = generation
            self.manifests = {id: (names[id], each) for id, each in self.families.items()}
            manifests = self.families.values()
            self.records = {each.name: each for one in manifests for each in one.repositories}
            return True
        return False


def published(data: DataFolder, families: Collection[str] | None = None) -> dict[str, Repository]:
    ledger = Ledger(data, families)
    ledger.refresh()
    return ledger.records


def records_of(data: DataFolder, names: Collection[str]) -> dict[str, Repository]:
    """Those of `names` that are in the index."""
    homes = data.catalogue().homes()
    found = published(data, {homes[name] for name in names if name in homes})
    return {name: found[name] for name in names if name in found}
