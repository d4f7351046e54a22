"""What the planner asks of the text engine, which may be in this process or on a cluster."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from trigram.pattern import Pattern
from trigram.query import Found, Hit, Line, Location, Node
from trigram.search import Stop, search, stream
from waypost.planner.answers import Degraded
from waypost.planner.defining import Defining, find_defining, with_definition
from waypost.planner.selection import Selection

MISSING_SHARD = "missing_shard"

Hits = Iterator[tuple[Hit, Iterator[Line]]]


class Probe(Struct, frozen=True):
    tree: Node
    boosts: Mapping[Location, int] = {}
    names: Sequence[Pattern] = ()  # in place of boosts: files that define these are lifted
    shows_definition: bool = False  # of the only name, even if it is not among the first lines
    best_lines: bool = False


class Paging(Struct, frozen=True):
    """As `trigram.search.search` takes them."""

    limit: int
    offset: int = 0
    lines: int = 0
    count: bool = True
    fold: bool = True
    tally: bool = False  # only with `count`


class Searcher(Protocol):
    """What could not be searched is added to `gaps`. The last two raise TimeoutError if stopped."""

    def page(
        self, probe: Probe, paging: Paging, stop: Stop | None, gaps: list[Degraded]
    ) -> Found: ...

    def stream(self, probe: Probe, stop: Stop | None, gaps: list[Degraded], *, lines: bool) -> Hits:
        """Without `lines`, the caller will read none."""

    def counts(self, trees: Sequence[Node], stop: Stop | None, gaps: list[Degraded]) -> list[int]:
        """How many files each tree matches."""


def searcher(selection: Selection) -> Searcher:
    return selection.cluster.searcher(selection) if selection.cluster else Local(selection)


def note_missing(gaps: list[Degraded], repositories: Sequence[str]) -> None:
    message = "not searched, because no worker could answer for them; try again shortly"
    gap = Degraded.of(MISSING_SHARD, message, list(dict.fromkeys(repositories)))
    if repositories and gap not in gaps:
        gaps.append(gap)


def lacks_shard(gaps: Sequence[Degraded]) -> bool:
    return any(gap.reason == MISSING_SHARD for gap in gaps)


class Local:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection

    def page(self, probe: Probe, paging: Paging, stop: Stop | None, gaps: list[Degraded]) -> Found:
        selection, defining = self._selection, self._defining(probe)
        found = search(
            selection.scope,
            probe.tree,
            limit=paging.limit,
            offset=paging.offset,
            lines_per_file=paging.lines,
            best_lines=probe.best_lines,
            count=paging.count,
            fold=paging.fold,
            boosts=defining.boosts if defining else probe.boosts,
            tally=paging.tally,
            stop=stop,
        )
        if defining and defining.lines and probe.shows_definition:
            for hit in found.hits:
                if line := defining.lines.get((hit.layer, hit.row)):
                    hit.lines = with_definition(selection, hit, line, probe.names[0])
        return found

    def stream(self, probe: Probe, stop: Stop | None, gaps: list[Degraded], *, lines: bool) -> Hits:
        defining = self._defining(probe)
        boosts = defining.boosts if defining else probe.boosts
        return stream(self._selection.scope, probe.tree, boosts=boosts, stop=stop)

    def counts(self, trees: Sequence[Node], stop: Stop | None, gaps: list[Degraded]) -> list[int]:
        founds = [search(self._selection.scope, tree, limit=0, stop=stop) for tree in trees]
        if not all(found.finished for found in founds):
            raise TimeoutError
        return [found.files for found in founds]

    def _defining(self, probe: Probe) -> Defining | None:
        wanted = probe.names and self._selection.routed
        return find_defining(self._selection, probe.names) if wanted else None
