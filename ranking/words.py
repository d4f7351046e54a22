"""Splits code and questions into words: `parseHTTPDate` and `parse_http_date` hold the same three.

A word is known by its key, which is its first eight bytes in lower case. That lets megabytes be
split and compared as arrays, at query time, and it costs little: longer words that start alike
are nearly always forms of one word.
"""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from snowballstemmer.english_stemmer import EnglishStemmer  # type: ignore[import-untyped]

Keys = NDArray[np.uint64]

_KEY_BYTES = 8
_WORD = re.compile(r"[A-Z]+(?![a-z\x80-\U0010ffff])|[A-Z]?[a-z\x80-\U0010ffff]+|[0-9]+")
_OTHER, _LOWER, _UPPER, _DIGIT = range(4)
_CLASSES = bytes(
    _LOWER
    if byte > 127
    else chr(byte).islower() + 2 * chr(byte).isupper() + 3 * chr(byte).isdigit()
    for byte in range(256)
)
_MASKS = np.array([256**size - 1 for size in range(_KEY_BYTES + 1)], np.uint64)
_ENDINGS = ("", "e", "s", "es", "ed", "ing", "y", "ies", "ied", "ly", "al", "ion", "ation", "able")
# The stemmer keeps `parser` and `parse` apart, which code does not.
_DOERS = ("er", "ers", "or")
_SHORTEST_DOING = 4


class Words(NamedTuple):
    keys: Keys
    lines: NDArray[np.int32]  # counted from 0


def split(text: str) -> list[str]:
    return _WORD.findall(text)


def key_of(word: str) -> int:
    return int.from_bytes(word.encode().lower()[:_KEY_BYTES], "little")


def words_in(text: bytes) -> Words:
    """The keys of `split(text)`, some fifty times faster."""
    classes = np.frombuffer(b"\0" + text.translate(_CLASSES) + b"\0\0", np.uint8)
    before, here, after = classes[:-2], classes[1:-1], classes[2:]
    capitalised = (here == _UPPER) & (after == _LOWER)
    goes_on = (before == _UPPER) & (here == _LOWER)
    edges = np.flatnonzero((before != here) & ~goes_on | capitalised)
    is_word = here[edges[:-1]] != _OTHER
    starts, ends = edges[:-1][is_word], edges[1:][is_word]
    padded = text.lower() + bytes(_KEY_BYTES)
    from_each_byte = np.ndarray(len(text), "<u8", padded, strides=(1,))
    keys = from_each_byte[starts] & _MASKS[np.minimum(ends - starts, _KEY_BYTES)]
    line_ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    return Words(keys, np.searchsorted(line_ends, starts).astype(np.int32))


def looked_up(known: dict[int, int], keys: Keys) -> NDArray[np.intp]:
    """The value of each key, or -1. Few are known, so a table of hashes rules out the rest."""
    values = np.full(len(keys), -1)
    maybe = np.zeros(1 << 16, bool)
    maybe[_hashed(np.array(list(known), np.uint64))] = True
    at = np.flatnonzero(maybe[_hashed(keys)])
    values[at] = [known.get(key, -1) for key in keys[at].tolist()]
    return values


def _hashed(keys: Keys) -> NDArray[np.int64]:
    return (keys * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(48)).view(np.int64)


def shared_start(words: Collection[str]) -> str:
    columns = takewhile(lambda letters: len(set(letters)) == 1, zip(*words, strict=False))
    return "".join(letters[0] for letters in columns)


@lru_cache(maxsize=10_000)
def forms(word: str) -> frozenset[str]:
    """A word with its inflections. Only questions are stemmed: there are far fewer of them."""
    word = word.lower() if word.isascii() else word
    if not (word.isascii() and word.isalpha()) or len(word) < 3:
        return frozenset((word,))
    stemmer = EnglishStemmer()  # it has state, so threads cannot share one
    stem = stemmer.stemWord(word)
    root = shared_start((stem, word))
    roots = {root, root.rstrip("iey") or root, root + root[-1]}
    guesses = {each + ending for each in roots for ending in _ENDINGS}
    found = {word, *(guess for guess in guesses if stemmer.stemWord(guess) == stem)}
    if len(root) >= _SHORTEST_DOING:
        found.update(root.removesuffix("e") + ending for ending in _DOERS)
    return frozenset(found)
