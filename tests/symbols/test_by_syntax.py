"""Navigation where no indexer has run."""

import pytest


def test_a_name_leads_to_the_definition_that_was_imported(check):
    check.definitions("""
        #- app/pay/backoff.py
        def retry(): ...
        #   ^^^^^
        #- app/mail/backoff.py
        def retry(): ...
        #- app/main.py
        from pay.backoff import retry as again
        ag$0ain()
    """)


def test_references_follow_an_alias_and_skip_comments_strings_and_locals(check):
    check.references("""
        #- app/backoff.py
        def re$0try(): ...
        #- app/main.py
        from backoff import retry as again
        #                   ^^^^^
        #                            ^^^^^
        x = again("retry")  # retry
        #   ^^^^^
        def run(retry):
            return retry()
    """)


def test_a_local_is_found_only_within_its_function(check):
    check.references("""
        #- app/main.py
        def one(to$0tal):
            return total + 1
            #      ^^^^^
        def two(total):
            return total
    """)


def test_references_reach_a_library_under_src_and_not_a_namesake(check):
    check.references("""
        #- billing/src/pay/backoff.py
        def re$0try(): ...
        #- shop/cart.py
        from pay.backoff import retry
        #                       ^^^^^
        ok = retry()
        #    ^^^^^
        #- game/levels.py
        def retry(): ...
        retry()
        #- game/menu.py
        from tenacity import retry
    """)


def test_a_repository_with_its_own_copy_of_a_package_uses_that(check):
    check.definitions("""
        #- billing/pay/backoff.py
        def retry(): ...
        #- shop/pay/backoff.py
        def retry(): ...
        #   ^^^^^
        #- shop/cart.py
        from pay.backoff import re$0try
    """)


def test_a_script_reaches_a_package_by_the_name_in_its_manifest(check):
    check.definitions("""
        #- tools/package.json
        {"name": "@acme/tools"}
        #- tools/src/index.ts
        export function retry() {}
        //              ^^^^^
        #- other/package.json
        {"name": "other"}
        #- other/src/index.ts
        export function retry() {}
        #- app/main.ts
        import { retry } from "@acme/tools";
        re$0try();
    """)


def test_a_prototype_and_its_body_are_one_symbol(check):
    check.definitions("""
        #- app/add.h
        int add(int a);
        //  ^^^
        #- app/add.c
        int add(int a) { return a; }
        //  ^^^
        #- app/other.c
        static int add(int a) { return 0; }
        #- app/main.c
        #include "add.h"
        int main(void) { return a$0dd(1); }
    """)


def test_an_override_is_an_implementation_at_any_depth(check):
    check.implementations("""
        #- lib/shape.py
        class Shape:
            def ar$0ea(self): ...
        #- app/square.py
        from shape import Shape
        class Polygon(Shape): ...
        class Square(Polygon):
            def area(self): ...
            #   ^^^^
        class Garden:
            def area(self): ...
    """)


def test_supertypes_are_transitive_and_end_in_a_cycle(check):
    check.supertypes("""
        #- app/a.py
        from b import B
        class A$0A(B): ...
        #- app/b.py
        from a import AA
        class C(AA): ...
        #     ^
        class B(C): ...
        #     ^
    """)


def test_super_reaches_an_override_only_from_an_heir_or_a_class_mixed_in_with_it(check):
    check.callers("""
        #- app/shapes.py
        class Shape:
            def area(self): ...
        class Square(Shape):
            def ar$0ea(self):
                return super().area()
        class Tile(Square):
            def area(self):
                return super().area()
                #              ^^^^
        class Circle(Shape):
            def area(self):
                return super(Circle, self).area()
        class Scaled(Shape):
            def area(self):
                return super().area() * 2
                #              ^^^^ possible
        class ScaledSquare(Scaled, Square): ...
    """)


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.ts", "class A { m() {} }\nclass B extends A { $0m() { super.m(); } }"),
        ("A.java", "class A { void m() {} }\nclass B extends A { void $0m() { super.m(); } }"),
        ("A.cs", "class A { void M() {} }\nclass B : A { void $0M() { base.M(); } }"),
        (
            "a.php",
            "<?php class A { function m() {} }\n"
            "class B extends A { function $0m() { parent::m(); } }",
        ),
    ],
)
def test_an_override_that_calls_its_base_is_not_its_own_caller(check, path, source):
    check.callers(f"#- app/{path}\n{source}\n")


def test_making_an_heir_is_a_possible_call_of_the_initialiser_that_it_inherits(check):
    check.callers("""
        #- app/shapes.py
        class Shape:
            def __in$0it__(self): ...
        class Square(Shape): ...
        class Circle(Shape):
            def __init__(self): ...
        class Dot(Circle): ...
        made = Shape(), Circle(), Dot()
        #      ^^^^^
        made = Square()
        #      ^^^^^^ possible
    """)


def test_a_call_through_the_base_is_a_possible_call_of_the_override(check):
    check.callers("""
        #- app/shapes.py
        class Shape:
            def area(self): ...
            def show(self):
                return self.area()
                #           ^^^^ possible
        class Square(Shape):
            def ar$0ea(self): ...
            def double(self):
                return self.area() * 2, self.area
                #           ^^^^
    """)


def test_callees_are_the_calls_of_one_body(check):
    check.callees("""
        #- app/main.py
        def load(): ...
        def ru$0n():
            print(load(), load)
            #     ^^^^
        load()
    """)


def test_a_caller_is_the_innermost_function_or_else_the_file(store):
    source = "def f(): ...\nclass A:\n    def m(self):\n        x = f()\nf()\n"
    look = store.look(*store.family(store.tree("app", {"src/pkg/a.py": source})))
    assert [site.caller.qualified for site in look.sites("callers", "f")] == ["pkg.a.A.m", "pkg.a"]


def test_a_use_that_fits_a_crowd_is_counted_as_undecided(store):
    classes = "".join(f"class C{n}:\n    def close(self): ...\n" for n in range(30))
    sources = {
        "a.py": classes,
        "b.py": "from a import C7\ndef f(x):\n    x.close()\n    C7.close(x)\n",
    }
    look = store.look(*store.family(store.tree("app", sources)))
    assert look("references", "C7.close") == ["app/b.py:4 close syntactic"]
    assert look.navigator.references(look.links("C7.close")).undecided == 1
    assert look("references", "close")[0] == "app/b.py:3 close syntactic possible"
    assert len(look.links("app/b.py: x.cl$0ose")) == 30


def test_each_part_of_an_import_leads_to_its_module(store):
    sources = {"a/__init__.py": "", "a/b.py": "", "c.py": "import a.b\nfrom a import b as d\nd.x\n"}
    look = store.look(*store.family(store.tree("app", sources)))
    places = ["import $0a.b", "import a.$0b", "$0d.x"]
    found = [look.links(f"app/c.py: {place}")[0].symbol.path for place in places]
    assert found == ["a/__init__.py", "a/b.py", "a/b.py"]


def test_a_reopened_ruby_class_is_one_symbol_that_its_source_leads(store):
    sources = {
        "lib/web/base.rb": "module Web\n  class Base\n    def call; end\n  end\nend\n",
        "test/helper.rb": "class Web::Base\n  def check\n    1\n  end\nend\nWeb::Base.new\n",
        "lib/app.rb": "class App < Web::Base\n  def check; end\nend\n",
    }
    look = store.look(*store.family(store.tree("web", sources)))
    [base] = look.navigator.named("Web::Base")
    assert (base.symbol.paths, base.uses.sure) == (["lib/web/base.rb", "test/helper.rb"], 2)
    assert look("implementations", "Base.check") == ["web/app.rb:2 check syntactic"]
    assert look("supertypes", "App.check") == ["web/helper.rb:2 check syntactic"]


def test_only_partial_classes_of_one_namespace_are_one_symbol(store):
    sources = {
        "a.cs": "namespace N { partial class Form {\n}\nclass Program {} interface IView {} }",
        "b.cs": "namespace N { partial class Form : IView {} class Program {} }",
        "c.cs": "namespace M { partial class Form {} }",
    }
    look = store.look(*store.family(store.tree("ui", sources)))
    assert sorted(symbol.paths for symbol in look.links("Form")) == [["a.cs", "b.cs"], ["c.cs"]]
    assert len(look.links("Program")) == 2
    assert look("supertypes", "N.Form") == ["ui/a.cs:3 IView syntactic"]


def test_a_guess_that_went_to_a_nearer_namesake_is_counted_as_undecided(store):
    sources = {
        "lib/net.py": "class Reply:\n    status = 0\n",
        "t/fake.py": "class Fake:\n    status = 1\ndef check(reply): reply.status, Fake.status\n",
    }
    look = store.look(*store.family(store.tree("app", sources)))
    far, near = (look.navigator.references(look.links(f"{c}.status")) for c in ("Reply", "Fake"))
    assert (len(far.files), far.undecided, near.undecided) == (0, 1, 0)


def test_a_c_tag_and_a_typedef_of_one_name_are_told_apart(store):
    source = "typedef struct node { int n; } node;\nnode *a;\nstruct node *b;\n"
    look = store.look(*store.family(store.tree("app", {"a.c": source})))
    assert [link.symbol.kind for link in look.links("app/a.c: no$0de *a")] == ["type"]
    assert [link.symbol.kind for link in look.links("app/a.c: no$0de *b")] == ["struct"]


def test_what_stands_before_a_rust_path_is_no_function(store):
    source = "fn not() {}\nmod not { pub struct Bool; }\nfn f(x: self::not::Bool) {}\n"
    look = store.look(*store.family(store.tree("app", {"src/lib.rs": source})))
    assert [link.symbol.kind for link in look.links("app/src/lib.rs: ::n$0ot::")] == ["module"]


def test_the_references_to_a_python_module_are_listed(check):
    check.references("""
        #- app/pay/client.py
        def send(): ...
        #- app/other/client.py
        def stop(): ...
        #- app/main.py
        import pay.client as api
        #          ^^^^^^
        #                    ^^^
        from pay.cli$0ent import send
        #        ^^^^^^
        x = api.send()
        #   ^^^
        #- app/tool.py
        from other import client
    """)
