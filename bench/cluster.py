"""What fan-out costs for each worker, and from that, what a large organisation needs.

    python -m bench.cluster LARGE SMALL [--work DIR]

LARGE is a folder of source, on which scanning is timed. SMALL is cut into many small repositories,
which real workers serve on loopback. They share this machine's cores, so each party's cost is taken
from its own CPU time. docs/cluster.md explains the model.
"""

import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import linear_regression, mean, median, quantiles
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec
import psutil

from bench.cluster_rig import Rig, front, rig
from bench.harness import WAYPOST, median_ms, once_ms, print_table, run
from bench.peers import waypost_query
from bench.queries import Query, drawn
from bench.repositories import make_repositories
from trigram import pool
from trigram.extents import FOOTER_BYTES, outline_extents
from trigram.search import Stop
from waypost.cluster.placement import SLACK
from waypost.cluster.requests import More
from waypost.corpus.data import DataFolder
from waypost.planner.grammar import parse
from waypost.planner.reader import Reader
from waypost.planner.search import Page, search
from waypost.planner.view import View

GB = 1e9
_WORKERS = 1, 2, 4, 8
_SMALL_REPOSITORIES = 2048
# Each fills a page on every worker, which is the most that merging has to do.
_EVERYWHERE = "e", "in", "the", "at"
_CORES = 1, 4, 16, 32, 64
_MOST_WORKERS = 2000


class FanOut(NamedTuple):
    workers: int  # that were asked
    p50: float  # milliseconds for each query, as are the rest
    p95: float
    front: float  # CPU
    worker: float  # CPU of each one


@dataclass(frozen=True)
class Model:
    """All in milliseconds."""

    fixed: float
    per_worker: float
    scan: float  # for a gigabyte, on one core, at the 95th percentile
    efficiency: float  # of each further core

    def cores(self, count: int) -> float:
        return 1 + (count - 1) * self.efficiency

    def p95(self, gigabytes: float, workers: int, cores: int) -> float:
        share = SLACK * gigabytes / workers
        return self.fixed + self.per_worker * workers + self.scan * share / self.cores(cores)


def p95(times: Sequence[float]) -> float:
    return quantiles(times, n=20)[-1]


def scan_times(view: View, queries: Sequence[Query], cores: int) -> list[float]:
    """Every match is counted. Lines are left out: their cost does not grow with the corpus."""
    pool.configure(cores=cores)
    parsed = [parse(waypost_query(query)) for query in queries]
    return [
        min(once_ms(lambda query=query: search(view, query, Page(lines=0))) for _ in range(2))
        for query in parsed
    ]


def fan_out(cluster: Rig, data: DataFolder, rounds: int) -> FanOut:
    assert data.cluster
    reader = Reader(data)

    def ask(query: str) -> bytes:
        answer = reader.ask(lambda view: search(view, query, Page()))
        assert all(gap.reason != "missing_shard" for gap in answer.coverage.degraded)
        return msgspec.json.encode(answer)

    def workers_cpu() -> float:
        return sum(sum(psutil.Process(each.pid).cpu_times()[:2]) for each in cluster.workers)

    for query in _EVERYWHERE:
        ask(query)
    asked = len(set(data.cluster.link.roster().routes(data.catalogue()).values()))
    ours, theirs = time.process_time(), workers_cpu()
    times = [once_ms(lambda query=query: ask(query)) for query in _EVERYWHERE * rounds]
    ours, theirs = time.process_time() - ours, (workers_cpu() - theirs) / asked
    return FanOut(
        asked, median(times), p95(times), *(1000 * t / len(times) for t in (ours, theirs))
    )


def round_trips(data: DataFolder) -> tuple[float, float]:
    """Of an empty request to one worker's handler, and of an empty Dask task."""
    assert data.cluster
    link = data.cluster.link
    worker = min(link.roster().holdings)
    return (
        median_ms(lambda: link.ask({worker: (b"", More())}, "none", None)),
        median_ms(lambda: link.client.submit(int, pure=False, workers=[worker]).result()),
    )


def new_view_ms(data: DataFolder) -> float:
    """The front's CPU for the first query after a publication, less that for a later one."""
    view = Reader(data).ask(lambda view: view)
    pairs = [(each.home, each.record) for each in view.everything.snapshots]

    def cpu(view: View) -> float:
        return once_ms(lambda: search(view, "no-such-text", Page(), Stop(60)), time.process_time)

    return median(cpu(View(data, pairs)) - cpu(view) for _ in range(7))


def text_bytes(data: DataFolder) -> int:
    view = Reader(data).ask(lambda view: view)
    homes = {each.home for each in view.everything.snapshots}
    return sum(segment.size for home in homes for segment in home.segments.values())


def stored(data: DataFolder, suffix: str, size: Callable[[Path], int] | None = None) -> float:
    """Bytes of the published files of one kind, for each byte of text."""
    paths = (
        data.family_folder(id) / name
        for id, entry in data.catalogue().families.items()
        for name in data.manifest(id, entry.manifest).files()
        if name.endswith(suffix)
    )
    return sum(size(path) if size else path.stat().st_size for path in paths) / text_bytes(data)


def outline_bytes(segment: Path) -> int:
    with segment.open("rb") as file:
        file.seek(-FOOTER_BYTES, 2)
        return sum(map(len, outline_extents(file.read(), file.tell())))


def prepare(large: Path, small: Path, work: Path) -> tuple[DataFolder, DataFolder]:
    for name, symbols in (("large", "none"), ("small", "syntax")):
        if not (work / f"{name}.done").exists():
            whole = name == "large"
            sources = [large] if whole else make_repositories(small, work, _SMALL_REPOSITORIES)
            run([WAYPOST, "index", "--symbols", symbols, "--data", work / name, *sources])
            (work / f"{name}.done").touch()
    return DataFolder(work / "large"), DataFolder(work / "small")


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("large", type=Path)
    parser.add_argument("small", type=Path)
    parser.add_argument("--work", type=Path, help="keep the indexes here, for the next run")
    parser.add_argument("--prepare", action="store_true", help="build the indexes, and stop")
    parser.add_argument("--queries", type=int, default=200)
    parser.add_argument("--gigabytes", type=float, default=1000)
    parser.add_argument("--repositories", type=int, default=15_000)
    parser.add_argument("--milliseconds", type=float, default=500)
    options = parser.parse_args()

    with TemporaryDirectory() as temporary:
        large, small = prepare(options.large, options.small, options.work or Path(temporary))
        if options.prepare:
            return 0
        queries, size = drawn(options.large, options.queries, seed=1), text_bytes(large) / GB
        view = Reader(large).ask(lambda view: view)
        one, two = (scan_times(view, queries, cores) for cores in (1, 2))

        with rig(Path(temporary, "dask")) as cluster:
            data = front(Path(temporary, "front"), cluster.address, small.root.resolve())
            measured = []
            for count in _WORKERS:
                while len(cluster.workers) < count:
                    cluster.start_worker()
                cluster.settle(data)
                measured.append(fan_out(cluster, data, rounds=25))
            handler, task = round_trips(data)
            renewal = new_view_ms(data) / _SMALL_REPOSITORIES
            assert data.cluster
            data.cluster.link.close()

        searched = stored(large, ".segment") + stored(large, ".table") + stored(small, ".routes")
        outlined = stored(large, ".segment", outline_bytes) + stored(large, ".table")
        routes, symbols = stored(small, ".routes"), stored(small, ".duckdb")

    columns = "Workers", "Median ms", "95% ms", "Front CPU ms", "CPU ms of each worker"
    print_table(f"Fan-out over {_SMALL_REPOSITORIES:,} small repositories", columns, measured)
    line = linear_regression([each.workers for each in measured], [each.front for each in measured])
    model = Model(
        fixed=max(line.intercept, 0) + measured[-1].worker,
        per_worker=line.slope,
        scan=p95(one) / size,
        efficiency=min(max(p95(one) / p95(two) - 1, 0), 1),
    )
    figures = [
        ("fixed: ms for each query", model.fixed),
        ("fan: the front's ms for each worker", model.per_worker),
        (f"scan: ms for a GB on one core, 95% of {len(one)} queries on {size:.2f} GB", model.scan),
        ("the same, on average", mean(one) / size),
        ("gain: what a second core adds", model.efficiency),
        ("An empty request to a worker's handler, ms", handler),
        ("An empty Dask task, ms", task),
        ("The first query after a publication: the front's ms for 1,000 repos", 1000 * renewal),
    ]
    print_table("Measured", ("", ""), figures)

    gigabytes, rows = options.gigabytes, []
    for cores in _CORES:
        times = {count: model.p95(gigabytes, count, cores) for count in range(1, _MOST_WORKERS)}
        enough = [count for count, ms in times.items() if ms <= options.milliseconds]
        count = enough[0] if enough else min(times, key=times.__getitem__)
        busy = mean(one) / size * gigabytes / (count * model.cores(cores))
        rates = 1000 / busy, 1000 / (line.intercept + line.slope * count)
        memory = SLACK * searched * gigabytes / count
        rows.append((cores, count, times[count], "yes" if enough else "NO", memory, *rates))
    print_table(
        f"Worked out for {gigabytes:,.0f} GB within {options.milliseconds:.0f} ms at 95%",
        ("Cores each", "Workers", "95% ms", "Met", "GB each", "Queries/s", "Queries/s a front"),
        rows,
    )
    totals = [
        ("Shared storage, GB", (searched + symbols) * gigabytes),
        ("Each front's tables and outlines, GB", outlined * gigabytes),
        ("Each front's routing tables, once symbols are asked for, GB", routes * gigabytes),
        ("The first query after a publication waits a further, ms", renewal * options.repositories),
    ]
    print_table(f"And with {options.repositories:,} repositories", ("", ""), totals)
    return 0


if __name__ == "__main__":
    sys.exit(main())
