"""Navigation on what real indexers wrote for fixtures/."""

import pytest

from symbols.model import Package


def test_a_name_behind_import_star_is_repaired(store, shapes):
    look = store.look(shapes)
    assert look("definitions", "shapes/tests/test_figures.py: shapes.Ya$0rd") == [
        "shapes/units.py:10 Yard repaired"
    ]
    assert look("references", "to_inches") == [
        "shapes/units.py:31 to_inches precise",
        "shapes/test_figures.py:16 to_inches precise",
    ]


def test_a_name_behind_a_librarys_import_star_is_repaired(store, shapes, garden):
    look = store.look(garden, shapes)
    assert look("definitions", "garden/garden/beds.py: shapes.Ya$0rd") == [
        "shapes/units.py:10 Yard repaired"
    ]
    assert [candidate.uses.sure for candidate in look.navigator.named("to_inches")] == [3]


def test_an_alias_that_a_library_exports_is_kept(store, shapes, garden):
    look = store.look(garden, shapes)
    assert look("definitions", "garden/garden/beds.py: Bo$0x(2)") == [
        "shapes/figures.py:26 Square precise"
    ]
    assert "garden/beds.py:27 Box precise" in look("references", "Square")


@pytest.mark.parametrize(
    ("fixture", "name", "expected"),
    [
        ("py-shapes", "to_inches", "shapes/units.py:31 to_inches precise"),
        ("ts-queue", "retry", "queue/retry.ts:8 retry precise"),
        ("go-ledger", "Open", "ledger/main.go:12 Open precise"),
        ("rust-meter", "Counter::read", "meter/main.rs:6 read precise"),
        ("java-zoo", "Animal.call", "zoo/Keeper.java:5 call precise"),
    ],
)
def test_a_link_after_an_emoji_covers_exactly_the_name(store, fixture, name, expected):
    look = store.look(*store.family(store.fixture(fixture)))
    assert expected in look("references", name)
    look.assert_both_directions_agree()


def test_overloads_and_setters_are_definitions_and_the_body_leads(store, shapes):
    look = store.look(shapes)
    [scale] = look.links("scale")
    assert (scale.span.line, [span.line for _, span in scale.also]) == (23, [20, 22])
    assert [site.span.line for site in look.sites("definitions", "Shape.label")] == [11, 16]
    assert look("definitions", "shapes/src/shapes/units.py: return val$0ue *") == [
        "shapes/units.py:23 value precise"
    ]


def test_references_cross_a_src_layout_and_leave_a_namesake_out(store, shapes, garden):
    look = store.look(shapes, garden)
    found = [site for site in look("references", "shapes.scale") if site.startswith("garden")]
    assert found == ["garden/beds.py:4 scale precise", "garden/beds.py:25 scale precise"]
    assert [(c.symbol.qualified, c.uses.sure) for c in look.navigator.named("scale")] == [
        ("shapes.units.scale", 6),
        ("garden.music.scale", 1),
    ]
    look.assert_both_directions_agree()


@pytest.mark.parametrize(
    ("library", "consumer"), [(None, "py-garden-alone"), ("", None), (None, "")]
)
def test_repositories_join_by_imports_where_one_end_is_not_indexed(store, library, consumer):
    trees = store.fixture("py-shapes", library), store.fixture("py-garden", consumer)
    look = store.look(*store.family(*trees))
    assert look("definitions", "garden/garden/beds.py: Rou$0nd(") == [
        "shapes/figures.py:7 Circle syntactic"
    ]
    assert "garden/beds.py:15 area syntactic" in look("implementations", "Shape.area")
    look.assert_both_directions_agree()


@pytest.mark.parametrize("index", ["ts-mailer", "ts-mailer-source"])
def test_typescript_declarations_lead_to_the_source(store, index):
    look = store.look(*store.family(store.fixture("ts-queue"), store.fixture("ts-mailer", index)))
    assert look("definitions", "mailer/src/outbox.ts: ag$0ain(") == [
        "queue/retry.ts:4 retry precise"
    ]
    assert look("implementations", "Sink.push") == [
        "queue/queue.ts:10 push precise",
        "mailer/outbox.ts:4 push precise",
        "mailer/outbox.ts:10 push precise",
    ]
    look.assert_both_directions_agree()


def test_a_link_says_when_versions_differ(store, shapes, garden):
    [newer] = store.family(store.fixture("py-shapes", package=Package("Shapes", "2.0")))
    place = "garden/garden/beds.py: Rou$0nd("
    look = store.look(garden, newer)
    assert [link.versions for link in look.links(place)] == [("1.2.0", "2.0")]
    assert look.sites("references", "Circle")[0].versions == ("1.2.0", "2.0")
    [exact] = store.look(garden, newer, shapes).links(place)
    assert (exact.symbol.tree, exact.versions) == (shapes, None)


def test_a_fork_takes_no_links_from_the_original_and_keeps_its_own(store, garden):
    fork = store.fixture("py-shapes", repository="fork", fork_of="shapes")
    look = store.look(garden, *store.family(fork, store.fixture("py-shapes")))
    original, copy = look.navigator.named("Circle")
    assert {site.tree.repository for site in look.sites("references", [copy.symbol])} == {"fork"}
    sites = look.sites("references", [original.symbol])
    assert {site.tree.repository for site in sites} == {"garden", "shapes"}
    assert (original.uses.sure, copy.uses.sure) == (
        len(sites),
        len(look.sites("references", [copy.symbol])),
    )


def test_hierarchies_cross_repositories(store, shapes, garden):
    look = store.look(shapes, garden)
    names = [site.symbol.name for site in look.sites("implementations", "Shape")]
    assert names == ["Circle", "Rectangle", "Square", "Triangle"]
    assert look("supertypes", "Square.area") == [
        "shapes/base.py:20 area precise",
        "shapes/figures.py:22 area precise",
    ]
    callers = look.sites("callers", "Triangle.area")
    assert [(site.caller.qualified, site.possible) for site in callers] == [
        ("shapes.base.Shape.describe", True),
        ("garden.beds.total_area", True),
    ]
    assert [site.symbol.name for site in look.sites("callees", "plan")] == [
        "Circle", "scale", "Square", "Triangle",
    ]  # fmt: skip
    assert "garden/beds.py:27 Triangle precise" in look("callers", "Triangle.__init__")


def test_a_go_type_implements_an_interface_that_it_never_names(store):
    look = store.look(*store.family(store.fixture("go-ledger")))
    assert look("implementations", "Balancer") == ["ledger/account.go:10 Account precise"]
    assert look("callers", "Account.Balance") == ["ledger/main.go:6 Balance precise possible"]


def test_a_java_overload_is_no_override(store):
    look = store.look(*store.family(store.fixture("java-zoo")))
    assert look("implementations", "Animal.call") == ["zoo/Lion.java:5 call precise"]
    assert len({symbol.id for symbol in look.links("Lion.call")}) == 2


def test_a_library_and_a_binary_keep_their_own_function_of_one_name(store):
    look = store.look(*store.family(store.fixture("rust-meter")))
    assert look("definitions", "meter/src/main.rs:     ru$0n();") == ["meter/main.rs:3 run precise"]
    links = look.links("meter/src/main.rs: meter::ru$0n")
    assert {link.evidence for link in links} == {"syntactic"}
    assert "src/lib.rs" in {link.symbol.path for link in links}


def test_hover_gives_the_librarys_own_words(store, shapes, garden):
    look = store.look(garden, shapes)
    hover = look.navigator.hover(look.links("garden/garden/beds.py: to_in$0ches"))
    assert "to_inches(centimetres: float) -> float" in hover.link.symbol.signature
    assert (hover.documentation, hover.uses.sure) == ("Convert a length from centimetres.", 3)
    own = look.navigator.hover(look.links("shapes/src/shapes/units.py: to_in$0ches(10)"))
    assert (own.link.symbol, own.uses.sure) == (hover.link.symbol, 3)


def test_a_symbol_is_the_same_with_and_without_a_run(store, shapes):
    [plain] = store.family(store.fixture("py-shapes", ""))
    for name in ("Square", "Shape.label", "scale", "INCH"):
        [before], [after] = store.look(plain).links(name), store.look(shapes).links(name)
        assert (before.id, before.qualified, before.kind) == (after.id, after.qualified, after.kind)
        assert (before.evidence, after.evidence) == ("syntactic", "precise")


def answers(look, tree):
    navigator = look.navigator
    found = [navigator.most_used(tree, 5), navigator.graph(tree), navigator.dependencies(tree)]
    for path in tree.sources:
        found += [navigator.outline(tree, path), occurrences := navigator.occurrences(tree, path)]
        for occurrence in occurrences:
            links = navigator.at(tree, path, occurrence.line, occurrence.column)
            found += [navigator.hover(links), look("references", links), look("callers", links)]
    found += [navigator.named("area"), navigator.containing("a", 9), navigator.defining("e").files]
    return repr([*found, navigator.dependents(tree)])


def test_a_hidden_consumer_in_the_same_files_changes_nothing(store, shapes):
    library, _ = store.family(store.fixture("py-shapes"), store.fixture("py-garden"))
    assert answers(store.look(library), library) == answers(store.look(shapes), shapes)


def test_a_hidden_library_shows_nothing_through_its_consumer(store):
    lent = store.fixture("py-garden", libraries=["Shapes"])
    store.family(lent, store.fixture("py-shapes"))
    [alone] = store.family(store.fixture("py-garden", "py-garden-alone"))
    assert answers(store.look(lent), lent) == answers(store.look(alone), alone)


@pytest.mark.parametrize(("wanted", "versions"), [(">=2", (">=2", "1.2.0")), (">=1", None)])
def test_a_link_says_when_the_manifest_asks_for_another_version(store, shapes, wanted, versions):
    package = Package(requirements=(("shapes", wanted),))
    [consumer] = store.family(store.fixture("py-garden", libraries=["Shapes"], package=package))
    [link] = store.look(consumer, shapes).links("garden/garden/beds.py: Rou$0nd(")
    assert link.versions == versions


def test_a_symbol_is_found_by_the_name_that_it_is_exported_under(store, shapes):
    look = store.look(shapes)
    assert look.links("Box") == look.links("shapes.Box") == look.links("Square")
    assert look.links("elsewhere.Box") == []
