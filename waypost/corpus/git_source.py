"""A git repository as a source: which of its revisions are indexed, and their files."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from trigram.table import Row
from waypost.corpus.files import KEY_BYTES, flags_of_mode, printable
from waypost.corpus.git_objects import Objects, TreeChange, open_objects
from waypost.corpus.manifest import REQUEST_REF, Repository, Settings
from waypost.corpus.source import Entry, Survey
from waypost.errors import SourceError

RELEASE_BRANCHES = ("release", "release[/_-]*", "releases/*", "stable", "stable[/_-]*", "[0-9]*.x")
DETACHED = "HEAD"

_HEADS = "refs/heads/"
_ORIGIN = "refs/remotes/origin/"
_COMMIT = re.compile(r"[0-9a-f]{7,64}")


class GitSource:
    def __init__(
        self, folder: str, *, checkout: bool, requests: Collection[str] = (), warning: str = ""
    ) -> None:
        """`requests` names the open merge requests, such as "pull/7"; refs alone cannot tell."""
        self._folder = folder
        self._checkout = checkout
        self._requests = requests
        self._warning = warning
        self._counted: dict[str, list[Entry]] = {}  # a listing that is about to be wanted again

    @cached_property
    def _objects(self) -> Objects:
        return open_objects(self._folder)

    def rest(self) -> None:
        vars(self).pop("_objects", None)

    def survey(self, settings: Settings) -> Survey:
        branches, others = self._refs()
        # Whoever can name a branch must not be able to pass it off as a merge request.
        branches = {name: ref for name, ref in branches.items() if name not in self._requests}
        current = self._objects.symbolic("HEAD").removeprefix(_HEADS) or DETACHED
        refs = others | branches | {current: "HEAD"}
        wanted = [self._default(branches, current), current, *self._requests]
        wanted += [name for name in branches if _matches(name, RELEASE_BRANCHES)]
        unmatched = []
        for pattern in settings.patterns:
            found = [name for name in refs if name == pattern or fnmatchcase(name, pattern)]
            if not found and _COMMIT.fullmatch(pattern) and self._objects.resolve(pattern):
                found, refs[pattern] = [pattern], pattern
            wanted += found
            if not found:
                unmatched.append(pattern)
        names = dict.fromkeys(name for name in wanted if name in refs)
        commits = {name: self._objects.resolve(refs[name]) for name in names}
        # A repository without commits still has a revision, for its uncommitted files to join.
        heads = {name: id for name, id in commits.items() if id or name == current}
        checked_out = current if self._checkout else ""
        return Survey(heads, checked_out, unmatched=tuple(unmatched), warning=self._warning)

    def _refs(self) -> tuple[dict[str, str], dict[str, str]]:
        """Branches, then everything else, from the names that people use to full refs."""
        branches: dict[str, str] = {}
        others = {}
        for ref in sorted(self._objects.refs()):
            if ref.startswith(_HEADS):
                branches[ref.removeprefix(_HEADS)] = ref
            elif ref.startswith(_ORIGIN) and ref != f"{_ORIGIN}HEAD":
                branches.setdefault(ref.removeprefix(_ORIGIN), ref)
            elif ref.startswith("refs/tags/"):
                others[ref.removeprefix("refs/tags/")] = ref
            elif request := REQUEST_REF.fullmatch(ref):
                others[request[1]] = ref
        return branches, others

    def _default(self, branches: Collection[str], current: str) -> str:
        upstream = self._objects.symbolic(f"{_ORIGIN}HEAD").removeprefix(_ORIGIN)
        usual = (upstream, "main", "master", "trunk")
        candidates = (*usual, current) if self._checkout else (current, *usual)
        return next((name for name in candidates if name in branches), current)

    def lineage(self, commit: str) -> str:
        return self._objects.first_commit(commit)[:16] if commit else ""

    def size(self, commit: str) -> int:
        self._counted = {commit: self.listing(commit, None, {})}
        return len(self._counted[commit])

    def listing(
        self, commit: str, previous: Repository | None, rows: Mapping[str, Row]
    ) -> list[Entry]:
        return self._counted.pop(commit, None) or _entries(self._objects.changes("", commit))

    def changes(self, old: str, new: str) -> list[Entry] | None:
        try:
            return _entries(self._objects.changes(old, new))
        except SourceError:
            if old and not self._objects.resolve(old):  # pruned after a force push
                return None
            raise

    def read(self, entries: Sequence[Entry]) -> Iterator[bytes | None]:
        return self._objects.read([entry.blob for entry in entries])


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _entries(changes: list[TreeChange]) -> list[Entry]:
    entries = []
    for path, mode, blob in sorted(changes):
        if flags := flags_of_mode(mode):
            entries.append(Entry(printable(path), flags))
        else:
            entries.append(Entry(printable(path), 0, bytes.fromhex(blob)[:KEY_BYTES], blob))
    return entries
