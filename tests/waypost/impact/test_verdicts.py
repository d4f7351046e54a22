"""Each case is a tree with `«old»new»` for its edits. A site's line ends in its verdict."""

import re
from textwrap import dedent

import pytest

from waypost.cli.main import main
from waypost.corpus.data import DataFolder
from waypost.corpus.overlay import Edit
from waypost.impact import brief
from waypost.impact.analysis import analyse
from waypost.impact.commits import laid_over
from waypost.impact.comparison import Comparison
from waypost.impact.model import End, Request
from waypost.impact.reports import phrases
from waypost.planner.reader import Reader

VERDICTS = {"breaks": True, "unsure": None, "fine": False}


@pytest.fixture(scope="module")
def impact(module_sources):
    data, empty = module_sources.root / "data", module_sources.folder("r", {"seed.py": "x = 1\n"})
    assert main(["--data", str(data), "index", str(empty.path), "--symbols", "syntax"]) == 0
    view = Reader(DataFolder(data)).ask(lambda view: view)

    def end(text, side):
        parts = re.split(
            r"^#- (\S+)\n", re.sub("«(.*?)»(.*?)»", side, text, flags=re.S), flags=re.M
        )
        files = dict(zip(parts[1::2], parts[2::2], strict=True))
        edits = {path: Edit(content.encode()) for path, content in files.items() if content.strip()}
        return laid_over(view.snapshot("r"), edits), End(rev="", commit=""), files

    def run(text, **options):
        base, head = (end(dedent(text), side) for side in (r"\1", r"\2"))
        return analyse(Comparison(view, *base[:2], *head[:2]), Request("r", **options)), head[2]

    return run


@pytest.fixture
def check(impact):
    def check(text, *changes):
        answer, files = impact(text)
        expected = {
            (path, number): VERDICTS[mark[1]]
            for path, content in files.items()
            for number, line in enumerate(content.split("\n"), 1)
            if (mark := re.search(r"(?:#|//) (breaks|unsure|fine)$", line))
        }
        sites = [site for change in answer.changes for site in change.references]
        sites.sort(key=lambda site: [False, None, True].index(site.breaks))
        assert {(site.path, site.line): site.breaks for site in sites} == expected
        assert all(site.reason for site in sites if site.breaks is not False)
        if changes:
            assert sorted(f"{each.change} {each.symbol}" for each in answer.changes) == sorted(
                changes
            )
        return answer

    return check


def test_each_kind_of_change_is_told_apart(check):
    check(
        """
        #- m.py
        def «first»renamed»(a, b):
            return a + b * 2
        def kept(): ...
        «def gone(): ...»»
        def resigned(a«», b»): ...
        class C:
            def edited(self):
                def inner():
                    return «1»2»
            «»def new(self, k): yield k»
        LIMIT = «1»2»
        """,
        *("renamed m.renamed", "removed m.gone", "signature m.resigned", "body m.C.edited"),
        *("added m.C.new", "body m.LIMIT"),
    )


@pytest.mark.parametrize(
    "text",
    [
        "#- m.py\ndef f(a,b«»,»):«»  # why»\n    «»'''Doc.'''\n    »return «a+b»(\n a + b)»\n",
        "#- m.py\nX = «{'a':'it\\'s'}»{\n  \"a\": \"it's\",\n}»\n«»# note\n»print(«X» X »)\n",
        "#- m.py\n«def a(): ...\n»»def b(): ...\n«»def a(): ...\n»",
        "#- m.py\nclass A:\n«  »    »def f(self): ...\n",
        "#- m.ts\nexport function f(a: string)«{return 'x'+a}» {\n// c\nreturn \"x\" + a;}»\n",
        "#- m.go\npackage m\n«»// F adds.\n»func F(a int) int {«return a+1»\n\treturn a + 1\n»}\n",
        "#- m.rs\n«»/// Adds.\n»fn f(a: i32«»,») -> i32 {«a+1»\n    a + 1 /* c */\n»}\n",
        "#- M.java\nclass M {«»\n  /** Doc. */\n  »int f()«{» {\n»return 1;}}\n",
        "#- m.c\nint f(int «*a» * a»)«»\n»{ return *a; «»/* c */»}\n",
    ],
)
def test_comments_and_formatting_change_nothing(impact, text):
    answer, _ = impact(text)
    assert answer.files
    assert (answer.changes, answer.not_analysed) == ([], [])


@pytest.mark.parametrize(
    "text",
    [
        "#- m.py\ndef f(a):\n    if a:\n        a()\n    «    »»a()\n",
        "#- m.py\ndef f(a):\n    return «(a + 1) * 2»a + 1 * 2»\n",
        "#- m.py\ndef f(a):\n    return (a«,»»)\n",
        "#- m.py\ndef f(a):\n    return 'a« »»b # c'\n",
        "#- m.py\ndef f(a):\n    return «f»»'{a}'\n",
        "#- m.ts\nconst f = (a: number) => { return «a»-a» }\n",
        "#- m.rs\nfn f(a: i32) -> i32 { a«»;» }\n",
        "#- m.kt\nfun f(a: Any): Boolean { return a «»!»is Int }\n",
    ],
)
def test_a_small_edit_that_matters_is_a_new_body(impact, text):
    assert [(each.name, each.change) for each in impact(text)[0].changes] == [("f", "body")]


def test_what_cannot_be_analysed_is_listed(impact):
    answer, _ = impact("""
        #- notes.md
        «a»b»
        #- logo.bin
        \0«a»b»
        #- script.py
        def f(): ...
        print(«1»2»)
        #- broken.py
        def g(«a):»a»
            pass
        """)
    assert {each.path: each.reason.split()[-1] for each in answer.not_analysed} == {
        "notes.md": "parser",
        "logo.bin": "(binary)",
        "script.py": "changed",
        "broken.py": "misread",
    }
    assert not answer.coverage.complete


def test_calls_are_held_against_the_new_parameters(check):
    check("""
        #- lib.py
        def send(to, «body, retries=1»body, *, timeout»): ...
        #- app.py
        from lib import send  # fine
        import lib
        send(1, 2)  # breaks
        lib.send(1, 2, retries=3)  # breaks
        send(1, 2«», timeout=3»)  # fine
        send(  # fine
            1, 2,«»
            timeout=3,»
        )
        send(1, «2»3»)  # breaks
        «»send(1)  # breaks»
        send(*range(2))  # breaks
        send(1, 2, **{})  # unsure
        send(*range(2), retries=1)  # breaks
        send()  # unsure
        later = send  # unsure
        """)


def test_an_argument_that_goes_to_another_parameter_breaks(check):
    check("""
        #- lib.py
        def move(«source, target»target, source»): ...
        def copy(«src»source», mode=«1»2»«», deep=False»): ...
        move(1, 2)  # breaks
        move(source=1, target=2)  # fine
        copy(1)  # fine
        copy(src=1)  # breaks
        """)


def test_methods_constructors_and_overrides(check):
    check("""
        #- lib.py
        class Base:
            def __init__(self, a«», b»): ...
            def run(self, a«», b=1»): ...
            def stop(self«», now»): ...
            @classmethod
            def make(cls«, a»»): ...
            @staticmethod
            def pure(a«», b=2»): ...
        class Plain(Base):
            def run(self, a): ...  # breaks
            def stop(self): ...  # breaks
        class Own(Base):
            def __init__(self):
                super().__init__(1)  # breaks
                Base.__init__(self, 1«», 2»)  # fine
                Base.run(self, 1)  # fine
                Base.stop(self)  # breaks
                self.pure(1)  # fine
        Base(1)  # breaks
        Plain(1)  # breaks
        «»Base(1, 2)  # fine»
        Own()  # fine
        Base.make(1)  # breaks
        def anything(x):
            x.make(1)  # unsure
            x.make(1, 2, 3)  # fine
        """)


def test_a_class_is_also_called_without_its_name(check):
    check("""
        #- lib.py
        class Box:
            def __init__(self, a«», b»): ...
            def copy(self):
                self.__class__(1)  # breaks
                type(self)(1)  # breaks
            @classmethod
            def make(cls):
                cls(1)  # breaks
            def other(self, cls):
                cls(1)
        class Shop:
            box_class = Box
            def pack(self):
                self.box_class(1)  # breaks
        Box[int](1)  # breaks
        boxes: Box[int]
        """)


def test_a_first_constructor_is_held_against_the_calls_of_its_class(check):
    check("""
        #- lib.py
        class Outer:
            class A:
                «»def __init__(self, a): ...»
                def m(self): ...
        Outer.A()  # breaks
        «»Outer.A(1)  # fine»
        """)


def test_decorators_types_and_async_are_not_guessed_at(check):
    check("""
        #- lib.py
        def inject(f): ...
        def same(f: F) -> F: ...
        @inject
        def a(x«», db»): ...
        @same
        def b(x«», y»): ...
        def c(x: «int»str»): return «x»x.upper()»
        «»async »def d(): ...
        def e(x«»: int»): ...
        @dataclass
        class P:
            x: int
            «»y: int»
        a(1)  # unsure
        b(1)  # breaks
        c(1)  # unsure
        d()  # unsure
        e(1)  # fine
        P(1)  # unsure
        """)


def test_a_renamed_function_breaks_what_keeps_its_old_name(check):
    answer = check(
        """
        #- lib.py
        def «retry»again»(action): return action()
        #- old.py
        from lib import retry as attempt  # breaks
        attempt(1)  # breaks
        #- half.py
        from lib import «retry»again»  # fine
        «retry»again»(1)  # fine
        retry(2)  # breaks
        #- new.py
        «»import lib
        lib.retry(1)  # breaks»
        #- wary.py
        try:
            from lib import retry  # unsure
        except ImportError:
            pass
        #- namesake.py
        def retry(): ...
        retry()
        """,
        "renamed lib.again",
    )
    updated = {(s.path, s.line) for s in answer.changes[0].references if s.updated}
    assert updated == {("half.py", 1), ("half.py", 2), ("new.py", 2)}


def test_a_move_breaks_only_where_the_name_is_not_passed_on(check):
    check(
        """
        #- pkg/__init__.py
        from .«old»new» import lost  # fine
        #- pkg/old.py
        «def kept(a): return a + 1
        def lost(b): return b - 2»from .new import kept  # fine»
        def stays(): ...
        #- pkg/new.py
        def other(): ...
        «»def kept(a): return a + 1
        def lost(b): return b - 2»
        #- app.py
        from pkg.old import kept  # fine
        from pkg.old import lost  # breaks
        kept(1)  # fine
        lost(1)  # breaks
        #- through.py
        import pkg
        pkg.lost(1)  # fine
        """,
        *("renamed pkg.new.kept", "renamed pkg.new.lost"),
    )


def test_a_renamed_file_breaks_its_importers(check):
    answer = check(
        """
        #- old.py
        «def f(): ...»»
        #- new.py
        «»def f(): ...»
        #- a.py
        from old import f  # breaks
        #- b.py
        from «old»new» import f  # fine
        f()  # fine
        """,
        *("renamed new.f", "removed old"),
    )
    assert ("old.py", "new.py") in [(each.old_path, each.path) for each in answer.files]


@pytest.mark.parametrize("path", ["src/lib.py", "lib/__init__.py"])
def test_a_module_that_moves_and_keeps_its_name_breaks_nothing(check, path):
    check(f"""
        #- lib.py
        «def f(): ...»»
        #- {path}
        «»def f(): ...»
        #- app.py
        from lib import f  # fine
        import lib
        lib.f()  # fine
    """)


def test_a_dropped_re_export_breaks_those_that_used_it(check):
    check(
        """
        #- pkg/__init__.py
        from .core import a«, b»»
        #- pkg/core.py
        def a(): ...
        def b(): ...
        #- app.py
        from pkg import b  # breaks
        #- direct.py
        from pkg.core import b
        """,
        "removed pkg.b",
    )


def test_a_name_dropped_from_all_breaks_what_a_star_gave_it_to(check):
    check("""
        #- pkg/__init__.py
        from .api import *
        #- pkg/api.py
        __all__ = ["get"«, "patch"»»]
        def get(): ...
        def patch(): ...
        #- app.py
        import pkg
        pkg.get()
        pkg.patch()  # breaks
        #- direct.py
        from pkg.api import patch
        """)


def test_a_dropped_export_breaks_other_files(check):
    check("""
        #- lib.ts
        «export »»function a() {}
        «export »»function b() {}
        «»export { b }  // unsure»
        #- app.ts
        import { a } from "./lib"  // breaks
        import { b } from "./lib"  // unsure
        """)


def test_a_removed_name_may_still_be_supplied(check):
    check("""
        #- lazy.py
        «def a(): ...»»
        def __getattr__(name): return load(name)
        #- strict.py
        «def b(): ...»»
        def __getattr__(name):
            if name == "other":
                return 1
            raise AttributeError(name)
        #- wrap.py
        «def c(): ...»from elsewhere import c»
        «def open(): ...»»
        def use(): open()  # unsure
        #- app.py
        from lazy import a  # unsure
        from strict import b  # breaks
        from wrap import c  # unsure
        """)


def test_a_removed_member_may_still_be_inherited(check):
    check("""
        #- lib.py
        from far import Unknown
        class Base:
            def close(self): ...
        class A(Base):
            «def close(self): return 1»»
            «def only(self): ...»»
            def use(self):
                self.close()  # fine
                self.only()  # breaks
        class Sub(A):
            def only(self): ...  # unsure
        class B(Unknown):
            «def flush(self): ...»»
            def use(self): self.flush()  # unsure
        class C(dict):
            «def get(self): ...»»
            «def peek(self): ...»»
            def use(self):
                self.get()  # unsure
                self.peek()  # breaks
        """)


def test_a_renamed_class_is_one_change(check):
    check(
        """
        #- lib.py
        class «Old»New»:
            def a(self): return 1
            def b(self): return «2»3»
        class Sub(Old):  # breaks
            pass
        """,
        *("renamed lib.New", "body lib.New.b"),
    )


def test_other_languages_break_on_names_and_counts(check):
    check("""
        #- lib.ts
        «export function gone() {}»»
        export function sized(a: number«», b: number») {}
        «export function passed() {}»export { passed } from "far"»
        #- app.ts
        import { gone } from "./lib"  // breaks
        import { sized } from "./lib"  // fine
        import { passed } from "./lib"  // unsure
        sized(1)  // breaks
        #- p/a.go
        package p
        «func Moved(a int) int { return a }»»
        «func Gone() {}»»
        func Stays() {}
        #- p/b.go
        package p
        «»func Moved(a int) int { return a }»
        func Use() {
            Moved(1)  // fine
            Gone()  // breaks
        }
        #- A.java
        class A {
            «void put(int a) {}»»
            void put(String a) {}
            void use() { put("a"); }  // unsure
        }
        """)


def test_typescript_moves_defaults_and_casts(check):
    check(
        """
        #- a.ts
        «export function moved(a: number) { return a + 1 }»»
        export default function «one»two»() {}
        export const kinds = { json: 1 }«» as const»
        #- b.ts
        export const other = 1
        «»export function moved(a: number) { return a + 1 }»
        #- stale.ts
        import { moved } from "./a"  // breaks
        import one from "./a"  // fine
        #- fresh.ts
        import { moved } from "./«a»b»"  // fine
        moved(1)  // fine
        """,
        *("renamed b.moved", "renamed a.two", "body a.kinds"),
    )


def test_a_function_may_move_and_change_its_name_at_once(check):
    check(
        """
        #- a.py
        «def same(u, v): return u.host == v.host and port(u) == port(v)»»
        def stays(): ...
        #- b.py
        def other(): ...
        «»def alike(u, v): return u.host == v.host and port(u) == port(v)»
        """,
        "renamed b.alike",
    )


def test_callers_and_tests_come_with_the_way_to_them(impact):
    text = """
        #- lib.py
        def low(): return «1»helper()»
        def mid(): low()
        def top(): mid(); top()
        def helper():
            return 2
        #- tests/test_lib.py
        from lib import mid, top
        def test_mid(): mid()
        def test_top(): top()
        """
    assert impact(text, depth=1)[0].changes[0].callers == []
    answer, _ = impact(text, depth=3)
    assert [(each.symbol, each.through) for each in answer.changes[0].callers] == [
        ("lib.top", ["lib.mid", "lib.low"]),
        ("tests.test_lib.test_mid", ["lib.mid", "lib.low"]),
        ("tests.test_lib.test_top", ["lib.top", "lib.mid", "lib.low"]),
    ]
    assert [(each.line, each.depth) for each in answer.tests] == [(2, 2), (3, 3)]
    assert [(each.role, each.text) for each in answer.context] == [
        ("caller", "def mid(): low()"),
        ("definition", "def helper():\n    return 2"),
    ]
    assert impact(text, budget=0)[0].context == []


def test_owners_are_those_of_the_base(impact):
    answer, _ = impact("""
        #- .github/CODEOWNERS
        * «@all»@me»
        /lib/ @core a@example.com # not @this
        /app/* @app
        [z-a].py @malformed
        my\\ app/ @spaced
        [Docs] @writers
        *.py
        !app/
        #- lib/m.py
        def f(): return «1»2»
        #- app/a.py
        from lib.m import f
        #- app/deep/b.py
        from lib.m import f
        """)
    assert answer.changes[0].owners == ["@core", "a@example.com", "@writers"]
    assert {each.owner: (each.changed, each.affected) for each in answer.owners} == {
        "@all": ([".github/CODEOWNERS"], ["app/deep/b.py"]),
        "@app": ([], ["app/a.py"]),
        **{owner: (["lib/m.py"], []) for owner in answer.changes[0].owners},
    }


def test_uses_guessed_to_mean_a_nearer_namesake_are_counted(impact):
    answer, _ = impact(
        """
        #- lib/reply.py
        class Reply:
            def «status»state»(self): ...
        #- tests/fakes.py
        class Fake:
            def status(self): ...
        #- tests/test_it.py
        def test(reply):
            reply.status()
        """
    )
    (change,) = answer.changes
    assert len(change.references) + change.undecided == 1


@pytest.mark.parametrize(("writer", "reader"), [("setup.py", "unsure"), ("test_it.py", "breaks")])
def test_a_removed_attribute_that_other_code_assigns_may_still_be_there(check, writer, reader):
    check(f"""
        #- m.py
        class Job:
            name = ""
            «owner = None»»
        #- {writer}
        from m import Job
        Job.owner, Job.name = "al", "x"  # unsure
        print(Job.owner)  # unsure
        #- show.py
        from m import Job
        print(Job.owner)  # {reader}
    """)


def test_an_overrides_call_of_its_base_is_no_site_of_the_override(check):
    check("""
        #- m.py
        class Shape:
            def area(self): ...
            def twice(self):
                return self.area() * 2  # unsure
        class Square(Shape):
            def area(self«», unit»):
                return super().area()
    """)


def test_a_name_dropped_from_all_is_placed_in_characters(impact):
    answer, _ = impact("""
        #- m.py
        __all__ = ["é"«, "b"»»]
        def é(): ...
        def b(): ...
        #- n.py
        from m import *
        b()
    """)
    [lost] = [each for each in answer.changes if each.name == "b"]
    assert (lost.line, lost.column, lost.end_column) == (1, 18, 19)


def test_a_constructor_is_followed_through_every_heir(impact):
    heirs = "".join(f"class C{n}(Base): ...\nC{n}()\n" for n in range(210))
    answer, _ = impact(f"#- m.py\nclass Base:\n    def __init__(self«», size»): ...\n{heirs}")
    assert answer.summary.breaking == 210


def test_an_override_must_take_what_its_base_now_takes(check):
    check("""
        #- m.py
        class Base:
            def a(self, «value»item»): ...
            def b(self, «_x»_y»): ...
            def c(self, x«, y=1»»): ...
            def d(self, x«»: int»): ...
        class Stale(Base):
            def a(self, value): ...  # breaks
            def b(self, _x): ...  # fine
            def c(self, x, y=1): ...  # fine
            def d(self): ...  # fine
        class Loose(Base):
            def a(self, other): ...  # fine
    """)


def test_a_call_may_be_written_away_from_the_name(check):
    check("""
        #- m.py
        import pytest
        from functools import partial
        def f(a«», b»): ...
        def g(«a»»): ...
        class Proxy:
            def __init__(self, target«», name»): ...
            def send(self«», to»): ...
            def use(self, other):
                send = self.send  # unsure
                send()  # breaks
                maybe = self.send  # unsure
                maybe = other
                maybe()
        @Proxy  # breaks
        def stream(): ...
        pytest.raises(ValueError, f, 1)  # breaks
        pytest.raises(ValueError, Proxy, 1)  # breaks
        pytest.raises(ValueError, print, f)  # unsure
        partial(f, 1)  # unsure
        partial(g, 1)  # breaks
        map(f, [1])  # unsure
    """)


def test_a_quoted_type_is_a_use(check):
    check("""
        #- lib.py
        «class Reply: ...»»
        def own() -> "Reply": ...  # breaks
        #- app.py
        import typing as t
        from lib import Reply  # breaks
        Either = t.Union["Reply", str]  # breaks
        Hook = t.Callable[["Reply"], None]  # breaks
        T = t.TypeVar("T", bound="Reply")  # breaks
        a: list["Reply | None"]  # breaks
        t.cast("Reply", 1)  # breaks
        t.cast(str, "Reply")
        b: t.Literal["Reply"]
        c: t.Annotated[str, "Reply"]
        d: "other.Reply"
        print("Reply", {}["Reply"])
        #- alias.py
        from lib import Reply as Answer  # breaks
        a: "Answer"  # breaks
        b: "Reply"
        #- other.py
        a: "Reply"
    """)


def test_a_class_that_loses_a_type_parameter_breaks_where_it_is_given_one(check):
    check("""
        #- m.py
        from typing import Generic, TypeVar
        T = TypeVar("T")
        «K = TypeVar("K")»»
        «class Root(Generic[T]): ...»»
        class Box(Generic[K]): ...  # breaks
        class Crate(Box[T]): ...  # breaks
        class Leaf(Root[T]): ...  # breaks
        class Kept(Root[T], Generic[T]): ...  # breaks
        a: Box[int]  # breaks
        b: Crate[int]  # breaks
        c: Leaf[int]  # breaks
        d: Kept[int]
        e: Box
    """)


def test_a_name_is_sought_in_the_scope_that_uses_it(check):
    check("""
        #- one.py
        «class Reply: ...»»
        #- m.py
        import traceback
        def f():
            from one import Reply  # breaks
            return Reply()  # breaks
        def g():
            from far import Reply  # unsure
        class Base:
            def dump(self): ...
        class Tag(Base):
            «def dump(self): return 1»»
            tag = dump  # breaks
        class Frame(traceback.FrameSummary):
            «def render(self): ...»»
            def use(self): self.render()  # breaks
    """)


def test_a_decorator_that_returns_its_argument_hides_no_call(check):
    check("""
        #- m.py
        F = TypeVar("F")
        def setup(f: F, eager=False) -> F: ...
        def route(path) -> Callable[[F], F]: ...
        def make() -> F: ...
        @setup
        def a(«»x»): ...
        @route("/")
        def b(«»x»): ...
        @make()
        def c(«»x»): ...
        a()  # breaks
        b()  # breaks
        c()  # unsure
    """)


def test_an_assignment_that_only_replaced_a_value_does_not_supply_it(check):
    check("""
        #- m.py
        class Job:
            name = ""
            «retries = 3»»
        def tune():
            Job.retries = 5  # unsure
            return Job.retries  # unsure
        def show():
            return Job.retries  # breaks
    """)


@pytest.mark.parametrize(
    ("was", "now", "taken", "given"),
    [
        ("Optional[t.List[str]]", "list[str] | None", "fine", "fine"),
        ("'Union[int, str]'", "str | int", "fine", "fine"),
        ("Literal['a', 'b']", "Annotated[Literal['b'] | Literal['a'], 1]", "fine", "fine"),
        ("dict", "dict[str, int]", "fine", "fine"),
        ("int", "int | None", "fine", "unsure"),
        ("list[int]", "Sequence[int]", "fine", "unsure"),
        ("bytes | str", "str", "unsure", "fine"),
        ("list[int]", "list[str]", "unsure", "unsure"),
        ("'not a type'", "int", "unsure", "unsure"),
    ],
)
def test_a_type_raises_doubt_only_if_it_is_harsher_and_the_code_changed(
    check, was, now, taken, given
):
    check(f"""
        #- m.py
        def takes(a: «{was}»{now}» = 0): return «1»2»
        def gives() -> «{was}»{now}»: return «1»2»
        def same(a: «{was}»{now}») -> «{was}»{now}»: return a
        SET: «{was}»{now}» = «1»2»
        KEPT: «{was}»{now}» = 1
        class Box(Base[«{was}»{now}»]):
            @property
            def size(self) -> «{was}»{now}»: return 1
            def use(self): return self.size  # fine
        takes(1)  # {taken}
        later = takes  # {taken}
        takes()  # fine
        print(gives())  # {given}
        gives()  # fine
        print(SET)  # {given}
        print(same(1), same, KEPT, Box())  # fine
    """)


def test_annotations_that_something_reads_still_raise_doubt(check):
    check("""
        #- m.py
        @validated
        def f(a: «int»str»): ...
        @validated
        def g(a: «Optional[int]»int | None»): ...
        class Row(BaseModel):
            size: «int»str» = 0
        f(1)  # unsure
        g(1)  # fine
        Row.size  # unsure
    """)


def test_a_function_that_takes_all_it_took_breaks_no_use(check):
    check("""
        #- m.py
        def f(a«», b=1, *, c=2»): ...
        def g(a, «»b=1, »*rest): ...
        later = f  # fine
        f(*range(1))  # fine
        g(*range(2))  # unsure
    """)


def test_a_name_that_a_script_no_longer_passes_on_breaks_its_importers(check):
    check(
        """
        #- package.json
        {"name": "kit", "main": "dist/kit.js"}
        #- src/core.ts
        export function a() {}
        export function b() {}
        export function c() {}
        #- src/more.ts
        export function d() {}
        #- src/kit.ts
        export { «a, »»b as «old»fresh» } from "./core"
        «export { c } from "./core"»»
        «export * from "./more"»»
        «»export * from "./own"»
        #- src/own.ts
        export { c } from "./core"
        #- src/outer.ts
        export * from "./kit"
        #- app.ts
        import { a } from "./src/kit"  // breaks
        import { old } from "./src/kit.js"  // breaks
        import { c } from "./src/kit"
        import { d } from "./src/outer"  // breaks
        a()  // breaks
        #- user.ts
        import { a } from "kit"  // breaks
        import { d } from "kit/extra"  // unsure
        import * as kit from "kit"
        kit.a()  // breaks
        #- direct.ts
        import { a } from "./src/core"
        """,
        *("removed kit.kit.a", "removed kit.kit.old", "removed kit.kit.d"),
    )


def test_a_dropped_re_export_breaks_though_the_name_has_a_fallback(check):
    answer = check("""
        #- pkg/__init__.py
        from .inner import a«, b»»
        #- pkg/inner/__init__.py
        from .core import a
        try:
            from .core import b
        except ImportError:
            from .stub import b
        #- pkg/inner/core.py
        def a(): ...
        def b(): ...
        #- pkg/inner/stub.py
        def b(): ...
        #- app.py
        from pkg import b  # breaks
    """)
    assert [each.symbol for each in answer.changes] == ["pkg.b"]


def test_a_new_member_without_a_body_must_be_implemented(check):
    check("""
        #- m.py
        from abc import ABC, abstractmethod
        class Store(ABC):
            def get(self): ...
            «»@abstractmethod
            def put(self): ...
            def extra(self): ...»
        class Disk(Store): ...  # breaks
        class Full(Store):  # fine
            def put(self): ...
        class Half(Store, ABC): ...  # fine
        #- a.ts
        interface Shape { area(): number«»; edges(): number; tint?: string» }
        class Square implements Shape { area() { return 1 } }  // breaks
        abstract class Part implements Shape { area() { return 1 } }  // fine
        class Far extends Unknown implements Shape {}  // unsure
        #- Sink.java
        interface Sink {
            void open();
            «»void close();
            default void flush() {}»
        }
        class Pipe implements Sink { public void open() {} }  // breaks
        class Shut { public void close() {} }
        class Door extends Shut implements Sink { public void open() {} }  // fine
        #- lib.rs
        trait Pump { fn on(&self); «»fn off(&self); fn idle(&self) {}» }
        struct Hand;
        impl Pump for Hand { fn on(&self) {} }  // breaks
        struct Motor;  // fine
        impl Pump for Motor { fn on(&self) {} «»fn off(&self) {}» }
        #- p/a.go
        package p
        type Value interface {
            Show() string
            «»Reset()»
        }
        type count int  // unsure
        func (c count) Show() string { return "" }
        type list struct{}  // fine
        func (l list) Show() string { return "" }
        func (l list) Reset() {}
        type other struct{}
    """)


def test_a_value_that_holds_its_own_name_is_known_when_renamed(check):
    check("#- a.ts\nexport const «make»create» = kit.make\n", "renamed a.create")


def test_a_long_signature_shows_the_parameters_that_changed(impact):
    others = ", ".join(f"option_{number}=None" for number in range(20))
    answer, _ = impact(f"#- m.py\ndef f({others}, «old»new»=1, last=2): ...\n")
    assert phrases.signatures(answer.changes[0]) == ("def f(…, old=1, …", "def f(…, new=1, …")


def test_one_symbols_broken_sites_do_not_crowd_out_the_next(impact):
    answer, _ = impact("#- m.py\ndef f(«»a»): ...\ndef g(«»a»): ...\ng()\n" + "f()\n" * 30)
    lines = list(brief.lines(answer, lambda _, text: text))
    assert lines.index("m.g has a new signature  r:m.py:2") < 15
    assert len({line for line in lines if "BREAKS" in line}) == 31


def test_a_record_may_gain_a_field_with_a_default(check):
    check("""
        #- m.py
        @dataclass
        class A:
            x: int
            «»y: int = 0
            z: list = field(default_factory=list)»
        @dataclass
        class B:
            x: int
            «»y: int = field(repr=False)»
        class C(NamedTuple):
            x: int
            «»y: int = 0»
        A(1)  # fine
        B(1)  # unsure
        [x] = C(1)  # unsure
    """)


def test_a_scripts_entry_may_keep_a_name_that_changes_behind_it(check):
    check(
        """
        #- core.ts
        export function «stale»fresh»(a: number) { return a + 1 }
        export function same() {}
        #- entry.ts
        import { «stale»fresh» } from "./core"  // fine
        export { «stale»fresh as stale» }  // fine
        #- app.ts
        import { stale } from "./entry"  // fine
        stale(1)  // fine
        #- list.js
        «export { same } from "./core"»»
        #- list.ts
        «»export { same } from "./core"»
        #- other.ts
        import { same } from "./list"
        """,
        "renamed core.fresh",
    )


def rebound(before, after, indent):
    """A module, or with `indent` a class, whose body is rewritten, and a user of its `X`."""
    old, new = (re.sub("(?m)^", indent, each) for each in (before, after))
    start, use = ("class C:\n", "C.X") if indent else ("", "X")
    return f"#- m.py\nimport sys\n{start}«{old}»{new}»\n#- user.py\nimport m\nprint(m.{use})\n"


def verdicts_in(impact, text):
    changes = (change for change in impact(text)[0].changes if change.name == "X")
    sites = (site for change in changes for site in change.references)
    return {(site.breaks, site.reason) for site in sites if site.path == "user.py"}


@pytest.mark.parametrize("indent", ["", "    "])
@pytest.mark.parametrize(
    ("after", "reason"),
    [
        ("if a: X = 2", "only conditionally"),
        ("if a: X = 1", "only conditionally"),
        ("if a: X = 1\nelif b: X = 2", "only conditionally"),
        ("try: X = f()\nexcept E: pass", "only conditionally"),
        ("try: f()\nexcept E: X = 1", "only conditionally"),
        ("for a in b: X = a", "only conditionally"),
        ("for X in b: pass", "only conditionally"),
        ("for a in b:\n  if a: break\nelse: X = 1", "only conditionally"),
        ("while a: X = 1", "only conditionally"),
        ("with contextlib.suppress(E): X = f()", "only conditionally"),
        ("match a:\n  case 1: X = 1\n  case None: X = 2", "only conditionally"),
        ("if typing.TYPE_CHECKING: X = 1", "no longer be bound"),
        ("X: int", "no longer be bound"),
        ("X = 1\ndel sys, X", "is now deleted"),
        ("X = 1\nif a: del X", "may now be deleted"),
    ],
)
def test_a_name_that_is_no_longer_surely_bound_is_in_doubt(impact, after, reason, indent):
    before = "X: int = 1" if after == "X: int" else "X = 1"
    [(breaks, said)] = verdicts_in(impact, rebound(before, after, indent))
    assert breaks is None and reason in said


@pytest.mark.parametrize("indent", ["", "    "])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("if a: X = 1", "if a: X = 2"),
        ("if a: X = 1", "try: X = f()\nexcept E: pass"),
        ("if TYPE_CHECKING: X = 1", "if TYPE_CHECKING: X = 2"),
        ("X = 1", "if a: X = 1\nelif b: Y = X = 2\nelse: X, Y = c"),
        ("X = 1", "if a: X = 2\nelse: raise E"),
        ("X = 1", "if a: X = 2\nelse: sys.exit(1)"),
        ("X = 1", "if not TYPE_CHECKING: X = 2"),
        ("X = 1", "if (X := f()): pass"),
        ("X = 1", "try: X = f()\nexcept E: X = None"),
        ("X = 1", "try: from a import X\nexcept E: X = None"),
        ("X = 1", "try: f()\nexcept E: X = 1\nelse: X = 2"),
        ("X = 1", "try: X = f()\nfinally: g()"),
        ("X = 1", "try: f()\nexcept E: pass\nfinally: X = 2"),
        ("X = 1", "with open(a) as b: X = b.read()"),
        ("X = 1", "with open(a) as X: pass"),
        ("X = 1", "for a in b:\n  if a:\n    X = a\n    break\nelse: X = 1"),
        ("X = 1", "while True:\n  X = f()\n  if a: break"),
        ("X = 1", "match a:\n  case 1: X = 1\n  case _: X = 2"),
        ("X = 1", "X = 1\ndel X\nX = 2"),
    ],
)
def test_a_name_that_is_as_surely_bound_raises_no_alarm(impact, before, after, indent):
    assert verdicts_in(impact, rebound(before, after, indent)) <= {(False, "")}


def test_only_uses_that_may_run_without_the_name_are_in_doubt(check):
    check(
        """
        #- m.py
        «»if flag:
            »def f(): ...
        «»    »f()  # fine
        def g(): return f()  # unsure
        TEMP = 1
        print(TEMP)  # fine
        def h(): return TEMP  # unsure
        «»del TEMP  # fine»
        #- user.py
        from typing import TYPE_CHECKING
        import m
        from m import f  # unsure
        m.TEMP = 2  # fine
        if TYPE_CHECKING:
            from m import TEMP  # fine
        """,
        *("body m.f", "body m.TEMP"),
    )


def test_an_initialiser_binds_for_its_class(check):
    check("""
        #- m.py
        class C:
            «moved = 0»pass»
            def __init__(self, flag):
                «self.helped = 0»self.reset()»
                «»self.moved = 1»
                «»if flag: »self.lost = 0
            def reset(self):
                self.helped = 1  # fine
            def use(self):
                print(self.lost)  # unsure
                print(self.moved)  # fine
                print(self.helped)  # fine
        """)


def test_a_script_that_now_ends_by_exiting_keeps_its_names(check):
    check("""
        #- m.py
        import sys
        def helper(): ...
        def main():
            helper()
        «main()»sys.exit(main())»
        """)


@pytest.mark.parametrize(
    "start", ["self.ok = self.load()", "if self.load(): pass", "self.load(); self.hook()"]
)
def test_an_attribute_stays_bound_through_any_call_of_an_own_method(impact, start):
    text = f"""
        #- m.py
        class C:
            def __init__(self):
                «self.X = 0»{start}»
            def load(self):
                self.X = 1
            def hook(self):
                raise NotImplementedError
        #- user.py
        from m import C
        print(C().X)
        """
    assert verdicts_in(impact, text) <= {(False, "")}


def test_an_import_that_moves_under_type_checking_is_lost_to_what_runs(check):
    check(
        """
        #- core.py
        class Engine: ...
        class Wheel: ...
        #- m.py
        from __future__ import annotations
        «»if TYPE_CHECKING:
            »from core import Engine, Wheel
        def f(a: Engine, b: Wheel):
            return Engine()  # unsure
        #- user.py
        from m import Engine  # unsure
        #- direct.py
        from core import Engine
        """,
        "body m.Engine",
    )


def test_a_moved_name_must_be_passed_on_unconditionally(check):
    check("""
        #- core.py
        «»def f(a): return a + 1»
        #- m.py
        «def f(a): return a + 1»if flag:
            from core import f  # fine»
        #- user.py
        from m import f  # unsure
        """)


def test_an_import_that_gives_way_to_a_conditional_definition_is_in_doubt(check):
    check("""
        #- core.py
        LIMIT = 1
        #- m.py
        «from core import LIMIT»if flag: LIMIT = compute()»
        #- user.py
        from m import LIMIT  # unsure
        """)


def test_a_new_member_is_wanted_of_object_literals(check):
    check("""
        #- shape.ts
        export interface Shape {
          area(): number
        «»  name: string»
        }
        #- app.ts
        import { Shape } from "./shape"
        const a: Shape = { area: () => 1 }  // unsure
        const b: Shape = { area: () => 1, name: "b" }  // fine
        const c: Shape[] = [{ area, name }, { area }]  // unsure
        const d = { area } satisfies Shape  // unsure
        function e(): Shape { return { area } }  // unsure
        const f = (): Shape => ({ area })  // unsure
        function g(shape: Shape) { return { size: shape.area() } }
        const h: Shape = e()
        """)


def test_a_new_member_is_wanted_of_anonymous_classes_and_lambdas(check):
    check("""
        #- Shape.java
        interface Shape {
          int area();
        «»  String name();»
        }
        #- App.java
        class App {
          Object a = new Shape() { public int area() { return 1; } };  // unsure
          Object b = new Shape() { public String name() { return ""; } };  // fine
          Shape c = () -> 1;  // unsure
          Shape d() { return App::one; }  // unsure
          int e(Shape shape) { return shape.area(); }
        }
        """)
