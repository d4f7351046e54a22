"""Turns users' bytes into UTF-8. What is UTF-8 stays as it is, and chardet names the rest."""

import codecs
import re

WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)  # UTF-32-LE's too

# Each further choice takes accented names away from cp1252. None has other signs in the place of
# ASCII, as EBCDIC and shift_jis_2004 have, so a wrong guess spares the code itself.
_ENCODINGS = (
    *("utf-16", "utf-32", "cp932", "euc-jp", "gb18030", "big5", "cp949", "cp874", "koi8-r"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
)
_NAMES_IN_PATCH = re.compile(rb"^((?:diff |rename |copy |--- .*\n\+\+\+ ).*)", re.MULTILINE)


def is_utf8(raw: bytes) -> bool:
    try:
        return raw.isascii() or bool(raw.decode())
    except UnicodeDecodeError:
        return False


def encoding_of(raw: bytes) -> str:
    """chardet is shown only the lines in doubt: among ASCII code it overlooks a few comments."""
    if is_utf8(raw):
        return "utf-8"

    import chardet

    doubtful = b"".join(line for line in _lines(raw) if not is_utf8(line))
    guess = chardet.detect(doubtful, include_encodings=_ENCODINGS, compat_names=False)
    return guess["encoding"] or "cp1252"


def in_utf8(raw: bytes) -> bytes:
    """Without a BOM. It goes by lines, so that one stray byte does not garble a whole file."""
    raw = raw.removeprefix(codecs.BOM_UTF8)
    if (encoding := encoding_of(raw)) == "utf-8":
        return raw
    return b"".join(
        line if is_utf8(line) else line.decode(encoding, "replace").encode() for line in _lines(raw)
    )


def decoded(raw: bytes) -> str:
    return in_utf8(raw).decode()


def patch_in_utf8(raw: bytes) -> bytes:
    """Each file in a patch has an encoding of its own. Its name is bytes, and stays so."""
    parts = [raw] if raw.startswith(WIDE_MARKS) else _NAMES_IN_PATCH.split(raw)
    parts[::2] = map(in_utf8, parts[::2])
    return b"".join(parts)


def _lines(raw: bytes) -> list[bytes]:
    return [raw] if raw.startswith(WIDE_MARKS) else raw.splitlines(keepends=True)
