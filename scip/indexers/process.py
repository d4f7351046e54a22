"""Run a program within limits of time and memory, and leave no process of it behind."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile

import psutil

from scip.errors import IndexerError
from scip.indexers.project import Limits

_POLL_SECONDS = 0.05
_MEMORY_POLL_SECONDS = 0.5
_KEPT_LINES = 200
_CHUNK_BYTES = 1 << 16
# Waypost holds the other end of standard input. However Waypost ends, even by SIGKILL, the pipe
# closes and the watcher kills the group. The watcher also keeps the group's id from being reused.
_WATCHED = 'exec 3<&0; (read -r _ <&3; kill -s KILL 0) & exec "$@" </dev/null 3<&-'
_ESCAPES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")
_COMPLAINT = re.compile(r"error|fatal|panic|exception", re.IGNORECASE)


@dataclass(frozen=True)
class Budget:
    """The limits of one job, counted from when it was made and shared by all its processes."""

    label: str
    limits: Limits = field(default_factory=Limits)
    started: float = field(default_factory=time.monotonic)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def check(self) -> None:
        if self.elapsed > self.limits.seconds:
            raise IndexerError(f"{self.label} was stopped after {self.limits.seconds:g} seconds.")

    def out_of_memory(self) -> IndexerError:
        megabytes = self.limits.memory_bytes >> 20
        return IndexerError(f"{self.label} needed more than {megabytes:,} MB of memory.")


@dataclass(frozen=True)
class Exit:
    """How a program ended, with the last lines of its output."""

    status: int
    lines: tuple[str, ...]

    def summary(self) -> str:
        ending = f"signal {-self.status}" if self.status < 0 else f"exit status {self.status}"
        said = [line for line in self.lines if _COMPLAINT.search(line)][:3] or self.lines[-3:]
        return ": ".join(filter(None, (ending, " ".join(line[:300] for line in said))))


def search_path() -> str:
    """PATH without the entries through which a repository could supply a program."""
    folders = (Path(folder) for folder in os.get_exec_path())
    return os.pathsep.join(
        str(folder)
        for folder in folders
        if folder.is_absolute() and "node_modules" not in folder.parts
    )


def find_program(name: str) -> str | None:
    return shutil.which(name, path=search_path())


def execute(
    command: Sequence[str | Path],
    folder: Path,
    environment: Mapping[str, str],
    budget: Budget,
    on_line: Callable[[str], bool | None] = lambda _: None,
) -> Exit:
    """Run `command` in `folder`, until it ends, the budget runs out or `on_line` returns True."""
    budget.check()
    lines: deque[str] = deque(maxlen=_KEPT_LINES)
    # A file, not a pipe: Node drops what it has yet to write to a pipe when it exits.
    with (
        TemporaryFile() as log,
        subprocess.Popen(
            ["/bin/sh", "-c", _WATCHED, "sh", *command],
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process,
    ):
        try:
            for raw in _follow(process, log.fileno(), budget):
                if line := _ESCAPES.sub("", raw.decode(errors="replace")).strip():
                    lines.append(line)
                    if on_line(line):
                        return Exit(-signal.SIGKILL, tuple(lines))
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    return Exit(process.returncode, tuple(lines))


def _follow(process: subprocess.Popen[bytes], log: int, budget: Budget) -> Iterator[bytes]:
    """The lines of a process's log as they are written. A very long line comes in pieces."""
    offset = 0
    unfinished = b""
    measured = time.monotonic()
    while True:
        running = process.poll() is None
        size = os.fstat(log).st_size
        while offset < size and (chunk := os.pread(log, _CHUNK_BYTES, offset)):
            offset += len(chunk)
            *whole, unfinished = (unfinished + chunk).split(b"\n")
            yield from whole
            if len(unfinished) > _CHUNK_BYTES:
                yield unfinished
                unfinished = b""
            budget.check()
        if not running:
            yield unfinished
            return
        budget.check()
        if time.monotonic() - measured > _MEMORY_POLL_SECONDS:
            _check_memory(process.pid, budget)
            measured = time.monotonic()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)


def _check_memory(pid: int, budget: Budget) -> None:
    # Resident memory is polled, because Node, Go and the JVM reserve far more address space than
    # they use and fail under RLIMIT_AS.
    resident = 0
    with suppress(psutil.Error):
        leader = psutil.Process(pid)
        for member in (leader, *leader.children(recursive=True)):
            with suppress(psutil.Error):
                resident += member.memory_info().rss
    if resident > budget.limits.memory_bytes:
        raise budget.out_of_memory()
