"""The queries that the search benchmarks time: listed in a file, or drawn from the corpus."""

import csv
import random
import re
from pathlib import Path
from typing import NamedTuple

_WORD = re.compile(r"[A-Za-z_]\w{2,}", re.ASCII)


class Query(NamedTuple):
    group: str
    pattern: str
    kind: str  # literal or regex
    case: str  # yes or no
    filter: str = ""  # dir:PATH or lang:python

    @property
    def regex(self) -> str:
        return self.pattern if self.kind == "regex" else escaped(self.pattern)

    @property
    def label(self) -> str:
        shown = f"/{self.pattern}/" if self.kind == "regex" else self.pattern
        return f"{shown[:48].expandtabs(1)} {self.filter}".strip() + (
            " (any case)" if self.case == "no" else ""
        )


def escaped(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def listed(path: Path) -> list[Query]:
    with path.open(newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [Query(**row) for row in rows]


def drawn(folder: Path, count: int, seed: int) -> list[Query]:
    """Words, phrases and regexes from random lines of random files. Half ignore case."""
    chance = random.Random(seed)
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not path.is_symlink() and ".git" not in path.parts
    )
    queries: list[Query] = []
    while len(queries) < count:
        raw = chance.choice(files).read_bytes()
        line = chance.choice(raw.splitlines() or [b""]).decode(errors="replace")[:200]
        words = list(_WORD.finditer(line))
        if b"\0" in raw or len(words) < 2 or not line.isascii():
            continue
        at = chance.randrange(len(words) - 1)
        first, second = words[at], words[at + 1]
        word = chance.choice(words)[0]
        group, pattern, kind = (
            ("word", word, "literal"),
            ("word", max((each[0] for each in words), key=len), "literal"),
            ("phrase", line[first.start() : second.end()], "literal"),
            ("word", word, "literal"),
            ("regex", chance.choice(_regexes(first[0], second[0])), "regex"),
        )[len(queries) % 5]
        queries.append(Query(group, pattern, kind, ("yes", "no")[len(queries) % 2]))
    return queries


def short(folder: Path, count: int, seed: int) -> list[Query]:
    """Three to eight characters from anywhere in a drawn word, no two alike. Half ignore case."""
    chance = random.Random(seed)
    words = [query.pattern for query in drawn(folder, 5 * count, seed) if query.group == "word"]
    pieces = []
    for word in words:
        size = min(chance.randint(3, 8), len(word))
        start = chance.randint(0, len(word) - size)
        pieces.append(word[start : start + size])
    return [
        Query("short", piece, "literal", ("yes", "no")[number % 2])
        for number, piece in enumerate(list(dict.fromkeys(pieces))[:count])
    ]


def _regexes(first: str, second: str) -> list[str]:
    return [f"{first}.*{second}", f"{first}|{second}", rf"\b{second}\b", rf"{first[:5]}[a-z_]*\("]
