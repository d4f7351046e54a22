import pytest
from msgspec.structs import astuple

from symbols.syntax import parse

DESCRIBED = [
    (
        "python",
        '@cached\ndef f(\n    a,  # first\n    b=1,\n) -> int:\n    r"""Adds.\n\n    Fast."""',
        "def f(a, b=1) -> int",
        "Adds.\n\nFast.",
    ),
    ("python", "x = 1  # not about f\nf = 2", "f = 2", ""),
    ("c", "/* Licence */\n\nint f(void);", "int f(void)", ""),
    ("c", "/**\n * Adds.\n *   Fast.\n */\nint f(int a)\n{}", "int f(int a)", "Adds.\n  Fast."),
    ("c", "struct s { int f; /* Bytes. */ };", "int f", "Bytes."),
    ("c", "#define f(a) \\\n  (a + 1)", "#define f(a)", ""),
    ("cpp", "// Adds.\ntemplate <class T>\nT f(T a) {}", "template <class T> T f(T a)", "Adds."),
    ("c_sharp", "class A {\n/// Adds.\n[Pure]\nint f() => 1;\n}", "int f()", "Adds."),
    ("go", "// f adds.\n// Fast.\ntype f struct{ a int }", "type f struct", "f adds.\nFast."),
    ("java", "class A {\n/** Adds. */\n@Pure public int f() {}\n}", "public int f()", "Adds."),
    ("kotlin", "/** Adds. */\nfun f(a: Int) = a", "fun f(a: Int)", "Adds."),
    ("php", "<?php\n/** Adds. */\nfunction f(int $a) {}", "function f(int $a)", "Adds."),
    ("ruby", "class A\n  # Adds.\n  def f(a)\n    a\n  end\nend", "def f(a)", "Adds."),
    ("rust", "/// Adds.\n/// Fast.\n#[inline]\npub fn f() {}", "pub fn f()", "Adds.\nFast."),
    ("typescript", "/** Adds. */\nexport const f = (a) => a;", "export const f = (a)", "Adds."),
]


@pytest.mark.parametrize(("grammar", "source", "signature", "documentation"), DESCRIBED)
def test_a_definition_has_a_signature_and_documentation(grammar, source, signature, documentation):
    (found,) = (d for d in parse(grammar, source.encode()).definitions if d.name == "f")
    assert (found.signature, found.documentation) == (signature, documentation)


def test_an_extent_includes_decorators_and_encloses_its_references():
    parsed = parse("python", b"class A:\n    @d\n    def f(self):\n        self.x = g()\nh()")
    definitions, references = parsed.definitions, parsed.references
    assert [(d.name, d.extent, d.parent) for d in definitions] == [
        ("A", (1, 1, 4, 21), -1),
        ("f", (2, 5, 4, 21), 0),
        ("x", (4, 9, 4, 21), 0),
    ]
    names = [references.names[name] for name in references.name]
    assert dict(zip(names, references.enclosing, strict=True)) == {
        "d": 1,
        "self": 1,
        "g": 1,
        "h": -1,
    }


IMPORTS = [
    (
        "python",
        "import a.b, c as d\nfrom ..e import f as g\nfrom . import *",
        "",
        [("a.b", "a.b", ""), ("d", "c", ""), ("g", "..e", "f"), ("*", ".", "")],
    ),
    (
        "typescript",
        'import a, {b as c} from "m"; export * from "./n"; const {d: e} = require("o");',
        "",
        [("a", "m", "default"), ("c", "m", "b"), ("*", "./n", ""), ("e", "o", "d")],
    ),
    (
        "go",
        'package p\nimport (a "x/b"; "x/go-c/v2"; . "d")',
        "p",
        [("a", "x/b", ""), ("c", "x/go-c/v2", ""), ("*", "d", "")],
    ),
    (
        "rust",
        "use a::b::{self, C as D, e::*};",
        "",
        [("b", "a", "b"), ("D", "a.b", "C"), ("*", "a.b.e", "")],
    ),
    ("java", "package p.q; import a.B; import c.*;", "p.q", [("B", "a", "B"), ("*", "c", "")]),
    ("kotlin", "package p\nimport a.B as C\nimport d.*\n", "p", [("C", "a", "B"), ("*", "d", "")]),
    (
        "c_sharp",
        "using A.B; using C = D.E; namespace P.Q;",
        "P.Q",
        [("*", "A.B", ""), ("C", "D", "E")],
    ),
    ("cpp", "#include <a/b.h>\nusing namespace c::d;", "", [("*", "a/b.h", ""), ("*", "c.d", "*")]),
    ("php", r"<?php namespace P\Q; use A\{B, C as D};", "P.Q", [("B", "A", "B"), ("D", "A", "C")]),
    ("ruby", "require 'a/b'\nrequire_relative 'c'", "", [("*", "a/b", ""), ("*", "./c", "")]),
]


@pytest.mark.parametrize(("grammar", "source", "package", "imports"), IMPORTS)
def test_a_file_has_a_package_and_imports(grammar, source, package, imports):
    parsed = parse(grammar, source.encode())
    assert (parsed.package, [astuple(item)[:3] for item in parsed.imports]) == (package, imports)
