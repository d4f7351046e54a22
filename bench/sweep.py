"""Looks for single counted queries that Zoekt wins, among many short strings.

A few dozen drawn queries seldom hold one. Short strings are the likeliest, as an index of blocks
tells least about them. Each is repeated, like every other query. The closest are also sent to
servers that have been idle, which shows what cold processor caches cost.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import geometric_mean

from bench import peers
from bench.harness import (
    Server,
    Target,
    Timer,
    in_turns,
    median_ms,
    once_ms,
    print_table,
    wait_until_idle,
)
from bench.queries import Query

_SHOWN = 8
_IDLE_SECONDS = 0.01


def allowed_ms(zoekt_ms: float) -> float:
    return max(1.25 * zoekt_ms, zoekt_ms + 0.5)


def sweep(queries: Sequence[Query], ours: Server, theirs: Sequence[Server]) -> list[Target]:
    rows = []
    for query in queries:
        mine, zoekt = _in_turns(query, ours, theirs, once_ms, 2)
        if mine > zoekt / 2:  # single requests settle only a clear win
            mine, zoekt = _in_turns(query, ours, theirs, partial(median_ms, seconds=0.01), 5)
        rows.append((query, mine, zoekt))
    rows.sort(key=_margin)
    # The worst of hundreds are often those that met Zoekt collecting an earlier query's garbage.
    for each in theirs:
        wait_until_idle(each.pid)
    suspects = sum(_margin(row) < 1 for row in rows)
    for number, (query, _, _) in enumerate(rows[: max(suspects, _SHOWN)]):
        rows[number] = query, *_in_turns(query, ours, theirs, partial(median_ms, seconds=0.1), 7)
    print_table(
        f"The closest of {len(rows):,} short strings, counted: milliseconds",
        ("", "Waypost", "Zoekt", "After a pause", "Zoekt"),
        [
            (query.label, *times, *_in_turns(query, ours, theirs, _after_pause, 15))
            for query, *times in rows[:_SHOWN]
        ],
    )
    speed = geometric_mean(zoekt / mine for _, mine, zoekt in rows)
    lost = sum(_margin(row) < 1 for row in rows)
    print(f"{speed:.1f} times as fast as Zoekt, as a geometric mean.")
    print(f"{suspects} seemed lost at first. The closest were timed again, for longer.\n")
    return [Target("Short strings: queries clearly lost to Zoekt", lost, 0, at_most=True)]


def _margin(row: tuple[Query, float, float]) -> float:
    return allowed_ms(row[2]) / row[1]


def _after_pause(asking: Callable[[], object]) -> float:
    time.sleep(_IDLE_SECONDS)
    return once_ms(asking)


def _in_turns(
    query: Query, ours: Server, theirs: Sequence[Server], timer: Timer, turns: int
) -> tuple[float, float]:
    askings = [partial(ours.send, peers.waypost_request(query, count=True))]
    askings += [partial(each.send, peers.zoekt_request(query, count=True)) for each in theirs]
    mine, *others = in_turns(askings, timer, turns)
    return mine, min(others)
