"""Divides a file into functions and the stretches between them, and counts the words of each."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ranking.words import Keys, words_in
from symbols.model import Evidence, OutlineEntry, Symbol, unnumbered
from symbols.syntax.model import Kind
from waypost.planner.recent import Recent
from waypost.planner.snapshot import File, Snapshot
from waypost.planner.view import View

FUNCTIONS = frozenset((Kind.FUNCTION, Kind.METHOD, Kind.CONSTRUCTOR, Kind.PROPERTY))
# What is known of a chunk besides its text: its name, class and path, signature and summary.
LABELS = NAME, PLACE, SUMMARY = range(3)

_LONGEST_STRETCH = 50
_LONGEST_WITH_INNER = 200  # a longer function with others inside is a module in disguise
_SUMMARY_CHARACTERS = 200
_MEMBERS = (Kind.FIELD, Kind.ENUM_MEMBER)
_COMMENT = re.compile(rb"\s*(?://|/?\*|#[ :\[]|#$|@)")


@dataclass(frozen=True, slots=True)
class Chunk:
    first_line: int
    last_line: int
    symbol: str = ""  # within its file: `Client.send`
    kind: str = ""
    evidence: Evidence | None = None
    line: int = 0  # where its name is written
    inner: frozenset[str] = frozenset()  # the names defined in it, its own included

    @property
    def name(self) -> str:
        return self.symbol.rpartition(".")[2]


@dataclass(frozen=True)
class Divided:
    chunks: list[Chunk]
    keys: Keys
    lines: NDArray[np.int32]  # of each key, from 0
    owners: NDArray[np.int32]  # the chunk of each key
    label_keys: Keys
    label_owners: NDArray[np.int32]  # the chunk's number times `len(LABELS)`, plus the label's


_DIVIDED: Recent[Hashable, Divided] = Recent(300)


def divided(view: View, snapshot: Snapshot, file: File) -> Divided:
    row = file.row
    key = row.key, row.path, tuple(snapshot.runs)  # all that an outline depends on
    if known := _DIVIDED.get(key):
        return known
    outline = view.navigator([snapshot]).outline(snapshot, row.path)
    text = file.text
    pieces = list(_pieces(outline, text.split(b"\n")))
    place = row.path.rpartition(".")[0]
    labels = words_in("\n".join(_labels(*piece, place) for piece in pieces).encode())
    words = words_in(text)
    starts = np.array([chunk.first_line - 1 for chunk, _ in pieces], np.int32)
    owners = np.searchsorted(starts, words.lines, "right").astype(np.int32) - 1
    made = Divided([chunk for chunk, _ in pieces], *words, owners, *labels)
    return _DIVIDED.keep(key, made)


def with_comments(lines: Sequence[bytes], first_line: int, floor: int = 0) -> int:
    """Where a definition starts, counting the comments above it that come after line `floor`."""
    while first_line - 1 > floor and _COMMENT.match(lines[first_line - 2]):
        first_line -= 1
    return first_line


def _labels(chunk: Chunk, symbol: Symbol | None, place: str) -> str:
    summary = ""
    if symbol and chunk.line:
        summary = f"{symbol.signature} {symbol.documentation[:_SUMMARY_CHARACTERS]}"
    owner, name = chunk.symbol.rpartition(".")[::2] if chunk.line else (chunk.symbol, "")
    return "\n".join(each.replace("\n", " ") for each in (name, f"{owner} {place}", summary))


def _pieces(
    outline: list[OutlineEntry], lines: list[bytes]
) -> Iterator[tuple[Chunk, Symbol | None]]:
    """In order, and covering every line that is not blank."""
    symbols = sorted((e.symbol for e in outline), key=lambda s: (s.first_line, -s.last_line))
    cuts: dict[int, Symbol | None] = {1: None}  # what the lines from here on belong to
    whole: set[int] = set()
    around: list[Symbol] = []
    done = 0

    def close(before: int) -> None:
        while around and around[-1].last_line < before:
            ended = around.pop()
            cuts[ended.last_line + 1] = around[-1] if around else None

    for index, symbol in enumerate(symbols):
        is_function = symbol.kind in FUNCTIONS
        size = symbol.last_line - symbol.first_line
        if symbol.first_line <= done or not (is_function or (size and symbol.kind not in _MEMBERS)):
            continue
        close(symbol.first_line)
        first = with_comments(lines, symbol.first_line, max(done, next(reversed(cuts)) - 1))
        cuts[first] = symbol
        around.append(symbol)
        done = symbol.first_line
        if is_function and not (size > _LONGEST_WITH_INNER and _holds_functions(symbols, index)):
            whole.add(first)
            done = symbol.last_line
    close(len(lines) + 1)

    defined: dict[int, list[str]] = {}
    for symbol in symbols:
        defined.setdefault(symbol.span.line, []).append(symbol.name)
    for start, end in pairwise([*sorted(at for at in cuts if at <= len(lines)), len(lines) + 1]):
        step = end - start if start in whole else _LONGEST_STRETCH
        for first in range(start, end, step):
            filled = [at for at in range(first, min(first + step, end)) if lines[at - 1].strip()]
            if filled:
                inner = frozenset(name for at in filled for name in defined.get(at, ()))
                yield _chunk(filled[0], filled[-1], cuts[start], inner), cuts[start]


def _holds_functions(symbols: list[Symbol], index: int) -> bool:
    for later in range(index + 1, len(symbols)):
        if symbols[later].first_line > symbols[index].last_line:
            break
        if symbols[later].kind in FUNCTIONS:
            return True
    return False


def _chunk(first: int, last: int, symbol: Symbol | None, inner: frozenset[str]) -> Chunk:
    if symbol is None:
        return Chunk(first, last, inner=inner)
    line = symbol.span.line if first <= symbol.span.line <= last else 0
    return Chunk(first, last, local_name(symbol), symbol.kind, symbol.evidence, line, inner)


def local_name(symbol: Symbol) -> str:
    return unnumbered(symbol.anchor) or symbol.name
