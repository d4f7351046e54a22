"""Looks for single counted queries that Zoekt wins, among many short strings.

A few dozen drawn queries seldom hold one. Short strings are the likeliest, as an index of blocks
tells least about them. The servers take turns at each request, so a drift in speed meets both.
"""

from collections.abc import Sequence
from functools import partial
from statistics import geometric_mean, median

from bench import peers
from bench.harness import Server, Target, once_ms, print_table
from bench.queries import Query

_SHOWN = 8


def allowed_ms(zoekt_ms: float) -> float:
    return max(1.25 * zoekt_ms, zoekt_ms + 0.5)


def sweep(queries: Sequence[Query], ours: Server, theirs: Sequence[Server]) -> list[Target]:
    rows = []
    for query in queries:
        mine, zoekt = _in_turns(query, ours, theirs, 3)
        if mine > zoekt / 2:  # three turns settle only a clear win
            mine, zoekt = _in_turns(query, ours, theirs, 25)
        rows.append((query.label, mine, zoekt))
    rows.sort(key=lambda row: allowed_ms(row[2]) / row[1])
    print_table(
        f"The closest of {len(rows):,} short strings, counted: milliseconds",
        ("", "Waypost", "Zoekt"),
        rows[:_SHOWN],
    )
    speed = geometric_mean(zoekt / mine for _, mine, zoekt in rows)
    lost = sum(mine > allowed_ms(zoekt) for _, mine, zoekt in rows)
    print(f"Geometric mean: {speed:.1f} times as fast as Zoekt\n")
    return [Target("Short strings: queries clearly lost to Zoekt", lost, 0, at_most=True)]


def _in_turns(
    query: Query, ours: Server, theirs: Sequence[Server], turns: int
) -> tuple[float, float]:
    askings = [partial(ours.send, peers.waypost_request(query, count=True))]
    askings += [partial(each.send, peers.zoekt_request(query, count=True)) for each in theirs]
    times = [list(map(once_ms, askings)) for _ in range(turns)]
    mine, *others = map(median, zip(*times, strict=True))
    return mine, min(others)
