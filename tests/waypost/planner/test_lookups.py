"""Symbols through the command line, on real indexer output."""

import shutil

import pytest

from symbols import references
from waypost.cli.main import main
from waypost.corpus.data import DataFolder
from waypost.planner.browsing.editions import Spot
from waypost.planner.browsing.symbol_pages import symbol_page
from waypost.planner.browsing.uses import Wanted
from waypost.planner.hover import hover
from waypost.planner.reader import Reader
from waypost.planner.search import Page, Stop, lookup_query, search

needs_node = pytest.mark.skipif(not shutil.which("npm"), reason="scip-python needs Node")


@pytest.fixture(scope="module")
def data(module_sources):
    data = module_sources.root / "data"
    for name in ("garden", "shapes"):
        source, scip = module_sources.fixture(f"py-{name}"), module_sources.scip(f"py-{name}")
        arguments = ["index", source.path, "--name", name, "--scip", scip, "--data", data]
        assert main(list(map(str, arguments))) == 0
    return data


@pytest.fixture
def shared(waypost_at, data):
    return waypost_at(data)


def evidence(answer):
    return {match["evidence"] for result in answer["results"] for match in result["matches"]}


def test_a_position_leads_to_its_definition_in_another_repository(shared):
    answer = shared.answer("def", "garden:garden/beds.py:31:26")
    [result] = answer["results"]
    [match] = result["matches"]
    assert (result["repo"], result["path"]) == ("shapes", "src/shapes/units.py")
    assert (match["line"], match["spans"]) == (14, [{"column": 5, "end_column": 14}])
    assert (match["symbol"], match["evidence"]) == ("shapes.units.to_inches", "precise")


def test_a_link_that_the_indexer_got_wrong_is_repaired_and_says_so(shared):
    answer = shared.answer("def", "garden:garden/beds.py:31:64")
    assert (answer["symbols"][0]["name"], evidence(answer)) == ("Yard", {"repaired"})


def test_filters_may_follow_a_target(shared):
    answer = shared.answer("refs", "to_inches", "-is:test", "repo:garden", "OR", "path:absent")
    assert answer["query"] == "references:to_inches (-is:test repo:garden OR path:absent)"
    assert {result["repo"] for result in answer["results"]} == {"garden"}


def test_the_much_used_definition_comes_first(shared):
    answer = shared.answer("def", "scale")
    assert [result["repo"] for result in answer["results"]] == ["shapes", "garden"]
    assert answer["symbols"][0]["uses"] > answer["symbols"][1]["uses"]


def test_references_leave_out_the_definition_and_other_symbols_of_the_name(shared):
    assert shared.hits("refs", "music.scale") == ["garden:garden/music.py:6"]


def test_implementations_are_transitive_and_cross_repositories(shared):
    assert sorted(shared.hits("impls", "Shape.area")) == [
        "garden:garden/beds.py:15",
        *(f"shapes:src/shapes/figures.py:{line}" for line in (12, 22, 32)),
    ]


def test_callers_are_named(shared):
    results = shared.answer("callers", "total_area")["results"]
    callers = [match["caller"] for result in results for match in result["matches"]]
    assert callers == ["garden.beds.sign", "tests.test_beds.test_areas_add_up"]


@pytest.mark.parametrize(
    ("query", "hits"),
    [
        ("references:to_inches -is:test repo:shapes", ["shapes:src/shapes/units.py:31"]),
        ("references:to_inches soil", ["garden:garden/beds.py:31"]),
        (
            "definition:area -references:Rectangle lang:python abstractmethod",
            ["shapes:src/shapes/base.py:20"],
        ),
        ("sym:_inch", ["shapes:src/shapes/units.py:14"]),
        ('def:CHIME OR "chime"', ["garden:garden/music.py:2", "garden:garden/music.py:6"]),
        ("def:CHIME OR refs:music.scale", ["garden:garden/music.py:6"]),
    ],
)
def test_symbol_terms_combine_with_text_and_filters(shared, query, hits):
    assert shared.hits("search", query) == hits
    coverage = shared.search(query)["coverage"]
    assert coverage["matched"]["lines"] == coverage["returned"]["lines"] == len(hits)


def test_text_search_puts_the_definition_first(shared):
    assert shared.search("triangle")["results"][0]["path"] == "garden/beds.py"
    assert shared.search("Shape")["results"][0]["path"] == "src/shapes/base.py"


def test_text_search_shows_the_defining_line_however_far_down_it_is(waypost, sources):
    waypost.index(
        sources.folder("code", {"a.py": "run()\n" * 20 + "def run(): ...\n"}), symbols="syntax"
    )
    [result] = waypost.search("RUN", "--lines", "2")["results"]
    assert [match["line"] for match in result["matches"]] == [1, 21]
    assert result["matches"][1]["spans"] == [{"column": 5, "end_column": 8}]


def test_hover_gives_signature_documentation_and_uses(shared):
    card = shared.answer("hover", "to_inches")["hover"]
    assert "centimetres: float" in card["signature"]
    assert (card["documentation"], card["uses"]) == ("Convert a length from centimetres.", 3)
    assert shared("hover", "nothing_here").status == 1


@pytest.mark.parametrize(
    "target", ["nowhere:a.py:1:1", "garden:a.py:1:1", "garden:garden/beds.py:0:1", ""]
)
def test_a_bad_target_is_an_error(shared, target):
    assert shared("def", target).status == 2


def test_hover_marks_every_meaning_of_a_tie_as_possible(waypost, sources):
    code = "class A:\n    def go(self): ...\nclass B:\n    def go(self): ...\nx.go()\n"
    waypost.index(sources.folder("r", {"a.py": code}), symbols="syntax")
    answer = waypost.answer("hover", "r:a.py:5:3")
    assert [each["possible"] for each in (answer["hover"], *answer["others"])] == [True, True]


def test_status_reports_what_ingest_repaired(shared):
    garden = shared.answer("status")["repos"][0]
    assert garden["symbols"] == "precise"
    assert 0 < garden["runs"][0]["counts"]["repaired"] < garden["runs"][0]["counts"]["precise"]


def test_an_index_without_symbols_does_not_claim_that_there_are_none(waypost, sources):
    waypost.index(sources.folder("code", {"a.py": "def run(): ...\n"}))
    answer = waypost.answer("def", "run")
    assert (answer["results"], answer["coverage"]["complete"]) == ([], False)


def test_uncommitted_edits_are_navigated(waypost, sources):
    code = sources.fixture("py-garden")
    waypost.index(code, "--scip", sources.scip("py-garden-alone"), symbols="precise")
    music = (code.path / "garden/music.py").read_text()
    code.write({"garden/music.py": f"\n\n{music}BELL = scale('D')\n"})
    [result] = waypost.answer("refs", "music.scale")["results"]
    assert [(m["line"], m["evidence"]) for m in result["matches"]] == [
        (8, "carried"),
        (9, "syntactic"),
    ]


@needs_node
def test_a_consumer_is_indexed_again_when_its_library_arrives(waypost, sources):
    waypost.index(sources.fixture("py-garden"), symbols="precise")
    waypost.index(sources.fixture("py-shapes"), symbols="precise")
    answer = waypost.answer("def", "py-garden:garden/beds.py:21:20")
    assert (answer["symbols"][0]["symbol"], evidence(answer)) == (
        "shapes.base.Shape.area",
        {"precise"},
    )


def test_without_node_links_are_by_name_and_the_answer_says_why(waypost, sources, monkeypatch):
    code = sources.folder("code", {"a.py": "def run(): ...\nrun()\n"})
    monkeypatch.setenv("PATH", str(sources.root))
    assert "Node" in waypost.index(code, symbols="precise").err
    answer = waypost.answer("refs", "run")
    assert evidence(answer) == {"syntactic"}
    assert "Node" in answer["coverage"]["degraded"][0]["message"]


@needs_node
def test_a_declared_source_root_is_found_below_the_top_of_a_monorepo(waypost, sources):
    manifest = '[project]\nname="core"\n[tool.setuptools.packages.find]\nwhere=["code"]'
    files = {
        "lib/pyproject.toml": manifest,
        "lib/code/core/__init__.py": "from .things import size\n",
        "lib/code/core/things.py": "size = 1\n",
    }
    waypost.index(sources.folder("mono", files), symbols="precise")
    answer = waypost.answer("def", "mono:lib/code/core/__init__.py:1:8")
    assert (answer["symbols"][0]["name"], evidence(answer)) == ("things", {"repaired"})


POSITION, ID = "garden:garden/beds.py:31:26", "src/shapes/units.py:to_inches"


@pytest.mark.parametrize(
    "question",
    [
        lambda view, stop: search(view, lookup_query("callers", POSITION), Page(), stop),
        lambda view, stop: hover(view, POSITION, stop),
        lambda view, stop: symbol_page(view, Spot("shapes"), ID, Wanted(), stop).uses,
    ],
)
def test_a_lookup_that_is_stopped_midway_is_marked_incomplete(data, monkeypatch, question):
    stop, usage_of = Stop(), references.usage_of
    monkeypatch.setattr(references, "usage_of", lambda *given: stop.set() or usage_of(*given))
    coverage = Reader(DataFolder(data)).ask(lambda view: question(view, stop)).coverage
    assert (coverage.complete, coverage.exact) == (False, False)
    assert "deadline" in {gap.reason for gap in coverage.degraded}
