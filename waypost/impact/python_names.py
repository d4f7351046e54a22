"""Follows a Python name through imports, to see whether it still leads anywhere.

A link says which symbol a site meant at the base. Whether the site still reaches it depends on the
way there: a module may keep a name by importing it, or lose one that is still defined elsewhere.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum
from functools import cache

import numpy as np

from symbols.following import span_of
from symbols.model import Span
from symbols.packages import Layout
from symbols.syntax.builtins import BUILTINS
from symbols.syntax.model import IMPORT, MEMBER, Import
from waypost.impact.inheritance import Defined, Unsure
from waypost.impact.python_hooks import may_supply
from waypost.impact.sides import Code, Side

_MOST_STEPS = 200
_EXTENDED = re.compile(rb"__all__(?: \+=|\.\w)|__all__ =(?s:.*?)__all__ =")


class Lost(Enum):
    MISSING = "missing"
    OUTSIDE = "outside"  # it leads out of the repositories, or through a value


Outcome = Defined | Unsure | Lost


class Names:
    def __init__(self, side: Side, base: Side) -> None:
        self._side, self._base, self._layout = side, base, cache(Layout)

    def at(self, code: Code, span: Span, home: str) -> Outcome:
        """`home` is a file of the changed repository. Imports from elsewhere start beside it."""
        return self._follow(_Way(self, home), code, span)

    def lacking(self, code: Code, span: Span, home: str) -> set[tuple[str, str]]:
        """For a name that leads nowhere, the files on its way that lack it, and as what."""
        way = _Way(self, home)
        return way.lacking if self._follow(way, code, span) is Lost.MISSING else set()

    def passed(self, code: Code, span: Span, home: str) -> set[tuple[object, str, str]]:
        """Each tree and file in which it is looked for, and as what."""
        self._follow(way := _Way(self, home), code, span)
        return way.passed

    def _follow(self, way: "_Way", code: Code, span: Span) -> Outcome:
        use = code.use(span)
        if use and use.flags & IMPORT:
            return way.imported(code, _import_at(code, span))
        if use and use.flags & MEMBER:
            return way.member(code, use.receiver, use.name)
        if not use and code.line(span.line)[: span.column - 1].endswith("."):
            return Lost.OUTSIDE
        name = code.written(span)
        if nearest := _imports_around(code, span, name):
            return _agreed(way.imported(code, item) for item in nearest)
        found = way.bound(code, name, exported=False)
        if found is Lost.MISSING and name in BUILTINS["python"]:
            return Unsure(f"{name} now means the built-in")
        return found

    def offered(self, path: str, name: str) -> Outcome:
        """By a module of the changed repository."""
        return _Way(self, path).bound(self._side.own(path), name, exported=True)

    def module(self, importer: Code, module: str, home: str) -> Code | Lost:
        own, base = self._side.snapshot, self._base.snapshot
        starts = [(importer.tree, importer.path)] + [(own, home)] * (not module.startswith("."))
        for tree, start in starts:
            if path := self._layout(tree).python_module(start, module):
                return self._side.code(tree, path)
        for tree, start in starts:
            if tree is own and self._layout(base).python_module(start, module):
                return Lost.MISSING
        return Lost.OUTSIDE


class _Way:
    def __init__(self, names: Names, home: str) -> None:
        self._names, self._home = names, home
        self._seen: set[tuple[object, str, str]] = set()
        self.passed: set[tuple[object, str, str]] = set()
        self.lacking: set[tuple[str, str]] = set()

    def bound(self, code: Code, name: str, *, exported: bool) -> Outcome:
        self.passed.add((code.tree, code.path, name))
        if definitions := code.definitions.get(name):
            return Defined(code, definitions)
        if not (parsed := code.parsed) or (code.tree, code.path, name) in self._seen:
            self.lacking.add((code.path, name))
            return Lost.MISSING
        if len(self._seen) > _MOST_STEPS:
            return Unsure("its chain of imports is too long to follow")
        self._seen.add((code.tree, code.path, name))
        items = [item for item in parsed.imports if item.local == name]
        if items and (not exported or name in top_level_imports(code)):
            return _agreed(self.imported(code, item) for item in items)
        for item in (item for item in reversed(parsed.imports) if item.local == "*"):
            module = self._names.module(code, item.module, self._home)
            listed = public_names(module) if isinstance(module, Code) else None
            if isinstance(module, Code) and listed is not None and name not in listed:
                self.lacking.add((module.path, name))
                continue
            found = self.imported(code, Import(name, item.module, name))
            if found is Lost.OUTSIDE:
                return Unsure(f"`from {item.module} import *` may supply it")
            if found is not Lost.MISSING:
                return found
        self.lacking.add((code.path, name))
        if exported and _may_supply(code, name):
            return Unsure(f"the __getattr__ of {code.path} may supply it")
        return Unsure(f"{code.path} has syntax errors") if parsed.has_errors else Lost.MISSING

    def imported(self, code: Code, item: Import | None) -> Outcome:
        if not (item and item.name):
            return Lost.OUTSIDE
        module = self._names.module(code, item.module, self._home)
        found = module if isinstance(module, Lost) else self.bound(module, item.name, exported=True)
        if found is Lost.MISSING:
            inner = self._names.module(code, _below(item.module, item.name), self._home)
            return found if isinstance(inner, Lost) else Unsure(f"{item.name} is now a module")
        return found

    def member(self, code: Code, receiver: str, name: str) -> Outcome:
        root, dot, rest = receiver.partition(".")
        modules = []
        for item in code.parsed.imports if code.parsed and receiver else ():
            if item.local == root:
                modules.append(_below(item.module, item.name) + dot + rest)
            elif item.local.startswith(f"{root}."):
                modules.append(receiver)
        imports = (Import(name, module, name) for module in dict.fromkeys(modules))
        return _agreed(self.imported(code, item) for item in imports)


def top_level_imports(code: Code) -> dict[str, Span]:
    """The names in its import statements, but for those inside a definition."""
    if not code.parsed:
        return {}
    rows = code.parsed.references
    chosen = (rows.flags & IMPORT != 0) & (rows.enclosing < 0)
    columns = (
        each[chosen].tolist() for each in (rows.name, rows.line, rows.column, rows.end_column)
    )
    return {rows.names[name]: Span(*span) for name, *span in zip(*columns, strict=True)}


def is_rebound(code: Code, name: str) -> bool:
    """Whether the file imports or defines several things by this name."""
    imports = {item for item in code.parsed.imports if item.local == name} if code.parsed else ()
    return len(imports) + (name in code.definitions) > 1


def _imports_around(code: Code, span: Span, name: str) -> list[Import | None]:
    """Those of the nearest scope that has any, where the name has several meanings."""
    if not ((parsed := code.parsed) and is_rebound(code, name)):
        return []
    rows, place = parsed.references, (span.line, span.column)
    by_scope = defaultdict(list)
    for row in np.flatnonzero(rows.flags & IMPORT).tolist():
        at, scope = span_of(parsed, row), int(rows.enclosing[row])
        if code.written(at) == name and not code.line(at.line)[at.end_column :].startswith("as "):
            extent = parsed.definitions[scope].extent if scope >= 0 else None
            if extent[:2] <= place < extent[2:] if extent else name not in code.definitions:
                by_scope[extent[:2] if extent else (0, 0)].append(_import_at(code, at))
    return by_scope[max(by_scope)] if by_scope else []


def public_names(code: Code) -> dict[str, Span] | None:
    """What `import *` takes from it, if one plain list says so."""
    stated = code.definitions.get("__all__")
    name = code.node(stated[0].line, stated[0].column) if stated else None
    listed = name.parent.child_by_field_name("right") if name and name.parent else None
    if not listed or listed.type not in ("list", "tuple") or _EXTENDED.search(code.text):
        return None
    items = [each for each in listed.named_children if not each.is_extra]
    if any(each.type != "string" for each in items):
        return None
    spans = {code.source(each).strip("\"'"): code.span(each) for each in items}
    return {name: Span(at.line, at.column + 1, at.end_column - 1) for name, at in spans.items()}


def is_guarded(code: Code, span: Span) -> bool:
    """Whether it is in a `try` that expects a name to be missing."""
    node = code.node(span.line, span.column)
    while node and node.type != "function_definition" and (above := node.parent):
        if above.type == "try_statement" and node.type == "block":
            handlers = (each for each in above.children if each.type == "except_clause")
            caught = " ".join(code.source(each).partition(":")[0] for each in handlers)
            if any(name in caught for name in ("ImportError", "AttributeError", "NameError")):
                return True
        node = above
    return False


def is_assigned(code: Code, span: Span) -> bool:
    """Whether this is the `b` of `a.b = c`. `a.b += c` reads it first."""
    name = code.node(span.line, span.column) if code.grammar == "python" else None
    node = name.parent if name else None
    if not node or node.child_by_field_name("attribute") != name:
        return False
    while node.parent and node.parent.type in ("pattern_list", "tuple_pattern", "list_pattern"):
        node = node.parent
    above = node.parent
    return bool(above and above.type == "assignment" and above.child_by_field_name("left") == node)


def _may_supply(code: Code, name: str) -> bool:
    hook = code.definitions.get("__getattr__")
    node = code.node(hook[0].line, hook[0].column) if hook else None
    return bool(node and node.parent and may_supply(code.source(node.parent), name))


def _import_at(code: Code, span: Span) -> Import | None:
    node, name = code.node(span.line, span.column), code.written(span)
    while node and node.type != "import_from_statement":
        if node.type == "aliased_import":
            name = code.source(node.child_by_field_name("name"))
        node = node.parent
    module = code.source(node.child_by_field_name("module_name")) if node else ""
    return Import(name, "".join(module.split()), name) if module else None


def _below(module: str, name: str) -> str:
    return module + "." * bool(name and not module.endswith(".")) + name


def _agreed(outcomes: Iterable[Outcome]) -> Outcome:
    first, *others = [*outcomes] or [Lost.OUTSIDE]
    return (
        first if all(each == first for each in others) else Unsure("it is imported in several ways")
    )
