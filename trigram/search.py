"""Searches over a scope. query.py has the shapes of questions and answers."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType

from msgspec import Struct

from trigram.hunt import Hunt
from trigram.query import Found, Hit, Line, Location, Node
from trigram.rows import Table
from trigram.scope import Scope
from trigram.stop import Stop

__all__ = ["Layer", "Scope", "Stop", "search", "stream"]

NO_BOOSTS: Mapping[Location, int] = MappingProxyType({})
# More files or lines than a scope can hold. Larger requests mean the same.
ALL = 1 << 32


class Layer(Struct):
    """One collection of a table, less the rows in `hidden`."""

    table: Table
    collection: int
    place: int  # a repository at a revision; several layers may make up one
    group: int  # a repository
    hidden: Sequence[int] = ()


def search(
    scope: Scope,
    query: Node,
    *,
    limit: int,
    offset: int = 0,
    lines_per_file: int = 10,
    best_lines: bool = False,
    count: bool = True,
    fold: bool = True,
    boosts: Mapping[Location, int] = NO_BOOSTS,
    tally: bool = False,
    stop: Stop | None = None,
) -> Found:
    """One page of hits, ordered by score, then place, then path.

    Without `count` the page is the same. But if more hits follow it, totals, copies and the
    tally cover only the files ranked up to the first of those. With `fold`, files that have the
    same key and the same matching lines, at least one, are one hit.

    A hit has its first lines or, with `best_lines`, those with the most and the rarest patterns.
    """
    hunt = Hunt(scope, query, boosts, stop)
    return hunt.page(
        min(offset, ALL), min(limit, ALL), min(lines_per_file, ALL), best_lines, count, fold, tally
    )


def stream(
    scope: Scope,
    query: Node,
    *,
    boosts: Mapping[Location, int] = NO_BOOSTS,
    stop: Stop | None = None,
) -> Iterator[tuple[Hit, Iterator[Line]]]:
    """Every matching file in order, with lines found as they are read. Raises TimeoutError."""
    return Hunt(scope, query, boosts, stop).stream()
