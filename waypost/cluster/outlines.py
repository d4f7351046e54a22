"""Families as the planner needs them, without their content or postings.

An outline is a sparse copy of a segment. The planner reads rows, keys and sizes from it as from
the whole file. A text that is not there yet fails its checksum, and is then fetched into its hole.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from trigram.errors import CorruptIndex
from trigram.extents import FOOTER_BYTES, PAGE, outline_extents, text_extent
from trigram.query import Line
from trigram.rows import MAGIC, Table
from trigram.sealed import Sealed
from trigram.segment import Segment
from waypost.cluster.copies import Copies, key_of, together
from waypost.corpus.data import DAMAGE, Family

T = TypeVar("T")

# Neighbouring files are often read together, and a request costs more than this many bytes do.
_STRETCH = 16 * PAGE


class Outlined(Family):
    """Mapped when first read, since a job that runs an indexer reads few of the families."""

    name: str  # of its manifest
    _copies: Copies
    _paths: dict[str, Path]

    def __init__(self, copies: Copies, id: str, name: str) -> None:
        manifest = copies.data.manifest(id, name)
        vars(self).update(id=id, folder=copies.folder(id), manifest=manifest, name=name)
        vars(self).update(_copies=copies, _paths={})

    def prepare(self) -> None:
        with suppress(*DAMAGE):  # whoever reads this family is told
            self._copies.fetch(self.id, self.manifest.table)
            for name in self.manifest.segments:
                self._outline(name)

    @cached_property
    def segments(self) -> dict[str, Segment]:
        self._paths.update((name, self._outline(name)) for name in self.manifest.segments)
        return {name: Segment.open(path) for name, path in self._paths.items()}

    @cached_property
    def table(self) -> Table:
        path = self._copies.fetch(self.id, self.manifest.table)
        return _FetchingTable(path, list(self.segments.values()), self._filler())

    def _outline(self, name: str) -> Path:
        data, storage, key = self._copies.data, self._copies.storage, key_of(self.id, name)
        path = data.root / "outlines" / self.id / name
        if not path.exists():
            with self._copies.arriving(path) as file:
                if (size := storage.size(key)) < FOOTER_BYTES:
                    raise CorruptIndex(f"{storage.url}/{key} is cut short")
                footer = storage.read(key, size - FOOTER_BYTES, size)
                for extent in filter(None, outline_extents(footer, size)):
                    file.seek(extent.start)
                    file.write(storage.read(key, extent.start, extent.stop))
        return path

    def _filler(self) -> Callable[[bytes], None]:
        # Holding no reference to the family lets its files be unmapped as soon as it is replaced.
        segments = [(self._paths[name], segment) for name, segment in self.segments.items()]
        return partial(_fill, self._copies, segments)


def _fill(copies: Copies, segments: Sequence[tuple[Path, Segment]], key: bytes) -> None:
    for path, segment in segments:
        if (index := segment.find(key)) is not None:
            segment.text_size(index)  # checks the records that the extent is read from
            with copies.fetching():
                start, end = text_extent(path, index)
                start, end = start // _STRETCH * _STRETCH, (end // _STRETCH + 1) * _STRETCH
                content = copies.storage.read(key_of(path.parent.name, path.name), start, end)
                with path.open("r+b") as file:
                    file.seek(start)
                    file.write(content)


class _FetchingTable(Table):
    def __init__(self, path: Path, segments: list[Segment], fill: Callable[[bytes], None]) -> None:
        super().__init__(Sealed(path, MAGIC), segments)
        self._fill = fill

    def text(self, number: int) -> bytes:
        return self._filled(number, partial(super().text, number))

    def marked(self, number: int, spans: Iterable[tuple[int, int, int]]) -> list[Line]:
        return self._filled(number, partial(super().marked, number, list(spans)))

    def _filled(self, number: int, read: Callable[[], T]) -> T:
        try:
            return read()
        except CorruptIndex:
            self._fill(self.row(number).key)
            return read()

    def lacks(self, number: int) -> bool:
        try:
            super().marked(number, ())
        except CorruptIndex:
            return True
        return False


def fetch_texts(files: Iterable[tuple[Table, int]]) -> None:
    """Fetches at once what would otherwise be fetched one by one."""
    absent = [(at, row) for at, row in files if isinstance(at, _FetchingTable) and at.lacks(row)]
    if len(absent) > 1:
        together(lambda file: file[0].marked(file[1], ()), absent)
