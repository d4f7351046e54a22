"""Every write to the data folder passes through here.

A writer holds its family's lock, writes files under fresh names, syncs them, and then renames a
new catalogue into place. Until that rename no reader can reach them; if the writer dies first,
the next sweep deletes them. Locks are `flock`s, so the kernel frees them when their holder dies.
"""

import fcntl
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from threading import Thread
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from waypost.corpus.data import DAMAGE, DataFolder, damaged
from waypost.corpus.disk import delete_folder
from waypost.corpus.jobs import sweep_notes
from waypost.corpus.manifest import WAITING, Catalogue, FamilyEntry, Manifest
from waypost.corpus.sightings import Sightings, last_seen
from waypost.errors import StorageError

# Long enough for a reader to open what it has just read about. A slower one starts again.
GRACE_SECONDS = 10
_OUTSIDE = "outside"


class Claimed(Exception):
    """Another writer has just put one of these repositories in another family."""


def fresh_name(suffix: str = "") -> str:
    return os.urandom(8).hex() + suffix


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class _Sync(Thread):
    """Syncs that are under way together share one commit of the file system's journal."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._error: Exception | None = None
        self.start()

    def run(self) -> None:
        try:
            sync(self._path)
        except Exception as error:
            self._error = error

    def wait(self) -> None:
        self.join()
        if self._error:
            raise self._error


@contextmanager
def locked(
    data: DataFolder, name: str, *, wait: bool = True, everywhere: bool = False
) -> Iterator[None]:
    """Without `wait`, raises BlockingIOError when the lock is held.

    With `everywhere`, it also keeps out the other machines of a cluster.
    """
    with (data.subfolder("locks") / name).open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        with data.cluster.locked(name, wait=wait) if everywhere and data.cluster else nullcontext():
            yield


@contextmanager
def scratch(data: DataFolder) -> Iterator[Path]:
    """A folder for slow work done outside any family's lock, on the same file system."""
    name = fresh_name()
    with locked(data, name):
        folder = data.subfolder("scratch") / name
        folder.mkdir()
        try:
            yield folder
        finally:
            _discard(data, folder)


@contextmanager
def scratch_outside(data: DataFolder) -> Iterator[Path]:
    """One in the system's temporary folder. A link to it lets it be swept like any other."""
    from tempfile import gettempdir

    with scratch(data) as folder:
        outside = Path(gettempdir(), _outside_name(folder))
        (folder / _OUTSIDE).symlink_to(outside)
        outside.mkdir(mode=0o700)
        yield outside


def _outside_name(folder: Path) -> str:
    return f"waypost-{folder.name}"


class FamilyEdit:
    """One writer's turn at a family."""

    def __init__(self, data: DataFolder, family: str, stand_in: Manifest | None = None) -> None:
        """`stand_in` takes the place of a manifest that cannot be read."""
        self.data = data
        self.family = family
        self.folder = data.family_folder(family)
        self._syncs: list[_Sync] = []
        self._read(stand_in)

    def _read(self, stand_in: Manifest | None = None) -> None:
        self._catalogue = self.data.catalogue()
        self.entry = self._catalogue.families.get(self.family)
        self.manifest = stand_in or (
            self.data.manifest(self.family, self.entry.manifest) if self.entry else Manifest()
        )

    @contextmanager
    def create(self, suffix: str) -> Iterator[tuple[str, BinaryIO]]:
        name = fresh_name(suffix)
        with (self.folder / name).open("xb") as file:
            yield name, file

    def sync_soon(self, name: str) -> None:
        """Lets the disk take a big file while the next one is being built."""
        self._syncs.append(_Sync(self.folder / name))

    def adopt(self, path: Path) -> str:
        """Moves in a file that was built in a scratch folder, under a `fresh_name`."""
        return path.rename(self.folder / path.name).name

    def publish(self, manifest: Manifest) -> None:
        """A manifest without repositories ends the family."""
        entry, manifest = self._store(manifest)
        entries, edits = {self.family: entry}, [self]
        with ExitStack() as stack:
            waiting = self._catalogue.families.get(WAITING) if self.family != WAITING else None
            if entry and waiting and (arrived := set(entry.repositories) & {*waiting.repositories}):
                room = stack.enter_context(editing(self.data, WAITING))
                left = (each for each in room.manifest.repositories if each.name not in arrived)
                entries[WAITING], _ = room._store(replace(room.manifest, repositories=tuple(left)))
                edits.append(room)
            if cluster := self.data.cluster:
                cluster.swap(entries, {each.family: (each.entry, each.manifest) for each in edits})
            else:
                self._swap(entries)
        self.entry, self.manifest = entry, manifest

    def _store(self, manifest: Manifest) -> tuple[FamilyEntry | None, Manifest]:
        """Makes a manifest and its files durable."""
        if not manifest.repositories:
            return None, Manifest()
        spare, bare, held = self.manifest.spare, msgspec.json.encode(manifest.bare()), None
        with suppress(OSError):
            held = (self.folder / spare).read_bytes()
        if held != bare:
            with self.create(".spare") as (spare, file):
                file.write(bare)
        manifest = replace(manifest, spare=spare)
        before = self.manifest.files() | ({self.entry.manifest} if self.entry else set())
        retired = tuple(sorted(before - manifest.files()))
        manifest = replace(manifest, published=time.time(), retired=retired)
        with self.create(".manifest") as (name, file):
            file.write(msgspec.json.encode(manifest))
        self._syncs += (_Sync(self.folder / new) for new in (*(manifest.files() - before), name))
        self._syncs.append(_Sync(self.folder))
        while self._syncs:  # the early ones too: a write error is reported to the first sync only
            self._syncs.pop().wait()
        if not self.entry:
            sync(self.folder.parent)
        if self.data.cluster:
            self.data.cluster.upload(self.family, {name, *(manifest.files() - before)})
        return self._entry(name, manifest), manifest

    def sweep(self, *, grace: float = GRACE_SECONDS) -> None:
        """Deletes every file that the published manifest does not need."""
        self._read()  # a failed `publish` may have got as far as the rename
        if not self.entry:
            delete_folder(self.folder)
            return
        keep = {self.entry.manifest, *self.manifest.files()}
        if lately := time.time() - self.manifest.published < grace:
            keep.update(self.manifest.retired)
        if cluster := self.data.cluster:
            cluster.sweep(self.family, self.entry.manifest, self.manifest, retired=not lately)
        for path in self.folder.iterdir():
            if path.name not in keep:
                path.unlink(missing_ok=True)

    def _entry(self, name: str, manifest: Manifest) -> FamilyEntry:
        repositories = manifest.repositories
        return FamilyEntry(
            manifest=name,
            repositories=tuple(each.name for each in repositories),
            lineages=tuple(sorted({each.lineage for each in repositories if each.lineage})),
            files=sum(each.revisions[0].files for each in repositories if each.revisions),
            size=sum(map(self._size, manifest.segments)),
            spare=manifest.spare,
        )

    def _size(self, name: str) -> int:
        if self.data.cluster:
            return self.data.cluster.size(self.family, name)
        return (self.folder / name).stat().st_size

    def _swap(self, entries: Mapping[str, FamilyEntry | None]) -> None:
        with locked(self.data, "catalogue"):
            catalogue = with_entries(self.data.catalogue(), entries)
            draft = self.data.catalogue_path.with_suffix(".next")
            draft.write_bytes(msgspec.json.encode(catalogue))
            sync(draft)
            draft.replace(self.data.catalogue_path)
            sync(self.data.root)


def with_entries(catalogue: Catalogue, entries: Mapping[str, FamilyEntry | None]) -> Catalogue:
    families = {id: entry for id, entry in catalogue.families.items() if id not in entries}
    changed = {family: entry for family, entry in entries.items() if entry}
    names = {name for entry in changed.values() for name in entry.repositories}
    if not all(names.isdisjoint(other.repositories) for other in families.values()):
        raise Claimed
    return Catalogue(families=families | changed)


@contextmanager
def editing(
    data: DataFolder, family: str, *, wait: bool = True, stand_in: Manifest | None = None
) -> Iterator[FamilyEdit]:
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(data, family, wait=wait, everywhere=True))
            (data.subfolder("families") / family).mkdir(exist_ok=True)
            edit = FamilyEdit(data, family, stand_in)
            stack.callback(edit.sweep)
            yield edit
        except BlockingIOError:
            raise
        except DAMAGE as error:
            raise damaged(error) from error
        except OSError as error:
            raise unwritable(data, error) from error


def unwritable(data: DataFolder, error: OSError) -> StorageError:
    return StorageError(f"cannot update {data.root}: {error.strerror or error}")


def sweep(data: DataFolder, family: str) -> bool:
    """False if a writer is at work, which will sweep when it has done."""
    try:
        with editing(data, family, wait=False):
            return True
    except BlockingIOError:
        return False


def sweep_abandoned(data: DataFolder) -> None:
    """Deletes what dead writers left: scratch folders, and families never published."""
    published = data.catalogue().families
    sweep_notes(data)
    for folder in (*data.root.glob("families/*"), *data.root.glob("scratch/*")):
        if folder.name not in published:
            with suppress(BlockingIOError), locked(data, folder.name, wait=False):
                if folder.name not in data.catalogue().families:
                    _discard(data, folder)


def note_seen(data: DataFolder, times: Mapping[str, float]) -> None:
    """Records when sources were found to match the index. It is only a hint, so it may fail."""
    with suppress(OSError), locked(data, "seen"):
        seen = {**last_seen(data)}
        seen |= {name: max(int(at), seen.get(name, 0)) for name, at in times.items()}
        draft = data.sightings_path.with_suffix(".next")
        homes = data.catalogue().homes()
        kept = Sightings({name: seen[name] for name in seen.keys() & homes})
        draft.write_bytes(msgspec.json.encode(kept))
        draft.replace(data.sightings_path)


def _discard(data: DataFolder, folder: Path) -> None:
    with suppress(OSError):
        if (outside := (folder / _OUTSIDE).readlink()).name == _outside_name(folder):
            delete_folder(outside)
    delete_folder(folder)
    if folder.parent.name == "scratch":  # a family's lock may have writers waiting on it
        (data.root / "locks" / folder.name).unlink(missing_ok=True)
