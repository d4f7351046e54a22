"""Follow lines from the text that was indexed to the text as it is now.

A run keeps a hash of each line, because the old text may be gone after a force push.
"""

from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

# Matching can take quadratic time. Past this many lines between the first change and the last,
# only the lines before and after are carried.
MAX_COMPARED_LINES = 20_000

Hashes = NDArray[np.uint64]


def line_hashes(text: bytes) -> Hashes:
    return np.fromiter(map(xxh3_64_intdigest, text.split(b"\n")), dtype="<u8")


def carry_to(stored: bytes, text: bytes | None) -> list[int]:
    """As `carry`, from a run's hashes to a text, or to a file that is gone."""
    old = np.frombuffer(stored, dtype="<u8")
    moved: list[int] = carry(old, old[:0] if text is None else line_hashes(text)).tolist()
    return moved


def carry(old: Hashes, new: Hashes) -> NDArray[np.int32]:
    """For each old line number its new one, or 0 if the line was changed or removed."""
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    blocks = [(0, 0, head), (len(old) - tail, len(new) - tail, tail)]
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(before), len(after)) <= MAX_COMPARED_LINES:
        matched = SequenceMatcher(None, before.tolist(), after.tolist()).get_matching_blocks()
        blocks += [(head + was, head + now, size) for was, now, size in matched]
    moved = np.zeros(len(old) + 1, dtype=np.int32)
    for was, now, size in blocks:
        moved[was + 1 : was + size + 1] = np.arange(now + 1, now + size + 1)
    return moved


def _common_start(old: Hashes, new: Hashes) -> int:
    size = min(len(old), len(new))
    different = np.flatnonzero(old[:size] != new[:size])
    return int(different[0]) if len(different) else size
