"""From the names that a caller gives to commits, and from commits to snapshots.

The owner may name whatever git knows. Anyone else gets what the pages would show them: indexed
revisions, full ids that a ref leads to, their ancestors, and a mirror's refs. A checkout's stash
and the names of its private branches are none of those.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from waypost.corpus.git_command import git_line
from waypost.corpus.git_source import GitSource
from waypost.corpus.history import FULL_ID, is_kept
from waypost.corpus.manifest import REQUEST_KINDS
from waypost.corpus.overlay import Edit, Overlay, committed_edits
from waypost.corpus.source import git_folder
from waypost.errors import BadRequest, NotFound, TooLarge
from waypost.planner.snapshot import Snapshot
from waypost.planner.view import View

MOST_FILES = 20_000
MOST_BYTES = 256 << 20

_REVISION = re.compile(r"([^-\s~^:][^\s~^:]{0,250})((?:[~^]\d{0,6}){0,20})")


class Commits:
    def __init__(self, view: View, repo: str) -> None:
        self._view, self._record = view, view.repository(repo)

    @cached_property
    def _folder(self) -> str:
        if folder := git_folder(self._view.data, self._record):
            return folder
        raise BadRequest(f"{self._record.name} is a plain folder, with no history; give a patch")

    def named(self, revision: str) -> str:
        parts = _REVISION.fullmatch(revision) if revision.isprintable() else None
        start = self._start(parts[1]) if parts else ""
        if parts and start and (commit := self._parse(start + parts[2])):
            return commit
        hint = "" if self._view.access is None else "; name an indexed one, or a full commit id"
        raise NotFound(f"{self._record.name} has no revision {revision[:100]!r}{hint}")

    def _start(self, name: str) -> str:
        record, owner = self._record, self._view.access is None
        if FULL_ID.fullmatch(name):
            return name if owner or is_kept(self._folder, name, record) else ""
        if name == "HEAD":
            return self._view.snapshot(record.name).commit
        if owner and (commit := self._parse(name)):
            return commit
        if indexed := self._view.revisions(record, name):
            return indexed[0].commit
        if record.kind != "remote" or "@{" in name:
            return ""
        branch = name.removeprefix("origin/")  # as a clone knows it
        return self._parse(f"refs/tags/{name}") or self._parse(f"refs/heads/{branch}")

    def _parse(self, revision: str) -> str:
        options = "--verify", "--quiet", "--end-of-options"
        found = git_line(self._folder, "rev-parse", *options, f"{revision}^{{commit}}")
        return found if FULL_ID.fullmatch(found) else ""

    def request_head(self, number: int) -> str:
        record, names = self._record, [f"{kind}/{number}" for kind in REQUEST_KINDS]
        if self._view.access is None or record.kind == "remote":
            for name in names:
                if commit := self._parse(f"refs/{name}/head"):
                    return commit
        if indexed := [each for each in record.revisions if each.name in names]:
            return indexed[0].commit
        how = f"`git fetch origin refs/{names[0]}/head:refs/{names[0]}/head`"
        if record.kind == "remote":
            how = f"`waypost index {record.name} --branch {names[0]}`"
        raise NotFound(
            f"{record.name} has no merge request {number}; get it with {how} "
            f"(on GitLab, write {names[1]})"
        )

    def target_of(self, head: str) -> tuple[str, str]:
        """The branch that a request left last, and where. A request's ref does not name one."""
        record, found = self._record, []
        for order, revision in enumerate(record.revisions):
            is_request = revision.name.partition("/")[0] in REQUEST_KINDS
            if order and (is_request or revision.name == record.checked_out):
                continue
            ahead = git_line(self._folder, "rev-list", "--count", head, f"^{revision.commit}", "--")
            if ahead == "0" and not order:
                raise BadRequest(f"{revision.name} holds that request already; give its range")
            if ahead not in ("", "0"):
                found.append((int(ahead), order, revision))
        target = min(found)[2] if found else record.revisions[0]
        return target.name, self.merge_base(target.commit, head)

    def merge_base(self, one: str, other: str) -> str:
        if commit := git_line(self._folder, "merge-base", "--", one, other):
            return commit
        raise BadRequest(
            f"{one[:10]} and {other[:10]} share no commit; if the clone is shallow, fetch the rest"
        )

    def snapshot(self, commit: str) -> Snapshot:
        """One that is not indexed is laid over the default revision, or the checked-out one."""
        record = self._record
        for revision in record.revisions:
            if revision.commit == commit:
                return self._view.committed(record, revision)
        source = GitSource(self._folder, checkout=False)
        nearby = dict.fromkeys(each for each in (record.revisions[0], record.working) if each)
        ways = [(each, source.changes(each.commit, commit)) for each in nearby]
        known = [(each, entries) for each, entries in ways if entries is not None]
        if not known:
            raise NotFound(f"git no longer has what is indexed of {record.name}; index it again")
        revision, entries = min(known, key=lambda way: len(way[1]))
        too_far = TooLarge(
            f"{commit[:10]} differs from what is indexed by over {MOST_FILES:,} files or "
            f"{MOST_BYTES >> 20} MB; add it with `waypost index {record.name} --branch {commit}`"
        )
        if len(entries) > MOST_FILES:
            raise too_far
        if (edits := committed_edits(source, entries, MOST_BYTES)) is None:
            raise too_far
        return laid_over(self._view.committed(record, revision), edits, commit)


def laid_over(snapshot: Snapshot, edits: Mapping[str, Edit], commit: str = "") -> Snapshot:
    """The snapshot may have edits of its own, which stay edits."""
    made = snapshot.overlaid(Overlay(edits, commit[:10], commit))
    rows = {row.path: row for row in (*snapshot.edited, *made.edited)}
    return replace(made, edited=tuple(rows.values()))
