"""Names that a module passes on as other names, linked by syntax."""

import pytest

from symbols.syntax_writer import merge_syntax

PYTHON = {
    "lib/__init__.py": "from .core import Engine as Motor\n",
    "lib/core.py": "class Engine: ...\n",
    "lib/legacy.py": "from lib import Motor as Drive\n",
    "other/parts.py": "class Motor: ...\n",
    "main.py": "import lib\nfrom lib.legacy import Drive\nclass Car(Drive): ...\nlib.Motor()\n",
    "spare.py": "from other.parts import Motor\nMotor()\n",
}


def test_a_rename_leads_to_the_original_and_not_to_a_namesake(check):
    check.definitions("""
        #- app/lib/__init__.py
        from .core import Engine as Motor
        #- app/lib/core.py
        class Engine: ...
        #     ^^^^^^
        #- app/other.py
        class Motor: ...
        #- app/main.py
        from lib import Motor
        Mo$0tor()
    """)


def test_references_follow_a_rename_into_a_third_repository(check):
    check.references("""
        #- one/core.py
        def st$0art(): ...
        #- two/facade.py
        from core import start as go
        #                ^^^^^
        #                         ^^
        #- three/main.py
        from facade import go
        #                  ^^
        x = go()
        #   ^^
    """)


def test_a_chain_of_renames_is_followed_however_long(store):
    steps = 1_100  # more than Python's stack has frames
    sources = {f"m{n + 1}.py": f"from m{n} import N{n} as N{n + 1}\n" for n in range(steps)}
    sources |= {"m0.py": "class N0: ...\n", "main.py": f"import m{steps}\nm{steps}.N{steps}()\n"}
    look = store.look(*store.family(store.tree("app", sources)))
    assert [symbol.name for symbol in look.links(f"N{steps}")] == ["N0"]
    assert look("callers", "N0") == [f"app/main.py:2 N{steps} syntactic"]


def test_renames_that_fork_at_every_step_are_each_followed_once(store):
    fork = "if new: from a{0} import N{0} as N{1}\nelse: from b{0} import N{0} as N{1}\n"
    sources = {f"{side}{n + 1}.py": fork.format(n, n + 1) for n in range(40) for side in "ab"}
    sources |= {"a0.py": "class N0: ...\n", "b0.py": "from a0 import N0\n"}
    sources["main.py"] = "from a40 import N40\nN40()\n"
    look = store.look(*store.family(store.tree("app", sources)))
    assert look("callers", "N0") == ["app/main.py:2 N40 syntactic"]


def test_a_name_is_followed_through_a_module_that_only_imports_it(store):
    sources = {
        "core.py": "class Engine: ...\n",
        "other.py": "class Engine: ...\n",
        "parts.py": "from core import Engine\n",
        "main.py": "import parts\nfrom parts import Engine\nEngine()\nparts.Engine()\n",
        "spare.py": "from library import Engine\nEngine()\n",
    }
    look = store.look(*store.family(store.tree("app", sources)))
    assert look("callers", "core.Engine") == [f"app/main.py:{n} Engine syntactic" for n in (3, 4)]
    assert look("callers", "other.Engine") == []
    look.assert_both_directions_agree()


def test_an_import_inside_a_function_or_class_passes_nothing_on(store):
    sources = {
        "core.py": "def thing(): ...\n",
        "mid.py": "from ext import *\n"
        "def lazy():\n    from core import thing, thing as other\n    thing()\n    other()\n"
        "class Holder:\n    from core import thing as third\n",
        "use.py": "from mid import thing, other, third\nthing()\nother()\nthird()\n",
    }
    look = store.look(*store.family(store.tree("app", sources)))
    callers = ["app/mid.py:4 thing syntactic", "app/mid.py:5 other syntactic"]
    assert look("callers", "core.thing") == callers
    look.assert_both_directions_agree()


def test_equal_imports_in_two_languages_mean_different_things(check):
    check.references("""
        #- app/lib.py
        def fe$0tch(): ...
        #- app/a.ts
        import { fetch } from "lib";
        fetch();
        #- app/b.py
        from lib import fetch
        #               ^^^^^
        x = fetch()
        #   ^^^^^
        #- lib/package.json
        {"name": "lib", "main": "index.ts"}
        #- lib/index.ts
        export function fetch() {}
    """)


def test_a_definition_that_is_as_near_as_a_rename_wins(check):
    check.definitions("""
        #- app/lib/core.py
        class Motor: ...
        #     ^^^^^
        class Engine: ...
        #- app/lib/user.py
        from .core import Engine as Motor
        #- app/main.py
        from lib import Mo$0tor
    """)


@pytest.mark.parametrize(
    "sources",
    [
        {
            "core.ts": "export function start() {}\n",
            "index.ts": "export { start as go } from './core';\n",
            "main.ts": "import { go } from './index';\ngo();\n",
        },
        {
            "core.js": "function start() {}\nexport { start as go };\n",
            "main.js": "import { go } from './core';\ngo();\n",
        },
        {
            "src/core.rs": "pub fn start() {}\n",
            "src/api.rs": "pub use crate::core::start as go;\n",
            "src/main.rs": "use crate::api::go;\nfn main() { go(); }\n",
        },
    ],
)
def test_other_languages_rename_too(store, sources):
    look = store.look(*store.family(store.tree("app", sources)))
    [call] = look.sites("callers", "start")
    assert (call.path, call.span.line, call.possible) == (list(sources)[-1], 2, False)
    look.assert_both_directions_agree()


def test_a_chain_of_renames_survives_a_merge_and_gives_subclasses(store):
    tree, merged = store.tree("app", PYTHON), store.new_path()
    merge_syntax(merged, [store.syntax(tree)], {blob for _, blob in tree.files()})
    look = store.look(*store.family(tree, syntax=[merged]))
    assert look("implementations", "Engine") == ["app/main.py:3 Car syntactic"]
    assert look("callers", "Engine") == ["app/main.py:4 Motor syntactic"]
    assert [symbol.name for symbol in look.links("Drive")] == ["Engine"]
    look.assert_both_directions_agree()


def test_renames_in_a_circle_lead_nowhere(store):
    sources = {"a.py": "from b import y as x\n", "b.py": "from a import x as y\n"}
    look = store.look(*store.family(store.tree("app", sources | {"c.py": "def x(): ...\n"})))
    assert look.links("app/a.py: import $0y") == look("references", "x") == []
