"""Uncommitted work: how a checkout on disk differs from the commit that was indexed."""

import os
import stat
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from waypost.corpus.disk import read_file, walk
from waypost.corpus.files import DELETED, NO_CONTENT, SUBMODULE, SYMLINK, UNREADABLE, printable
from waypost.corpus.git_command import empty_tree, finish_git, git, git_line, start_git
from waypost.errors import SourceError

if TYPE_CHECKING:
    from waypost.corpus.source import Entry, Source

# Up to this many files, comparing stamps is much cheaper than starting git.
_STAMPED_FILES = 1000
_GIT_STATE = ("HEAD", "index")


class Edit(Struct, frozen=True):
    content: bytes = b""
    flags: int = 0
    committed: bool = False  # it is in a commit newer than the index, and unchanged since


@dataclass(frozen=True, eq=False)
class Overlay:
    """May list files that turn out to be unchanged: git goes by their times."""

    edits: Mapping[str, Edit]
    branch: str = ""  # where the checkout is now, if known: it may have moved on from the index
    commit: str = ""
    error: str = ""  # why the checkout could not be read

    def same_as(self, other: "Overlay") -> bool:
        return vars(self) == vars(other)


def read_overlay(
    location: str, commit: str, stamps: Mapping[str, str], *, without: Path | None = None
) -> Overlay:
    """`stamps` are from `clean_stamps`. Files under `without`, the data folder, are left out."""
    if stamps and stamps == _stamps(location):
        return Overlay({})
    try:
        return _compare(location, commit, without)
    except SourceError as error:
        return Overlay({}, error=str(error))


def reread_overlay(
    location: str, commit: str, earlier: Overlay, paths: Collection[bytes], *, without: Path
) -> Overlay:
    """For a checkout where only these files have changed since `earlier` was read."""
    try:
        found = _compare(location, commit, without, [os.fsdecode(path) for path in paths])
    except SourceError as error:
        return Overlay({}, error=str(error))
    stale = set(map(printable, paths))
    kept = {path: edit for path, edit in earlier.edits.items() if path not in stale}
    return replace(found, edits={**kept, **found.edits})


def committed_edits(
    source: "Source", entries: Sequence["Entry"], most_bytes: int
) -> dict[str, Edit] | None:
    """The changes between two commits, to lay over the first. None if they are too large."""
    edits = {entry.path: Edit(b"", entry.flags, committed=True) for entry in entries}
    files = [entry for entry in entries if not entry.flags & NO_CONTENT]
    for entry, raw in zip(files, source.read(files), strict=True):
        edits[entry.path] = Edit(raw or b"", UNREADABLE if raw is None else 0, committed=True)
        if (most_bytes := most_bytes - len(raw or b"")) < 0:
            return None
    return edits


def tracked_folders(location: str) -> set[bytes]:
    """Each ends in a slash."""
    paths = git(location, "ls-files", "-z").split(b"\0")
    found = set()
    for folder in {path.rpartition(b"/")[0] for path in paths}:
        while folder and folder + b"/" not in found:
            found.add(folder + b"/")
            folder = folder.rpartition(b"/")[0]
    return found


def ignored_folders(location: str, folders: Iterable[bytes]) -> set[bytes]:
    """Asked without the final slash, or `build/*` would seem to exclude `build` itself."""
    process = start_git(location, "check-ignore", "--no-index", "-z", "--stdin", fed=True)
    asked = (f"./{os.fsdecode(folder[:-1])}" for folder in folders)
    return {path[2:] + b"/" for path in finish_git(process, lines=asked, end="\0").split(b"\0")}


def _compare(location: str, commit: str, without: Path | None, only: Sequence[str] = ()) -> Overlay:
    head = start_git(location, "rev-parse", "--revs-only", "HEAD", "--symbolic-full-name", "HEAD")
    others = ("ls-files", "-z", "--others", "--exclude-standard")
    untracked = start_git(location, "--literal-pathspecs", *others, "--", *only)
    try:
        paths = _changed(location, commit, only)
    finally:
        new = set(finish_git(untracked).split(b"\0")[:-1])
        now, _, branch = finish_git(head).decode(errors="backslashreplace").strip().partition("\n")
    uncommitted = new | (paths if now == commit else _changed(location, now, only))
    root = os.fsencode(location)
    own = os.fsencode(without.resolve()) + b"/" if without else b"\0"
    edits = {
        printable(path.rstrip(b"/")): _edit(root, path, committed=path not in uncommitted)
        for path in paths | new
        if not (root + b"/" + path).startswith(own)
    }
    return Overlay(edits, branch.removeprefix("refs/heads/"), now)


def clean_stamps(location: str, commit: str, files: int) -> dict[str, str]:
    """Stamps for a small checkout that matches `commit`; none for any other."""
    stamps = _stamps(location) if files <= _STAMPED_FILES else {}
    if not stamps or not all(stamps.values()):
        return {}
    overlay = read_overlay(location, commit, {})
    return stamps if not (overlay.edits or overlay.error) and overlay.commit == commit else {}


def _stamps(location: str) -> dict[str, str]:
    stamps = {}
    seen = 0
    try:
        for name in _GIT_STATE:
            stamps[f".git/{name}"] = str(os.stat(f"{location}/.git/{name}").st_ctime_ns)  # noqa: PTH116
        for folder, files, stamp in walk(os.fsencode(location)):
            seen += len(files) + 1
            if seen > _STAMPED_FILES:
                return {}
            stamps[printable(folder)] = stamp
    except OSError:
        return {}
    return stamps


def _changed(location: str, commit: str, only: Sequence[str]) -> set[bytes]:
    options = ("-z", "--name-only", "--no-renames", "--ignore-submodules=all")
    command = ("--literal-pathspecs", "diff-index", *options, commit or empty_tree(location))
    return set(git(location, *command, "--", *only, config=_no_filters(location)).split(b"\0")[:-1])


def _no_filters(location: str) -> dict[str, str]:
    """git runs a file's clean filter when its time leaves doubt, and a filter is any program."""
    names = git_line(location, "config", "--name-only", "--get-regexp", r"^filter\.").splitlines()
    return {name: "false" if name.endswith(".required") else "" for name in names}


def _edit(root: bytes, path: bytes, *, committed: bool) -> Edit:
    whole = root + b"/" + path.rstrip(b"/")
    folder = os.path.dirname(whole)  # noqa: PTH120
    try:
        mode = os.lstat(whole).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return Edit(b"", DELETED, committed)
    except OSError:
        return Edit(b"", UNREADABLE, committed)
    if os.path.realpath(folder) != folder:  # a link has taken the place of its folder
        return Edit(b"", DELETED, committed)
    if stat.S_ISLNK(mode):
        return Edit(b"", SYMLINK, committed)
    if not stat.S_ISREG(mode):  # git lists a repository inside this one with a final slash
        return Edit(b"", SUBMODULE if path.endswith(b"/") else DELETED, committed)
    content = read_file(whole)
    return Edit(b"", UNREADABLE, committed) if content is None else Edit(content, 0, committed)
