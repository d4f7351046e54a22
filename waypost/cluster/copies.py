"""This machine's copies of what is in shared storage. Any of them may be deleted at any time."""

import os
import shutil
import time
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from math import inf
from pathlib import Path, PosixPath
from tempfile import NamedTemporaryFile
from threading import Lock
from typing import BinaryIO, TypeVar, cast

from waypost.cluster.storage import CATALOGUE, Storage, Version, open_storage
from waypost.corpus.data import DataFolder
from waypost.corpus.formats import decode_file
from waypost.corpus.manifest import FORMAT, Catalogue, Manifest
from waypost.errors import StorageError
from waypost.indexing.publish import locked

T = TypeVar("T")

# A reader learns of another machine's publication this much later, at most.
_FRESH_SECONDS = 0.1
_AT_ONCE = 16
_ABANDONED_SECONDS = 3600


def key_of(family: str, name: str) -> str:
    return f"families/{family}/{name}"


def catalogue_from(content: bytes) -> Catalogue:
    return decode_file(Path(CATALOGUE), content, Catalogue, FORMAT)


def together(work: Callable[[T], object], items: Iterable[T]) -> None:
    """Storage is slow to answer, but answers many at once."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(work, items))


class Copies:
    def __init__(self, data: DataFolder, url: str) -> None:
        self.data = data
        self._url = url
        self._lock = Lock()
        self._version: Version | None = None
        self._catalogue = Catalogue()
        self._asked = -inf
        self._tidied: dict[Path, str] = {}
        fetch = self.fetch

        class OnDemand(PosixPath):
            """Lets the symbol store, which knows only paths, open files that are not here yet."""

            def __fspath__(self) -> str:
                return str(fetch(self.parent.name, self.name) if self.suffix else self)

            def exists(self, *, follow_symlinks: bool = True) -> bool:
                return Path(str(self)).exists()

        self._on_demand = OnDemand

    @cached_property
    def storage(self) -> Storage:
        return open_storage(self._url)

    def generation(self) -> str | None:
        self._refresh(since=time.monotonic() - _FRESH_SECONDS)
        return self._version.tag if self._version else None

    def catalogue(self) -> Catalogue:
        self._refresh(since=time.monotonic())
        return self._catalogue

    @property
    def last_catalogue(self) -> Catalogue:
        return self._catalogue

    def _refresh(self, since: float) -> None:
        if self._asked >= since:
            return
        with self._lock:
            if self._asked >= since:
                return
            asked, version = time.monotonic(), self.storage.catalogue(self._version)
            if self._version and not version:  # as when a shared folder is no longer mounted
                raise StorageError(f"the catalogue has gone from {self._url}")
            if version and version is not self._version:
                self._catalogue = catalogue_from(version.content)
            self._version, self._asked = version, asked

    def folder(self, family: str) -> Path:
        """Opening a file below it fetches that file."""
        return self._on_demand(self.data.family_folder(family))

    def fetch(self, family: str, name: str) -> Path:
        path = self.data.family_folder(family) / name
        if not path.exists():
            with self.arriving(path) as file:
                self.storage.copy(key_of(family, name), file)
        return path

    @contextmanager
    def arriving(self, path: Path) -> Iterator[BinaryIO]:
        """The file appears whole, and never replaces one that another process may have mapped."""
        with NamedTemporaryFile(dir=self.data.subfolder("incoming")) as file, self.fetching():
            yield cast(BinaryIO, file)
            file.flush()
            os.fsync(file.fileno())
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                os.link(file.name, path)

    @contextmanager
    def fetching(self) -> Iterator[None]:
        """A file that is gone has been retired, so its reader must see the newer catalogue."""
        try:
            yield
        except FileNotFoundError:
            self._asked = -inf
            raise

    def tidy(
        self, kept: Mapping[str, tuple[str, Manifest]], before: float, retired: Container[str] = ()
    ) -> None:
        """Deletes the copies that these manifests, given with their names, do not need.

        One that was not there `before` they were current may belong to a later publication, and
        stays unless it is known to be `retired`.
        """
        root, now = self.data.root, time.time()
        for folder in (*root.glob("families/*"), *root.glob("outlines/*")):
            name, manifest = kept.get(folder.name, ("", Manifest()))
            if self._tidied.get(folder) == name:
                continue
            with suppress(OSError):
                needed = {name, *manifest.files()}
                spare = [each for each in folder.iterdir() if each.name not in needed]
                old = [
                    each for each in spare if each.name in retired or each.stat().st_mtime < before
                ]
                if old or not (name or spare):
                    with locked(self.data, folder.name, wait=False):  # or a writer is there
                        for each in old:
                            each.unlink()
                        if not name:
                            folder.rmdir()
                if name and old == spare:
                    self._tidied[folder] = name
        for path in root.glob("incoming/*"):
            with suppress(OSError):
                if now - path.stat().st_mtime > _ABANDONED_SECONDS:
                    path.unlink()

    def discard(self, family: str) -> None:
        with suppress(OSError), locked(self.data, family, wait=False):
            shutil.rmtree(self.data.family_folder(family))
