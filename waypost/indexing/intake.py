"""Adds texts to a family's segments, each once."""

from collections.abc import Mapping
from contextlib import ExitStack
from types import TracebackType
from typing import Self

from trigram.segment import SEGMENT_BYTES, Segment, SegmentWriter
from trigram.table import Table
from waypost.corpus.files import GUESSED, RECODED, flags_in_text, key_of
from waypost.indexing.publish import FamilyEdit


class Intake:
    """New texts can be read back, and appear in `segments`, once the `with` block has ended."""

    def __init__(
        self, edit: FamilyEdit, segments: Mapping[str, Segment], table: Table | None = None
    ) -> None:
        """`table` has the rows that use the `segments` so far."""
        self._table = table
        self.segments = dict(segments)
        self._edit = edit
        self._earlier = list(segments.values())
        self._added: dict[bytes, int] = {}  # each key's flags, to save reading its text again
        self._file = ExitStack()
        self._open: tuple[str, SegmentWriter] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        with self._file:
            if error is None:
                self._finish()

    def __contains__(self, key: bytes) -> bool:
        return key in self._added or any(each.find(key) is not None for each in self._earlier)

    def add(self, key: bytes, text: bytes, recoding: int = 0) -> None:
        if self._open and self._open[1].size + len(text) > SEGMENT_BYTES:
            self._finish()
        if not self._open:
            name, file = self._file.enter_context(self._edit.create(".segment"))
            self._open = name, SegmentWriter(file)
        self._open[1].add(key, text)
        self._added[key] = flags_in_text(key, text) | recoding

    def text(self, key: bytes) -> bytes:
        for segment in self.segments.values():
            if (number := segment.find(key)) is not None:
                return segment.text(number)
        raise KeyError(key)

    def flags(self, key: bytes) -> int:
        if key in self._added:
            return self._added[key]
        text = self.text(key)
        return flags_in_text(key, text) | self._recoding(key, text)

    def _recoding(self, key: bytes, text: bytes) -> int:
        """A stored text does not tell how it was decoded, but a row that has it does."""
        if text.isascii() or key_of(text) == key:
            return 0
        if self._table and (rows := self._table.holders(key)):
            return self._table.row(rows[0][1]).flags & (RECODED | GUESSED)
        return RECODED | GUESSED  # or only its line ends were changed

    def _finish(self) -> None:
        if self._open:
            (name, writer), self._open = self._open, None
            writer.finish()
            self._file.close()
            self._edit.sync_soon(name)
            self.segments[name] = Segment.open(self._edit.folder / name)
