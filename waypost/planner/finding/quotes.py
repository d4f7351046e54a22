"""Finds a question's own wording in code, as where an error message is printed.

Runs of three words survive strings that are broken over lines. They step over what may have been
filled in: numbers and quoted values in the message, and the letter of a `%s` in the code.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ranking.words import Keys, key_of, looked_up, split

_MOST_WORDS = 400
# Code that has this much of one line of the question is where that line was printed.
_MESSAGE_SHARE = 0.45
_MESSAGE_TOKENS = 4
_QUOTES = "\"'`"


@dataclass(frozen=True)
class Wording:
    """One line of a question."""

    tokens: int  # as spaces part them, so that one long name is never a message
    runs: list[tuple[int, range]]  # each run's key, and the numbers of the tokens that it spans

    def is_printed_by(self, held: set[int]) -> bool:
        covered = {number for run, numbers in self.runs if run in held for number in numbers}
        return len(covered) >= max(_MESSAGE_TOKENS, _MESSAGE_SHARE * self.tokens)


def wording_of(line: str) -> Wording:
    """What is in quotes may be a value or part of the message, so it is read both ways."""
    tokens = [token for token in line.split() if split(token)]
    words = [(at, word) for at, token in enumerate(tokens) for word in split(token)][:_MOST_WORDS]
    numbers = np.array([at for at, _ in words])
    keys = np.array([key_of(word) for _, word in words], np.uint64)
    is_value = np.array([token[0] in _QUOTES for token in tokens])[numbers]
    runs: list[tuple[int, range]] = []
    for kept in (_is_fixed(keys), _is_fixed(keys) & ~is_value):
        spans = map(range, numbers[kept], numbers[kept][2:] + 1)
        runs += zip(_runs(keys[kept]).tolist(), spans, strict=True)
    return Wording(len(tokens), runs)


def runs_in(keys: Keys, wordings: list[Wording]) -> Iterator[tuple[int, int]]:
    """Where in `keys` each run of the question starts, and which run it is."""
    places = np.flatnonzero(_is_fixed(keys))
    runs = _runs(keys[places])
    asked = {run: 0 for wording in wordings for run, _ in wording.runs}
    found = np.flatnonzero(looked_up(asked, runs) >= 0)
    return zip(places[found].tolist(), runs[found].tolist(), strict=True)


def _is_fixed(keys: Keys) -> NDArray[np.bool_]:
    """Neither one letter nor a number."""
    first = keys.astype(np.uint8)
    fixed: NDArray[np.bool_] = (keys > 0xFF) & ((first < ord("0")) | (first > ord("9")))
    return fixed


def _runs(keys: Keys) -> Keys:
    mixer = np.uint64(0x100000001B3)
    return (keys[:-2] * mixer + keys[1:-1]) * mixer + keys[2:]
