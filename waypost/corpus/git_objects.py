"""Refs, trees and blobs of one git repository.

pygit2 reads them in process, which matters over thousands of small repositories. The `git`
command reads what pygit2 cannot open (reftable, SHA-256), and big batches of blobs, which it
inflates faster and on another core. It also serves the first few repositories that a process
opens, since importing pygit2 takes longer than running git for a whole small update.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count
from threading import Thread
from typing import IO, NamedTuple, Protocol

from waypost.corpus.git_command import empty_tree, git, git_line, start_git
from waypost.errors import SourceError

_OPENINGS = count()
_OPENINGS_BY_COMMAND = 4
_FEW_BLOBS = 10
# A tag's commit comes first, and is empty for any other ref.
_REF_FORMAT = (
    "--format=%(HEAD)%00%(refname)%00%(symref)%00"
    "%(*objecttype) %(*objectname)%00%(objecttype) %(objectname)"
)


class TreeChange(NamedTuple):
    path: bytes
    mode: int  # 0 when the path is gone
    blob: str


class Objects(Protocol):
    def refs(self) -> list[str]: ...

    def symbolic(self, ref: str) -> str:
        """The ref that this one points to, or ""."""

    def resolve(self, revision: str) -> str:
        """A commit id, or ""."""

    def first_commit(self, commit: str) -> str: ...

    def changes(self, old: str, new: str) -> list[TreeChange]:
        """Either commit may be "", which stands for one without files."""

    def read(self, blobs: Sequence[str]) -> Iterator[bytes | None]:
        """None for a blob that is not there, as in a partial clone."""


def open_objects(folder: str) -> Objects:
    if "pygit2" not in sys.modules and next(_OPENINGS) < _OPENINGS_BY_COMMAND:
        return _AtFirst(folder)
    return _for_much_work(folder)


def _for_much_work(folder: str) -> Objects:
    from waypost.corpus.git_in_process import InProcess

    try:
        return InProcess(folder)
    except SourceError:
        git(folder, "rev-parse", "--git-dir")
        return _ByCommand(folder)


class _ByCommand:
    """What `refs` last saw answers for those refs, which saves running git for each."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._targets: dict[str, str] = {}
        self._commits: dict[str, str] = {}

    def refs(self) -> list[str]:
        listed = git(self._folder, "for-each-ref", _REF_FORMAT).decode(errors="backslashreplace")
        self._targets, self._commits = {}, {}
        for line in listed.split("\n")[:-1]:
            mark, ref, self._targets[ref], tagged, own = line.split("\0")
            kind, _, id = (tagged.strip() or own).partition(" ")
            if kind == "commit":
                self._commits[ref] = id
                if mark == "*":
                    self._targets["HEAD"], self._commits["HEAD"] = ref, id
        return [ref for ref in self._targets if ref != "HEAD"]

    def symbolic(self, ref: str) -> str:
        return self._targets.get(ref) or git_line(self._folder, "symbolic-ref", "--quiet", ref)

    def resolve(self, revision: str) -> str:
        asked = ("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        return self._commits.get(revision) or git_line(self._folder, *asked)

    def first_commit(self, commit: str) -> str:
        return git_line(self._folder, "rev-list", "--first-parent", "--max-parents=0", commit)

    def changes(self, old: str, new: str) -> list[TreeChange]:
        old, new = (commit or empty_tree(self._folder) for commit in (old, new))
        command = ("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new)
        fields = git(self._folder, *command).split(b"\0")
        found = []
        for summary, path in zip(fields[:-1:2], fields[1::2], strict=True):
            _, mode, _, blob, _ = summary.split()
            found.append(TreeChange(path, int(mode, 8), blob.decode()))
        return found

    def read(self, blobs: Sequence[str]) -> Iterator[bytes | None]:
        return read_by_command(self._folder, blobs)


class _AtFirst(_ByCommand):
    """Leaves to pygit2 what it does better."""

    _blobs_read = 0

    @cached_property
    def _later(self) -> Objects:
        return _for_much_work(self._folder)

    def refs(self) -> list[str]:
        try:
            return super().refs()
        except SourceError:  # git lists none if one of them has lost its commit
            return self._later.refs()

    def read(self, blobs: Sequence[str]) -> Iterator[bytes | None]:
        self._blobs_read += len(blobs)  # in all, as each read starts a process
        return self._later.read(blobs) if self._blobs_read > _FEW_BLOBS else super().read(blobs)


def read_by_command(folder: str, blobs: Sequence[str]) -> Iterator[bytes | None]:
    done = 0
    while done < len(blobs):
        for content in _batch(folder, blobs[done:]):
            done += 1
            yield content


def _batch(folder: str, blobs: Sequence[str]) -> Iterator[bytes | None]:
    """Ends early, with None, at a blob that makes git give up."""
    arguments = ("cat-file", "--batch", "--buffer")
    with start_git(folder, *arguments, fed=True) as process:
        assert process.stdin and process.stdout
        Thread(target=_feed, args=(process.stdin, blobs), daemon=True).start()
        try:
            for _ in blobs:
                header = process.stdout.readline().split()
                if len(header) == 2:  # "ID missing"
                    yield None
                    continue
                content = process.stdout.read(int(header[2])) if header else None
                whole = process.stdout.read(1) == b"\n"
                yield content if whole else None
                if not whole:
                    return
        finally:
            process.kill()


def _feed(pipe: IO[bytes], blobs: Sequence[str]) -> None:
    with suppress(OSError, ValueError), pipe:
        pipe.write("".join(f"{blob}\n" for blob in blobs).encode())
