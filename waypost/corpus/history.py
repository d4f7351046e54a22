"""What only git knows: commits, their files and changes, and who last touched each line.

A commit is named by its full id and a path follows `--` as a literal, so nothing that a user
typed can become an option. No driver, pager or signature checker named in a config is run.
"""

import os
import re
import stat
from collections.abc import Iterator, Sequence

from msgspec import Struct

from waypost.corpus.decoding import decode
from waypost.corpus.files import flags_of_mode, original, printable
from waypost.corpus.git_command import empty_tree, finish_git, start_git
from waypost.corpus.manifest import REQUEST_KINDS, Repository
from waypost.errors import NotFound, SourceError

FULL_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")

_SECONDS = 60
_PIECE_BYTES = 1 << 16
_NO_DRIVERS = ("--no-textconv", "--no-ext-diff")
_LOG = (
    *("log", "-z", "--no-show-signature", "--no-notes", "--no-color", "--encoding=UTF-8"),
    *(*_NO_DRIVERS, "--format=%x00%H%x00%P%x00%aN%x00%at%x00%B"),
)
_LOGGED = re.compile(rb"\0([0-9a-f]+)\0([^\0]*)\0([^\0]*)\0(\d*)\0([^\0]*)\0(?:\n([^\0]+)\0)?")
_BLAMED = re.compile(rb"([0-9a-f]{40,64}) \d+ (\d+) (\d+)")


class Commit(Struct, frozen=True):
    id: str
    parents: tuple[str, ...]
    author: str
    time: int
    subject: str
    body: str = ""
    path: str = ""  # in a file's history, what the file was called then


class TreeEntry(Struct, frozen=True):
    path: str
    is_folder: bool
    flags: int
    blob: str
    size: int


class Change(Struct, frozen=True):
    """One of the paths is empty where a file was added or deleted."""

    old_path: str
    new_path: str


class Authorship(Struct, frozen=True):
    first_line: int
    lines: int
    commit: Commit


def find_commit(folder: str, id: str) -> Commit | None:
    try:
        found = _log(folder, "--max-count=1", "--no-follow", _checked(id), "--")
    except (SourceError, NotFound):
        return None
    # git peels a tag to its commit, and says nothing about a blob.
    return found[0] if found and found[0].id == id else None


def is_kept(folder: str, id: str, record: Repository) -> bool:
    """Whether a branch, a tag, a merge request or an indexed revision leads to this commit.

    git holds others too, which nobody has published or which were taken back: a stash, and what a
    force push or a rewrite of history left behind.
    """
    if not find_commit(folder, id):
        return False
    refs = ("--branches", "--tags", "--remotes", *(f"--glob=refs/{k}" for k in REQUEST_KINDS))
    options = ("--ignore-missing", "--max-count=1", "--stdin", id, "--not", "HEAD", *refs, "--")
    indexed = (f"^{revision.commit}" for revision in record.revisions if revision.commit)
    process = start_git(folder, "rev-list", *options, fed=True)
    return not finish_git(process, timeout=_SECONDS, lines=indexed)


def log(
    folder: str, commit: str, path: str, *, is_file: bool, skip: int, count: int
) -> list[Commit]:
    """Newest first. A file is followed through renames."""
    paths = (_checked(commit), "--", *([_argument(path)] if path else []))
    if not is_file:
        return _log(folder, "--no-follow", f"--skip={skip}", f"--max-count={count}", *paths)
    # With --skip, git would miss the renames in the commits that it skips.
    return _log(folder, "--follow", "--name-only", f"--max-count={skip + count}", *paths)[skip:]


def _log(folder: str, *arguments: str) -> list[Commit]:
    commits = []
    for id, parents, author, time, message, path in _LOGGED.findall(
        _git(folder, *_LOG, *arguments)
    ):
        subject, _, body = decode(message).text.strip().partition("\n")
        heading = id.decode(), tuple(parents.decode().split()), decode(author).text, int(time or 0)
        commits.append(Commit(*heading, subject, body.strip(), printable(path)))
    return commits


def entries(folder: str, commit: str, paths: Sequence[str]) -> list[TreeEntry]:
    """A path that ends in "/" stands for what is directly in it, and no path for the top."""
    listed = _git(folder, "ls-tree", "-z", "-l", _checked(commit), "--", *map(_argument, paths))
    found = []
    for record in listed.split(b"\0")[:-1]:
        facts, _, path = record.partition(b"\t")
        octal, _, blob, size = facts.decode().split()
        mode = int(octal, 8)
        flags = flags_of_mode(mode)
        known = int(size) if size.isdigit() else 0
        found.append(TreeEntry(printable(path), stat.S_ISDIR(mode), flags, blob, known))
    return found


def blob_pieces(folder: str, blob: str) -> Iterator[bytes]:
    with start_git(folder, "cat-file", "blob", _checked(blob)) as process:
        assert process.stdout
        try:
            while piece := process.stdout.read(_PIECE_BYTES):
                yield piece
            finish_git(process)
        finally:
            process.kill()


def changes(folder: str, old: str, new: str) -> list[Change]:
    """With renames found. `old` is empty for a first commit."""
    ends = _checked(old or empty_tree(folder)), _checked(new)
    options = ("-r", "-z", "-M", "--name-status", "--ignore-submodules=none", *_NO_DRIVERS)
    fields = map(printable, _git(folder, "diff-tree", *options, *ends, "--").split(b"\0")[:-1])
    found = []
    for status in fields:
        path = next(fields)
        new_path = next(fields) if status.startswith("R") else "" if status == "D" else path
        found.append(Change("" if status == "A" else path, new_path))
    return found


def blame(folder: str, commit: str, path: str) -> list[Authorship]:
    """In the order of the lines."""
    options = ("--incremental", "--no-textconv", "--no-ignore-revs-file", "--encoding=UTF-8")
    output = _git(folder, "blame", *options, _checked(commit), "--", _argument(path))
    stretches = []
    facts: dict[bytes, dict[bytes, bytes]] = {}
    for line in output.split(b"\n"):
        if heading := _BLAMED.fullmatch(line):
            stretches.append((int(heading[2]), int(heading[3]), heading[1]))
        elif stretches:
            key, _, value = line.partition(b" ")
            facts.setdefault(stretches[-1][2], {})[key] = value
    commits = {
        id: Commit(
            *(id.decode(), (), decode(known[b"author"]).text, int(known[b"author-time"])),
            subject=decode(known[b"summary"]).text,
        )
        for id, known in facts.items()
    }
    return [Authorship(first, lines, commits[id]) for first, lines, id in sorted(stretches)]


def is_path(path: str) -> bool:
    """Whether a tree could hold this path, written as `printable` writes it."""
    raw = original(path)
    return printable(raw) == path and 0 not in raw and not {"", ".", ".."} & set(path.split("/"))


def _argument(path: str) -> str:
    if not is_path(path.removesuffix("/")):
        raise NotFound(f"no file can be named {path!r}")
    return os.fsdecode(original(path))


def _checked(id: str) -> str:
    if not FULL_ID.fullmatch(id):
        raise NotFound(f"{id!r} is not the full id of a commit")
    return id


def _git(folder: str, *arguments: str) -> bytes:
    return finish_git(start_git(folder, "--literal-pathspecs", *arguments), timeout=_SECONDS)
