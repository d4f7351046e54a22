"""`waypost.corpus.git_objects.Objects` through pygit2."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pygit2

from waypost.corpus.git_objects import TreeChange, read_by_command
from waypost.errors import SourceError

_BULK_BLOBS = 1000
_TREE = 0o040000
_ABSENT = (0, "")


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except (KeyError, ValueError, OSError, pygit2.GitError) as error:
        raise SourceError(f"the repository is damaged or lacks an object: {error}") from error


class InProcess:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        with _reporting():
            self._repository = pygit2.Repository(folder, pygit2.enums.RepositoryOpenFlag.NO_SEARCH)

    @_reporting()
    def refs(self) -> list[str]:
        names = self._repository.raw_listall_references()
        return [name.decode(errors="backslashreplace") for name in names]

    @_reporting()
    def symbolic(self, ref: str) -> str:
        found = self._repository.references.get(ref)
        target = found.target if found else None
        return target if isinstance(target, str) else ""

    def resolve(self, revision: str) -> str:
        try:
            return str(self._repository.revparse_single(revision).peel(pygit2.Commit).id)
        except (KeyError, ValueError, pygit2.GitError):
            return ""

    @_reporting()
    def first_commit(self, commit: str) -> str:
        walker = self._repository.walk(commit)
        walker.simplify_first_parent()
        for ancestor in walker:
            commit = str(ancestor.id)
        return commit

    @_reporting()
    def changes(self, old: str, new: str) -> list[TreeChange]:
        """Walks both trees itself: libgit2's diff descends into subtrees that are the same."""
        found = []
        pending = [(b"", self._entries(old), self._entries(new))]
        while pending:
            folder, before, after = pending.pop()
            for name in {**before, **after}:
                was, now = before.get(name, _ABSENT), after.get(name, _ABSENT)
                if was == now:
                    continue
                if now[0] not in (0, _TREE):
                    found.append(TreeChange(folder + name, *now))
                elif was[0] not in (0, _TREE):
                    found.append(TreeChange(folder + name, *_ABSENT))
                if _TREE in (was[0], now[0]):
                    trees = (self._entries(id * (mode == _TREE)) for mode, id in (was, now))
                    pending.append((folder + name + b"/", next(trees), next(trees)))
        return found

    def _entries(self, tree: str) -> dict[bytes, tuple[int, str]]:
        entries = self._repository[tree].peel(pygit2.Tree) if tree else ()
        return {entry.raw_name or b"": (entry.filemode, str(entry.id)) for entry in entries}

    def read(self, blobs: Sequence[str]) -> Iterator[bytes | None]:
        # In a partial clone, each missing blob would cost the command a restart.
        if len(blobs) > _BULK_BLOBS and not self._partial():
            return read_by_command(self._folder, blobs)
        return map(self._blob, blobs)

    def _partial(self) -> bool:
        return any(entry.name.endswith(".promisor") for entry in self._repository.config)

    def _blob(self, blob: str) -> bytes | None:
        try:
            return self._repository[blob].read_raw()
        except (KeyError, pygit2.GitError):
            return None
