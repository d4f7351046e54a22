"""Names, pages and popularity."""

import pytest


@pytest.fixture(scope="module")
def look(store, shapes, garden):
    return store.look(shapes, garden)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Square.area", ["shapes.figures.Square.area"]),
        ("Square::area", ["shapes.figures.Square.area"]),
        ("shapes.figures.Square", ["shapes.figures.Square"]),
        ("shapes.Square", ["shapes.figures.Square"]),
        ("music.scale", ["garden.music.scale"]),
        ("units", ["shapes.units"]),
        ("figures.area", []),
        ("square", []),
        ("self", []),
        ("", []),
        ("..", []),
        ("\udcff\n", []),
    ],
)
def test_a_name_may_be_qualified(look, query, expected):
    assert [symbol.qualified for symbol in look.links(query)] == expected


def test_a_name_can_be_sought_in_some_trees_only(look, garden):
    assert [c.symbol.qualified for c in look.navigator.named("scale", {garden})] == [
        "garden.music.scale"
    ]


def test_part_of_a_name_finds_stored_and_uncommitted_definitions(store, shapes):
    edited = shapes.edited({"new.py": "def angle(): ...\ndef untangle_all(): ...\n"})
    navigator = store.look(edited).navigator
    names = [symbol.name for symbol in navigator.containing("ANG", 5)]
    assert names == ["angle", "Rectangle", "untangle_all"]
    assert [symbol.name for symbol in navigator.resembling("tnch", 5)] == ["to_inches"]
    sites = navigator.defining("angle")
    assert [(f.path, f.lines) for f in sites.files] == [("new.py", 2), ("src/shapes/figures.py", 1)]
    [site] = sites.within(edited, "src/shapes/figures.py")
    assert (site.symbol.name, site.evidence) == ("Rectangle", "precise")


def test_an_id_outlives_an_edit_and_a_wrong_one_finds_nothing(store, look, shapes):
    [symbol] = look.links("Square.area")
    edited = shapes.edited({symbol.path: ("import math", "import math\n\n")})
    found = store.look(edited).navigator.identified(edited, symbol.id)
    assert found.span.line == symbol.span.line + 2
    for wrong in ("", "nowhere.py:x", f"{symbol.path}:Nothing", f"{symbol.path}:x@0.999999999"):
        assert look.navigator.identified(shapes, wrong) is None


def test_a_page_groups_the_names_that_mean_one_thing(look, garden):
    line = [o for o in look.navigator.occurrences(garden, "garden/beds.py") if o.line in (25, 26)]
    text = garden.sources["garden/beds.py"].split("\n")
    words = [text[o.line - 1][o.column - 1 : o.end_column - 1] for o in line]
    assert words == ["pond", "Round", "scale", "pond", "label"]
    assert [o.group == line[0].group for o in line] == [True, False, False, True, False]
    assert [o.definition for o in line] == [True, False, False, False, False]


def test_an_outline_nests_members(look, garden):
    outline = look.navigator.outline(garden, "garden/beds.py")
    shown = [(e.depth, e.symbol.name) for e in outline if e.symbol.kind != "field"]
    assert shown[:4] == [(0, "Triangle"), (1, "__init__"), (1, "area"), (0, "total_area")]


def test_a_repository_knows_its_most_used_symbols_and_its_neighbours(look, shapes, garden):
    navigator = look.navigator
    assert navigator.most_used(shapes, 1)[0].name == "Shape"
    assert (navigator.dependencies(garden), navigator.dependencies(shapes)) == ([shapes], [])
    assert (navigator.dependents(garden), navigator.dependents(shapes)) == ([], [garden])


@pytest.mark.parametrize("index", [None, ""])
def test_the_graph_counts_references_with_and_without_a_run(store, index):
    [tree] = store.family(store.fixture("py-garden", index))
    graph = store.look(tree).navigator.graph(tree)
    assert ("garden/beds.py", 19, "total_area", 3) in graph.uses
    weights = {(referrer, definer): weight for referrer, definer, weight in graph.edges}
    assert weights["tests/test_beds.py", "garden/beds.py"] >= 5
    assert ("garden/beds.py", "tests/test_beds.py") not in weights
