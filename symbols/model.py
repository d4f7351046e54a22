"""What the symbol store is given and what it answers, as plain data.

Lines and columns count from 1, columns count characters, and ends are exclusive. Text is valid
UTF-8 with "\\n" line ends and no byte order mark. A blob id is 20 opaque bytes.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Protocol

from msgspec import Struct


class SymbolsError(Exception):
    """The message is fit to show to a user as it is."""


class ForeignIndexError(SymbolsError):
    """A SCIP index was made from other files than the repository's."""


class FormatError(SymbolsError):
    """A file of ours is damaged, or was written in another version of its format."""

    @classmethod
    def of_version(cls, path: Path, found: int, known: int) -> "FormatError":
        return cls(
            f"{path} has format {found}, and this Waypost reads format {known}. "
            "Upgrade Waypost, or index the repository again."
        )


class Evidence(StrEnum):
    """How a link is known, surest first."""

    PRECISE = "precise"
    REPAIRED = "repaired"
    CARRIED = "carried"
    SYNTACTIC = "syntactic"


SUREST_FIRST = tuple(Evidence)


def weakest(*evidence: Evidence) -> Evidence:
    """A chain of links is known as well as its weakest one."""
    found = evidence[0]
    for other in evidence:
        if other is not found and SUREST_FIRST.index(other) > SUREST_FIRST.index(found):
            found = other
    return found


class Family(Struct, frozen=True):
    """The files that a family's repositories share. `routing` covers these and all their runs."""

    syntax: tuple[Path, ...] = ()
    routing: Path | None = None


class Files(Protocol):
    """The files of one repository at one revision."""

    @property
    def repository(self) -> str: ...

    def files(self) -> Iterable[tuple[str, bytes]]:
        """Every path with its blob id."""

    def blob(self, path: str) -> bytes | None: ...

    def text(self, path: str) -> bytes | None: ...


class Tree(Files, Protocol):
    """One repository at one revision, as one caller sees it.

    A tree is hashable and never changes. Of several trees of one repository, the one given first
    is the one that other repositories link to.
    """

    @property
    def fork_of(self) -> str | None:
        """The repository that this one was forked from."""

    @property
    def family(self) -> Family: ...

    @property
    def runs(self) -> Sequence[Path]:
        """Its run files, preferred first. They may be of other commits: links are carried."""

    @property
    def unparsed(self) -> Collection[str]:
        """The few paths whose blobs may be in no syntax file, such as uncommitted edits."""

    def paths(self, blob: bytes) -> Sequence[str]: ...


class Span(Struct, frozen=True, order=True, gc=False):
    """Where a name is written."""

    line: int
    column: int
    end_column: int


class Symbol(Struct, frozen=True):
    """Something defined in a tree, described by its main definition."""

    tree: Tree
    path: str
    span: Span
    name: str
    qualified: str
    """Such as `pay.client.Client.send`."""
    kind: str
    anchor: str
    """Names it within its file, whatever line it is on: `Client.send`."""
    first_line: int
    last_line: int
    """The lines of the whole definition, inclusive."""
    signature: str
    evidence: Evidence
    local: bool = False
    """Whether only its own function or block can name it."""
    declaration: bool = False
    """Whether this is only a declaration, its body being elsewhere or nowhere."""
    documentation: str = ""
    also: tuple[tuple[str, Span], ...] = ()
    """The path and span of each further definition: overloads, a setter, a reopened class."""

    @property
    def id(self) -> str:
        """Stable within a repository, for `Navigator.identified`. Quote it as you would a path."""
        return f"{self.path}:{self.anchor}"

    @property
    def paths(self) -> list[str]:
        """The files of its definitions, that of the main one first."""
        return list(dict.fromkeys([self.path, *(path for path, _ in self.also)]))

    @property
    def place(self) -> tuple[Tree, str, Span]:
        """Equal for two descriptions of one symbol."""
        return self.tree, self.path, self.span


def unnumbered(anchor: str) -> str:
    """Without what tells apart locals or overloads of one name."""
    return re.sub(r"@\d+\.\d+$|~\d+$", "", anchor)


class Count(Struct, frozen=True):
    """The references to a symbol in the visible trees."""

    sure: int
    possible: int = 0
    """Further ones, which may as well be to something else."""
    estimated: bool = False
    """From a sample of the files or of the trees."""


class Candidate(Struct, frozen=True):
    symbol: Symbol
    uses: Count


class Link(Struct, frozen=True):
    """A symbol that a name stands for, and how that is known."""

    symbol: Symbol
    evidence: Evidence
    versions: tuple[str, str] | None = None
    """What the consumer was indexed against or asks for, and the library's, if they differ."""
    possible: bool = False
    """The name may as well stand for something else: this is a guess, or one of a tie."""


class Site(Struct, frozen=True):
    """One place in an answer."""

    tree: Tree
    path: str
    span: Span
    symbol: Symbol
    """What the name here stands for: the symbol asked about, or its subtype, callee and so on."""
    evidence: Evidence
    versions: tuple[str, str] | None = None
    call: bool = False
    possible: bool = False
    """The name may stand for something else: a call through a base method, or one of a tie."""
    caller: Symbol | None = None
    """The enclosing function, or else class or module. Set only in answers about callers."""


class FileCount(Struct, frozen=True):
    tree: Tree
    path: str
    lines: int
    """How many distinct lines hold a site."""
    evidence: Evidence = Evidence.SYNTACTIC
    """That of its surest site."""
    possible: bool = False
    """Whether all of its sites are only possible ones."""


class Sites(Protocol):
    """An answer in two steps, so that a first page does not pay for all the rest."""

    @property
    def files(self) -> Sequence[FileCount]:
        """Every file with a site, in the order of the trees and then by path."""

    @property
    def undecided(self) -> int:
        """Uses of the name that were left out: they fit too many symbols, or a nearer namesake."""

    def within(self, tree: Tree, path: str) -> list[Site]:
        """The sites of one of those files, in order."""


class Hover(Struct, frozen=True):
    link: Link
    """Its symbol has the signature and the documentation."""
    documentation: str
    uses: Count
    others: int = 0
    """How many other symbols the name may stand for."""


class Occurrence(Struct, frozen=True, gc=False):
    """A name in a file that leads somewhere. `Navigator.at` follows it."""

    line: int
    column: int
    end_column: int
    group: int
    """The same for the occurrences in this file that stand for the same thing."""
    evidence: Evidence
    definition: bool


class OutlineEntry(Struct, frozen=True):
    symbol: Symbol
    depth: int


class Package(Struct, frozen=True):
    """What a project calls itself. Blank where unknown: the index is then believed."""

    name: str = ""
    version: str = ""
    source_roots: tuple[str, ...] = ()
    """Folders below the project root that imports start from, such as `src`."""
    requirements: tuple[tuple[str, str], ...] = ()
    """Packages that its manifest depends on, each with its range of versions."""


class RunReport(Struct, frozen=True):
    """What ingest found, for `status`. The counts after `stale_documents` are of occurrences."""

    indexer: str
    root: str
    documents: int
    stale_documents: int
    """Dropped, because they are not among the repository's files or do not fit their text."""
    precise: int
    repaired: int
    aliases: int
    """Of the precise ones, those written under another name, as after `import x as y`."""
    demoted: int
    """Left to name-based linking."""
    duplicates: int


class ReferenceGraph(Struct, frozen=True):
    """The inputs of static rank for one tree."""

    uses: list[tuple[str, int, str, int]]
    """Path, line and name of each definition that is used, and its number of references."""
    edges: list[tuple[str, str, float]]
    """Referring path, defining path and the number of references, a tie being shared out."""
