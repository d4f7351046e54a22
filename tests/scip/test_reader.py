import bz2
import gzip
import lzma
import os
import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scip.errors import ScipError
from scip.positions import Positions, convention
from scip.reader import document_path, enclosing_range, occurrence_range, open_index, text
from scip.schema import Document, Index, Occurrence
from scip.symbol import Local, format_symbol, parse_symbol

METADATA = Index(metadata={"tool_info": {"name": b"tool", "version": b"1"}}).SerializeToString()
DOCUMENT = Index(
    documents=[{"relative_path": b"a.py", "occurrences": [{"range": [0, 1, 2]}]}]
).SerializeToString()
EXTERNAL = b"\x1a\x0c\x0a\x0as . . . x."  # an external symbol, which is skipped


@pytest.fixture
def file(tmp_path):
    def write(data):
        path = tmp_path / "some.scip"
        path.write_bytes(data)
        return path

    return write


def read_all(path):
    index = open_index(path)
    return index.tool, [path for path, _ in index.documents()]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_records_are_read_in_any_order_plain_or_gzipped(file, pack):
    unknown_field = b"\x4a\x02hi"
    data = DOCUMENT + EXTERNAL + unknown_field + METADATA + DOCUMENT
    assert read_all(file(pack(data))) == ("tool", ["a.py", "a.py"])


def test_an_invalid_string_does_not_reject_its_document(file):
    broken = Index(documents=[{"relative_path": b"a", "symbols": [{"documentation": [b"a\xff"]}]}])
    [(_, document)] = open_index(file(METADATA + broken.SerializeToString())).documents()
    assert text(document.symbols[0].documentation[0]) == "a\ufffd"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (METADATA + DOCUMENT[:-1], "truncated"),
        (METADATA + DOCUMENT[:1], "truncated"),
        (gzip.compress(METADATA + DOCUMENT)[:-6], "truncated"),
        (b"\x1f\x8b" + b"x" * 30, "gzip"),
        (DOCUMENT, "no metadata"),
        (b"import os\n", "not a SCIP index"),
        (b"\n\nplain text\n", "not a SCIP index"),
        (bytes(100), "not a SCIP index"),
        (b'{"id": 1, "type": "vertex"}', "LSIF"),
        (bz2.compress(METADATA), "bzip2"),
        (lzma.compress(METADATA), "xz"),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        (METADATA + b"\x12\xff\xff\xff\xff\xff\x01", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(file, data, cause):
    with pytest.raises(ScipError, match=rf"some\.scip: .*{cause}"):
        open_index(file(data))


def test_what_is_not_a_file_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in [("pipe", "regular file"), (".", "regular file"), ("gone", "no such file")]:
        with pytest.raises(ScipError, match=cause):
            open_index(tmp_path / name)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_damaged_file_is_read_safely_or_raises_a_scip_error(file, data):
    damaged = bytearray(METADATA + DOCUMENT + EXTERNAL)
    damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    try:
        _, paths = read_all(file(damaged))
    except ScipError as error:
        assert "some.scip" in str(error)
    else:
        assert not any(path.startswith(("/", "../")) for path in paths if path)


def test_an_index_over_two_gigabytes_is_read_in_little_memory(file):
    path = file(METADATA)
    with path.open("r+b") as sparse:
        for _ in range(5):
            sparse.seek(0, os.SEEK_END)
            sparse.write(b"\x4a\x80\x80\x80\x80\x02")  # An unknown field of 512 MB.
            sparse.seek(1 << 29, os.SEEK_CUR)
            sparse.write(DOCUMENT)
    tracemalloc.start()
    try:
        assert read_all(path) == ("tool", ["a.py"] * 5)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"range": [1, 2, 3]}, (1, 2, 1, 3)),
        ({"range": [1, 2, 3, 4]}, (1, 2, 3, 4)),
        ({"range": [1, 2]}, None),
        ({}, None),
        ({"range": [9, 9, 9], "single_line_range": {}}, (0, 0, 0, 0)),
        ({"single_line_range": {"line": 1, "end_character": 3}}, (1, 0, 1, 3)),
        ({"multi_line_range": {"start_character": 2, "end_line": 3}}, (0, 2, 3, 0)),
    ],
)
def test_typed_ranges_win_over_lists(fields, expected):
    assert occurrence_range(Occurrence(**fields)) == expected
    enclosing = {name.replace("range", "enclosing_range"): value for name, value in fields.items()}
    assert enclosing_range(Occurrence(**enclosing)) == expected


@pytest.mark.parametrize(
    ("path", "root", "expected"),
    [
        (b"./src//a.py", b"", "src/a.py"),
        (b"src\\a.py", b"", "src/a.py"),
        (b"src/../a.py", b"", "a.py"),
        (b"..a.py", b"", "..a.py"),
        (b"caf\xe9.py", b"", "caf\udce9.py"),
        (b"/my work/a.py", b"file:///my%20work/", "a.py"),
        (b"C:\\work\\a.py", b"file:///C:/work", "a.py"),
        (b"/workshop/a.py", b"file:///work", None),
        (b"/work/../a.py", b"file:///work", None),
        (b"/a.py", b"", None),
        (b"src/../../a.py", b"", None),
        (b"..\\a.py", b"", None),
        (b"", b"", None),
    ],
)
def test_paths_are_normalised_or_refused(path, root, expected):
    assert document_path(path, root) == expected


def test_the_schema_uses_the_specified_field_numbers():
    document = Document.FromString(b"\x0a\x01a\x12\x08\x18\x01\x42\x04\x08\x05\x18\x02\x30\x03")
    assert (document.relative_path, document.position_encoding) == (b"a", 3)
    assert occurrence_range(document.occurrences[0]) == (5, 0, 5, 2)


@pytest.mark.parametrize(
    ("name", "after_emoji"),
    [
        ("py-shapes", "to_inches"),
        ("ts-queue", "retry"),
        ("go-ledger", "Open"),
        ("rust-meter", "read"),
        ("java-zoo", "call"),
    ],
)
def test_real_output_parses_and_lands_on_its_names(fixtures_folder, name, after_emoji):
    index = open_index(fixtures_folder / "indexes" / f"{name}.scip")
    matched = set()
    for path, document in index.documents():
        source = (fixtures_folder / name / path).read_text("utf-8")
        positions = Positions(source, convention(index.tool, document.position_encoding))
        for occurrence in document.occurrences:
            symbol = parse_symbol(text(occurrence.symbol))
            assert parse_symbol(format_symbol(symbol)) == symbol
            line, start, _, end = positions.convert(occurrence_range(occurrence))
            row = positions.lines[line]
            if not isinstance(symbol, Local) and not row[:start].isascii():
                matched.add((row[start:end], symbol.descriptors[-1].name))
    assert (after_emoji, after_emoji) in matched
