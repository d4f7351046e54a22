"""Where things lie in a segment's file, for a reader that holds only parts of it.

Keys and sizes need only the file's outline: all from its blocks to its end, but the marks. A text
also needs its own stretch of the content. Pages are checksummed, so reading an absent part fails.
sealed.pyx and texts.pyx describe the format.
"""

import os
import struct
from pathlib import Path

from trigram.sealed import FOOTER_BYTES, section_extents
from trigram.sealed import PAGE_BYTES as PAGE

__all__ = ["FOOTER_BYTES", "PAGE", "outline_extents", "text_extent"]

_BLOCKS, _TEXTS, _MARKS = 3, 4, 7
_BLOCK = struct.Struct("<QII")
_TEXT = struct.Struct("<II")


def outline_extents(footer: bytes, size: int) -> tuple[range, range]:
    """In whole pages, of a file of this size: what comes before the marks, and what comes after."""
    sections = section_extents(footer)
    marks = sections[_MARKS]
    first, after = sections[_BLOCKS].start // PAGE * PAGE, marks.stop // PAGE * PAGE
    return (
        range(first, min(marks.start // PAGE * PAGE + PAGE, after, size)),
        range(min(after, size - FOOTER_BYTES), size),
    )


def text_extent(path: Path, index: int) -> tuple[int, int]:
    """The start and end of a text in a file that has at least its outline."""
    with path.open("rb", buffering=0) as file:
        file.seek(-FOOTER_BYTES, os.SEEK_END)
        sections = section_extents(file.read())

        def first_field(record: struct.Struct, section: int, number: int) -> int:
            file.seek(sections[section].start + number * record.size)
            return int(record.unpack(file.read(record.size))[0])

        def start(text: int) -> int:
            return first_field(_BLOCK, _BLOCKS, first_field(_TEXT, _TEXTS, text))

        return start(index), start(index + 1)
