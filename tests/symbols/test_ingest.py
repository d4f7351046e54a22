"""Bad indexes, and the faults of indexers that fixtures/ has no output from."""

import pytest

from scip.errors import ScipError
from scip.schema import Document, Index, Metadata, Occurrence, ToolInfo
from symbols.model import ForeignIndexError, FormatError

PYTHON = "scip-python python app 1.0 "


def index_of(store, documents, tool="scip-python"):
    """From (path, [(range, symbol, roles)])."""
    index = Index(metadata=Metadata(tool_info=ToolInfo(name=tool.encode())))
    for path, occurrences in documents:
        listed = [
            Occurrence(range=span, symbol=symbol.encode(), symbol_roles=roles)
            for span, symbol, roles in occurrences
        ]
        index.documents.append(Document(relative_path=path.encode(), occurrences=listed))
    path = store.new_path()
    path.write_bytes(index.SerializeToString())
    return path


def test_the_root_of_a_given_index_is_where_its_text_fits(store):
    sources = store.fixture("py-shapes", "").sources
    both = {f"libs/geo/{path}": text for path, text in sources.items()}
    both |= {f"old/{path}": f"\n\n{text}" for path, text in sources.items()}
    report = store.ingest(store.tree("mono", both), store.index_path("py-shapes"), root=None)
    assert (report.root, report.documents, report.stale_documents) == ("libs/geo", 5, 0)


@pytest.mark.parametrize("fault", ["other paths", "other text"])
def test_a_foreign_index_is_one_clear_error_and_leaves_no_file(store, fault):
    tree = store.fixture("py-garden" if fault == "other paths" else "py-shapes", "")
    tree = tree.edited({path: f"\n{text}" for path, text in tree.sources.items()})
    before = set(store.folder.iterdir())
    with pytest.raises(ForeignIndexError, match=r"py-shapes\.scip was not made from this revision"):
        store.ingest(tree, store.index_path("py-shapes"), root=None)
    assert set(store.folder.iterdir()) == before


def test_a_truncated_index_is_refused(store):
    cut = store.new_path()
    cut.write_bytes(store.index_path("py-shapes").read_bytes()[:-9])
    with pytest.raises(ScipError, match="truncated"):
        store.ingest(store.fixture("py-shapes", ""), cut)


def test_one_stale_document_is_dropped_and_syntax_takes_its_place(store):
    sources = store.fixture("py-shapes", "").sources
    sources["src/shapes/base.py"] = "# Licence\n" + sources["src/shapes/base.py"]
    tree = store.tree("shapes", sources)
    report = store.ingest(tree, store.index_path("py-shapes"))
    assert (report.documents, report.stale_documents) == (4, 1)
    look = store.look(*store.family(tree))
    assert look("definitions", "shapes/src/shapes/figures.py: Circle(Sh$0ape)") == [
        "shapes/base.py:5 Shape syntactic"
    ]


def test_a_wrong_symbol_is_repaired_if_that_can_be_shown_and_else_demoted(store):
    tree = store.tree("app", {"pkg/impl.py": "b = Y = 1\n", "main.py": "pkg.b(); pkg.Y; pkg.Z\n"})
    b, y = (f"{PYTHON}`pkg.impl`/{name}." for name in "bY")
    documents = [
        ("main.py", [([0, 4, 5], b, 8), ([0, 13, 14], b, 8), ([0, 20, 21], b, 8)]),
        ("pkg/impl.py", [([0, 0, 1], b, 1), ([0, 4, 5], y, 1)]),
    ]
    report = store.ingest(tree, index_of(store, documents))
    assert (report.precise, report.repaired, report.demoted) == (3, 1, 1)
    look = store.look(*store.family(tree))
    assert look("definitions", "app/main.py: $0Y") == ["app/impl.py:1 Y repaired"]
    assert look.links("app/main.py: $0Z") == []


def test_a_package_that_is_mistaken_for_its_module_is_repaired(store):
    tree = store.tree("app", {"a/__init__.py": "", "a/b.py": "", "main.py": "import a.b\na.b\n"})
    a, b = (f"{PYTHON}`{module}`/__init__:" for module in ("a", "a.b"))
    documents = [("a/__init__.py", [([0, 0, 0], a, 1)]), ("a/b.py", [([0, 0, 0], b, 1)])]
    documents.append(("main.py", [([0, 7, 10], b, 8), ([1, 0, 1], b, 8)]))
    store.ingest(tree, index_of(store, documents))
    assert store.look(*store.family(tree))("references", "a") == [
        "app/main.py:1 a precise",
        "app/main.py:2 a repaired",
    ]


def test_new_syntax_that_the_indexer_misreads_defines_nothing(store):
    tree = store.tree("app", {"m.py": "class A[T]: ...\ntype X = int\n"})
    a, module = f"{PYTHON}m/A#", f"{PYTHON}m/"
    occurrences = [([0, 6, 7], a, 1), ([0, 8, 9], a, 1), ([1, 5, 6], module, 1)]
    report = store.ingest(tree, index_of(store, [("m.py", occurrences)]))
    assert (report.precise, report.demoted) == (1, 2)


def test_a_byte_order_mark_that_the_indexer_counted_is_allowed_for(store):
    tree = store.tree("app", {"a.py": "def run(): run()\n"})
    run = f"{PYTHON}a/run()."
    store.ingest(tree, index_of(store, [("a.py", [([0, 5, 8], run, 1), ([0, 12, 15], run, 8)])]))
    assert store.look(*store.family(tree))("references", "run") == ["app/a.py:1 run precise"]


def test_a_language_with_no_grammar_works_from_its_index_alone(store):
    text = "def ping(n) =\n  pong(n)\ndef pong(n) = n\n"
    tree = store.tree("app", {"a.scala": text})
    ping, pong = (f"semanticdb maven . . app/{name}()." for name in ("ping", "pong"))
    first = [([0, 4, 8], ping, 1), ([0, 9, 10], "local 0", 1), ([1, 2, 6], pong, 0)]
    first += [([1, 7, 8], "local 0", 0), ([1, 2, 6], pong, 0), ([1, 2, 2], pong, 0)]
    second = [([2, 4, 8], pong, 1), ([2, 9, 10], "local 0", 1), ([2, 14, 15], "local 0", 0)]
    second += [([1, 2, 6], pong, 0), ([2, 0, 3], "not a symbol", 0)]
    documents = [("a.scala", first), ("./a.scala", second), ("../outside.scala", first)]
    report = store.ingest(tree, index_of(store, documents, "scip-java"))
    assert (report.documents, report.duplicates, report.demoted) == (1, 2, 2)

    look = store.look(*store.family(tree))
    assert look("callers", "app.pong") == ["app/a.scala:2 pong precise"]
    assert look("references", "app/a.scala: ping($0n)") == ["app/a.scala:2 n precise"]
    outline = look.navigator.outline(tree, "a.scala")
    assert [(e.symbol.kind, e.symbol.signature) for e in outline][1] == (
        "function",
        "def pong(n) = n",
    )
    assert [symbol.name for symbol in look.navigator.containing("ON", 5)] == ["pong"]


def test_declarations_gathered_into_one_file_lead_to_their_source(store):
    library = store.fixture("ts-queue")
    consumer = store.tree("app", {"a.ts": "retry();\n"})
    symbol = "scip-typescript npm @acme/queue 2.0.0 dist/`index.d.ts`/retry()."
    store.ingest(consumer, index_of(store, [("a.ts", [([0, 0, 5], symbol, 0)])], "scip-typescript"))
    [link] = store.look(*store.family(library, consumer)).links("app/a.ts: re$0try")
    assert (link.symbol.path, link.evidence) == ("src/retry.ts", "repaired")
    assert link.versions == ("2.0.0", "2.1.0")


def test_a_name_from_the_standard_library_is_not_guessed_at(store):
    tree = store.tree("app", {"a.py": "class A:\n    def get(s): ...\ndef f(d): d.get()\n"})
    occurrences = [([2, 12, 15], "scip-python python python-stdlib 3.11 builtins/dict#get().", 8)]
    store.ingest(tree, index_of(store, [("a.py", occurrences)]))
    look = store.look(*store.family(tree))
    assert look.links("app/a.py: d.g$0et") == look("references", "get") == []


def test_a_run_of_a_newer_format_is_refused(store):
    tree = store.fixture("py-shapes")
    content = tree.runs[0].read_bytes()
    tree.runs[0].write_bytes(content[:-12] + b"\x63" + content[-11:])
    with pytest.raises(FormatError, match="format 99"):
        store.look(tree).navigator.at(tree, "src/shapes/base.py", 4, 7)


def test_two_properties_that_were_given_one_number_are_not_linked_precisely(store):
    tree = store.tree("app", {"a.ts": "a = {size: 1, b2: 1};\nb = {size: 2};\nb.size + a.b2;\n"})
    size, b2 = (f"scip-typescript npm app 1.0 `a.ts`/{name}0:" for name in ("size", "b2"))
    occurrences = [([0, 5, 9], size, 1), ([1, 5, 9], size, 1), ([2, 2, 6], size, 0)]
    occurrences += [([0, 14, 16], b2, 1), ([2, 11, 13], b2, 0)]
    store.ingest(tree, index_of(store, [("a.ts", occurrences)], "scip-typescript"))
    look = store.look(*store.family(tree))
    assert all(link.evidence == "syntactic" for link in look.links("app/a.ts: b.si$0ze"))
    assert look("references", "b2") == ["app/a.ts:3 b2 precise"]


def test_a_type_parameter_is_not_the_module_level_name_that_it_hides(store):
    tree = store.tree("app", {"m.py": "T = 1\nclass A[T]:\n    x: T\ndef f[T: int](y: T): ...\n"})
    t, a = f"{PYTHON}m/T.", f"{PYTHON}m/A#"
    occurrences = [([0, 0, 1], t, 1), ([1, 6, 7], a, 1), ([2, 7, 8], a, 8), ([3, 17, 18], t, 8)]
    store.ingest(tree, index_of(store, [("m.py", occurrences)]))
    look = store.look(*store.family(tree))
    assert look("definitions", "app/m.py: x: $0T") == ["app/m.py:2 T syntactic"]
    assert look("definitions", "app/m.py: y: $0T") == ["app/m.py:4 T syntactic"]


def test_a_relative_import_is_repaired_below_a_source_root_that_only_the_indexer_knew(store):
    files = {
        "t/p/__init__.py": "from .u import a\n",
        "t/p/u.py": "",
        "t/p/q/m.py": "from ..u import a\n",
    }
    p, u, m, bare = (f"{PYTHON}`{module}`/__init__:" for module in ("p", "p.u", "p.q.m", "u"))
    documents = [
        ("t/p/__init__.py", [([0, 0, 0], p, 1), ([0, 5, 7], bare, 8)]),
        ("t/p/u.py", [([0, 0, 0], u, 1)]),
        ("t/p/q/m.py", [([0, 0, 0], m, 1), ([0, 5, 8], bare, 8)]),
    ]
    store.ingest(tree := store.tree("app", files), index_of(store, documents))
    assert store.look(*store.family(tree))("references", "u") == [
        "app/__init__.py:1 u repaired",
        "app/m.py:1 u repaired",
    ]


def test_a_name_that_a_library_passes_on_is_the_librarys_whoever_is_credited(store, shapes):
    tree = store.tree("app", {"a.py": "import shapes\nshapes.Circle\nmine = 1\n"})
    occurrences = [
        ([0, 7, 13], "scip-python python Shapes 1.2.0 shapes/__init__:", 8),
        ([1, 7, 13], f"{PYTHON}`shapes.figures`/Circle#", 8),
        ([2, 0, 4], f"{PYTHON}a/mine.", 1),
    ]
    store.ingest(tree, index_of(store, [("a.py", occurrences)]), libraries=["Shapes"])
    [link] = store.look(*store.family(tree), shapes).links("app/a.py: Cir$0cle")
    assert (link.symbol.qualified, link.evidence, link.versions) == (
        "shapes.figures.Circle", "precise", None,
    )  # fmt: skip
