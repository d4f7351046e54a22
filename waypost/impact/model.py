"""What is asked about a change, and the answer. `Impact` is the JSON body, field for field.

Places in the changed repository are at the head, unless a field says otherwise. Places in other
repositories are at the revision that a query without `rev:` covers.
"""

from typing import Literal

from msgspec import Struct

from waypost.planner.answers import Coverage, Evidence

DEFAULT_DEPTH = 2
MOST_DEPTH = 10
DEFAULT_BUDGET = 2000

ChangeKind = Literal["added", "removed", "renamed", "signature", "body"]
Relation = Literal["call", "import", "reference", "override", "subtype"]


class Request(Struct, frozen=True):
    """With no range, patch or merge request, the uncommitted work is meant."""

    repo: str
    range: str = ""  # BASE...HEAD, or the base alone
    patch: bytes | None = None
    mr: int | None = None
    depth: int = DEFAULT_DEPTH  # of callers; at 1, only direct references are followed
    budget: int = DEFAULT_BUDGET  # tokens of `Impact.context`


class Reference(Struct, kw_only=True):
    """A place that names a changed symbol, overrides it or derives from it."""

    repo: str
    path: str
    line: int
    column: int
    end_column: int
    text: str  # the line, or an excerpt of a very long one
    relation: Relation
    evidence: Evidence
    possible: bool  # the name may stand for something else
    caller: str | None  # the enclosing function, or else class or module
    test: bool
    updated: bool  # the change itself touches this site
    breaks: bool | None  # None where it cannot be told
    reason: str  # why it breaks, or why that cannot be told
    pinned: str = ""  # the requirement that keeps a break from this site, until it is raised


class Caller(Struct, kw_only=True):
    """A function that reaches a changed symbol through others."""

    symbol: str
    repo: str
    path: str
    line: int  # of its call
    evidence: Evidence  # of the weakest link on the way
    possible: bool
    test: bool
    through: list[str]  # what it calls, what that calls, and so on; the changed symbol is last


class Former(Struct, kw_only=True):
    """A symbol as it was at the base."""

    symbol: str
    path: str
    line: int
    signature: str


class Change(Struct, kw_only=True):
    """One symbol. A removed one is placed at the base. One that moved counts as renamed."""

    symbol: str
    name: str
    kind: str
    path: str
    line: int
    column: int
    end_column: int
    head_line: int  # for a removed symbol, where it stood; 0 if its file is gone
    signature: str
    change: ChangeKind
    was: Former | None  # None for an added symbol
    owners: list[str]
    references: list[Reference]  # broken ones first, then those that cannot be told
    more_references: int  # past the limit; none is left out while a less serious one is listed
    undecided: int  # uses of the name that fit too many symbols to be linked
    callers: list[Caller]  # nearest first
    more_callers: int


class Test(Struct, kw_only=True):
    """A test, or other code in a test file, that reaches the change."""

    symbol: str
    repo: str
    path: str
    line: int
    depth: int  # 0 where it is itself changed, 1 where it names a changed symbol
    reaches: str  # the nearest changed symbol
    possible: bool


class Owned(Struct, kw_only=True):
    """The files of one owner in one repository's CODEOWNERS."""

    owner: str
    repo: str
    changed: list[str]
    affected: list[str]  # with a reference to a changed symbol


class ChangedFile(Struct, kw_only=True):
    """One of the paths is empty where a file was added or deleted."""

    old_path: str
    path: str
    added: int
    removed: int


class NotAnalysed(Struct, kw_only=True):
    path: str
    reason: str


class Passage(Struct, kw_only=True):
    """Code that a reviewer should read beside the diff."""

    role: Literal["definition", "caller"]
    symbol: str
    repo: str
    path: str
    line: int
    text: str
    cut: bool  # some of the symbol's lines are left out


class End(Struct, kw_only=True):
    """One end of the change."""

    rev: str  # as a reader would name it: a branch, "merge request 7", "patch", "uncommitted"
    commit: str  # empty where this end is no commit


class Summary(Struct, kw_only=True):
    """Counts of distinct sites, with those that the lists leave out."""

    changes: int
    references: int
    breaking: int
    unknown: int
    pinned: int = 0  # would break, or might, but for a pinned version
    repos: int  # with a reference


class Impact(Struct, kw_only=True):
    repo: str
    base: End
    head: End
    summary: Summary
    changes: list[Change]  # the most serious first
    tests: list[Test]  # nearest first
    more_tests: int
    owners: list[Owned]
    files: list[ChangedFile]
    not_analysed: list[NotAnalysed]
    context: list[Passage]
    coverage: Coverage
