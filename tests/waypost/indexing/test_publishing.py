"""Bad input and bad luck leave the published index as it was."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest


@pytest.fixture
def code(waypost, sources):
    code = sources.repository("code", {"a.py": "alpha = 1\n"})
    waypost.index(code)
    return code


def stored(waypost):
    return {path: path.read_bytes() for path in waypost.data.glob("families/*/*")}


def test_a_missing_path_is_one_message_and_changes_nothing(waypost, code):
    before = stored(waypost)
    ran = waypost("index", code.path / "nowhere")
    assert (ran.status, len(ran.err.splitlines())) == (2, 1)
    assert "does not exist" in ran.err
    assert stored(waypost) == before


@pytest.mark.parametrize("fault", ["truncated", "foreign", "text", "missing"])
def test_a_bad_scip_file_is_one_message_and_changes_nothing(waypost, sources, code, fault):
    real = sources.scip("py-shapes").read_bytes()
    content = {"truncated": real[: len(real) // 2], "foreign": real, "text": b"hello\n"}
    if fault in content:
        (sources.root / "index.scip").write_bytes(content[fault])
    code.commit({"a.py": "omega = 1\n"})
    before = stored(waypost)
    ran = waypost("index", code, "--scip", sources.root / "index.scip")
    assert (ran.status, len(ran.err.splitlines())) == (2, 1)
    assert "index.scip" in ran.err
    assert stored(waypost) == before


def test_one_failing_source_does_not_stop_the_others(waypost, sources, code):
    (code.path / ".git/HEAD").write_text("nonsense")
    ran = waypost("index", code, sources.folder("other", {"b": "beta"}), "--symbols", "none")
    assert ran.status == 2
    assert waypost.paths("alpha OR beta") == ["a.py", "b"]
    assert waypost.search("alpha")["coverage"]["degraded"][0]["repos"] == ["code"]
    assert waypost.answer("status")["repos"][0]["error"]


def test_another_source_does_not_take_a_name_unless_told_to(waypost, sources, code):
    other = sources.folder("elsewhere/code", {"b": "beta"})
    assert "--name" in waypost("index", other).err
    assert waypost.paths("alpha OR beta") == ["a.py"]
    waypost.index(other, "--name", "code")
    assert waypost.paths("alpha OR beta") == ["b"]


@pytest.mark.parametrize("option", ["--no-trust", "--symbols=none", "--branch=a"])
def test_serve_does_not_ignore_an_indexing_option_that_has_no_source(waypost, option):
    ran = waypost("serve", "--port", "0", option)
    assert (ran.status, "go with a SOURCE" in ran.err) == (2, True)


def test_an_unchanged_repository_writes_nothing(waypost, code):
    before = stored(waypost)
    waypost.index(code)
    assert stored(waypost) == before


def test_a_folder_is_followed_as_it_changes(waypost, sources):
    folder = sources.folder("plain", {"a/x": "one", "b/y": "two", "b/z": "three"})
    waypost.index(folder)
    waypost.index(folder.write({"a/x": "uno", "b/y": None, "c/w": "two"}))
    assert waypost.paths("one OR two OR three") == ["b/z", "c/w"]


def test_a_data_folder_inside_a_source_is_not_indexed(waypost_at, sources):
    for source in (sources.folder("plain", {"a": "x"}), sources.repository("git", {"a": "x"})):
        waypost = waypost_at(source.path / "data")
        waypost.index(source)
        waypost.index(source)
        assert waypost.paths("path:a") == ["a"]


def test_small_repositories_and_forks_share_their_files(waypost, sources, code):
    waypost.index(sources.clone(code, "fork"), sources.folder("small", {"b": "beta"}))
    assert len(list(waypost.data.glob("families/*"))) == 1
    assert waypost.hits("search", "alpha is:fork") == ["fork:a.py:1"]


def test_many_pushes_leave_few_segments(waypost, code):
    for number in range(20):
        code.commit({"a.py": f"alpha = {number}\n"})
        waypost.index(code)
    assert len(list(waypost.data.glob("families/*/*.segment"))) <= 7
    assert waypost.search("alpha")["results"][0]["matches"][0]["text"] == "alpha = 19"


def test_remove_deletes_the_content_from_disk(waypost, sources, code):
    waypost.index(code, sources.folder("secret", {"s.py": "hunter2 = 1\n"}), symbols="syntax")
    assert waypost("remove", "secret").status == 0
    assert not any(b"hunter2" in content for content in stored(waypost).values())
    assert waypost.hits("def", "alpha") == ["code:a.py:1"]
    assert [waypost("remove", "code").status for _ in range(2)] == [0, 2]
    assert stored(waypost) == {}


@pytest.mark.parametrize("suffix", ["segment", "table", "manifest"])
def test_a_damaged_file_is_named_and_a_rebuild_repairs_it(waypost, code, suffix):
    [path] = waypost.data.glob(f"families/*/*.{suffix}")
    path.write_bytes(path.read_bytes()[:50])
    for command in (("search", "alpha"), ("index", code.path)):
        ran = waypost(*command)
        assert (ran.status, path.name in ran.err) == (2, True)
    waypost.index("--rebuild")
    assert waypost.paths("alpha") == ["a.py"]


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_text("{")])
def test_a_lost_manifest_costs_no_source_setting_or_uploaded_index(waypost, sources, code, harm):
    code.git("branch", "side")
    waypost.index(code, "--branch", "side")
    shapes = sources.fixture("py-shapes")
    waypost.index(shapes, "--scip", sources.scip("py-shapes"), symbols="precise")
    code.commit({"b.py": "beta = 1\n"})
    waypost.index(code)
    asked = (("def", "Shape"), ("search", "alpha rev:side"), ("search", "beta"))
    before = [waypost.answer(*each)["results"] for each in asked]
    for path in waypost.data.glob("families/*/*.manifest"):
        harm(path)
    assert "--rebuild" in waypost("search", "alpha").err
    assert waypost("index", "code", "--rebuild").status == 0
    assert [waypost.answer(*each)["results"] for each in asked] == before


def test_a_damaged_spare_is_written_again(waypost, code):
    waypost.index(code)
    for kind in "spare", "manifest":
        for path in waypost.data.glob(f"families/*/*.{kind}"):
            path.write_text("{")
        assert "lost" not in waypost.index("code", "--rebuild").err
    assert waypost.paths("alpha") == ["a.py"]


def test_without_its_spare_a_lost_manifests_repositories_are_named(waypost, sources, code):
    waypost.index(code, sources.folder("other", {"a": "alpha"}))
    for path in waypost.data.glob("families/*/*"):
        path.write_bytes(b"")
    assert "add them again: code, other" in waypost.index(code, "--rebuild").err
    assert waypost.paths("alpha") == ["a.py"]


def test_remove_deletes_what_indexers_copied_from_a_library(waypost, sources):
    shapes, garden = sources.fixture("py-shapes"), sources.fixture("py-garden")
    waypost.index(shapes, garden, symbols="precise")
    if not waypost.answer("status")["repos"][0]["runs"]:
        pytest.skip("scip-python cannot run here")

    def on_disk(words):
        for path in waypost.data.glob("families/*/*.duckdb"):
            with duckdb.connect(config={"threads": 1}) as connection:
                connection.execute(f"ATTACH '{shutil.copy(path, sources.root)}' AS f (READ_ONLY)")
                for _, _, table, *_ in connection.execute("SHOW ALL TABLES").fetchall():
                    if words in str(connection.execute(f'FROM f."{table}"').fetchall()):
                        return True
        return False

    assert on_disk("Convert a length")
    assert waypost("remove", "py-shapes").status == 0
    assert not on_disk("Convert a length")
    assert waypost.hits("def", "Triangle") == ["py-garden:garden/beds.py:7"]


def test_what_a_killed_writer_left_is_swept(waypost, code, tmp_path):
    script = """
import os, sys
from symbols.database import creating
from waypost.corpus.data import DataFolder
from waypost.indexing.publish import scratch, scratch_outside
data = DataFolder(sys.argv[1])
with scratch(data) as folder, scratch_outside(data) as outside, creating(folder / "a", "run"):
    (outside / "a.py").write_text("alpha")
    os._exit(0)
"""
    (temporary := tmp_path / "temporary").mkdir()
    environment = os.environ | {"TMPDIR": str(temporary)}
    subprocess.run([sys.executable, "-c", script, waypost.data], env=environment, check=True)
    assert list(temporary.glob("*/a.py"))
    assert list(waypost.data.glob("scratch/*/.scratch-*"))
    assert waypost("remove", "code").status == 0
    assert [*temporary.iterdir(), *waypost.data.glob("scratch/*")] == []
