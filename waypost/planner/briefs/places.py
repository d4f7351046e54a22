"""Reads a file or a target as an agent writes it.

An agent knows a file by the path that its other tools print, and seldom knows the repository.
"""

import re

from waypost.errors import BadRequest, NotFound
from waypost.planner.briefs.layout import one_line, repo_of
from waypost.planner.browsing.editions import Edition
from waypost.planner.snapshot import File, Snapshot
from waypost.planner.targets import snapshot_named
from waypost.planner.view import View

_NAMED = 5
# Agents count lines well and columns badly, so the name may stand in for its column.
_POSITION = re.compile(r"(?:([^:]+):)?(.+):([0-9]{1,9}):([0-9]{1,9}|[$@]{0,2}[^\W\d][\w$]*[?!]?)")
_HAS_LINE = re.compile(r":[0-9]")


def located(view: View, repo: str, path: str) -> tuple[Snapshot, str]:
    """The snapshot that has this file or folder, and the path from its root."""
    repo, path = _from_root(view, repo, path)
    if repo:
        return _snapshot(view, repo), path
    snapshots = view.everything.snapshots
    having = [each for each in snapshots if len(snapshots) == 1 or _has(view, each, path)]
    if len(having) == 1:
        return having[0], path
    if not having:
        raise NotFound(f"no repository has {path!r}; give its path from the repository's root")
    names = ", ".join(each.repository for each in having[:_NAMED])
    raise BadRequest(f"{len(having)} repositories have {path or '/'}; name one, such as: {names}")


def file_in(snapshot: Snapshot, path: str) -> File:
    if file := snapshot.find(path):
        return file
    name = "/" + path.rpartition("/")[2]
    alike = [row.path for row in snapshot.rows() if f"/{row.path}".endswith(name)]
    advice = f"try {', '.join(alike[:_NAMED])}" if alike else "outline lists a folder"
    raise NotFound(f"{snapshot.repository} has no file {path!r} at {snapshot.rev}; {advice}")


def exact(view: View, target: str) -> str:
    """A name, or REPO:PATH:LINE:COLUMN."""
    target = target.strip()
    if not (found := _POSITION.fullmatch(target)):
        if not target or _HAS_LINE.search(target):
            raise BadRequest("target is a name such as Client.send, or REPO:PATH:LINE:NAME")
        return _undecorated(view, target.removesuffix("()"))
    snapshot, path = located(view, found[1] or "", found[2])
    file, number, column = file_in(snapshot, path), int(found[3]), found[4]
    if not column.isdigit():
        lines = file.text.split(b"\n", number)
        line = lines[number - 1].decode() if 0 < number <= len(lines) else ""
        if not (at := re.search(rf"(?<!\w){re.escape(column)}(?!\w)", line)):
            raise NotFound(f"{column} is not on line {number}, which is: {one_line(line, 120)}")
        column = str(at.start() + 1)
    return f"{repo_of(view, snapshot)}:{path}:{number}:{column}"


def _undecorated(view: View, name: str) -> str:
    """The `!` of Ruby's `save!` is part of its name, and that of Rust's `bail!` is not."""
    return name[:-1] if name.endswith("!") and not view.navigator().named(name) else name


def _from_root(view: View, repo: str, path: str) -> tuple[str, str]:
    """An absolute path works only for a caller who may know where the repository is on disk."""
    roots = {
        root: name
        for name, record in (view.repositories.items() if path.startswith("/") else ())
        if repo.partition("@")[0] in ("", name) or repo == name
        if (root := view.access.source(record) if view.access else record.location)
        if f"{path}/".startswith(f"{root}/")
    }
    if roots:
        root = max(roots, key=len)
        repo, path = repo or roots[root], path.removeprefix(root)
    return repo, "/".join(part for part in path.split("/") if part not in ("", "."))


def _has(view: View, snapshot: Snapshot, path: str) -> bool:
    return bool(snapshot.find(path) or Edition(view, snapshot, "").children(path))


def _snapshot(view: View, repo: str) -> Snapshot:
    if not any(repo == name or repo.startswith(f"{name}@") for name in view.repositories):
        alike = sorted(view.repositories, key=lambda name: repo.lower() not in name.lower())
        known = ", ".join(alike[:_NAMED]) or "none"
        raise NotFound(f"no repository is named {repo!r}; repos lists them (such as: {known})")
    return snapshot_named(view, repo)
