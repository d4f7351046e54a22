import random

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trigram.errors import CorruptIndex
from trigram.pattern import Pattern
from trigram.query import Content, Line, Span
from trigram.search import Layer, Scope, search
from trigram.segment import Segment
from trigram.table import Kept, Table

TEXTS = ["", "no newline", "one\ntwo\n", "\n", "nul\0é\n", "long " * 9000, "x\n" * 70_000]


@pytest.mark.parametrize("tuning", [{}, {"block_bytes": 1}, {"run_bytes": 5000, "threads": 3}])
def test_a_segment_gives_back_its_texts(build, tuning):
    with build.tuned(**tuning):
        segment = build.segment(TEXTS)
    assert (len(segment), segment.size) == (len(TEXTS), len("".join(TEXTS).encode()))
    for index, text in enumerate(TEXTS):
        assert segment.find(build.key(text)) == index
        assert segment.key(index) == build.key(text)
        assert segment.text(index) == text.encode()
        assert segment.text_size(index) == len(text.encode())
    assert segment.find(bytes(20)) is None
    segment.verify()
    for index in -1, len(TEXTS):
        with pytest.raises(IndexError):
            segment.text(index)
    scope = Scope([Layer(build.table([segment], [[build.row("a", TEXTS[-1])]]), 0, 0, 0)])
    assert (
        search(scope, Content(Pattern.literal("x", case_sensitive=True)), limit=0).lines == 70_000
    )


def test_a_small_segment_is_small(build):
    assert len(build.segment_bytes(["hello\n"])) < 1000
    assert len(build.segment([])) == 0


def test_an_open_segment_holds_no_descriptor_and_outlives_its_file(build, tmp_path):
    path = tmp_path / "one.segment"
    path.write_bytes(build.segment_bytes(["hello"]))
    segment = Segment.open(path)
    assert str(path) not in [file.path for file in psutil.Process().open_files()]
    path.unlink()
    assert segment.text(0) == b"hello"
    with pytest.raises(FileNotFoundError):
        Segment.open(path)


def test_a_table_gives_back_its_rows_sorted(build):
    rows = [build.row(path, "a", "C", 0xFFFF, 65535) for path in ("é", "b/c", "b.c", "größe 5%#?:")]
    other = [build.row("b/c", "b"), build.row("z", "a")]
    table = build.table([build.segment(["dead", "a"]), build.segment(["b"])], [rows, [], other])
    assert table.rows(0) == sorted(rows, key=lambda row: row.path)
    assert [table.count(collection) for collection in range(3)] == [4, 0, 2]
    assert table.row(table.find(2, "b/c")) == other[0]
    assert (table.text(table.find(2, "b/c")), table.text_size(0)) == (b"b", 1)
    assert [table.find(1, "z"), table.find(0, "z"), table.find(0, "\udc80")] == [None] * 3
    assert table.holders(build.key("a")) == [(0, 0), (0, 1), (0, 2), (0, 3), (2, 5)]
    assert table.holders(build.key("dead")) == table.holders(bytes(20)) == []
    for call in table.row, table.count:
        with pytest.raises(IndexError):
            call(6)


def test_kept_collections_equal_their_rows_written_afresh(build):
    stays, goes, comes = (build.segment(texts) for texts in (["a"], ["b", "c"], ["d", "b"]))
    dropped, kept = (
        [build.row("0", "c", "Go")],
        [build.row("m", "a", "C", 1, 2), build.row("z", "b")],
    )
    old, new = build.table([stays, goes], [dropped, kept]), [build.row("n", "d", "Zig")]
    copied = build.table_bytes([comes, stays], [new, Kept(old, 1), Kept(old, 1)])
    assert copied == build.table_bytes([comes, stays], [new, kept, kept])
    with pytest.raises(KeyError):
        build.table([comes, stays], [Kept(old, 0)])


PATHS = st.text("ab/é\t", min_size=1, max_size=2)


@given(st.sets(PATHS), st.sets(PATHS), st.dictionaries(PATHS, st.booleans()))
def test_a_kept_collection_with_changes_is_written_as_its_rows_would_be(
    build, first, second, changed
):
    segments = [build.segment(["old", "new"])]
    old = build.table(
        segments, [[build.row(path, "old") for path in paths] for paths in (first, second)]
    )
    changes = {path: build.row(path, "new", "C") if put else None for path, put in changed.items()}
    for kept in [Kept(old, 0, changes)], [Kept(old, 0, changes), Kept(old, 1)]:
        rows = [each.rows() for each in kept]
        assert build.table_bytes(segments, kept) == build.table_bytes(segments, rows)
        assert {path for path in first | {*changed} if kept[0].get(path)} == {
            row.path for row in rows[0]
        }


def test_an_empty_table_can_be_searched(build):
    scope = Scope([Layer(build.table([], [[]]), 0, 0, 0)])
    for empty in scope, Scope([]):
        assert search(empty, Content(Pattern.literal("a", case_sensitive=True)), limit=5).hits == []


def test_a_table_refuses_rows_that_it_could_not_give_back(build):
    segments, row = [build.segment(["a"])], build.row("a", "a")
    with pytest.raises(KeyError):
        build.table(segments, [[build.row("a", "absent")]])
    for rows in [row, row], [build.row("a\nb", "a")]:
        with pytest.raises(ValueError, match=r"repeated|holds a newline"):
            build.table(segments, [rows])
    with pytest.raises(OverflowError):
        build.table(segments, [[build.row("a", "a", score=65536)]])


def test_a_table_refuses_other_segments_than_its_own(build):
    data = build.table_bytes([build.segment(["a"])], [[build.row("a", "a")]])
    with pytest.raises(CorruptIndex, match="not written for these segments"):
        Table.from_bytes(data, [build.segment(["b"])])


def test_children_are_the_names_directly_in_a_folder(build):
    chance = random.Random(1)
    names = ["a", "a.c", "a0", "a-b", "é"]
    paths = {"/".join(chance.choices(names, k=chance.randint(1, 4))) for _ in range(200)}
    table = build.files(dict.fromkeys(paths, ""))
    for folder in "", "a/", "a/é/", "a.c/a/", "absent/":
        inside = [path.removeprefix(folder) for path in sorted(paths) if path.startswith(folder)]
        expected = list(dict.fromkeys("".join(path.partition("/")[:2]) for path in inside))
        assert table.children(0, folder) == table.children(0, folder.rstrip("/")) == expected


def test_marked_lines_are_grouped_and_excerpted(build):
    table = build.files({"a": "one\n😀 run run\n" + "é" * 1000 + "far" + "é" * 1000})
    short, long, beyond = table.marked(0, [(3, 1001, 1004), (2, 7, 10), (2, 3, 6), (9, 1, 1)])
    assert short == Line(2, "😀 run run", [Span(3, 6), Span(7, 10)])
    assert long.text[1000 - long.offset :].startswith("far")
    assert long.cut
    assert beyond == Line(9, "", [Span(1, 1)])
