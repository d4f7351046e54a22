"""Applies a patch to a snapshot, in memory."""

from collections.abc import Iterator, Sequence
from hashlib import sha256

from waypost.corpus.files import DELETED
from waypost.corpus.history import is_path
from waypost.corpus.overlay import Edit
from waypost.errors import BadRequest
from waypost.impact.patches import FilePatch, Hunk
from waypost.planner.snapshot import Snapshot

# Looking for hunks that have moved may compare this many lines in all.
_MOST_COMPARED = 5_000_000


class Misfit(BadRequest):
    """The patch was made for other files."""


def applied(
    patches: Sequence[FilePatch], snapshot: Snapshot, *, backwards: bool = False
) -> dict[str, Edit]:
    files = _Files(snapshot, patches, backwards)
    for patch in reversed(patches) if backwards else patches:
        files.apply(patch)
    return files.edits


class _Files:
    def __init__(self, snapshot: Snapshot, patches: Sequence[FilePatch], backwards: bool) -> None:
        self._snapshot, self._backwards = snapshot, backwards
        self._prefixed = any(map(_has_prefixes, patches))
        self._compared = 0
        self.edits: dict[str, Edit] = {}

    def apply(self, patch: FilePatch) -> None:
        old, new = self._paths(patch)
        added, deleted = patch.added, patch.deleted
        if self._backwards:
            old, new, added, deleted = new, old, deleted, added or patch.copied
        if bad := [path for path in (old, new) if not is_path(path)]:
            raise BadRequest(f"the patch names {bad[0]!r}, which is no path in a repository")
        if added and self._exists(new):
            raise Misfit(f"it adds {new}, which exists")
        if not added and not self._exists(old):
            raise Misfit(f"there is no {old}")
        before = self.edits[old].content if old in self.edits else self._snapshot.text(old)
        if patch.opaque:  # it is only listed, so any other bytes with a NUL will do
            after = b"\0" + sha256(before or b"").digest()
        else:
            after = self._patched(old, b"" if added else before or b"", patch.hunks)
        if deleted or (old != new and not patch.copied):
            self.edits[old] = Edit(b"", DELETED, committed=True)
        if not deleted and (patch.hunks or patch.opaque or added or old != new):
            lost = before is None and not (added or patch.hunks or patch.opaque)
            self.edits[new] = Edit(b"\0" if lost else after, committed=True)

    def _exists(self, path: str) -> bool:
        if path in self.edits:
            return not self.edits[path].flags & DELETED
        return self._snapshot.find(path) is not None

    def _paths(self, patch: FilePatch) -> tuple[str, str]:
        if patch.exact:
            return patch.old_name, patch.new_name
        names = [name.removeprefix("./") for name in (patch.new_name, patch.old_name) if name]
        if not names:
            raise BadRequest("the patch does not say which file it changes")
        lone = len(names) == 1 and (self._prefixed or names[0].startswith(("a/", "b/")))
        if _has_prefixes(patch) or lone:
            names = [name.partition("/")[2] or name for name in names[:1]] + names
        if not (patch.deleted if self._backwards else patch.added):
            # As in `diff -u x.py.orig x.py`, and in a diff of two copies of a folder.
            names += (tail for name in list(names) if name[0] == "/" for tail in _tails(name))
            names = [name for name in names if self._exists(name)] or names
        return names[0], names[0]

    def _patched(self, path: str, text: bytes, hunks: Sequence[Hunk]) -> bytes:
        lines = text.removesuffix(b"\n").split(b"\n") if text else []
        trimmed = [line.rstrip() for line in lines]
        gone = b"+" if self._backwards else b"-"
        result: list[bytes] = []
        done = drift = 0
        for hunk in hunks:
            wanted = [line.rstrip() for sign, line in hunk.lines if sign in (b" ", gone)]
            stated = (hunk.new_start if self._backwards else hunk.old_start) - bool(wanted)
            at = self._place(trimmed, wanted, stated + drift, done)
            if at is None:
                how = "" if all(map(bytes.isascii, wanted)) else ", or in another encoding"
                raise Misfit(f"the lines at {path}:{stated + 1} are different{how}")
            result += lines[done:at]
            done, drift = at, at - stated
            for sign, line in hunk.lines:
                if sign != gone:
                    result.append(lines[done] if sign == b" " else line)
                done += sign in (b" ", gone)
        return b"".join(line + b"\n" for line in result + lines[done:]) if hunks else text

    def _place(self, lines: list[bytes], wanted: list[bytes], near: int, first: int) -> int | None:
        last = len(lines) - len(wanted)
        near = min(max(near, first), last)
        for distance in range(max(near - first, last - near) + 1 if first <= last else 0):
            for at in {near - distance: None, near + distance: None}:
                if first <= at <= last and lines[at : at + 1][: len(wanted)] == wanted[:1]:
                    if lines[at : at + len(wanted)] == wanted:
                        return at
                    self._compared += len(wanted)
            self._compared += 1
            if self._compared > _MOST_COMPARED:
                break
        return None


def _has_prefixes(patch: FilePatch) -> bool:
    """Such as `a/` and `b/`: the names differ in their first folder alone."""
    old, new = patch.old_name.partition("/"), patch.new_name.partition("/")
    return not patch.exact and old[0] != new[0] and old[2] == new[2] != ""


def _tails(path: str) -> Iterator[str]:
    while path := path.partition("/")[2]:
        yield path
