"""What searches and lookups answer with. These are the JSON bodies, field for field."""

from msgspec import Struct

from symbols.model import Evidence
from trigram.query import Line, Span

__all__ = ["Evidence", "Line", "Span"]

_REPOSITORIES_NAMED = 20


class SymbolLine(Line, kw_only=True, omit_defaults=True):
    symbol: str
    evidence: Evidence
    caller: str | None = None
    possible: bool = False  # the name may stand for something else, as through a base method
    versions: tuple[str, str] | None = None  # the consumer's and the library's, where they differ


class Place(Struct):
    repo: str
    rev: str
    path: str


class Result(Struct, gc=False):
    repo: str
    rev: str
    commit: str
    other_rev: bool  # not what a query without `rev:` covers, so a link must name the revision
    path: str
    language: str
    labels: list[str]
    also_in: list[Place]  # the best few of the other matching files with this very content
    copies: int  # how many of those there are
    matched_lines: int
    matches: list[Line]


class Matched(Struct):
    lines: int
    files: int
    repos: int


class Returned(Struct):
    lines: int
    files: int


class Searched(Struct):
    searched: int
    total: int


class Skipped(Struct, frozen=True):
    reason: str
    files: int


class Degraded(Struct, frozen=True):
    reason: str
    message: str
    repos: tuple[str, ...] = ()
    more_repos: int = 0

    @classmethod
    def of(cls, reason: str, message: str, repos: list[str]) -> "Degraded":
        named = tuple(repos[:_REPOSITORIES_NAMED])
        return cls(reason, message, named, len(repos) - len(named))


class Coverage(Struct):
    complete: bool
    exact: bool
    matched: Matched
    returned: Returned
    repos: Searched
    skipped: list[Skipped]
    degraded: list[Degraded]
    manifest: str
    index_age_seconds: int
    uncommitted_files: int


class Symbol(Struct):
    """A symbol, by its main definition."""

    symbol: str
    name: str
    kind: str
    repo: str
    rev: str
    path: str
    line: int
    column: int
    end_column: int
    id: str  # stable within the repository
    signature: str
    evidence: Evidence
    uses: int | None = None
    uses_estimated: bool = False  # from a sample; its references give the exact number
    possible: bool = False  # the name asked about may as well stand for something else


class Facets(Struct):
    """Matching files, most first."""

    repos: dict[str, int]
    languages: dict[str, int]
    folders: dict[str, int]


class Answer(Struct, omit_defaults=True):
    query: str
    results: list[Result]
    coverage: Coverage
    next: str | None
    hints: list[str] = []
    symbols: list[Symbol] = []  # what the names in the query may mean, most used first
    facets: Facets | None = None
    plan: str | None = None
