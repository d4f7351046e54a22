"""A file's own bytes. The index holds only decoded text, so these come from the source."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from typing import BinaryIO, NamedTuple

from trigram.table import Row
from waypost.corpus import history
from waypost.corpus.decoding import decode
from waypost.corpus.files import (
    BINARY,
    NO_CONTENT,
    SNIFFED_BYTES,
    is_binary,
    key_of,
    original,
)
from waypost.errors import NotFound
from waypost.planner.browsing.editions import Edition, Spot
from waypost.planner.browsing.files import Changed
from waypost.planner.view import View

_PIECE_BYTES = 1 << 16
_NOT_ASCII = bytes(range(0x80, 0x100))


class Raw(NamedTuple):
    media_type: str
    pieces: Iterator[bytes]

    @classmethod
    def of(cls, head: bytes, pieces: Iterator[bytes]) -> "Raw":
        """Where no charset is named, a browser works it out. `head` may end within a letter."""
        if is_binary(head):
            return cls("application/octet-stream", pieces)
        lines = head.rstrip(_NOT_ASCII) if len(head) >= SNIFFED_BYTES else head
        is_utf8 = decode(lines)[1:] == ("utf-8", False)
        return cls("text/plain; charset=utf-8" if is_utf8 else "text/plain", pieces)


def raw_file(view: View, spot: Spot) -> Raw:
    edition = Edition.of(view, spot)
    snapshot = edition.snapshot
    if edition.past:
        return _from_git(edition, edition.rev, spot.path)
    if not (file := snapshot.find(spot.path)):
        raise edition.missing(spot.path)
    if file.row.flags & NO_CONTENT:
        raise NotFound(f"{spot.path} has no content of its own")
    overlaid = file.table is not snapshot.home.table
    if edition.git and not overlaid:
        return _from_git(edition, snapshot.revision.commit, spot.path)
    # Anyone else's overlay was uploaded, and its paths must never reach this machine's disk.
    on_disk = not overlaid or (view.access is None and snapshot.record.kind == "checkout")
    if on_disk and (found := _from_disk(snapshot.record.location, file.row)):
        return found
    if file.row.flags & BINARY:
        raise Changed(f"the bytes of {spot.path} are not on disk as they were indexed")
    return Raw.of(file.text, iter([file.text]))


def _from_git(edition: Edition, commit: str, path: str) -> Raw:
    for entry in history.entries(edition.git, commit, [path]):
        if entry.path == path and not (entry.is_folder or entry.flags):
            pieces = history.blob_pieces(edition.git, entry.blob)
            head = next(pieces, b"")
            return Raw.of(head, chain([head], pieces))
    raise edition.missing(path)


def _from_disk(root: str, row: Row) -> Raw | None:
    """Only the content that the row stands for: the disk may hold anything by now."""
    binary = bool(row.flags & BINARY)
    with suppress(OSError), ExitStack() as cleanup:
        stream = cleanup.enter_context(_open_below(root, original(row.path)))
        head = stream.read(SNIFFED_BYTES) or b""
        # A large binary file is known by its first bytes alone.
        if binary and key_of(head) == row.key:
            cleanup.pop_all()
            return Raw.of(head, _rest(head, stream))
        if key_of(whole := head + (stream.read() or b"")) == row.key:
            return Raw.of(whole, iter([whole]))
    return None


def _open_below(root: str, path: bytes) -> BinaryIO:
    """Follows no symbolic link, in any part of the path."""
    descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    for part in path.split(b"/"):
        try:
            inner = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
        finally:
            os.close(descriptor)
        descriptor = inner
    try:
        return os.fdopen(descriptor, "rb")
    except OSError:
        os.close(descriptor)
        raise


def _rest(head: bytes, stream: BinaryIO) -> Iterator[bytes]:
    with stream:
        yield head
        while piece := stream.read(_PIECE_BYTES):
            yield piece
