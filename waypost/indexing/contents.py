"""A family's repositories with their rows, read from one table and written to the next."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from trigram.segment import Segment
from trigram.table import Kept, Row, write_table
from waypost.corpus.manifest import Manifest, Repository
from waypost.indexing.publish import FamilyEdit


class Stored(Struct, frozen=True):
    repository: Repository
    # By revision: all of the default one's rows, and the others' differences from them.
    collections: Mapping[str, list[Row] | Kept]

    def rows(self, revision: str) -> list[Row]:
        return rows_of(self.collections[revision])


def rows_of(collection: list[Row] | Kept) -> list[Row]:
    return collection.rows() if isinstance(collection, Kept) else collection


class Contents:
    def __init__(self, edit: FamilyEdit, *, blank: bool = False) -> None:
        """With `blank`, forgets all that can be made again from the sources, without reading it."""
        self._edit = edit
        self.segments: Mapping[str, Segment] = {}
        self.repositories: dict[str, Stored] = {}
        self._manifest = Manifest() if blank else edit.manifest
        for repository in edit.manifest.repositories if blank else ():
            self.repositories[repository.name] = Stored(repository.bare(), {})
        if edit.entry and not blank:
            family = edit.data.family(edit.family, edit.manifest)
            self.segments = family.segments
            for repository in edit.manifest.repositories:
                rows = {
                    rev.name: Kept(family.table, rev.collection) for rev in repository.revisions
                }
                self.repositories[repository.name] = Stored(repository, rows)

    def keys(self) -> set[bytes]:
        """The texts that are still in use."""
        stored = self.repositories.values()
        collections = (each.rows(name) for each in stored for name in each.collections)
        return {row.key for rows in collections for row in rows}

    def write(self) -> Manifest:
        """Writes the table, and returns the manifest that would publish it."""
        collections: list[list[Row] | Kept] = []
        repositories = []
        for _, stored in sorted(self.repositories.items()):
            revisions = []
            for revision in stored.repository.revisions:
                revisions.append(replace(revision, collection=len(collections)))
                collections.append(stored.collections[revision.name])
            repositories.append(replace(stored.repository, revisions=tuple(revisions)))
        with self._edit.create(".table") as (table, file):
            write_table(file, list(self.segments.values()), collections)
        return replace(
            self._manifest,
            repositories=tuple(repositories),
            segments=tuple(self.segments),
            table=table,
        )
