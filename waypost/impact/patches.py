"""Reads a unified diff as git, a code host, `diff -u` or an editor saves it.

libgit2's reader refuses a diff without git's headers and one whose trailing spaces were trimmed,
and takes the first folder of a path for a prefix where there is none.
"""

import codecs
import re
from collections import deque
from dataclasses import dataclass, field

from waypost.corpus.decoding import patch_in_utf8
from waypost.corpus.files import printable, text_of
from waypost.errors import BadRequest, TooLarge

LARGEST_BYTES = 32 << 20

_HUNK = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_QUOTED = re.compile(rb'"((?:[^"\\]|\\.)*)"')
_MAIL = re.compile(rb"From [0-9a-f]{40,64} ")
_TIME = re.compile(rb" \d{4}-\d\d-\d\d \d\d:\d\d.*")
_EPOCH = re.compile(rb"\s(1970-01-01|1969-12-31) \d\d:\d\d")  # how `diff -N` says "no file"
_NO_FILE = b"/dev/null"


@dataclass
class Hunk:
    old_start: int
    new_start: int
    lines: list[tuple[bytes, bytes]]  # each with its sign: " ", "-" or "+"


@dataclass
class FilePatch:
    """The names are as written, prefixes and all, unless they are `exact`."""

    old_name: str = ""
    new_name: str = ""
    exact: bool = False
    added: bool = False
    deleted: bool = False
    copied: bool = False
    opaque: bool = False  # a binary file, a link or a submodule
    hunks: list[Hunk] = field(default_factory=list)


def read_patch(raw: bytes) -> list[FilePatch]:
    """In order: a series of commits may change one file several times."""
    if len(raw) > LARGEST_BYTES:
        raise TooLarge(f"a patch may have {LARGEST_BYTES >> 20} MB; give a range instead")
    lines = deque(_lines(raw))
    patches: list[FilePatch] = []
    current: FilePatch | None = None
    while lines:
        line = lines.popleft()
        if line.startswith((b"diff --cc ", b"diff --combined ")):
            raise BadRequest("this is the combined diff of a merge; give a range instead")
        if line.startswith(b"diff --git "):
            patches.append(current := FilePatch(*_names(line.removeprefix(b"diff --git "))))
        elif _MAIL.match(line):
            current = None
            _skip_message(lines)
        elif _starts_file(line, lines):
            if current is None or current.hunks or not _is_about(current, line, lines[0]):
                patches.append(current := FilePatch())
            _name(current, line[4:], lines.popleft()[4:])
        elif heading := _HUNK.match(line):
            if current is None:
                raise BadRequest("the patch has a hunk without the name of its file")
            current.hunks.append(_hunk(heading, lines, current))
        elif current and not current.hunks:
            _note(current, line)
    if not patches and raw.removeprefix(codecs.BOM_UTF8).strip():
        raise BadRequest("this is no unified diff; make one with `git diff` or `diff -u`")
    return patches


def _lines(raw: bytes) -> list[bytes]:
    raw = patch_in_utf8(raw)
    if raw.startswith(b"\x1b[") or b"\n\x1b[1m" in raw:
        raise BadRequest("the patch holds colour codes; save it with --no-color")
    return [line.rstrip(b"\r") for line in raw.split(b"\n" if b"\n" in raw else b"\r")]


def _skip_message(lines: deque[bytes]) -> None:
    """A commit's message may quote a diff."""
    while lines and lines[0] != b"---" and not lines[0].startswith(b"diff --git "):
        lines.popleft()


def _starts_file(line: bytes, rest: deque[bytes]) -> bool:
    return line.startswith(b"--- ") and bool(rest) and rest[0].startswith(b"+++ ")


def _is_about(patch: FilePatch, old: bytes, new: bytes) -> bool:
    names = _path(old[4:]), _path(new[4:])
    return patch.exact or not patch.new_name or bool({patch.old_name, patch.new_name} & {*names})


def _names(both: bytes) -> tuple[str, str]:
    """Unquoted names may hold spaces. Unless the file is renamed, they are equally long."""
    if quoted := _QUOTED.match(both):
        return _path(quoted[0]), _path(both[quoted.end() + 1 :])
    half = len(both) // 2
    return (_path(both[:half]), _path(both[half + 1 :])) if both[half:][:1] == b" " else ("", "")


def _path(written: bytes) -> str:
    if quoted := _QUOTED.match(written):
        escaped = quoted[1].decode("unicode_escape", errors="replace")
        return printable(escaped.encode("latin-1", errors="replace"))
    return printable(_TIME.sub(b"", written.partition(b"\t")[0]).rstrip())


def _name(patch: FilePatch, old: bytes, new: bytes) -> None:
    patch.added |= old.startswith(_NO_FILE) or bool(_EPOCH.search(old))
    patch.deleted |= new.startswith(_NO_FILE) or bool(_EPOCH.search(new))
    if patch.added and patch.deleted:  # both were dated at the epoch, as in a reproducible build
        patch.added = patch.deleted = False
    if not patch.exact:
        patch.old_name = patch.old_name if old.startswith(_NO_FILE) else _path(old)
        patch.new_name = patch.new_name if new.startswith(_NO_FILE) else _path(new)


def _note(patch: FilePatch, line: bytes) -> None:
    if moved := re.match(rb"(rename|copy) (from|to) (.+)", line):
        patch.exact, patch.copied = True, moved[1] == b"copy"
        setattr(patch, "old_name" if moved[2] == b"from" else "new_name", _path(moved[3]))
    patch.added |= line.startswith(b"new file mode ")
    patch.deleted |= line.startswith(b"deleted file mode ")
    patch.opaque |= line.startswith((b"Binary files ", b"GIT binary patch")) or (
        line.startswith((b"index ", b"new file mode ", b"deleted file mode "))
        and line.endswith((b" 120000", b" 160000"))
    )


def _hunk(heading: re.Match[bytes], rest: deque[bytes], patch: FilePatch) -> Hunk:
    old, new = (int(heading[group] or 1) for group in (2, 4))
    hunk = Hunk(int(heading[1]), int(heading[3]), [])
    while old or new:
        line = rest.popleft() if rest else b"?"
        sign = line[:1] or b" "
        if sign == b"\\":
            continue
        old, new = old - (sign != b"+"), new - (sign != b"-")
        if sign not in b" +-" or min(old, new) < 0:
            name = patch.new_name or patch.old_name
            raise BadRequest(f"the hunk {heading[0].decode()} of {name} is cut short or damaged")
        text = line[1:].removeprefix(codecs.BOM_UTF8)
        hunk.lines += ((sign, part) for part in text_of(text).split(b"\n"))
    return hunk
