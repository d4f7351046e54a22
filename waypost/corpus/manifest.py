"""What is published, as JSON.

    catalogue.json           names each family's current manifest; replacing it publishes
    families/ID/*.manifest   a family's repositories, and the names of the files below
    families/ID/*.spare      the manifest again, with only what its sources cannot tell
    families/ID/*.segment    unique texts with their postings
    families/ID/*.table      every repository's rows: path, key, language, flags and score
    families/ID/*.duckdb     symbols, from one SCIP run or from syntax
    families/ID/*.routes     which symbol files mention a name

A family is a repository with its forks, or a few hundred small repositories with theirs.
A repository's default revision is a whole collection of rows in the table. Each other revision is
a collection of its differences from the default one.

Sources that are wanted but have not been read yet are listed, without revisions, in the family
`WAITING`. Each leaves it in the publication that gives it a home.
"""

import re
from hashlib import sha256
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

FORMAT = 1
WAITING = "waiting"
# How the name of a merge request's revision starts, on GitHub and on GitLab: `pull/7`.
REQUEST_KINDS = ("pull", "merge-requests")
REQUEST_REF = re.compile(rf"refs/((?:{'|'.join(REQUEST_KINDS)})/\d+)/head")

SymbolLevel = Literal["none", "syntax", "precise"]
# A "group" stands for what an organisation or group holds, while its host will not list that.
SourceKind = Literal["checkout", "bare", "remote", "folder", "group"]


class Settings(Struct, frozen=True, omit_defaults=True):
    """How the user asked for a repository to be indexed."""

    branches: tuple[str, ...] = ()  # names, globs and commits beyond the usual revisions
    symbols: SymbolLevel = "precise"
    trusted: bool = False
    fork: bool | None = None  # as its host says; None leaves it to shared history
    listed_by: str = ""  # what in waypost.toml asks for it; it is removed once nothing does
    listed_branches: tuple[str, ...] = ()
    vouched: str = ""  # the branch or commit that was checked out when the user said --trust

    @property
    def patterns(self) -> tuple[str, ...]:
        return self.branches + self.listed_branches


class Revision(Struct, frozen=True):
    name: str
    commit: str  # for a plain folder, a digest of its paths and contents
    collection: int = 0
    files: int = 0
    unreadable: int = 0


class Run(Struct, frozen=True):
    """One indexer's output for one project root, checked and stored."""

    file: str
    commit: str
    root: str
    indexer: str
    counts: dict[str, int]
    given: bool = False  # made elsewhere and handed in
    part: int = 0  # tells apart files that were handed in together
    revision: str = ""  # the one that it was made for; "" is the default one

    @property
    def project(self) -> tuple[str, str, int]:
        return self.root, self.indexer, self.part


class Symbols(Struct, frozen=True, omit_defaults=True):
    """How far the symbol stages have got."""

    parsed: str = ""  # the `Repository.version` whose files are all in the family's syntax files
    # Paths pushed since, which readers parse for themselves. Empty when there are too many.
    awaited: tuple[str, ...] = ()
    attempted: str = ""  # the commit that indexers last ran on, whatever came of it
    libraries: tuple[str, ...] = ()  # the other repositories that they were shown
    lacking: tuple[str, ...] = ()  # indexers that could not run then, being missing or untrusted
    runs: tuple[Run, ...] = ()
    problems: tuple[str, ...] = ()  # why some files have no precise symbols
    unanalysed: tuple[str, ...] = ()  # files that the syntax stage could not analyse
    ranked: bool = False
    provides: tuple[str, ...] = ()  # importable names, as INDEXER:NAME
    imports: tuple[str, ...] = ()


class Repository(Struct, frozen=True, omit_defaults=True):
    name: str
    kind: SourceKind
    location: str  # a path or a URL, never with credentials
    settings: Settings
    added: float
    indexed: float
    revisions: tuple[Revision, ...] = ()  # the default one first
    checked_out: str = ""
    lineage: str = ""  # the first commit, which forks share
    stamps: dict[str, str] = {}  # see `waypost.corpus.disk`
    symbols: Symbols = Symbols()
    error: str = ""  # why the last update failed
    warning: str = ""  # what the last update could not do, though it succeeded

    @property
    def working(self) -> Revision | None:
        """The revision that a checkout has on disk; for other sources, the default one."""
        named = (revision for revision in self.revisions if revision.name == self.checked_out)
        return next(named, self.revisions[0] if self.revisions else None)

    @property
    def may_build(self) -> bool:
        """Trust is given to a repository's owners, and any other branch may be a stranger's."""
        working, settings = self.working, self.settings
        if not (settings.trusted and working):
            return False
        return working is self.revisions[0] or settings.vouched in (working.name, working.commit)

    def bare(self) -> "Repository":
        """Without all that can be made again from its source."""
        given = Symbols(runs=tuple(run for run in self.symbols.runs if run.given))
        asked = self.name, self.kind, self.location, self.settings
        return Repository(*asked, self.added, self.added, lineage=self.lineage, symbols=given)

    def run_label(self, revision: Revision) -> str:
        """As `Run.revision` has it. The default branch keeps its runs when it is renamed."""
        return "" if revision.name == self.revisions[0].name else revision.name

    @property
    def version(self) -> str:
        """Changes whenever the content of any revision does."""
        commits = " ".join(revision.commit for revision in self.revisions)
        return sha256(commits.encode()).hexdigest()[:16]


class Manifest(Struct, frozen=True):
    format: int = FORMAT
    repositories: tuple[Repository, ...] = ()
    segments: tuple[str, ...] = ()
    table: str = ""
    syntax: tuple[str, ...] = ()
    routes: str = ""
    spare: str = ""  # holds `bare()`, so it is written only when sources or settings change
    deltas: int = 0  # publications since the segments were last tidied
    published: float = 0
    retired: tuple[str, ...] = ()  # what the manifest before this one needed and this one does not

    def files(self) -> set[str]:
        runs = (run.file for each in self.repositories for run in each.symbols.runs)
        return {*self.segments, self.table, *self.syntax, self.routes, self.spare, *runs} - {""}

    def bare(self) -> "Manifest":
        return Manifest(repositories=tuple(each.bare() for each in self.repositories))

    def repository(self, name: str) -> Repository | None:
        return next((each for each in self.repositories if each.name == name), None)

    def with_repository(self, changed: Repository) -> "Manifest":
        repositories = (
            changed if each.name == changed.name else each for each in self.repositories
        )
        return replace(self, repositories=tuple(repositories))


class FamilyEntry(Struct, frozen=True):
    """Enough to find a repository, or a place for a new one, without opening any manifest."""

    manifest: str
    repositories: tuple[str, ...]
    lineages: tuple[str, ...]
    files: int
    size: int
    spare: str = ""


class Catalogue(Struct, frozen=True):
    format: int = FORMAT
    families: dict[str, FamilyEntry] = {}

    def homes(self) -> dict[str, str]:
        """The family of each repository."""
        return {name: id for id, entry in self.families.items() for name in entry.repositories}
