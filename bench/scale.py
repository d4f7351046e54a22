"""Thousands of small repositories, some of them forks, cut from the files of one folder.

    python -m bench.scale FOLDER [--repositories 5000] [--work DIR]

Zoekt is timed both with a shard for each repository and with its shards merged; the faster counts.
"""

import shutil
import sys
import time
from argparse import ArgumentParser
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

import psutil

from bench import peers
from bench.harness import (
    WAYPOST,
    Server,
    Target,
    in_turns,
    judge,
    median_ms,
    print_table,
    run,
    serving,
    serving_waypost,
)
from bench.queries import Query, drawn
from bench.repositories import index_command, make_repositories

_SHARDS_MERGED = 2500
_RARE_LINES = 50


def rare_queries(folder: Path, server: Server, count: int) -> list[Query]:
    words = (query for query in drawn(folder, 40 * count, seed=1) if query.group == "word")
    rare = (query for query in words if 0 < peers.waypost_lines(server, query) <= _RARE_LINES)
    return [query for _, query in zip(range(count), rare, strict=False)]


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repositories", type=int, default=5000)
    parser.add_argument("--work", type=Path, help="keeps the repositories and Zoekt's shards")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary, ExitStack() as stack:
        work, data = options.work or Path(temporary), Path(temporary, "data")
        made = make_repositories(options.folder, work, options.repositories + 10)
        repositories, spare = made[:-10], made[-10:]
        build = run(index_command(data, repositories))
        indexes = _zoekt_indexes(work, repositories) if peers.has_zoekt() else []
        start_up = _start_up(data)
        ours = stack.enter_context(serving_waypost(data))
        theirs = [stack.enter_context(peers.serving_zoekt(index))[0] for index in indexes]
        queries = rare_queries(options.folder, ours, 12)
        rows = [_time(query, ours, theirs) for query in queries]
        process = psutil.Process(ours.pid)
        files, mappings = process.num_fds(), len(process.memory_maps(grouped=False))
        stack.close()

        command = (WAYPOST, "search", "--data", data, queries[0].pattern)
        command_line = median_ms(partial(peers.output, command))
        run(index_command(few := Path(temporary, "few"), repositories[:1]))
        pairs = [[run(index_command(to, [each])).seconds for to in (few, data)] for each in spare]
        to_one, to_all = (median(times) for times in zip(*pairs, strict=True))

    columns = ("", "Lines", "Waypost", "Zoekt, a shard each", "Zoekt, merged", "Zoekt's lines")
    print_table("Rare literals, counted: milliseconds", columns, rows)
    figures = [
        ("Indexing them all, seconds", build.seconds),
        ("From start to first answer, seconds", start_up),
        ("A whole `waypost search`, milliseconds", command_line),
        ("Adding one to an index of one, seconds", to_one),
        ("Adding one to them all, seconds", to_all),
    ]
    print_table(f"{len(repositories):,} repositories", ("", ""), figures)
    targets = [
        Target("Open files", files, 256, at_most=True),
        Target("Mappings", mappings, 10_000, at_most=True),
        Target("Adding one more, against adding a second", to_all / to_one, 1.5, at_most=True),
    ]
    if theirs:
        ratio = geometric_mean(min(row[3:5]) / row[2] for row in rows)
        targets.append(Target("Rare literals, times faster than Zoekt", ratio, 2))
    return judge(targets)


def _start_up(data: Path) -> float:
    started = time.perf_counter()
    with serving(
        lambda port: (WAYPOST, "serve", "--data", data, "--port", str(port)),
        lambda server: server.send(
            peers.waypost_request(Query("", "x", "literal", "no"), count=False)
        ),
    ):
        return time.perf_counter() - started


def _zoekt_indexes(work: Path, repositories: list[Path]) -> list[Path]:
    single, merged = work / "zoekt-single", work / "zoekt-merged"
    if not merged.exists():
        run(("zoekt-git-index", *peers.zoekt_options(single), *repositories))
        shards = sorted(shutil.copytree(single, merged).glob("*.zoekt"))
        for start in range(0, len(shards), _SHARDS_MERGED):
            run(("zoekt-merge-index", "merge", *shards[start : start + _SHARDS_MERGED]))
    return [single, merged]


def _time(query: Query, ours: Server, theirs: list[Server]) -> tuple:
    askings = [partial(ours.send, peers.waypost_request(query, count=True))]
    askings += [partial(each.send, peers.zoekt_request(query, count=True)) for each in theirs]
    times = in_turns(askings, partial(median_ms, seconds=0.1), 5)
    counts = [peers.zoekt_lines(server, query) for server in theirs[:1]]
    return query.label, peers.waypost_lines(ours, query), *times, *counts


if __name__ == "__main__":
    sys.exit(main())
