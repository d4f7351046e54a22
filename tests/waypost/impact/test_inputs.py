"""Every way to name a change gives the same answer, across repositories and on every front."""

import codecs
import subprocess
import sys
from typing import NamedTuple

import anyio
import pytest

from ranking.budget import estimate
from waypost.cli.main import main
from waypost.corpus.data import DataFolder
from waypost.impact.analysis import impact
from waypost.impact.comparison import compare
from waypost.impact.model import Request
from waypost.mcp.remote import Remote
from waypost.mcp.tools import parsed
from waypost.planner.reader import Reader
from waypost.planner.search import Stop

UNITS = "src/shapes/units.py"
BROKEN = [("garden", "garden/beds.py", 25, "precise")]


class World(NamedTuple):
    data: object
    shapes: object
    base: str
    head: str


def resigned(folder):
    text = (folder.path / UNITS).read_text()
    return {UNITS: text.replace("def scale(", "def scale(unit, ")}


@pytest.fixture(scope="module")
def world(module_sources):
    """`topic` is not indexed, and `main` has moved on since it left."""
    data, shapes = module_sources.root / "data", module_sources.fixture("py-shapes")
    base = shapes.commit({"größe 1.txt": "a\n\nb\n", "old.txt": "x\ny\n", "dos.txt": "café\r\n"})
    shapes.git("switch", "--create", "topic")
    shapes.commit({"größe 1.txt": "a\n\nc", "old.txt": None, "d/new.txt": "x\ny\n"}, "-- a\n--- b")
    more = {
        "größe 1.txt": "a\n\nd\n",
        "dos.txt": "café\r\nété\r\n",
        "a.bin": b"\0",
        "b/empty": "",
    }
    head = shapes.commit(resigned(shapes) | more)
    shapes.git("update-ref", "refs/merge-requests/7/head", head)
    shapes.git("switch", "main")
    shapes.commit({"later.py": "def later(): ...\n"})
    for name, folder in (("shapes", shapes), ("garden", module_sources.fixture("py-garden"))):
        options = "--name", name, "--scip", str(module_sources.scip(f"py-{name}"))
        assert main(["--data", str(data), "index", str(folder.path), *options]) == 0
    return World(data, shapes, base, head)


@pytest.fixture
def cli(world, waypost_at):
    return waypost_at(world.data)


@pytest.fixture(scope="module")
def view(world):
    return Reader(DataFolder(world.data)).ask(lambda view: view)


def broken(answer):
    sites = (site for change in answer["changes"] for site in change["references"])
    found = [(s["repo"], s["path"], s["line"], s["evidence"]) for s in sites if s["breaks"]]
    return [site for site in found if site[0] == "garden"]


def output(world, *arguments):
    return subprocess.check_output(["git", "-C", world.shapes.path, *arguments])


@pytest.mark.parametrize("change", [("main...topic",), ("--mr", "7"), ("topic~2..topic",)])
def test_a_branch_that_is_not_indexed_breaks_another_repository(cli, world, change):
    answer = cli.answer("impact", "shapes", *change)
    assert (answer["base"]["commit"], answer["head"]["commit"]) == (world.base, world.head)
    [changed] = answer["changes"]
    assert (changed["symbol"], changed["change"]) == ("shapes.units.scale", "signature")
    assert broken(answer) == BROKEN
    assert changed["references"][0]["caller"] == "garden.beds.plan"
    assert "garden.beds.sign" in [each["symbol"] for each in changed["callers"]]
    assert answer["coverage"]["complete"]


def test_uncommitted_work_is_the_default_and_may_fail_a_check(cli, world):
    check = "impact", "shapes", "--fail-on", "breaking"
    assert (cli("impact", "shapes").status, cli(*check).status) == (1, 0)
    world.shapes.write(resigned(world.shapes))
    try:
        assert broken(cli.answer("impact", "shapes")) == BROKEN
        ran = cli(*check)
        assert ran.status == 1
        assert "BREAKS garden:garden/beds.py:25:18" in ran.out
        assert cli(*check, "--timeout", "0").status == 2
    finally:
        world.shapes.git("restore", ".")


SAVED = {
    "as it is": lambda patch: patch,
    "CRLF": lambda patch: patch.replace(b"\n", b"\r\n"),
    "BOM": lambda patch: codecs.BOM_UTF8 + patch,
    "UTF-16": lambda patch: patch.decode().replace("\n", "\r\n").encode("utf-16"),
    "Windows-1252": lambda patch: patch.replace("é".encode(), b"\xe9").replace(
        "è".encode(), b"\xe8"
    ),
    "trimmed": lambda patch: b"\n".join(map(bytes.rstrip, patch.split(b"\n"))).rstrip(),
}
MADE = [
    ("diff", "main...topic"),
    ("diff", "--no-prefix", "main...topic"),
    ("diff", "-U0", "--binary", "--no-renames", "main...topic"),
    ("-c", "core.quotePath=false", "diff", "--src-prefix=i/", "--dst-prefix=w/", "main...topic"),
    ("format-patch", "--stdout", "main..topic"),
    ("log", "--reverse", "--patch", "main..topic"),
]


@pytest.mark.parametrize("saved", SAVED)
def test_a_patch_gives_the_same_files_however_it_was_made_and_saved(world, view, saved):
    wanted = compare(view, Request("shapes", f"{world.base}...{world.head}"))
    for command in MADE:
        got = compare(view, Request("shapes", patch=SAVED[saved](output(world, *command))))
        assert got.files == wanted.files, command
        assert all(got.head.text(f.path) == wanted.head.text(f.path) for f in got.files), command


@pytest.mark.parametrize(
    "names",
    [
        ("old.txt.orig\t2024-01-01 10:00:00", "old.txt\t2024-01-02 10:00:00"),
        ("a/old.txt\t(revision 1)", "b/old.txt\t(date 2)"),
        ("/tmp/one/old.txt", "/home/two/old.txt"),
        ("./old.txt", "./old.txt"),
    ],
)
def test_a_plain_diff_finds_its_file_and_its_lines(view, names):
    patch = "Index: old.txt\n====\n--- {}\n+++ {}\n@@ -40,2 +40,2 @@\n x\n-y\n+z\n".format(*names)
    assert compare(view, Request("shapes", patch=patch.encode())).head.text("old.txt") == b"x\nz\n"


def test_a_patch_that_is_applied_already_is_undone_to_find_its_base(world, view):
    answer = impact(view, Request("shapes", patch=output(world, "show", "main")))
    assert [(each.symbol, each.change) for each in answer.changes] == [("later.later", "added")]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (b"hello\n", "no unified diff"),
        (b"--- a/old.txt\n+++ b/old.txt\n@@ -1,5 +1,5 @@\n x\n", "cut short"),
        (b"--- a/old.txt\n+++ b/old.txt\n@@ -1 +1 @@\n-p\n+q\n", "old.txt:1 are different"),
        (b"--- /dev/null\n+++ b/../up\n@@ -0,0 +1 @@\n+q\n", "no path in a repository"),
        (b"diff --cc old.txt\n", "combined diff"),
        (("main...nothing",), "no revision 'nothing'"),
        (("main...--output=x",), "no revision"),
        (("--mr", "8"), "git fetch origin refs/pull/8/head"),
        (("main...topic", "--mr", "7"), "not two of them"),
        (("main...topic", "--depth", "0"), "depth must be"),
    ],
)
def test_bad_input_is_refused_with_its_cause(cli, tmp_path, change, message):
    if isinstance(change, bytes):
        (tmp_path / "p").write_bytes(change)
        change = "--diff", tmp_path / "p"
    ran = cli("impact", "shapes", *change)
    assert ran.status == 2
    assert message in ran.err


def test_an_answer_that_was_stopped_says_so(world, view):
    answer = impact(view, Request("shapes", f"main...{world.head}"), Stop(0))
    assert not answer.coverage.complete
    assert len(answer.not_analysed) == len(answer.files)


@pytest.mark.parametrize("budget", [200, 500, 4000])
def test_the_tool_keeps_to_its_budget_and_starts_with_what_breaks(view, budget):
    text = parsed("impact", {"repo": "shapes", "mr": 7, "budget": budget}).answer(view)
    assert estimate(text) <= budget
    assert "will break" in text.split("\n")[0]
    assert ("```" in text) if budget == 4000 else ("cursor=" in text)


def test_a_server_shows_others_only_what_is_committed_and_theirs_to_see(
    world, cli, serving, sources
):
    tokens = [
        subprocess.check_output(
            [sys.executable, "-m", "waypost", "--data", world.data, "token", "create", *who]
        )
        for who in (("ann", "--repo", "*"), ("bo", "--repo", "shapes"))
    ]
    ann, bo = (each.decode().strip() for each in tokens)
    mine = sources.clone(world.shapes, "shapes")
    world.shapes.write({"later.py": "def secret(): ...\n"})
    world.shapes.git("stash")
    world.shapes.write({"later.py": "def secret(): ...\n"})

    async def through_a_front(url):
        remote = Remote(url, ann, mine.path, None)

        async def ask(**arguments):
            call = parsed("impact", {"repo": "shapes", **arguments})
            return (await remote.call(None, "impact", call)).content[0].text

        mine.write(resigned(mine))
        assert "BREAKS garden:" in await ask()
        mine.commit()
        assert "BREAKS garden:" in await ask(range="origin/main...HEAD")
        assert "BREAKS garden:" in await ask(range="main...origin/topic")
        await remote.close()

    try:
        with serving(world.data) as http:

            def ask(token, **fields):
                headers = {"Authorization": f"Bearer {token}"}
                return http.post("/api/impact", json={"repo": "shapes", **fields}, headers=headers)

            assert broken(ask(ann, range=f"main...{world.head}").json()) == BROKEN
            patch = output(world, "diff", "main...topic").decode()
            assert broken(ask(ann, diff=patch).json()) == BROKEN
            assert "garden" not in ask(bo, diff=patch).text
            assert ask(ann).status_code == 400
            assert ask(ann, range="main").json()["files"] == []
            for private in ("stash", "topic", "main@{1}", ":/WIP", "refs/stash^2"):
                assert ask(ann, range=f"main...{private}").status_code == 404
            anyio.run(through_a_front, str(http.base_url))
    finally:
        world.shapes.git("restore", ".")
