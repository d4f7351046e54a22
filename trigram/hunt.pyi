from collections.abc import Iterator, Mapping

from trigram.query import Found, Hit, Line, Location, Node
from trigram.scope import Scope
from trigram.stop import Stop

class Hunt:
    def __init__(
        self, scope: Scope, query: Node, boosts: Mapping[Location, int], stop: Stop | None
    ) -> None: ...
    def page(
        self,
        offset: int,
        limit: int,
        lines: int,
        best_lines: bool,
        count: bool,
        fold: bool,
        tally: bool,
    ) -> Found: ...
    def stream(self) -> Iterator[tuple[Hit, Iterator[Line]]]: ...
