"""What a file becomes in the index: a printable path, a key, plain text and flags."""

import hashlib
import re

from ranking.labels import GENERATED, TEST, VENDORED, labels_in_text
from waypost.corpus.decoding import WIDE_MARKS, decode

# The low three bits are ranking's labels.
BINARY = 1 << 3
LFS = 1 << 4
SUBMODULE = 1 << 5
UNREADABLE = 1 << 6
SYMLINK = 1 << 7
UNCOMMITTED = 1 << 8
DELETED = 1 << 9  # in a revision's differences: the default revision has this path, this one not
RECODED = 1 << 10  # the text is not ASCII, and the file not UTF-8
GUESSED = 1 << 11  # and does not say what it is

LABELS = {
    "test": TEST,
    "vendored": VENDORED,
    "generated": GENERATED,
    "binary": BINARY,
    "lfs": LFS,
    "submodule": SUBMODULE,
    "unreadable": UNREADABLE,
    "symlink": SYMLINK,
    "uncommitted": UNCOMMITTED,
}
UNSEARCHED_TEXT = LFS | SUBMODULE | UNREADABLE
SKIPPED = BINARY | UNSEARCHED_TEXT
NO_CONTENT = SUBMODULE | UNREADABLE | SYMLINK | DELETED
NO_TEXT = NO_CONTENT | SKIPPED

KEY_BYTES = 20
SNIFFED_BYTES = 8000  # as far as git looks for a NUL

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_UNPRINTABLE = re.compile(rb"[\x00-\x1f\x7f]|\\(?=x[0-9a-f]{2})")
_ESCAPE = re.compile(rb"\\x([0-9a-f]{2})")
_FLAGS_OF_MODES = {0: DELETED, 0o120000: SYMLINK, 0o160000: SUBMODULE}


def flags_of_mode(mode: int) -> int:
    """Of an entry in a git tree. A diff gives 0 for one that is gone."""
    return _FLAGS_OF_MODES.get(mode, 0)


def key_of(raw: bytes) -> bytes:
    """Git's id for this content, so that folders and repositories share and fold alike."""
    digest = hashlib.sha1(b"blob %d\0" % len(raw), usedforsecurity=False)
    digest.update(raw)
    return digest.digest()


EMPTY_KEY = key_of(b"")
_EMPTY_KEYS = (EMPTY_KEY, hashlib.sha256(b"blob 0\0").digest()[:KEY_BYTES])


def is_binary(raw: bytes) -> bool:
    return raw.find(0, 0, SNIFFED_BYTES) >= 0 and not raw.startswith(WIDE_MARKS)


def text_of(raw: bytes) -> bytes:
    """UTF-8 with "\\n" line ends and no BOM. Empty for a binary file, and for an empty one."""
    return read_text(raw)[0]


def read_text(raw: bytes) -> tuple[bytes, int]:
    """Also the flags that the text no longer shows."""
    flags = 0
    if not raw.isascii() and not is_binary(raw):
        text, encoding, guessed = decode(raw)
        raw = text.encode() or b"\n"
        if guessed or (encoding != "utf-8" and not raw.isascii()):
            flags = RECODED | GUESSED * guessed
    if is_binary(raw):
        return b"", 0
    return raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in raw else raw, flags


def flags_in_text(key: bytes, text: bytes) -> int:
    if not text:
        return 0 if key in _EMPTY_KEYS else BINARY
    return LFS if text.startswith(_LFS_POINTER) else labels_in_text(text)


def label_names(flags: int) -> list[str]:
    return [name for name, bit in LABELS.items() if flags & bit] if flags else []


def printable(path: bytes) -> str:
    """Control characters and invalid UTF-8 become `\\xNN`. No two paths print alike."""
    escaped = _UNPRINTABLE.sub(lambda found: b"\\x%02x" % found[0][0], path)
    return escaped.decode(errors="backslashreplace")


def original(path: str) -> bytes:
    """The reverse of `printable`."""
    return _ESCAPE.sub(lambda found: bytes.fromhex(found[1].decode()), path.encode())
