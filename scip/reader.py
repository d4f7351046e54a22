"""Read a SCIP index one document at a time.

An index is one protobuf message whose fields are all length-delimited:

    1  Metadata            once, first by the specification, but found anywhere
    2  Document            repeated; one path may come more than once
    3  SymbolInformation   repeated; symbols defined outside the index, which are skipped

We walk that outer level ourselves and give each record to the protobuf runtime, so memory follows
the largest document and the runtime's 2 GB limit does not bound the file. The format has no end
mark: a file cut exactly between two records cannot be told from a whole one.
"""

import gzip
import os
import posixpath
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote_to_bytes

from google.protobuf.message import DecodeError, Message

from scip.errors import ScipError
from scip.positions import Range
from scip.schema import Document, Metadata, Occurrence

# Bits of Occurrence.symbol_roles. Plain integers, because they are tested in hot loops.
DEFINITION, FORWARD_DEFINITION = 1, 64

# Far above real documents, and low enough that a damaged length cannot exhaust memory.
MAX_RECORD_BYTES = 1 << 30

_METADATA, _DOCUMENT = 1, 2
_LENGTH_DELIMITED = 2
_GZIP = b"\x1f\x8b"
_OTHER_FORMATS = {
    b"\x28\xb5\x2f\xfd": "it is compressed with zstd; decompress it first",
    b"\xfd7zXZ": "it is compressed with xz; decompress it first",
    b"BZh": "it is compressed with bzip2; decompress it first",
    b"PK\x03\x04": "it is a zip archive; unpack it first",
    b"{": "it is JSON (LSIF, perhaps), not a SCIP index",
    b"version https://git-lfs": "it is a Git LFS pointer; run `git lfs pull` first",
}
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_M = TypeVar("_M", bound=Message)


@dataclass(frozen=True)
class IndexFile:
    """An index on disk. Each iteration reads the file afresh and may raise `ScipError`."""

    path: Path
    metadata: Metadata

    @property
    def tool(self) -> str:
        return text(self.metadata.tool_info.name)

    @property
    def tool_version(self) -> str:
        return text(self.metadata.tool_info.version)

    def documents(self) -> Iterator[tuple[str | None, Document]]:
        """Each document with its path below the project root, or None if it lies outside."""
        root = self.metadata.project_root
        for document in _messages(self.path, _DOCUMENT, Document):
            yield document_path(document.relative_path, root), document


def open_index(path: Path) -> IndexFile:
    """Check that `path` holds a whole index, plain or gzipped, and read its metadata."""
    metadata = Metadata()
    for part in _messages(path, _METADATA, Metadata):
        metadata.MergeFrom(part)
    if not (metadata.HasField("tool_info") or metadata.project_root):
        raise _unreadable(path, "it is not a SCIP index (it has no metadata)")
    return IndexFile(path, metadata)


def text(field: bytes) -> str:
    """A string field as text."""
    return field.decode(errors="replace")


def occurrence_range(occurrence: Occurrence) -> Range | None:
    """The range in the indexer's own units, from either form. None if it is malformed."""
    return _range(occurrence, "single_line_range", "multi_line_range", "range")


def enclosing_range(occurrence: Occurrence) -> Range | None:
    """The range of the whole definition around an occurrence, if the indexer gave one."""
    return _range(
        occurrence, "single_line_enclosing_range", "multi_line_enclosing_range", "enclosing_range"
    )


def document_path(relative_path: bytes, project_root: bytes = b"") -> str | None:
    """A path with forward slashes and no `.` or `..`, or None if it leaves the project root."""
    path = posixpath.normpath(os.fsdecode(relative_path).replace("\\", "/"))
    if _ABSOLUTE.match(path):
        root = os.fsdecode(unquote_to_bytes(project_root.removeprefix(b"file:")))
        prefix = root.replace("\\", "/").strip("/") + "/"
        if not path.lstrip("/").startswith(prefix):
            return None
        path = path.lstrip("/").removeprefix(prefix)
    if path == "." or path.partition("/")[0] == ".." or "\0" in path:
        return None
    return path


def _range(occurrence: Occurrence, single: str, multiple: str, listed: str) -> Range | None:
    if occurrence.HasField(single):
        one = getattr(occurrence, single)
        return one.line, one.start_character, one.line, one.end_character
    if occurrence.HasField(multiple):
        many = getattr(occurrence, multiple)
        return many.start_line, many.start_character, many.end_line, many.end_character
    numbers = getattr(occurrence, listed)[:]
    if len(numbers) == 3:
        line, start, end = numbers
        return line, start, line, end
    if len(numbers) == 4:
        line, start, end_line, end = numbers
        return line, start, end_line, end
    return None


def _unreadable(path: Path, cause: str) -> ScipError:
    return ScipError(f"Cannot read {path}: {cause}.")


@contextmanager
def _opened(path: Path) -> Iterator[BufferedIOBase]:
    try:
        if path.exists() and not path.is_file():
            raise _unreadable(path, "it is not a regular file")
        with path.open("rb") as file:
            start = file.peek(32)
            if not start:
                raise _unreadable(path, "it is empty")
            for magic, cause in _OTHER_FORMATS.items():
                if start.startswith(magic):
                    raise _unreadable(path, cause)
            yield gzip.GzipFile(fileobj=file) if start.startswith(_GZIP) else file
    except EOFError:
        raise _unreadable(path, "it is truncated, or is not a SCIP index") from None
    except DecodeError:
        raise _unreadable(path, "it is damaged, or is not a SCIP index") from None
    except (gzip.BadGzipFile, zlib.error):
        raise _unreadable(path, "its gzip compression is damaged") from None
    except OSError as error:
        raise _unreadable(path, (error.strerror or str(error)).lower()) from None


def _messages(path: Path, wanted: int, kind: type[_M]) -> Iterator[_M]:
    with _opened(path) as file:
        while first := file.read(1):
            field, wire_type = divmod(_varint(first, file), 8)
            if wire_type != _LENGTH_DELIMITED or field == 0:
                raise DecodeError
            size = _varint(file.read(1), file)
            if size > MAX_RECORD_BYTES:
                raise _unreadable(path, "it is damaged, or one of its documents is over 1 GiB")
            if field == wanted:
                yield kind.FromString(_exactly(size, file))
            elif size:
                # Seeking past the end is no error, so read the record's last byte.
                file.seek(size - 1, os.SEEK_CUR)
                _exactly(1, file)


def _exactly(size: int, file: BufferedIOBase) -> bytes:
    data = file.read(size)
    if len(data) < size:
        raise EOFError
    return data


def _varint(byte: bytes, file: BufferedIOBase) -> int:
    value = 0
    for shift in range(0, 70, 7):
        if not byte:
            raise EOFError
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
        byte = file.read(1)
    raise DecodeError
