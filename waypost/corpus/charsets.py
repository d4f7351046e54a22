"""The library that decodes files, held to the encodings that source code is saved in."""

from logging import getLogger

from bs4 import UnicodeDammit

# From the name that the detector or an XML declaration gives, to the widest codec that reads it.
# None of them changes ASCII. Those left out, such as Big5 and ISO-8859-2, would too often be taken
# for a name with an accent in Windows-1252.
_CODECS = {
    **{f"windows-{page}": f"cp{page}" for page in range(1250, 1257)},
    **{name: name for name in ("utf-8", "euc-jp", "gb18030", "koi8-r")},
    **{f"iso-8859-{part}": f"iso8859-{part}" for part in (5, 7, 8, 15)},
    **dict.fromkeys(("euc-kr", "uhc"), "cp949"),
    **dict.fromkeys(("gbk", "gb2312"), "gb18030"),
    "iso-8859-1": "cp1252",
    "iso-8859-9": "cp1254",
    "shift_jis": "cp932",
    "tis-620": "cp874",
}

getLogger(UnicodeDammit.__module__).disabled = True  # its warning names no file


class Reading(UnicodeDammit):
    def find_codec(self, charset: str) -> str | None:
        by_mark = charset == self.detector.sniffed_encoding
        return charset if by_mark else _CODECS.get(charset.lower())
