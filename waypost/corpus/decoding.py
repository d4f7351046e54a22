"""Turns users' bytes into text."""

import codecs
import re
from typing import NamedTuple

WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)  # UTF-32-LE's too

_NAMES_IN_PATCH = re.compile(rb"^((?:diff |rename |copy |--- .*\n\+\+\+ ).*)", re.MULTILINE)


class Decoded(NamedTuple):
    text: str  # without a BOM
    encoding: str
    guessed: bool  # neither valid UTF-8 nor what its BOM says


def decode(raw: bytes) -> Decoded:
    if raw.isascii():  # nothing to decode, and the library is slow to import
        return Decoded(raw.decode(), "utf-8", False)

    from waypost.corpus.charsets import Reading

    read = Reading(raw, user_encodings=["utf-8"])
    encoding = read.original_encoding or "utf-8"
    sure = encoding.startswith("utf-") and not read.contains_replacement_characters
    return Decoded(read.unicode_markup or "", encoding, not sure)


def patch_in_utf8(raw: bytes) -> bytes:
    """Each file in a patch has an encoding of its own. Its name is bytes, and stays so."""
    parts = [raw] if raw.startswith(WIDE_MARKS) else _NAMES_IN_PATCH.split(raw)
    parts[::2] = (decode(part).text.encode() for part in parts[::2])
    return b"".join(parts)
