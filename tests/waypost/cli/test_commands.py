import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest

WAYPOST = Path(sys.executable).with_name("waypost")


@pytest.fixture(autouse=True)
def code(waypost, sources):
    files = {"Makefile": "cc -Wall --static\n", "t/test_a.py": "cc \x1b[2Jwipe\n"}
    waypost.index(code := sources.folder("code", files))
    return code


def test_exit_status_follows_grep(waypost):
    assert [waypost("search", query).status for query in ("cc", "absent", "/(/")] == [0, 1, 2]


def test_a_hit_prints_as_a_target_and_coverage_goes_beside_it(waypost):
    ran = waypost("search", "static")
    assert ran.out == "code:Makefile:1:12:cc -Wall --static\n"
    assert ran.err == "1 line in 1 file; searched 1 of 1 repository.\n"


def test_colours_mark_the_match_and_content_cannot_drive_the_terminal(waypost):
    out = waypost("search", "wipe", "--color", "always").out
    assert "\x1b[1;31mwipe\x1b[0m" in out
    assert "\x1b[2J" not in out


@pytest.mark.parametrize("words", [["-Wall"], ["--static"], ["cc", "-is:test"], ["--", "--static"]])
def test_a_query_may_start_with_a_dash(waypost, words):
    assert waypost("search", "--limit", "5", *words).out.startswith("code:Makefile:1:")


def test_a_query_typed_under_an_ascii_locale_is_read_as_utf8(waypost):
    assert waypost.search("größe".encode().decode("ascii", "surrogateescape"))["query"] == "größe"


def test_a_query_error_points_at_its_place(waypost):
    assert waypost("search", "cc is:odd").err.splitlines()[1:] == ["  cc is:odd", "        ^"]


@pytest.mark.parametrize(
    "words",
    [
        ["search"],
        ["search", "cc", "--limit", "many"],
        ["search", "cc", "--limit", "1", "--all"],
        ["search", "cc", "--timeout", "nan"],
        ["search", "cc", "--unknown"],
        ["search", "cc", "--color", "\udcff"],
        ["hover", "a", "b\udcff"],
        ["unknown"],
    ],
    ids=range(8),
)
def test_a_bad_argument_is_one_message_and_an_error_body(waypost, words):
    ran = waypost(*words, "--json")
    assert (ran.status, ran.json["error"]["code"]) == (2, "bad_request")
    assert len(ran.err.splitlines()) == 1


def test_options_may_stand_anywhere_among_the_words(waypost):
    answer = waypost("search", "a", "--limit=1", "-->", "--json", "b", "--", "--all").json
    assert answer["query"] == 'a "-->" b "--all"'


def test_an_interrupt_ends_a_search_that_the_engine_is_busy_with(waypost, sources):
    noise = "abc" + "".join(random.Random(1).choices("ab", k=2_000_000))
    waypost.index(sources.folder("slow", {"noise": noise}))
    query = f"/a{'[ab]{1000}' * 20}[^ab]/"
    command = [WAYPOST, "--data", waypost.data, "search", query, "--all", "--explain"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONUNBUFFERED": "1"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as search:
        try:
            assert b"\n" in iter(search.stdout.readline, b"")  # the plan ends, the search begins
            search.send_signal(signal.SIGINT)
            assert search.wait(60) == -signal.SIGINT
        finally:
            search.kill()


def imported_by(waypost, *words):
    command = [sys.executable, "-X", "importtime", WAYPOST, "--data", waypost.data, *words]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in report.splitlines()}


def test_lookups_and_impact_import_only_what_they_use(waypost, sources, tmp_path):
    files = {"a.py": "def one(): ...\n", "b.py": "from a import one\ndef two(): one()\n"}
    waypost("index", sources.folder("app", files).path, "--symbols", "syntax")
    patch = tmp_path / "patch"
    patch.write_text("--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-def one(): ...\n+def one(x): ...\n")
    for words in (("refs", "one"), ("impact", "app", "--diff", patch)):
        imported = imported_by(waypost, *words)
        assert "symbols.navigator" in imported
        assert not imported & {"duckdb", "google.protobuf", "multiprocessing", "packaging"}
        assert ("numpy" in imported) == (words[0] == "impact")


def test_a_small_update_imports_only_what_it_uses(waypost, sources):
    app = sources.repository("app", {"a.py": "one\n"})
    waypost.index(app)
    app.commit({"a.py": "two\n"})
    imported = imported_by(waypost, "index", "app")
    assert waypost.paths("two repo:app rev:HEAD") == ["a.py"]
    assert not imported & {"bs4", "logging", "pygit2", "shutil"}


def test_a_text_search_imports_only_what_it_uses(waypost):
    imported = imported_by(waypost, "search", "cc")
    assert "trigram" in imported
    assert not imported & {
        "duckdb",
        "fastapi",
        "networkx",
        "numpy",
        "pygit2",
        "rich",
        "tree_sitter",
    }


def test_a_project_on_the_python_path_cannot_shadow_waypost(waypost, code):
    trap = "raise SystemExit('shadowed')\n"
    code.write(
        {f"{name}/__init__.py": trap for name in ("web", "symbols", "scip", "ranking", "msgspec")}
    )
    done = subprocess.run(
        [WAYPOST, "--data", waypost.data, "index", ".", "--symbols", "syntax"],
        cwd=code,
        env=os.environ | {"PYTHONPATH": "."},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


def test_doctor_names_every_indexer(waypost):
    names = {tool["name"] for tool in waypost.answer("doctor")["tools"]}
    assert {"git", "scip-python", "scip-typescript", "scip-go"} <= names
    assert "precise symbols for Python" in {t["purpose"] for t in waypost.answer("doctor")["tools"]}


def test_several_missing_indexers_are_one_warning(waypost, sources):
    go = sources.folder("g", {"go.mod": "module g\n", "a.go": "package g\nfunc Run() {}\n"})
    rust = sources.folder("r", {"Cargo.toml": '[package]\nname = "r"\n', "a.rs": "fn run() {}\n"})
    waypost("index", go.path, rust.path)
    warnings = [line for line in waypost("def", "Run").err.splitlines() if "by name" in line]
    assert warnings == ["warning: g, r: some links are by name; `waypost status` says why"]
