"""Files as they are on disk, and stamps that tell cheaply whether they have changed.

A stamp is a digest of the names, sizes, inodes and times of the files directly in one folder.
Symbolic links are listed and never followed.
"""

import os
import stat
import time
from collections.abc import Container, Iterator
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from waypost.corpus.files import SNIFFED_BYTES, SYMLINK, UNREADABLE, is_binary

VERSION_CONTROL = frozenset((b".git", b".hg", b".svn"))
# File times advance in ticks, so a file this new could change again and keep its times.
SETTLED_NS = 20_000_000
_READ_WHOLE_BYTES = 1 << 20


class Listing(NamedTuple):
    folder: bytes  # from the root, ending in "/"; empty for the root itself
    files: list[tuple[bytes, int]]  # path from the root, and flags
    stamp: str  # empty when it cannot be relied on


def walk(root: bytes, *, without: Container[bytes] = ()) -> Iterator[Listing]:
    """Every folder below `root`, other than those of version control and the paths `without`."""
    pending = [b""]
    while pending:
        folder = pending.pop()
        files, facts = [], []
        newest = 0
        try:
            with os.scandir(root + b"/" + folder) as entries:
                for entry in entries:
                    if entry.name in VERSION_CONTROL or entry.path in without:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(folder + entry.name + b"/")
                        continue
                    try:
                        found = entry.stat(follow_symlinks=False)
                    except FileNotFoundError:
                        continue
                    link = stat.S_ISLNK(found.st_mode)
                    if link or stat.S_ISREG(found.st_mode):
                        files.append((folder + entry.name, SYMLINK if link else 0))
                        facts.append((entry.name, found.st_ino, found.st_size, found.st_ctime_ns))
                        newest = max(newest, found.st_ctime_ns)
        except OSError:
            if not folder:
                raise
            yield Listing(folder, [(folder[:-1], UNREADABLE)], "")
            continue
        settled = time.time_ns() - newest > SETTLED_NS
        stamp = xxh3_64_hexdigest(repr(sorted(facts)).encode()) if settled else ""
        yield Listing(folder, files, stamp)


def read_file(path: bytes) -> bytes | None:
    """None when it cannot be read. Of a large binary file, only enough to tell that it is one."""
    try:
        with open(path, "rb", buffering=0, opener=_open_in_place) as file:
            found = os.fstat(file.fileno())
            if not stat.S_ISREG(found.st_mode):
                return None
            if found.st_size > _READ_WHOLE_BYTES:
                head = os.pread(file.fileno(), SNIFFED_BYTES, 0)
                if is_binary(head):
                    return head
            return file.readall()
    except OSError:
        return None


def delete_folder(folder: os.PathLike[str]) -> None:
    """As far as it can."""
    from shutil import rmtree  # slow to import, and an update seldom needs it

    rmtree(folder, ignore_errors=True)


def is_direct(folder: bytes) -> bool:
    """Whether an absolute path passes no link. `realpath` takes several times as long to tell."""
    if os.path.normpath(folder) != folder:
        return False
    while folder:
        if stat.S_ISLNK(os.lstat(folder).st_mode):
            return False
        folder = folder.rpartition(b"/")[0]
    return True


def _open_in_place(path: str, flags: int) -> int:
    # The file may have become a link or a pipe since it was listed.
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
