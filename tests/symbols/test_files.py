"""Syntax files, routing tables, and the bounds on what is opened."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from symbols import database, syntax_file, syntax_writer
from symbols.mapped import tables_of
from symbols.model import FormatError
from symbols.routing import Routing, open_routing
from symbols.syntax_writer import held, merge_syntax, write_syntax


def test_the_model_and_the_routing_reader_load_no_heavy_library():
    code = (
        "import sys, symbols.model, symbols.routing;"
        "sys.exit(bool({'duckdb', 'numpy', 'tree_sitter'} & sys.modules.keys()))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_push_adds_a_file_and_a_merge_keeps_only_live_blobs(store):
    old = store.tree("app", {"a.py": "def one(): ...\n", "b.py": "from a import one\n"})
    new = store.tree("app", {**old.sources, "b.py": "from a import one\none()\n"})
    files = [store.syntax(old), store.syntax(store.tree("app", {"b.py": new.sources["b.py"]}))]
    merged = store.new_path()
    merge_syntax(merged, [*files, files[1]], {blob for _, blob in new.files()})
    assert held(merged) == {(blob, "python") for _, blob in new.files()}
    for syntax in (files, [merged], [*files, merged]):
        look = store.look(*store.family(new, syntax=syntax))
        assert [site.span.line for site in look.sites("references", "one")] == [1, 2]
        assert open_routing(new.family.routing).uses("one", "app") == 2


def test_the_routing_tables_of_hundreds_of_families_stay_open(store, tmp_path):
    [tree] = store.family(store.tree("app", {"a.py": "def one(): ...\n"}))
    paths = [shutil.copy(tree.family.routing, tmp_path / f"routes{n}") for n in range(300)]
    code = (
        "import sys, pathlib, resource; resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024));"
        "from symbols.routing import open_routing;"
        "visit = lambda: [open_routing(pathlib.Path(path)) for path in sys.argv[1:]];"
        "sys.exit(visit() != visit())"
    )
    subprocess.run([sys.executable, "-c", code, *paths], check=True)


def test_several_processes_write_what_one_does(store, monkeypatch):
    monkeypatch.setattr(syntax_writer, "_CHUNK_SOURCES", 2)
    items = [(bytes([n]) * 20, "python", b"def f%d(): g()\n" % n) for n in range(9)]
    tables = []
    for workers in (1, 2):
        write_syntax(path := store.new_path(), items + items, workers)
        tables.append([database.rows(path, f"FROM {{file}}.{t}") for t in ("definitions", "uses")])
    assert tables[0] == tables[1]
    assert len(tables[0][0]) == 9


def test_a_file_past_a_limit_is_reported_and_not_tried_again(store):
    blob, path = b"1" * 20, store.new_path()
    [(failed, grammar, reason)] = write_syntax(path, [(blob, "python", b"x = 1\n" * 20_000_000)])
    assert (failed, grammar, bool(reason)) == (blob, "python", True)
    assert held(path) == {(blob, "python")}


def test_a_family_with_no_code_answers_nothing(store):
    [tree] = store.family(store.tree("notes", {"a.txt": "word\n"}))
    navigator = store.look(tree).navigator
    assert navigator.named("word") == navigator.containing("", 5) == []
    assert navigator.at(tree, "a.txt", 1, 1) == navigator.occurrences(tree, "gone.py") == []
    assert navigator.most_used(tree, 5) == navigator.graph(tree).edges == []


def test_routing_weighs_definitions_and_counts_uses_by_repository(store):
    one = store.tree("one", {"a.h": "int größe(void);\n", "a.py": "class Größe: ...\nGröße()\n"})
    two = store.tree("two", {"b.c": "int größe(void) { return größe() + größe(); }\n"})
    store.family(one, two, store.tree("fork", one.sources))
    routing = open_routing(one.family.routing)
    ranked = sorted(routing.defining("größe"), key=lambda defined: -defined.weight)
    assert [d.blob for d in ranked] == [two.blob("b.c"), one.blob("a.h"), one.blob("a.py")]
    assert [routing.uses("größe", name) for name in ("one", "two", "unknown")] == [0, 2, 0]
    assert [routing.uses("Größe", name) for name in ("one", "two", "fork")] == [1, 0, 1]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "not a file of symbols"),
        (lambda data: data[:-40], "truncated"),
        (lambda data: data[:-40] + bytes(24) + data[-16:], "damaged"),
        (lambda data: data[:8] + data[40:], "damaged"),
        (lambda data: data[:-12] + b"\x63" + data[-11:], "format 99"),
    ],
)
def test_a_bad_routing_table_is_refused(store, shapes, damage, message):
    path = store.new_path()
    path.write_bytes(damage(shapes.family.routing.read_bytes()))
    with pytest.raises(FormatError, match=message):
        Routing(path)


def test_a_changed_byte_in_a_mapped_table_is_noticed(store):
    text = "".join(f"def name{n}(): ...\n" for n in range(400))
    original = store.family(store.tree("many", {"a.py": text}))[0].family.routing.read_bytes()

    def ask(content):
        (path := store.new_path()).write_bytes(content)
        routing = Routing(path)
        return [routing.defining(f"name{n}") for n in range(0, 420, 7)], list(routing.names("e1"))

    expected, noticed = ask(original), 0
    for at in range(0, len(original), len(original) // 150):
        try:
            assert ask(original[:at] + bytes([original[at] ^ 4]) + original[at + 1 :]) == expected
        except FormatError:
            noticed += 1
    assert noticed > 75


def test_a_lookup_among_many_repositories_opens_only_what_it_needs(store, monkeypatch):
    trees = [store.tree(f"r{n}", {f"m{n}.py": f"def f{n}(): ...\n"}) for n in range(60)]
    trees.append(store.tree("user", {"main.py": "from m7 import f7\n"}))
    for start in range(0, len(trees), 20):
        store.family(*trees[start : start + 20])
    look, opened = store.look(*trees), []
    monkeypatch.setattr(syntax_file, "tables_of", lambda at: opened.append(at) or tables_of(at))
    assert look("references", "f7") == ["user/main.py:1 f7 syntactic"]
    assert set(opened) == {*trees[7].family.syntax, *trees[-1].family.syntax}


def test_a_count_over_many_consumers_is_estimated_from_some(store):
    users = [store.tree(f"u{n}", {"a.py": f"import lib\nlib.go({n})\n"}) for n in range(50)]
    look = store.look(*store.family(store.tree("lib", {"lib.py": "def go(n): ...\n"}), *users))
    assert [candidate.uses.sure for candidate in look.navigator.named("go")] == [50]


def test_threads_get_the_same_answers_while_files_are_detached(store, shapes, garden, monkeypatch):
    names = ["Shape", "area", "scale", "Circle"] * 3
    alone, shared = store.look(shapes, garden), store.look(shapes, garden)
    expected = [alone("references", name) for name in names]
    monkeypatch.setattr(database, "MAX_ATTACHED", 1)
    database.rows(store.syntax(), "FROM {file}.sources")
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda name: shared("references", name), names)) == expected


def test_a_statement_that_runs_out_of_memory_is_given_more(store):
    with database.workspace(store.new_path(), megabytes=4) as connection:
        database.run_script(connection, "CREATE TABLE t AS SELECT list(range) FROM range(2000000)")
        assert connection.execute("SELECT len(#1) FROM t").fetchall() == [(2_000_000,)]


def test_a_long_statement_draws_no_progress_bar_on_standard_output(tmp_path):
    script = f"""
import pathlib, symbols.database
with symbols.database.workspace(pathlib.Path({str(tmp_path / "out")!r})) as connection:
    assert not connection.execute("SELECT current_setting('enable_progress_bar')").fetchone()[0]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
