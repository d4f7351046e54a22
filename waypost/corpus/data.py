"""Reads the data folder. Readers take no lock; `waypost.indexing.publish` is the only writer."""

import os
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from symbols.model import FormatError
from trigram.errors import CorruptIndex
from trigram.segment import Segment
from trigram.table import Table
from waypost.cluster.settings import ClusterSettings, cluster_settings
from waypost.corpus.formats import Damaged, decode_file
from waypost.corpus.manifest import FORMAT, Catalogue, Manifest
from waypost.errors import BadRequest

if TYPE_CHECKING:
    from waypost.cluster.member import Cluster

CONFIG_NAME = "waypost.toml"

# What the engines raise when a file of theirs is damaged or missing.
DAMAGE = (CorruptIndex, FormatError, FileNotFoundError)


def damaged(error: Exception | str) -> Damaged:
    return Damaged(f"{error}; `waypost index --rebuild` repairs it")


@dataclass(frozen=True, eq=False)
class Family:
    """One published state of a family, with its text files mapped."""

    id: str
    folder: Path
    manifest: Manifest
    segments: dict[str, Segment]
    table: Table


class DataFolder:
    """On a cluster the index is in shared storage, and this folder holds copies of parts of it."""

    def __init__(
        self, root: str | Path | None = None, *, worker_of: ClusterSettings | None = None
    ) -> None:
        self.root = Path(root or os.environ.get("WAYPOST_DATA") or _default_root()).absolute()
        self.catalogue_path = self.root / "catalogue.json"
        self.sightings_path = self.root / "seen.json"
        self._worker_of = worker_of

    @cached_property
    def cluster(self) -> "Cluster | None":
        settings = self._worker_of or cluster_settings(self.root / CONFIG_NAME)
        if not settings:
            return None
        try:
            from waypost.cluster.member import Cluster
        except ModuleNotFoundError as error:
            raise BadRequest(f"a cluster needs the extra `waypost[cluster]`: {error}") from error
        return Cluster(self, settings, is_front=not self._worker_of)

    def subfolder(self, name: str) -> Path:
        # The index holds whole copies of private code, so it starts out private too.
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.root / name).mkdir(mode=0o700, exist_ok=True)
        return self.root / name

    def family_folder(self, family: str) -> Path:
        return self.root / "families" / family

    def generation(self) -> Hashable:
        """Changes with every publication, for the price of one `stat`."""
        if self.cluster:
            return self.cluster.copies.generation()
        try:
            found = self.catalogue_path.stat()
        except FileNotFoundError:
            return None
        return found.st_ino, found.st_ctime_ns, found.st_size

    def catalogue(self) -> Catalogue:
        if self.cluster:
            return self.cluster.copies.catalogue()
        try:
            data = self.catalogue_path.read_bytes()
        except FileNotFoundError:
            return Catalogue()
        return decode_file(self.catalogue_path, data, Catalogue, FORMAT)

    def manifest(self, family: str, name: str) -> Manifest:
        path = self._readable(family) / name
        try:
            return decode_file(path, path.read_bytes(), Manifest, FORMAT)
        except Damaged as error:
            raise damaged(error) from error

    def family(self, family: str, manifest: Manifest, earlier: Family | None = None) -> Family:
        """Maps a family's files, keeping the segments that `earlier` has mapped already."""
        folder = self._readable(family)
        mapped = earlier.segments if earlier else {}
        segments = {
            name: mapped[name] if name in mapped else Segment.open(folder / name)
            for name in manifest.segments
        }
        table = Table.open(folder / manifest.table, list(segments.values()))
        return Family(family, folder, manifest, segments, table)

    def _readable(self, family: str) -> Path:
        return self.cluster.copies.folder(family) if self.cluster else self.family_folder(family)


def _default_root() -> Path:
    from platformdirs import user_data_path

    return user_data_path("waypost")
