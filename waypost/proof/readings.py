"""Looks for patterns in bytes that have no one right decoding.

A binary file can hold strings in several encodings at once, so each is tried on all of it. The
text engine does the matching: a pattern means here exactly what it means in the index.
"""

import re
from codecs import getincrementaldecoder
from collections.abc import Collection, Iterator
from io import StringIO
from itertools import accumulate
from typing import NamedTuple

from trigram.pattern import Pattern
from trigram.query import Content, Line, Or, Row
from trigram.search import Layer, Scope, Stop, stream
from waypost.corpus.decoding import WIDE_MARKS, decode
from waypost.corpus.files import EMPTY_KEY, is_binary
from waypost.planner.snapshot import table_in_memory

# Small enough that matching one, which holds the GIL, keeps no other query waiting.
_PIECE_BYTES = 1 << 20
_LOWER_CASE = bytes(range(256)).lower()


class RawLine(Line, kw_only=True, omit_defaults=True):
    found_in: str  # such as "bytes as utf-16-le"; lines and columns count in that decoding


class Reading(NamedTuple):
    encoding: str
    skipped: int = 0  # a string in a binary file may start at an odd byte

    @property
    def is_wide(self) -> bool:
        return self.encoding.startswith("utf-16")


class Piece(NamedTuple):
    """Whole lines of one reading."""

    reading: Reading
    text: str
    lines_before: int
    start: int  # in the bytes; kept only for UTF-16


_WIDE = [Reading(name, skipped) for skipped in (0, 1) for name in ("utf-16-le", "utf-16-be")]


def patterns_in(raw: bytes, patterns: Collection[Pattern], stop: Stop) -> set[Pattern]:
    """Raises TimeoutError, as does `lines_in`."""
    found: set[Pattern] = set()
    patterns = [each for each in patterns if _may_hold(raw, each, stop)]
    for _, text in _pieces(raw, patterns, stop) if patterns else ():
        found.update(
            [each for each in patterns if each not in found and each.program.matches(text)]
        )
        if len(found) == len(patterns):
            break
    return found


def lines_in(raw: bytes, patterns: Collection[Pattern], what: str, stop: Stop) -> Iterator[RawLine]:
    """What several readings agree on is listed once."""
    narrow_lines: set[int] = set()
    wide_starts: set[int] = set()
    for piece, text in _pieces(raw, patterns, stop):
        if not any(each.program.matches(text) for each in patterns):
            continue
        reading = piece.reading
        sources = list(StringIO(piece.text, newline="")) if reading.is_wide else []
        starts = list(accumulate(map(_wide_size, sources), initial=piece.start))
        for line in _matching(text, patterns, stop):
            number = piece.lines_before + line.line
            if reading.is_wide:
                # Read one byte later in the other byte order, ASCII is the same text again.
                source, start = sources[line.line - 1], starts[line.line - 1]
                here = {start + _wide_size(source[: span.column - 1]) for span in line.spans}
                here = here or {start}
                known = all(at - 1 in wide_starts or at + 1 in wide_starts for at in here)
                wide_starts |= here
            else:
                known = number in narrow_lines
                narrow_lines.add(number)
            if not known:
                shape = number, line.text, line.spans, line.offset, line.cut
                yield RawLine(*shape, found_in=f"{what} as {reading.encoding}")


def _may_hold(raw: bytes, pattern: Pattern, stop: Stop) -> bool:
    """Decoding noise is slow. Without its NULs, an ASCII key is the same bytes in every reading."""
    source = pattern.source
    if not (pattern.is_literal and source.isascii() and source.isprintable()):
        return True
    # Ignoring case, k and s also match the Kelvin sign and the long s, which are other bytes.
    parts = [source.lower()] if pattern.case_sensitive else re.split("[ks]", source.lower())
    needle = max(parts, key=len).encode()
    for start in range(0, len(raw), _PIECE_BYTES):
        if stop.is_set():
            raise TimeoutError
        piece = raw[start : start + _PIECE_BYTES + 2 * len(needle)]
        if needle in piece.translate(_LOWER_CASE, b"\0"):
            return True
    return False


def _pieces(raw: bytes, patterns: Collection[Pattern], stop: Stop) -> Iterator[tuple[Piece, bytes]]:
    """Each with its text as the engine takes it."""
    own = "utf-8" if is_binary(raw) else decode(raw).encoding  # as the index would read it
    readings = [Reading(name) for name in dict.fromkeys((own, "utf-8")) if "utf-16" not in name]
    if not all(each.is_literal and each.source.isascii() for each in patterns):
        readings.append(Reading("latin-1"))
    whole = any(each.program.spans_lines for each in patterns)
    # UTF-16 has a NUL in every ASCII character, the line feed included.
    for reading in readings + _WIDE * (0 in raw or raw.startswith(WIDE_MARKS)):
        if not reading.skipped and raw.startswith(
            mark := "\ufeff".encode(reading.encoding, "ignore")
        ):
            reading = reading._replace(skipped=len(mark))
        lines, start = 0, reading.skipped
        for decoded in _decoded(raw, reading, stop, whole=whole):
            text = decoded.encode().replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield Piece(reading, decoded, lines, start), text
            lines += text.count(b"\n")
            start += _wide_size(decoded) if reading.is_wide else 0


def _decoded(raw: bytes, reading: Reading, stop: Stop, *, whole: bool) -> Iterator[str]:
    decoder = getincrementaldecoder(reading.encoding)("replace")
    waiting: list[str] = []
    for start in range(reading.skipped, len(raw), _PIECE_BYTES):
        if stop.is_set():
            raise TimeoutError
        end = start + _PIECE_BYTES
        text = decoder.decode(raw[start:end], end >= len(raw))
        if cut := 0 if whole or end >= len(raw) else text.rfind("\n") + 1:
            yield "".join((*waiting, text[:cut]))
            waiting.clear()
        waiting.append(text[cut:])
    if rest := "".join(waiting):
        waiting.clear()
        yield rest


def _wide_size(text: str) -> int:
    return len(text.encode("utf-16-le"))


def _matching(text: bytes, patterns: Collection[Pattern], stop: Stop) -> Iterator[Line]:
    table = table_in_memory([Row("piece", EMPTY_KEY, "", 0, 0)], {EMPTY_KEY: text})
    scope = Scope([Layer(table, 0, 0, 0)])
    for _, lines in stream(scope, Or(tuple(map(Content, patterns))), stop=stop):
        yield from lines
