"""Segments: unique texts with their postings. texts.pyx describes the format and reads it."""

from collections import deque
from collections.abc import Iterable
from typing import TYPE_CHECKING, BinaryIO

from trigram.marks import mark_section
from trigram.pool import cores
from trigram.postings import Layout, Run, Workbench, merge, write_postings
from trigram.sealed import Sealer
from trigram.texts import MAGIC, Segment

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

__all__ = ["SEGMENT_BYTES", "Segment", "SegmentWriter"]

# Postings wait in memory until the end: about 0.5 bytes for a byte of code, 2 for random text.
SEGMENT_BYTES = 256 << 20
# Smaller blocks mean less text to verify and more postings to store.
BLOCK_BYTES = 4096
RUN_BYTES = 4 << 20
# One caller cannot feed more threads than this.
MOST_THREADS = 8
TRIGRAMS = 1 << 24
MERGE_STEP = 1 << 17


class TextWriter:
    """Writes the text sections of a sealed file, inverting them on background threads."""

    def __init__(self, sealer: Sealer, block_bytes: int) -> None:
        self.size = 0
        self._sealer = sealer
        self._layout = Layout(block_bytes)
        self._waiting: list[bytes] = []
        self._waiting_size = 0
        self._runs: list[Run] = []
        self._benches: deque[Workbench] = deque()
        self._threads: ThreadPoolExecutor | None = None
        self._inverting: deque[Future[None]] = deque()

    def add(self, key: bytes, text: bytes) -> int:
        """Store a text under a 20-byte key, and return its index."""
        large = len(text) >= RUN_BYTES
        if large or self._waiting_size >= RUN_BYTES:
            self._flush()
        newline = self._layout.add(key, text)
        self.size += len(text)
        if large:  # not worth copying
            self._store(text)
            self._sealer.write(newline)
        else:
            self._waiting += text, newline
            self._waiting_size += len(text)
        return self._layout.text_count - 1

    def finish(self) -> None:
        self._flush()
        self._sealer.end_section()
        while self._inverting:
            self._inverting.popleft().result()
        self._benches.clear()
        write_postings(self._sealer, self._merged())
        if self._threads:
            self._threads.shutdown()
        marks = [(run.first_block, run.marks) for run in self._runs]
        self._runs.clear()
        for section in self._layout.sections():
            self._sealer.end_section(section)
        self._sealer.end_section(mark_section(marks, self._layout.block_count, self.size))

    def _flush(self) -> None:
        self._store(b"".join(self._waiting))
        self._waiting.clear()
        self._waiting_size = 0

    def _store(self, content: bytes) -> None:
        threads = min(cores(), MOST_THREADS)
        if not self._threads and self.size >= RUN_BYTES:
            from concurrent.futures import ThreadPoolExecutor  # slow to import, for a search

            self._threads = ThreadPoolExecutor(threads, "trigram")
        for run in self._layout.runs(content, 2 * RUN_BYTES):
            self._runs.append(run)
            if not self._threads:
                self._invert(run)
                continue
            self._inverting.append(self._threads.submit(self._invert, run))
            if len(self._inverting) > 2 * threads:
                self._inverting.popleft().result()
        self._sealer.write(content)

    def _invert(self, run: Run) -> None:
        try:
            bench = self._benches.pop()
        except IndexError:
            bench = Workbench()
        run.invert(bench)
        self._benches.append(bench)

    def _merged(self) -> Iterable[tuple[bytes, bytes]]:
        runs, blocks = self._runs, self._layout.block_count
        if not self._threads:
            return [merge(runs, blocks, 0, TRIGRAMS)]
        return self._threads.map(
            lambda low: merge(runs, blocks, low, low + MERGE_STEP), range(0, TRIGRAMS, MERGE_STEP)
        )


class SegmentWriter(TextWriter):
    """Streams a segment to `out`. Texts are valid UTF-8, and no key is added twice."""

    def __init__(self, out: BinaryIO) -> None:
        super().__init__(Sealer(out, MAGIC), BLOCK_BYTES)

    def finish(self) -> None:
        super().finish()
        self._sealer.seal()
