"""Uses are stored and linked in groups, counted as they are listed, and can be stopped."""

from threading import Event

import pytest

from symbols import mapped_writer, references
from symbols.model import Count
from symbols.stopping import stopped_by


def test_a_count_includes_what_only_syntax_links_and_follows_edits(store, shapes):
    def count(tree):
        look = store.look(tree)
        uses = look.navigator.hover(look.links("to_inches")).uses.sure
        assert uses == len(look.sites("references", "to_inches"))
        return uses

    added = shapes.edited({"new.py": "from shapes.units import to_inches\nto_inches(1)\n"})
    assert count(added) == count(shapes) + 2


def test_a_count_tells_possible_uses_apart(store):
    source = "class A:\n    def go(self): self.go()\ndef f(x): x.go(); x.go()\n"
    look = store.look(*store.family(store.tree("app", {"a.py": source})))
    card = look.navigator.hover(look.links("go"))
    assert (card.uses.sure, card.uses.possible) == (1, 2)


def test_a_count_over_many_files_is_estimated_from_some(store, monkeypatch):
    monkeypatch.setattr(references, "COUNTED_FILES", 4)
    sources = {f"u{n}.py": f"import lib\nlib.go({n})\n" for n in range(12)}
    sources["lib.py"] = "def go(n): ...\ndef rare(): ...\nrare()\n"
    look = store.look(*store.family(store.tree("app", sources)))
    assert [each.uses for each in look.navigator.named("go")] == [Count(12, estimated=True)]
    assert [each.uses for each in look.navigator.named("rare")] == [Count(1)]


def test_files_that_import_alike_share_a_link_only_where_it_is_the_same(store):
    user = "from .core import go\ngo()\n"
    sources = {
        "a/core.py": "def go(): ...\n",
        "a/one.py": user,
        "a/three.py": "from b.core import go\ngo()\n",
        "a/two.py": f"{user}go(); go()\n",
        "a/wraps.py": f"{user}def go(): ...\n",
        "b/core.py": "def go(): pass\n",
        "b/one.py": user,
    }
    look = store.look(*store.family(store.tree("app", sources)))
    assert {site.path for site in look.sites("callers", "b.core.go")} == {"a/three.py", "b/one.py"}
    look.assert_both_directions_agree()


def test_tables_that_are_written_in_many_batches_give_the_same_answers(store, shapes, monkeypatch):
    monkeypatch.setattr(mapped_writer, "_ROWS_AT_ONCE", 7)
    monkeypatch.setattr(mapped_writer, "_TEXTS_AT_ONCE", 2)
    whole, cut = store.look(shapes), store.look(*store.family(store.fixture("py-shapes")))
    for name in ("Shape", "area", "scale", "Circle"):
        assert cut("references", name) == whole("references", name)
    cut.assert_both_directions_agree()


@pytest.mark.parametrize("question", ["references", "callers", "implementations", "supertypes"])
def test_a_stopped_lookup_raises_and_leaves_nothing_half_made(store, shapes, question):
    class After:
        def __init__(self, checks):
            self.left = checks

        def is_set(self):
            self.left -= 1
            return self.left < 0

    expected, stopped = store.look(shapes)(question, "area"), 0
    for checks in range(12):
        look = store.look(shapes)
        links = look.links("area")
        try:
            with stopped_by(After(checks)):
                look.sites(question, links)
        except TimeoutError:
            stopped += 1
        with stopped_by(Event()):
            assert look(question, "area") == expected
    assert stopped
