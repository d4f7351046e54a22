"""Shared storage, laid out as a data folder is: `catalogue.json` and `families/ID/*`.

Only the catalogue is ever replaced, and only if it is still the one that its writer read. A bucket
guarantees that with a conditional PUT; a folder, with `flock` and a rename.
"""

import fcntl
import os
import random
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import obstore
from obstore import exceptions
from obstore.store import LocalStore, S3Store

from waypost.cluster.errors import Unavailable
from waypost.cluster.transport import require_private
from waypost.errors import BadRequest, StorageError
from waypost.indexing.publish import fresh_name, sync

if TYPE_CHECKING:
    from obstore import GetOptions, PutMode

CATALOGUE = "catalogue.json"

# A request has 30 seconds, whatever its size.
_PIECE_BYTES = 16 << 20
_MOST_TRIES = 200
_ENDPOINTS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
_REFUSALS = (exceptions.AlreadyExistsError, exceptions.PreconditionError)

Change = Callable[[bytes | None], bytes]


class Version(NamedTuple):
    content: bytes
    tag: str


class Storage:
    """What is absent raises FileNotFoundError, as on a disk."""

    def __init__(self, url: str, store: LocalStore | S3Store) -> None:
        self.url = url
        self._store = store

    def catalogue(self, known: Version | None = None) -> Version | None:
        """`known` itself, if that is still current."""
        options: GetOptions = {"if_none_match": known.tag} if known else {}
        with suppress(FileNotFoundError), self._reaching(CATALOGUE):
            try:
                found = obstore.get(self._store, CATALOGUE, options=options)
            except exceptions.NotModifiedError:
                return known
            tag = found.meta["e_tag"] or ""
            return Version(bytes(found.bytes()), tag)
        return None

    def change_catalogue(self, change: Change) -> None:
        """`change` may be called again, on what another writer has published meanwhile."""
        raise NotImplementedError

    def size(self, key: str) -> int:
        with self._reaching(key):
            return obstore.head(self._store, key)["size"]

    def read(self, key: str, start: int, end: int) -> bytes:
        with self._reaching(key):
            return bytes(obstore.get_range(self._store, key, start=start, end=end))

    def copy(self, key: str, out: BinaryIO) -> None:
        start, size = 0, 1
        while start < size:
            with self._reaching(key):
                options: GetOptions = {"range": (start, start + _PIECE_BYTES)}
                piece = obstore.get(self._store, key, options=options)
                size = piece.meta["size"]
                content = piece.bytes()
            start += out.write(content)

    def upload(self, key: str, path: Path) -> None:
        with self._reaching(key):
            obstore.put(self._store, key, path)

    def listing(self, folder: str) -> dict[str, float]:
        """When each file was written, by the storage's own clock."""
        with self._reaching(folder):
            found = obstore.list(self._store, folder).collect()
        return {each["path"]: each["last_modified"].timestamp() for each in found}

    def folders(self, parent: str) -> list[str]:
        with self._reaching(parent):
            found = obstore.list_with_delimiter(self._store, parent)["common_prefixes"]
        return [each.rpartition("/")[2] for each in found]

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            with suppress(FileNotFoundError), self._reaching(key):
                obstore.delete(self._store, key)

    @contextmanager
    def _reaching(self, key: str) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, exceptions.NotFoundError) as error:
            if "NoSuchBucket" in str(error):  # which must not pass for an empty index
                raise BadRequest(f"the bucket of {self.url} does not exist") from error
            raise FileNotFoundError(f"{self.url}/{key} is missing") from error
        except exceptions.BaseError as error:
            cause = str(error).partition("\n")[0]
            raise Unavailable(f"cannot use the storage at {self.url}: {cause}") from error


class Bucket(Storage):
    def __init__(self, url: str) -> None:
        endpoint = next(filter(None, map(os.environ.get, _ENDPOINTS)), "")
        if endpoint:
            require_private(endpoint, "the S3 endpoint", "http")
            # Without keys, the client would ask Amazon's metadata service for some.
            if not os.environ.get("AWS_ACCESS_KEY_ID"):
                raise BadRequest(f"set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY for {endpoint}")
        try:
            store = S3Store.from_url(
                url,
                config={"endpoint": endpoint} if endpoint else None,
                client_options={"allow_http": endpoint.startswith("http://")},
                retry_config={"max_retries": 4, "retry_timeout": timedelta(seconds=30)},
            )
        except (exceptions.BaseError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise BadRequest(f"cannot use {url!r} as storage: {cause}") from error
        super().__init__(url, store)
        self._tested = False

    def change_catalogue(self, change: Change) -> None:
        self._test_conditions()
        for tried in range(_MOST_TRIES):
            known = self.catalogue()
            content = change(known.content if known else None)
            if self._put(CATALOGUE, content, {"e_tag": known.tag} if known else "create"):
                return
            time.sleep(random.uniform(0, min(1, 0.01 * 2**tried)))
        raise Unavailable(f"too many writers are publishing to {self.url}; try again")

    def _put(self, key: str, content: bytes, mode: "PutMode") -> bool:
        with self._reaching(key):
            try:
                obstore.put(self._store, key, content, mode=mode, use_multipart=False)
            except _REFUSALS:
                return False
        return True

    def _test_conditions(self) -> None:
        """Some servers accept the headers and ignore them, which would lose publications."""
        if self._tested:
            return
        key = fresh_name(".probe")
        self._put(key, b"first", "create")
        conditions: tuple[PutMode, ...] = ("create", {"e_tag": f'"{"0" * 32}"'})
        ignored = any(self._put(key, b"second", each) for each in conditions)
        self.delete([key])
        if ignored:
            raise StorageError(f"the server of {self.url} ignores conditional writes; use another")
        self._tested = True


class SharedFolder(Storage):
    def __init__(self, path: str) -> None:
        self._root = Path(path)
        try:
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Unavailable(f"cannot use the storage at {path}: {error.strerror}") from error
        super().__init__(path, LocalStore(self._root, automatic_cleanup=True))

    def change_catalogue(self, change: Change) -> None:
        with (self._root / "catalogue.lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            known = self.catalogue()
            draft = self._root / "catalogue.next"
            draft.write_bytes(change(known.content if known else None))
            sync(draft)
            draft.replace(self._root / CATALOGUE)
            sync(self._root)

    def upload(self, key: str, path: Path) -> None:
        super().upload(key, path)
        for each in (Path(key), *Path(key).parents):
            sync(self._root / each)


def open_storage(url: str) -> Storage:
    if "://" not in url:
        return SharedFolder(url)
    if url.startswith("s3://"):
        return Bucket(url)
    raise BadRequest(f"cannot use {url!r} as storage: give s3://BUCKET/PREFIX, or a folder")
