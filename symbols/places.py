"""Some places in one file, with enough known of them that most are never read."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from symbols.mapped import Row
from symbols.stopping import QUICK_ROWS, may_take_long

Read = Callable[[int, int], Iterable[Row]]


class Places(Struct, frozen=True, gc=False):
    """The fields after the first end each row of a table of groups."""

    read: Read
    start: int
    count: int
    first_line: int
    last_line: int
    lines: int
    """How many distinct ones."""

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Places":
        lines = {row[0] for row in rows}
        return cls(
            lambda start, end: rows[start:end], 0, len(rows), min(lines), max(lines), len(lines)
        )

    def rows(self) -> Iterable[Row]:
        """Line, column and end column. Those from syntax add their enclosing definition."""
        if self.count > QUICK_ROWS:
            may_take_long()
        return self.read(self.start, self.start + self.count)


def distinct_lines(several: Sequence[Places]) -> int:
    """Their rows are read only if some lie among the others."""
    total, earliest, reached = several[0].lines, several[0].first_line, several[0].last_line
    for places in several[1:]:
        if places.first_line > reached:
            reached = places.last_line
        elif places.last_line < earliest:
            earliest = places.first_line
        else:
            return len({row[0] for each in several for row in each.rows()})
        total += places.lines
    return total
