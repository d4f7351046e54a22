"""Adds texts to a family's segments, each once."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from types import TracebackType
from typing import Self

from trigram.segment import SEGMENT_BYTES, Segment, SegmentWriter
from waypost.corpus.files import GUESSED, NO_CONTENT, RECODED, flags_in_text, key_of, read_text
from waypost.corpus.source import Entry, Source
from waypost.errors import SourceError
from waypost.indexing.publish import FamilyEdit


class Intake:
    """New texts can be read back, and appear in `segments`, once the `with` block has ended."""

    def __init__(self, edit: FamilyEdit, segments: Mapping[str, Segment]) -> None:
        self.segments = dict(segments)
        self._edit = edit
        self._earlier = list(segments.values())
        self._flags: dict[bytes, int] = {}  # by key, to save reading a text again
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
        return key in self._flags or any(each.find(key) is not None for each in self._earlier)

    def add(self, key: bytes, text: bytes, recoding: int = 0) -> None:
        if self._open and self._open[1].size + len(text) > SEGMENT_BYTES:
            self._finish()
        if not self._open:
            name, file = self._file.enter_context(self._edit.create(".segment"))
            self._open = name, SegmentWriter(file)
        self._open[1].add(key, text)
        self._flags[key] = flags_in_text(key, text) | recoding

    def text(self, key: bytes) -> bytes:
        for segment in self.segments.values():
            if (number := segment.find(key)) is not None:
                return segment.text(number)
        raise KeyError(key)

    def flags(self, entries: Sequence[Entry], source: Source) -> list[int]:
        """Where a stored text may have been decoded, only its file can tell how."""
        flags, unsure = self._flags, {}
        for entry in entries:
            if not entry.flags & NO_CONTENT and entry.key not in flags:
                flags[entry.key] = flags_in_text(entry.key, text := self.text(entry.key))
                if not (text.isascii() or key_of(text) == entry.key):
                    unsure[entry.key] = entry
        recodings = {}
        if unsure:
            with suppress(SourceError):
                read = zip(unsure, source.read(list(unsure.values())), strict=True)
                recodings = {key: read_text(raw)[1] for key, raw in read if raw is not None}
            source.rest()
        for key in unsure:
            flags[key] |= recodings.get(key, RECODED | GUESSED)
        return [each.flags if each.flags & NO_CONTENT else flags[each.key] for each in entries]

    def _finish(self) -> None:
        if self._open:
            (name, writer), self._open = self._open, None
            writer.finish()
            self._file.close()
            self._edit.sync_soon(name)
            self.segments[name] = Segment.open(self._edit.folder / name)
