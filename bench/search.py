"""Waypost, Zoekt and ripgrep side by side on one folder, text only.

    python -m bench.search FOLDER [--queries bench/linux.tsv] [--drawn 40] [--work DIR]

Neither server keeps a cache of results. Every figure of a query is taken within seconds of its
peers' figures, and only their ratios mean anything.
"""

import os
import sys
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import geometric_mean, mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bench import peers
from bench.harness import (
    RESULTS,
    WAYPOST,
    Request,
    Server,
    Target,
    judge,
    median_ms,
    print_table,
    run,
    serving_waypost,
    size_on_disk,
)
from bench.queries import Query, drawn, listed, short
from bench.sweep import allowed_ms, sweep

_CLIENTS = 16
_LOAD_SECONDS = 3
_LOAD_TURNS = 4


class Timing(NamedTuple):
    query: Query
    lines: int
    ripgrep_lines: int
    zoekt_lines: int | None
    counted: float
    first: float
    ripgrep: float
    zoekt_counted: float | None
    zoekt_first: float | None


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).resolve())
    parser.add_argument("--queries", type=Path, help="a file like bench/linux.tsv")
    parser.add_argument("--drawn", type=int, default=40, help="queries drawn from the folder")
    parser.add_argument("--short", type=int, default=500, help="short strings, only counted")
    parser.add_argument("--seed", type=int, default=int(time.time()) % 10_000)
    parser.add_argument("--work", type=Path, help="keeps the indexes, so later runs build none")
    options = parser.parse_args()
    folder = options.folder
    suites = {"listed": listed(options.queries) if options.queries else []}
    suites[f"drawn with seed {options.seed}"] = drawn(folder, options.drawn, options.seed)
    suites = {name: queries for name, queries in suites.items() if queries}
    if not peers.has_zoekt():
        print("zoekt-index and zoekt-webserver are not on PATH: comparing with ripgrep alone.\n")

    with TemporaryDirectory() as temporary:
        data, index = (Path(options.work or temporary, name) for name in ("waypost", "zoekt"))
        targets = [] if data.exists() else _build(folder, data, index)
        zoekt = peers.serving_zoekt(index) if peers.has_zoekt() else nullcontext([])
        with serving_waypost(data) as ours, zoekt as theirs:
            timings = {
                name: [_time(folder, query, ours, theirs) for query in queries]
                for name, queries in suites.items()
            }
            for name, suite in timings.items():
                targets += _report(name, suite)
            every = [timing for suite in timings.values() for timing in suite]
            targets += _throughput([timing.query for timing in every], ours, theirs)
            if theirs and options.short:
                targets += sweep(short(folder, options.short, options.seed), ours, theirs)
        targets += _command_line(folder, data, every)
    print(f"Plot: {_plot(folder.name, every)}\n")
    return judge(targets)


def _build(folder: Path, data: Path, index: Path) -> list[Target]:
    peers.ripgrep_lines(folder, Query("", "warms the page cache", "literal", "yes"))
    builds = {"Waypost": (data, (WAYPOST, "index", folder, "--symbols", "none", "--data", data))}
    if peers.has_zoekt():
        builds["Zoekt"] = index, ("zoekt-index", *peers.zoekt_options(index), folder)
    rows = []
    for name, (place, command) in builds.items():
        os.sync()
        cost = run(command)
        rows.append((name, cost.seconds, cost.memory / 1e6, size_on_disk(place) / 1e6))
    os.sync()
    print_table("Build", ("", "Seconds", "Memory, MB", "On disk, MB"), rows)
    ours = rows[0]
    targets = [Target("Build memory, MB", ours[2], 1000, at_most=True)]
    for theirs in rows[1:]:
        targets.append(Target("Build, times faster than Zoekt", theirs[1] / ours[1], 3))
        targets.append(Target("Size, share of Zoekt's", ours[3] / theirs[3], 0.5, at_most=True))
    return targets


def _time(folder: Path, query: Query, ours: Server, theirs: Sequence[Server]) -> Timing:
    def waypost(*, count: bool) -> float:
        return median_ms(partial(ours.send, peers.waypost_request(query, count=count)))

    def zoekt(*, count: bool) -> float | None:
        request = peers.zoekt_request(query, count=count)
        return min((median_ms(partial(each.send, request)) for each in theirs), default=None)

    counts: list[int] = []
    return Timing(
        query=query,
        ripgrep=median_ms(lambda: counts.append(peers.ripgrep_lines(folder, query)), seconds=0),
        counted=waypost(count=True),
        zoekt_counted=zoekt(count=True),
        first=waypost(count=False),
        zoekt_first=zoekt(count=False),
        lines=peers.waypost_lines(ours, query),
        ripgrep_lines=counts[0],
        zoekt_lines=peers.zoekt_lines(theirs[-1], query) if theirs else None,
    )


def _report(name: str, timings: list[Timing]) -> list[Target]:
    def ratio(theirs: float | None, ours: float) -> float | None:
        return theirs / ours if theirs else None

    def disagreement(each: Timing) -> str:
        others = {"rg": each.ripgrep_lines, "Zoekt": each.zoekt_lines}
        return " ".join(f"{who} {n:,}" for who, n in others.items() if n not in (None, each.lines))

    print_table(
        f"Queries, {name}: milliseconds",
        ("", "Lines", "Counted", "Zoekt", "×", "First 50", "Zoekt", "×", "rg", "×", "Disagree"),
        [
            (
                *(each.query.label, each.lines),
                *(each.counted, each.zoekt_counted, ratio(each.zoekt_counted, each.counted)),
                *(each.first, each.zoekt_first, ratio(each.zoekt_first, each.first)),
                *(each.ripgrep, each.ripgrep / each.counted, disagreement(each)),
            )
            for each in timings
        ],
    )
    wrong = sum(each.lines != each.ripgrep_lines for each in timings)
    targets = [
        Target("counts unlike ripgrep's", wrong, 0, at_most=True),
        Target(
            "worst query, times faster than ripgrep", min(t.ripgrep / t.counted for t in timings), 1
        ),
    ]
    if peers.has_zoekt():
        for case, label in (("yes no", ""), ("no", ", ignoring case")):
            chosen = [each for each in timings if each.query.case in case.split()]
            if chosen:
                counted = geometric_mean((t.zoekt_counted or 0) / t.counted for t in chosen)
                first = geometric_mean((t.zoekt_first or 0) / t.first for t in chosen)
                targets.append(Target(f"counted{label}, times faster than Zoekt", counted, 3))
                targets.append(Target(f"first 50{label}, times faster than Zoekt", first, 2))
        pairs = [(each.counted, each.zoekt_counted or 0) for each in timings]
        lost = sum(ours > allowed_ms(theirs) for ours, theirs in pairs)
        targets.append(Target("queries clearly lost to Zoekt", lost, 0, at_most=True))
    return [each._replace(name=f"{name.split()[0].title()}: {each.name}") for each in targets]


def _throughput(queries: list[Query], ours: Server, theirs: Sequence[Server]) -> list[Target]:
    """Literals only: a few regexes that take Zoekt seconds would otherwise decide the figure."""
    literals = [query for query in queries if query.kind == "literal" and len(query.pattern) > 2]
    rows = []
    for label, count in (("counted", True), ("first 50", False)):
        loads = [(ours, [peers.waypost_request(query, count=count) for query in literals])]
        requests = [peers.zoekt_request(query, count=count) for query in literals]
        loads += [(each, requests) for each in theirs]
        # In turns, as a shared machine's speed drifts from one second to the next.
        turns = [[_rate(*load) for load in loads] for _ in range(_LOAD_TURNS)]
        mine, *others = map(mean, zip(*turns, strict=True))
        rows.append((label, mine, max(others, default=None)))
    print_table(f"Queries a second, {_CLIENTS} clients", ("", "Waypost", "Zoekt"), rows)
    return [
        Target(f"Throughput, {label}, times Zoekt's", mine / zoekt, 2)
        for label, mine, zoekt in rows
        if zoekt
    ]


def _rate(server: Server, requests: list[Request]) -> float:
    started = time.perf_counter()

    def client(number: int) -> int:
        connection, done = server.again(), 0
        for request in islice(cycle(requests), number * len(requests) // _CLIENTS, None):
            if time.perf_counter() - started > _LOAD_SECONDS:
                break
            connection.send(request)
            done += 1
        return done

    with ThreadPoolExecutor(_CLIENTS) as pool:
        return sum(pool.map(client, range(_CLIENTS))) / (time.perf_counter() - started)


def _command_line(folder: Path, data: Path, timings: list[Timing]) -> list[Target]:
    literals = [each for each in timings if each.query.kind == "literal" and each.lines]
    query = min(literals, key=lambda each: (bool(each.query.filter), each.lines)).query
    ours = (WAYPOST, "search", "--data", data, peers.waypost_query(query))
    times = [
        median_ms(partial(peers.output, command), seconds=2)
        for command in (ours, peers.ripgrep_command(folder, query))
    ]
    print_table("A whole process: milliseconds", ("", "waypost", "rg"), [(query.label, *times)])
    return [Target("Command line, times faster than ripgrep", times[1] / times[0], 1)]


def _plot(name: str, timings: list[Timing]) -> Path:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 1.5 + 0.22 * len(timings)), layout="constrained")
    axes = figure.subplots()
    rows = range(len(timings))
    for label, field, marker in (
        ("Waypost", "counted", "o"),
        ("Zoekt", "zoekt_counted", "s"),
        ("ripgrep", "ripgrep", "|"),
    ):
        axes.scatter([getattr(each, field) for each in timings], rows, marker=marker, label=label)
    axes.set_yticks(rows, [each.query.label for each in timings], fontsize=7, parse_math=False)
    axes.set(xscale="log", xlabel="milliseconds, every match counted", title=name)
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=3)
    RESULTS.mkdir(exist_ok=True)
    figure.savefig(path := RESULTS / f"search-{name}.png", dpi=110)
    return path


if __name__ == "__main__":
    sys.exit(main())
