"""Files as people really save and name them."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waypost.corpus.files import original, printable

TEXT = "# größe\ntotal = 'ÉTÉ'\nstop\n"
SAVED = {
    "clean": TEXT.encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "latin-1": TEXT.encode("latin-1"),
    "utf-16-le": ("\ufeff" + TEXT).encode("utf-16-le"),
    "utf-16-be-crlf": ("\ufeff" + TEXT.replace("\n", "\r\n")).encode("utf-16-be"),
    "utf-32-le": ("\ufeff" + TEXT).encode("utf-32-le"),
    "utf-32-be": ("\ufeff" + TEXT).encode("utf-32-be"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "no-last-newline": TEXT.rstrip().encode(),
}


@pytest.fixture(params=["folder", "repository"])
def make(request, sources):
    return lambda files: getattr(sources, request.param)("code", files)


def test_encodings_and_line_ends_change_nothing(waypost, make):
    waypost.index(make(SAVED))
    for query, line, text, column, end in (
        ("été", 2, "total = 'ÉTÉ'", 10, 13),
        ("/stop$/", 3, "stop", 1, 5),
        ("/^# größe/", 1, "# größe", 1, 8),
    ):
        match = {"line": line, "text": text, "spans": [{"column": column, "end_column": end}]}
        results = waypost.search(query, "--all")["results"]
        assert {r["path"]: r["matches"] for r in results} == dict.fromkeys(SAVED, [match])  # noqa: RUF024


def test_odd_names_are_found_and_listed_once(waypost, make):
    names = ["lib/größe 5%.txt", "a#b?c:d", b"bad\xff", "bad\\xff", "new\nline", "-dash"]
    waypost.index(make({name: f"needle {n}" for n, name in enumerate(names)}))
    assert waypost.paths("needle") == sorted(
        ["lib/größe 5%.txt", "a#b?c:d", "bad\\xff", "bad\\x5cxff", "new\\x0aline", "-dash"]
    )


@given(st.lists(st.sampled_from([b"\\", b"x", b"5c", b"ff", b"\xff", b"\xc3", b"\xa9", b"\n"])))
def test_a_printed_path_leads_back_to_its_file(pieces):
    assert original(printable(b"".join(pieces))) == b"".join(pieces)


def test_large_and_minified_files_are_searched_in_full(waypost, sources):
    files = {
        "big.c": "int filler;\n" * 2_600_000 + "needle\n",
        "min.js": "a();" * 500_000 + "needle",
    }
    waypost.index(sources.folder("code", files))
    matches = {r["path"]: r["matches"][0] for r in waypost.search("needle")["results"]}
    assert matches["big.c"]["line"] == 2_600_001
    assert matches["min.js"]["spans"] == [{"column": 2_000_001, "end_column": 2_000_007}]
    assert "needle" in matches["min.js"]["text"]
    assert len(matches["min.js"]["text"]) < 1000


def test_a_link_is_found_by_name_and_never_followed(waypost, sources):
    outside = sources.folder("outside", {"secret": "hunter2"})
    folder, repository = sources.folder("folder", {}), sources.repository("repository", {})
    for source in (folder, repository):
        (source.path / "to-file").symlink_to(outside.path / "secret")
        (source.path / "to-folder").symlink_to(outside.path)
    repository.commit()
    (repository.path / "to-new").symlink_to(outside.path / "secret")
    os.mkfifo(folder.path / "pipe")
    waypost.index(folder, repository)
    assert waypost.paths("hunter2") == []
    assert waypost.paths("to- is:symlink") == [*["to-file"] * 2, *["to-folder"] * 2, "to-new"]


def test_an_lfs_pointer_is_labelled_and_reported_as_unsearched(waypost, make):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    waypost.index(make({"model.txt": pointer}))
    answer = waypost.search("model")
    assert answer["results"][0]["labels"] == ["lfs"]
    assert answer["coverage"]["skipped"] == [{"reason": "lfs", "files": 1}]
    assert not answer["coverage"]["complete"]


def test_an_empty_file_is_not_binary(waypost, make):
    waypost.index(make({"empty": "", "only-bom": "\ufeff", "data": b"\xff\xfe\0\xd8\0\0"}))
    assert waypost.paths("is:binary") == ["data"]
