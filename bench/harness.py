"""What every benchmark needs: processes, loopback servers, timing and tables."""

import json
import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

import psutil
from rich.console import Console
from rich.table import Table

WAYPOST = str(Path(sys.executable).with_name("waypost"))
RESULTS = Path(__file__).parent / "results"

Command = Sequence[str | Path]


class Request(NamedTuple):
    path: str
    body: bytes | None = None  # a POST, if there is one


class Server:
    """One kept-alive connection to a server on loopback."""

    def __init__(self, port: int, pid: int, headers: Mapping[str, str] | None = None) -> None:
        self.port = port
        self.pid = pid
        self._headers = {"Content-Type": "application/json", **(headers or {})}
        self._connection = HTTPConnection("127.0.0.1", port, timeout=900)

    def again(self, headers: Mapping[str, str] | None = None) -> "Server":
        """Another connection."""
        return Server(self.port, self.pid, self._headers | dict(headers or {}))

    def send(self, request: Request) -> bytes:
        method = "POST" if request.body else "GET"
        try:
            self._connection.request(method, request.path, request.body, self._headers)
            response = self._connection.getresponse()
        except ConnectionError:  # it sat idle while a peer was being timed
            self._connection.close()
            self._connection.request(method, request.path, request.body, self._headers)
            response = self._connection.getresponse()
        body = response.read()
        if response.status != 200:
            raise RuntimeError(f"{request.path}: {response.status} {body[:300]!r}")
        return body

    def json(self, request: Request) -> Any:
        return json.loads(self.send(request))


@contextmanager
def serving(
    command: Callable[[int], Command],
    ready: Callable[[Server], object],
    environment: Mapping[str, str] | None = None,
) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = subprocess.DEVNULL
    settings = os.environ | dict(environment or {})
    with subprocess.Popen(command(port), stdout=quiet, stderr=quiet, env=settings) as process:
        try:
            deadline = time.monotonic() + 300
            while True:
                with suppress(OSError, RuntimeError):
                    if ready(server := Server(port, process.pid)):
                        break
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command(port)[0]} did not start")
                time.sleep(0.02)
            yield server
        finally:
            process.terminate()


@contextmanager
def serving_waypost(data: Path) -> Iterator[Server]:
    """Yields once the server has finished checking its sources, so that it is otherwise idle."""
    with serving(
        lambda port: (WAYPOST, "serve", "--data", data, "--port", str(port)),
        lambda server: server.send(Request("/healthz")),
    ) as server:
        wait_until_idle(server.pid)
        yield server


def wait_until_idle(pid: int) -> None:
    def used() -> float:
        return sum(_each_process(psutil.Process(pid), lambda each: sum(each.cpu_times()[:4])))

    before = -1.0
    while abs((now := used()) - before) > 0.05:
        before = now
        time.sleep(1)


class Cost(NamedTuple):
    seconds: float
    memory: int  # peak bytes that no file backs, over the process and its children


def run(
    command: Command, environment: Mapping[str, str] | None = None, statuses: Sequence[int] = (0,)
) -> Cost:
    """Runs a command to its end, which must be with one of `statuses`."""
    started, peak = time.perf_counter(), 0
    settings = os.environ | dict(environment or {})
    said: list[bytes] = []
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with psutil.Popen(command, env=settings, **streams) as process:
        ended = Thread(target=lambda: said.append(process.communicate()[1]))
        ended.start()
        while ended.is_alive():
            peak = max(peak, memory_of(process))
            ended.join(0.05)
    if process.returncode not in statuses:
        raise RuntimeError(
            f"{command[0]} ended with status {process.returncode}: {said[0][-600:]!r}"
        )
    return Cost(time.perf_counter() - started, peak)


def memory_of(process: psutil.Process) -> int:
    """The bytes that no file backs, over the process and its children."""
    sizes = _each_process(process, lambda each: each.memory_info())
    return sum(size.rss - size.shared for size in sizes)


def _each_process(root: psutil.Process, read: Callable[[psutil.Process], Any]) -> Iterator[Any]:
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                yield read(process)


def once_ms(action: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    started = clock()
    action()
    return 1000 * (clock() - started)


def median_ms(action: Callable[[], object], *, seconds: float = 0.4, most: int = 200) -> float:
    """After one run to warm up, unless that run alone is slow enough to need none."""
    times: list[float] = []
    while len(times) < 4 or (sum(times[1:]) < seconds and len(times) <= most):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
        if min(times) > 2:
            return 1000 * min(times)
    return 1000 * statistics.median(times[1:])


Timer = Callable[[Callable[[], object]], float]


def in_turns(actions: Sequence[Callable[[], object]], timer: Timer, turns: int) -> list[float]:
    """The median time of each. Turns let a drift in the machine's speed meet them all."""
    times = [list(map(timer, actions)) for _ in range(turns)]
    return list(map(statistics.median, zip(*times, strict=True)))


def size_on_disk(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(title=title, title_justify="left", box=None)
    for index, column in enumerate(columns):
        table.add_column(column, justify="right" if index else "left")
    for row in rows:
        table.add_row(*map(_cell, row))
    Console(width=160, markup=False, highlight=False).print(table, "")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2f}"
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


class Target(NamedTuple):
    name: str
    measured: float
    wanted: float
    at_most: bool = False

    @property
    def met(self) -> bool:
        return self.measured <= self.wanted if self.at_most else self.measured >= self.wanted


def judge(targets: Sequence[Target]) -> int:
    """Prints the targets, and returns an exit status."""
    rows = [
        (
            each.name,
            each.measured,
            f"{'≤' if each.at_most else '≥'} {each.wanted:g}",
            "met" if each.met else "MISSED",
        )
        for each in targets
    ]
    print_table("Targets", ("", "Measured", "Wanted", ""), rows)
    print(f"{os.cpu_count()} cores; load average {os.getloadavg()[1]:.1f} over five minutes")
    return 0 if all(each.met for each in targets) else 1
