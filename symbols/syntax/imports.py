"""Reads the nodes captured as @import, @export and @package, one small function per language."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace
from tree_sitter import Node

from symbols.syntax.grammars import Captures
from symbols.syntax.identifiers import dotted, type_name
from symbols.syntax.model import Import

# In the languages whose files pass imported names on.
_ENCLOSURES = frozenset(
    (
        *("class_definition", "function_definition", "function_item", "method_definition"),
        *("arrow_function", "function_declaration", "function_expression"),
    )
)


def read_package(captures: Captures) -> str:
    nodes = captures.nodes("package")
    return dotted(captures.source(min(nodes, key=lambda node: node.start_byte))) if nodes else ""


def read_imports(grammar: str, captures: Captures) -> list[Import]:
    def source(node: Node | None) -> str:
        return captures.source(node) if node else ""

    statements = sorted(captures.nodes("import"), key=lambda node: node.start_byte)
    enclosed: dict[Import, bool] = {}
    for node in statements:
        for entry in _READERS[grammar](node, source):
            enclosed[entry] = enclosed.get(entry, True) and _is_enclosed(node)
    return [replace(entry, enclosed=inside) for entry, inside in enclosed.items()]


def _is_enclosed(node: Node) -> bool:
    while (parent := node.parent) and parent.type not in _ENCLOSURES:
        node = parent
    return parent is not None


def read_exports(captures: Captures) -> tuple[Import, ...]:
    found = (
        (node.start_byte, node.child_by_field_name("alias"), node.child_by_field_name("name"))
        for node in captures.nodes("export")
    )
    return tuple(
        Import(captures.source(alias), "", captures.source(name))
        for _, alias, name in sorted(found, key=lambda each: each[0])
        if alias and name
    )


Source = Callable[[Node | None], str]


def _child(node: Node, *types: str) -> Node | None:
    return next((child for child in node.children if child.type in types), None)


def _unquoted(literal: str) -> str:
    return literal.strip("\"'`<>")


def _last_of(path: str, alias: str = "") -> Import:
    module, _, name = dotted(path).rpartition(".")
    return Import(alias or name, module, name)


def _python(node: Node, source: Source) -> Iterator[Import]:
    module = "".join(source(node.child_by_field_name("module_name")).split())
    if _child(node, "wildcard_import"):
        yield Import("*", module)
    for item in node.children_by_field_name("name"):
        name = source(item.child_by_field_name("name") or item)
        local = source(item.child_by_field_name("alias")) or name
        yield Import(local, module, name) if module else Import(local, name)


def _ecmascript(node: Node, source: Source) -> Iterator[Import]:
    if node.type == "variable_declarator":
        yield from _require(node, source)
        return
    node = _child(node, "import_require_clause") or node
    module = _unquoted(source(node.child_by_field_name("source")))
    for part in (_child(node, "import_clause") or node).children:
        if part.type == "identifier":
            whole = node.type == "import_require_clause"
            yield Import(source(part), module, "" if whole else "default")
        elif part.type in ("namespace_import", "namespace_export"):
            yield Import(source(_child(part, "identifier")), module)
        elif part.type == "*":
            yield Import("*", module)
        elif part.type in ("named_imports", "export_clause"):
            for item in part.named_children:
                if name := source(item.child_by_field_name("name")):
                    yield Import(source(item.child_by_field_name("alias")) or name, module, name)


def _require(node: Node, source: Source) -> Iterator[Import]:
    """`const a = require("m")`, `const a = require("m").b` and `const {a, b: c} = require("m")`."""
    target, value = node.child_by_field_name("name"), node.child_by_field_name("value")
    if target is None or value is None:
        return
    call = value.child_by_field_name("object") or value
    module = _unquoted(source(call.child_by_field_name("arguments")).strip("() \n"))
    if target.type == "identifier":
        yield Import(source(target), module, source(value.child_by_field_name("property")))
    for item in target.named_children:
        if item.type == "shorthand_property_identifier_pattern":
            yield Import(source(item), module, source(item))
        elif item.type == "pair_pattern":
            local, name = item.child_by_field_name("value"), item.child_by_field_name("key")
            yield Import(source(local), module, source(name))


def _go(node: Node, source: Source) -> Iterator[Import]:
    module = _unquoted(source(node.child_by_field_name("path")))
    local = source(node.child_by_field_name("name"))
    if not local:
        # By convention a package is named after its folder, less a version and a "go-".
        *_, parent, folder = ["", *module.split("/")]
        local = parent if folder[:1] == "v" and folder[1:].isdigit() else folder
        local = local.partition(".")[0].removesuffix("-go").rpartition("-")[2]
    yield Import("*" if local == "." else local, module)


def _rust(node: Node, source: Source) -> Iterator[Import]:
    pending = [("", node.child_by_field_name("argument"))]
    while pending:
        prefix, item = pending.pop()
        if item is None or item.is_extra:
            continue
        path = source(item.child_by_field_name("path"))
        if item.type == "scoped_use_list":
            pending.append((f"{prefix}{path}::", item.child_by_field_name("list")))
        elif item.type == "use_list":
            pending.extend((prefix, child) for child in reversed(item.named_children))
        elif item.type == "use_wildcard":
            yield Import("*", dotted(prefix + source(item).rstrip("*")))
        else:
            alias = source(item.child_by_field_name("alias"))
            whole = prefix + (path if alias else source(item))
            yield _last_of(whole.removesuffix("::self"), alias)


def _jvm(node: Node, source: Source) -> Iterator[Import]:
    names = [child for child in node.named_children if child.type.endswith("identifier")]
    if names and _child(node, "asterisk", "*"):
        yield Import("*", dotted(source(names[0])))
    elif names:
        # The members of a Kotlin companion are qualified by its class alone.
        path = source(names[0]).replace(".Companion.", ".")
        yield _last_of(path, source(names[1]) if len(names) > 1 else "")


def _c_sharp(node: Node, source: Source) -> Iterator[Import]:
    alias = source(node.child_by_field_name("name"))
    if node.named_child_count and (target := type_name(source(node.named_children[-1]))):
        yield _last_of(target, alias) if alias else Import("*", target)


def _c(node: Node, source: Source) -> Iterator[Import]:
    if node.type == "preproc_include":
        yield Import("*", _unquoted(source(node.child_by_field_name("path"))))
    elif name := dotted(source(_child(node, "identifier", "qualified_identifier"))):
        # The second star tells `using namespace` from an include.
        yield Import("*", name, "*") if _child(node, "namespace") else _last_of(name)


def _ruby(node: Node, source: Source) -> Iterator[Import]:
    module = _unquoted(source(node.child_by_field_name("arguments")).strip("() "))
    is_relative = source(node.child_by_field_name("method")) == "require_relative"
    yield Import("*", f"./{module}" if is_relative else module)


def _php(node: Node, source: Source) -> Iterator[Import]:
    prefix = source(_child(node, "namespace_name"))
    for clause in (node.child_by_field_name("body") or node).named_children:
        if clause.type == "namespace_use_clause":
            path = source(_child(clause, "qualified_name", "name"))
            alias = source(clause.child_by_field_name("alias"))
            yield _last_of(f"{prefix}.{dotted(path)}", alias)


_READERS: dict[str, Callable[[Node, Source], Iterator[Import]]] = {
    "c": _c,
    "c_sharp": _c_sharp,
    "cpp": _c,
    "go": _go,
    "java": _jvm,
    "javascript": _ecmascript,
    "kotlin": _jvm,
    "php": _php,
    "python": _python,
    "ruby": _ruby,
    "rust": _rust,
    "tsx": _ecmascript,
    "typescript": _ecmascript,
}
