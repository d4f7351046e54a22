"""Damaged files give the right answer or CorruptIndex. checked.sh runs this with bounds checks."""

import io
import os
import random
import struct
import time
from contextlib import suppress

import pytest

from trigram.errors import CorruptIndex
from trigram.pattern import Pattern
from trigram.query import Content, InPath, Or
from trigram.sealed import Sealer
from trigram.search import Layer, Scope, search, stream
from trigram.segment import Segment
from trigram.table import Table

ROUNDS = 600 * int(os.environ.get("WAYPOST_EFFORT", "1"))
FOOTER = struct.Struct("<26Q2Q2I8s")
FILES = {
    f"dir{n % 3}/file{n}.c": "".join(f"line {n * i} of é\u017f{i % 7}\n" for i in range(n * 2))
    for n in range(30)
}
PATTERNS = [
    Pattern.regex(source, case_sensitive=False)
    for source in ("line 12", "7", r"\bof.*3$", r"1\nline", "file[12]|s5", "^")
]


@pytest.fixture(scope="module")
def original(build):
    with build.tuned(block_bytes=64):
        segment = build.segment_bytes(FILES.values())
        rows = [build.row(*file, language="C", score=len(file[1])) for file in FILES.items()]
        return segment, build.table_bytes([Segment.from_bytes(segment)], [rows[:20], rows[10:]])


def answers(segment_bytes, table_bytes):
    """Everything that can be asked, each answer being None if it met damage."""
    segment = Segment.from_bytes(segment_bytes)
    table = Table.from_bytes(table_bytes, [segment])
    scope = Scope([Layer(table, 0, 0, 0), Layer(table, 1, 0, 0)])

    def ask(call, *arguments, **options):
        with suppress(CorruptIndex):
            return call(*arguments, **options)

    def streamed(query):
        return [list(lines) for _, lines in stream(scope, query)]

    found = [ask(table.rows, 1), ask(table.children, 0, ""), ask(table.find, 1, "dir0/file12.c")]
    for number in range(0, table.count(0), 3):
        found += ask(table.text, number), ask(table.marked, number, [(3, 2, 5)])
        found.append(ask(lambda number: table.holders(table.row(number).key), number))
    for index, pattern in enumerate(PATTERNS):
        query = Or((Content(pattern, word_bonus=1), InPath(pattern, name_bonus=1)))
        found.append(ask(search, scope, query, limit=3, count=index % 2, tally=True))
    return [*found, ask(streamed, Content(PATTERNS[0])), ask(lambda: segment.size)]


def damage(chance, data):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 4]) if data else 0):
        at, size = chance.randrange(len(data)), chance.choice([1, 4, 8, 200])
        old = data[at : at + size]
        flipped = bytes([old[0] ^ 1 << chance.randrange(8)]) + old[1:]
        choices = [flipped, flipped, bytes(size), b"\xff" * size, chance.randbytes(size), old[::-1]]
        data[at : at + size] = chance.choice(choices)[: len(old)]
    return bytes(data)


def sections(data):
    fields = FOOTER.unpack(data[-FOOTER.size :])
    return [
        data[start : start + size] for start, size in zip(*[iter(fields[:26])] * 2, strict=True)
    ]


def sealed(parts, like):
    out = io.BytesIO()
    sealer = Sealer(out, like[-8:])
    for part in parts:
        sealer.end_section(part)
    sealer.seal()
    return out.getvalue()


def test_damage_never_changes_an_answer_silently(original):
    chance, expected = random.Random(1), answers(*original)
    assert None not in expected
    for _ in range(ROUNDS):
        files, which = list(original), chance.randrange(2)
        files[which] = damage(chance, files[which])
        with suppress(CorruptIndex):
            assert all(a in (None, b) for a, b in zip(answers(*files), expected, strict=True))
        if files != list(original):
            with pytest.raises(CorruptIndex):
                segment = Segment.from_bytes(files[0])
                segment.verify()
                Table.from_bytes(files[1], [segment]).verify()


def test_nonsense_with_valid_checksums_never_crashes(build, original):
    chance, survived = random.Random(2), 0
    for attempt in range(ROUNDS):
        segment, table = map(sections, original)
        parts, index = chance.choice(
            [(segment, chance.randrange(8)), (table, chance.randrange(12))]
        )
        shortened = parts[index][: chance.randrange(len(parts[index]) + 1) // 8 * 8]
        parts[index] = damage(chance, parts[index]) if attempt % 8 else shortened
        forged = sealed(segment, original[0])
        table[12] = struct.pack("<Q", FOOTER.unpack(forged[-FOOTER.size :])[27])
        with build.tuned(thorough=attempt % 2), suppress(CorruptIndex):
            survived += None in answers(forged, sealed(table, original[1]))
    assert survived > ROUNDS // 20  # the damage got past opening, and was met while reading


@pytest.mark.parametrize("keep", [0, 1, 215, 4096, -216, -8, -1])
def test_a_truncated_file_is_refused_by_name(original, tmp_path, keep):
    path = tmp_path / "cut.segment"
    path.write_bytes(original[0][:keep])
    with pytest.raises(CorruptIndex, match=r"cut\.segment"):
        Segment.open(path)


@pytest.mark.parametrize("keep", [0, 100, 4096, 9000, -20])
@pytest.mark.parametrize("name", ["segment", "table"])
def test_a_file_cut_short_while_in_use_is_named(original, tmp_path, name, keep):
    (tmp_path / "segment").write_bytes(original[0])
    (tmp_path / "table").write_bytes(original[1])
    table = Table.open(tmp_path / "table", [Segment.open(tmp_path / "segment")])
    scope = Scope([Layer(table, 0, 0, 0)])
    query = Content(PATTERNS[0])
    assert search(scope, query, limit=99).hits
    path = tmp_path / name
    os.truncate(path, keep % path.stat().st_size)
    time.sleep(0.002)  # sizes are checked once in a millisecond
    for _ in range(2):
        with pytest.raises(CorruptIndex, match=f"{name} is damaged"):
            search(scope, query, limit=99)
        with pytest.raises(CorruptIndex, match=f"{name} is damaged"):
            table.text(5)


def test_a_newer_format_or_another_kind_of_file_is_refused(original):
    with pytest.raises(CorruptIndex, match="format version 99"):
        Segment.from_bytes(original[0][:-12] + struct.pack("<I", 99) + original[0][-8:])
    with pytest.raises(CorruptIndex, match="not this kind"):
        Segment.from_bytes(original[1])
