"""The call graph above the changed symbols: who reaches them, by which way, and which tests do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import networkx

from symbols.model import Evidence, Symbol, weakest
from symbols.stopping import in_time, stopped_by
from symbols.syntax.model import Kind
from waypost.impact.instances import every
from waypost.impact.model import Caller, Test
from waypost.impact.sides import Side, is_test
from waypost.planner.search import Stop

# The callers of this many functions are looked up at each depth, and this many calls of each.
MOST_FOLLOWED = 200
MOST_CALLS = 500

_FUNCTIONS = (Kind.FUNCTION, Kind.METHOD, Kind.CONSTRUCTOR, Kind.PROPERTY, Kind.MACRO)


@dataclass(frozen=True, slots=True)
class Step:
    line: int
    evidence: Evidence
    possible: bool


class Reach:
    """An edge leads from what is called to its caller. A change is a node of its own."""

    def __init__(self, head: Side) -> None:
        self._head = head
        self._graph: networkx.DiGraph[Any] = networkx.DiGraph()
        # Its sure edges. A filtered view would count every node at the start of each search.
        self._sure: networkx.DiGraph[Any] = networkx.DiGraph()
        self._symbols: dict[object, Symbol] = {}
        self._changes: dict[int, Symbol] = {}
        self.cut = False

    def add_change(self, number: int, symbol: Symbol) -> None:
        self._changes[number] = symbol
        self._graph.add_node(number)
        self._sure.add_node(number)

    def add_use(self, used: object, user: Symbol, step: Step) -> None:
        self._symbols[user.place] = user
        known = self._graph.has_edge(used, user.place)
        if not known or self._step(used, user.place).possible > step.possible:
            self._graph.add_edge(used, user.place, step=step)
        self._sure.add_node(user.place)
        if not step.possible:
            self._sure.add_edge(used, user.place)

    def climb(self, depth: int, stop: Stop) -> None:
        """Sure callers go first, and product code before tests."""
        followed: set[object] = set()
        for _ in range(depth - 1):
            waiting = [
                s for s in self._symbols.values() if s.place not in followed and _is_called(s)
            ]
            waiting.sort(key=lambda s: (not self._sure.in_degree(s.place), is_test(s.tree, s.path)))
            self.cut |= len(waiting) > MOST_FOLLOWED
            followed.update(symbol.place for symbol in waiting)
            for symbol in waiting[:MOST_FOLLOWED]:
                try:
                    with stopped_by(stop):
                        in_time()
                        self._follow(symbol)
                except TimeoutError:
                    self.cut = True
                    return

    def _follow(self, symbol: Symbol) -> None:
        navigator = self._head.navigator
        find = navigator.references if symbol.kind == Kind.PROPERTY else navigator.calls
        for count, site in enumerate(every(find([symbol]))):
            if count == MOST_CALLS:
                self.cut = True
                break
            user = self._head.around(site.tree, site.path, site.span)
            self.add_use(symbol.place, user, Step(site.span.line, site.evidence, site.possible))

    def ways(self, number: int, depth: int) -> Iterator[Caller]:
        """Nearest first. A sure way is preferred to a shorter one that is only possible."""
        paths = networkx.single_source_shortest_path(self._graph, number, depth)
        paths |= networkx.single_source_shortest_path(self._sure, number, depth)
        del paths[number]
        for path in sorted(paths.values(), key=len):
            symbol, steps = self._symbols[path[-1]], list(map(self._step, path, path[1:]))
            between = (self._symbols[node].qualified for node in reversed(path[1:-1]))
            yield Caller(
                symbol=symbol.qualified,
                repo=symbol.tree.repository,
                path=symbol.path,
                line=steps[-1].line,
                evidence=weakest(*(step.evidence for step in steps)),
                possible=any(step.possible for step in steps),
                test=is_test(symbol.tree, symbol.path),
                through=[*between, self._changes[number].qualified],
            )

    def _step(self, used: object, user: object) -> Step:
        step: Step = self._graph[used][user]["step"]
        return step


def test_of(caller: Caller) -> Test:
    return Test(
        symbol=caller.symbol,
        repo=caller.repo,
        path=caller.path,
        line=caller.line,
        depth=len(caller.through),
        reaches=caller.through[-1],
        possible=caller.possible,
    )


def _is_called(symbol: Symbol) -> bool:
    """A test is called by its runner alone."""
    is_case = symbol.name.lower().startswith("test") and is_test(symbol.tree, symbol.path)
    return symbol.kind in _FUNCTIONS and not is_case
