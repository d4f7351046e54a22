"""Calls in Go, Java, Rust and TypeScript, judged by counting their arguments."""

from difflib import unified_diff

import pytest

from waypost.cli.main import main
from waypost.corpus.data import DataFolder
from waypost.impact.analysis import impact
from waypost.impact.model import Request
from waypost.planner.reader import Reader

FILES = {
    "a.go": """package a
func Send(to string, n int) error { return nil }
func one(n int) int { return n }
func use() {
\tSend("x", 1 /* , 2 */)
\tSend(pair())
\tkeep(Send)
\tone(size())
}
""",
    "a.ts": """export function post(to: string, n = 1): number { return n; }
export const wrap = (a: number, b: number) => a;
export class Box { constructor(size: number) {} }
post("x");
post("x", 2);
post(...both);
wrap(1, 2);
new Box(1);
""",
    "b.js": 'import {wrap} from "./a";\nwrap(1, 2);\n',
    "b.ts": """export function ice(a: object, deep?: boolean): object
export function ice(a: any, deep = false) { return a }
export function pick(a: string): string
export function pick(a: number, b: number): number
export function pick(a: any, b?: any) { return a }
ice({}); ice({}, true); pick("x"); pick(1, 2);
""",
    "a.rs": """struct Tank;
impl Tank {
    fn fill(&self, litres: u32) {}
    fn refill(&self) {
        self.fill(1);
        Tank::fill(self, 1);
    }
}
""",
    "A.java": """class A {
    void feed(int grams) {}
    void day() { feed(1); }
}
class B extends Base {
    void walk(int steps) {}
    void night() { walk(1); }
}
""",
}


@pytest.fixture(scope="module")
def reader(module_sources):
    data, source = module_sources.root / "data", module_sources.repository("code", FILES)
    assert main(["--data", str(data), "index", str(source.path), "--symbols", "syntax"]) == 0
    return Reader(DataFolder(data))


@pytest.mark.parametrize(
    ("path", "old", "new", "verdicts"),
    [
        ("a.go", "to string, n int", "to string, n, m int", [True, None, None]),
        ("a.go", "to string, n int", "to string", [True, None, None]),
        ("a.go", "to string, n int", "to string, n int, more ...int", [False, None, None]),
        ("a.go", "to string, n int", "target string, n int", [False, False, False]),
        ("a.go", "to string, n int", "to string, n int64", [None, None, None]),
        ("a.go", "n int) error", "n int) bool", [None, None, None]),
        ("a.go", "one(n int)", "one(n, m int)", [True]),
        ("a.ts", "n = 1", "n: number", [True, None, None]),
        ("a.ts", "to: string, n = 1", "to: string, n = 1, m?: number", [False, False, None]),
        ("a.ts", "to: string, n = 1", "to: string", [False, True, None]),
        ("a.ts", "export function post", "export async function post", [None, None, None]),
        ("a.ts", "a: number, b: number", "b: number, a: number", [None, None]),
        ("a.ts", "b: number)", "b: number, c: number)", [True, None]),  # JavaScript checks nothing
        ("a.ts", "b: number)", "b: number, c: void)", [False, None]),
        ("a.ts", "size: number", "size: number, depth: number", [True]),
        ("a.rs", "litres: u32", "litres: u32, slowly: bool", [True, True]),
        ("b.ts", "deep?: boolean", "deep: boolean", [True, False]),
        ("b.ts", "a: string)", "a: string, b: string)", [True, None]),
        ("b.ts", "a: any, b?", "c: any, b?", [False, False]),
        ("a.rs", "litres: u32", "amount: u32", [False, False]),
        ("a.rs", "fill(&self, l", "fill(&mut self, l", [None, None]),
        ("A.java", "int grams", "int grams, int times", [True]),
        ("A.java", "int grams", "int grams, int... more", [False]),
        ("A.java", "int steps", "int steps, int pace", [None]),  # Base may have an overload
    ],
)
def test_a_changed_header(reader, path, old, new, verdicts):
    texts = (text.splitlines(True) for text in (FILES[path], FILES[path].replace(old, new, 1)))
    patch = "".join(unified_diff(*texts, f"a/{path}", f"b/{path}")).encode()
    (change,) = reader.ask(lambda view: impact(view, Request("code", patch=patch))).changes
    sites = sorted(change.references, key=lambda site: (site.path, site.line, site.column))
    assert [site.breaks for site in sites if site.relation != "import"] == verdicts, sites
