"""Turns users' bytes into text."""

import codecs
import re
from typing import NamedTuple

WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)  # UTF-32-LE's too

# Each is rare in source code, and would often be taken for a name with an accent in Windows-1252.
_UNLIKELY = (
    *("big5", "johab", "viscii", "cp737", "ibm852", "ibm855", "ibm862", "ibm865", "windows-1257"),
    *("windows-1258", "maccentraleurope", "mac-cyrillic"),
    *(f"iso-8859-{part}" for part in (2, 3, 4, 10, 13, 16)),
)
_NAMES_IN_PATCH = re.compile(rb"^((?:diff |rename |copy |--- .*\n\+\+\+ ).*)", re.MULTILINE)


class Decoded(NamedTuple):
    text: str  # without a BOM
    encoding: str
    guessed: bool  # neither valid UTF-8 nor what its BOM says


def decode(raw: bytes) -> Decoded:
    if raw.isascii():  # nothing to decode, and the library is slow to import
        return Decoded(raw.decode(), "utf-8", False)

    from logging import getLogger

    from bs4 import UnicodeDammit

    getLogger(UnicodeDammit.__module__).disabled = True  # its warning names no file
    read = UnicodeDammit(raw, user_encodings=["utf-8"], exclude_encodings=_UNLIKELY)
    encoding = read.original_encoding or "utf-8"
    sure = encoding.startswith("utf-") and not read.contains_replacement_characters
    return Decoded(read.unicode_markup or "", encoding, not sure)


def patch_in_utf8(raw: bytes) -> bytes:
    """Each file in a patch has an encoding of its own. Its name is bytes, and stays so."""
    parts = [raw] if raw.startswith(WIDE_MARKS) else _NAMES_IN_PATCH.split(raw)
    parts[::2] = (decode(part).text.encode() for part in parts[::2])
    return b"".join(parts)
