"""Lookups over HTTP, beside bare DuckDB queries and a warm language server."""

import random
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

import duckdb

from bench.harness import Server, Target, once_ms, print_table, serving_waypost, wait_until_idle
from bench.symbols.pyright import Identifier, running_pyright
from bench.symbols.subject import NAME, Subject, lookup
from waypost.corpus.data import DataFolder
from waypost.planner.reader import Reader

_WARM_UP = 200
_REFERENCES = 25
_PYRIGHT_SECONDS = 60
_JUDGED = False, "first"
_POINT_QUERY = "SELECT symbol FROM occurrences WHERE doc = ? AND line = ? AND col = ?"


def measure(subject: Subject) -> list[Target]:
    """Definitions and hovers are asked for once each, so that none comes from a cache."""
    data = subject.data(precise=True)
    [run] = Reader(DataFolder(data)).ask(lambda view: view.snapshot(NAME).runs)
    asked = [identifier for identifier, _ in subject.resolved]
    with serving_waypost(data) as server:
        wait_until_idle(server.pid)
        for identifier in asked[-_WARM_UP:]:
            server.send(lookup("hover", identifier))
        server.send(lookup("refs", asked[-1]))
        return [
            *_point_lookups(server, run, asked[:-_WARM_UP]),
            *_references(subject, server, asked),
        ]


def _point_lookups(server: Server, run: Path, asked: list[Identifier]) -> list[Target]:
    times: dict[str, list[float]] = {"def": [], "hover": [], "bare": []}
    with duckdb.connect(run, read_only=True, config={"threads": 1}) as connection:
        places = connection.execute("SELECT doc, line, col FROM occurrences").fetchall()
        for number, place in enumerate(random.Random(0).choices(places, k=len(asked))):
            command = ("def", "hover")[number % 2]
            times[command].append(once_ms(partial(server.send, lookup(command, asked[number]))))
            query = partial(connection.execute, _POINT_QUERY, place)
            times["bare"].append(once_ms(lambda: query().fetchall()))  # noqa: B023
    bare = median(times["bare"])
    labels = {"def": "Definition", "hover": "Hover", "bare": "A bare point query"}
    print_table(
        "Milliseconds",
        ("", "Median", "90th percentile"),
        [(labels[key], median(ms), sorted(ms)[len(ms) * 9 // 10]) for key, ms in times.items()],
    )
    return [
        Target(f"{labels[key]}, in bare point queries", median(times[key]) / bare, 5, at_most=True)
        for key in ("def", "hover")
    ]


def _references(subject: Subject, server: Server, asked: list[Identifier]) -> list[Target]:
    """Both have loaded the project. Each is asked about a name that is new to it, and then again.

    For a local, pyright need read only one file.
    """
    timed: dict[tuple[bool, str], list[tuple[float, float]]] = defaultdict(list)
    with running_pyright(subject.folder) as pyright:
        pyright.references(asked[-1])
        deadline = time.monotonic() + _PYRIGHT_SECONDS
        for identifier in {identifier.name: identifier for identifier in asked[:-1]}.values():
            if len(timed[_JUDGED]) == _REFERENCES or time.monotonic() > deadline:
                break
            # Both are asked for the definition first, as in an editor. Not for a hover: ours counts
            # the uses, and would leave the references half done.
            meant = server.json(lookup("def", identifier))["symbols"]
            if not meant:
                continue
            pyright.definitions(identifier)
            for asking in ("first", "again"):
                ours = once_ms(partial(server.send, lookup("refs", identifier)))
                theirs = once_ms(partial(pyright.references, identifier))
                timed["@" in meant[0]["id"].rpartition(":")[2], asking].append((ours, theirs))
    gains = {key: median(theirs / ours for ours, theirs in pairs) for key, pairs in timed.items()}
    print_table(
        "References: median milliseconds",
        ("", "Asked", "Names", "Waypost", "pyright", "Median ratio"),
        [
            (
                *("Locals, parameters" if local else "Other names", asking, len(pairs)),
                *map(median, zip(*pairs, strict=True)),
                gains[local, asking],
            )
            for (local, asking), pairs in sorted(timed.items())
        ],
    )
    return [
        Target("References other than to locals, times faster than pyright", gains[_JUDGED], 20)
    ]
