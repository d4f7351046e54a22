"""Names that a JavaScript or TypeScript module offered by listing or passing them on.

A package's entry is often nothing but such a list. Dropping a name from it changes no definition.
"""

import json
import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from symbols.model import Span
from symbols.packages import Layout
from symbols.syntax.model import IMPORT, MEMBER
from waypost.impact.sides import Code, Side

_SUFFIX = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts")
_ENTRY_KEYS = ("source", "types", "typings", "module", "main")
_MOST_FILES = 200


Way = tuple[bool | None, frozenset[tuple[str, str]]]
"""Whether a name is found, and each file that is asked for it, with what it is called there."""


class Export(NamedTuple):
    span: Span  # of the name that it has here, or in `module`
    name: str
    module: str
    is_listed: bool  # in braces, not in a declaration


class Exports(NamedTuple):
    named: dict[str, Export]
    stars: list[str]  # the modules of `export * from`
    is_whole: bool  # false if it may export more, in ways that are not read


class Scripts:
    """The modules of the changed repository, at one end."""

    def __init__(self, side: Side) -> None:
        self._side, self._layout = side, Layout(side.snapshot)
        self.exports = cache(lambda path: _exports(side.own(path)))
        self._way = cache(self._follow)

    def taken(self, user: Code, span: Span, near: str) -> Way:
        """For a name that a file imports. One that comes from none of our files counts as found."""
        module, name = _import_of(user, span) or ("", "")
        source = self._source_of(user, module, near)
        if source:
            return self._way(source, name)
        is_missing = (
            module.startswith(".") and user.tree.repository == self._side.snapshot.repository
        )
        return None if source is None else not is_missing, frozenset()

    def offered(self, path: str) -> Iterator[tuple[str, str, Export]]:
        """Each name that it lists or takes with `*`, and the file that spells it."""
        pending, seen = [path], {path}
        while pending and len(seen) <= _MOST_FILES:
            exports = self.exports(here := pending.pop())
            for name, each in exports.named.items():
                if each.is_listed if here == path else name != "default":
                    yield name, here, each
            further = {self._beside(here, module) for module in exports.stars} - {"", *seen}
            pending += sorted(further)
            seen |= further

    def _follow(self, path: str, name: str) -> Way:
        asked: set[tuple[str, str]] = set()
        pending, is_whole = [(path, name)], True
        while pending and len(asked) <= _MOST_FILES:
            if (step := pending.pop()) in asked:
                continue
            asked.add(step)
            here, name = step
            exports = self.exports(here)
            if found := exports.named.get(name):
                if not (source := self._beside(here, found.module)):
                    return True, frozenset(asked)
                pending.append((source, found.name))
            else:
                sources = [self._beside(here, module) for module in exports.stars]
                pending += ((source, name) for source in sources if source)
                is_whole &= exports.is_whole and all(sources)
        return False if is_whole and not pending else None, frozenset(asked)

    def _source_of(self, user: Code, module: str, near: str) -> str | None:
        """The file that an import means: "" if none of ours, None if that cannot be told."""
        if module.startswith("."):
            is_ours = user.tree.repository == self._side.snapshot.repository
            return self._beside(user.path, module) if is_ours else ""
        folder, package = self._layout.manifest(posixpath.dirname(near), "npm")
        if not package or not f"{module}/".startswith(f"{package}/"):
            return ""
        return self._entry(folder) if module == package else None

    def _entry(self, folder: str) -> str | None:
        """A manifest names what is built, which is taken to have the name of its source."""
        try:
            manifest = json.loads(self._side.own(posixpath.join(folder, "package.json")).text)
            stated = [each for key in _ENTRY_KEYS if isinstance(each := manifest.get(key), str)]
        except (ValueError, AttributeError, RecursionError):
            return None
        for entry in stated or ["index"]:
            for guess in (f"src/{posixpath.basename(entry)}", entry):
                if found := self._file(posixpath.join(folder, guess)):
                    return found
        return self._file(posixpath.join(folder, "src")) or None

    def _beside(self, importer: str, module: str) -> str:
        path = posixpath.join(posixpath.dirname(importer), module)
        return self._file(path) if module.startswith(".") else ""

    def _file(self, written: str) -> str:
        stem = _SUFFIX.sub("", posixpath.normpath(written))
        stems = stem, posixpath.normpath(f"{stem}/index")
        paths = (each + suffix for each in stems for suffix in _SUFFIXES)
        return next(filter(self._side.snapshot.find, paths), "")


def _import_of(code: Code, span: Span) -> tuple[str, str] | None:
    """The module from which a file takes the name at `span`, and what it is called there."""
    use, written = code.use(span), code.written(span)
    for item in code.parsed.imports if code.parsed and use else ():
        assert use
        if use.flags & MEMBER:
            if item.local == use.receiver and not item.name:
                return item.module, written
        elif item.name and written in (item.local, item.name if use.flags & IMPORT else ""):
            return item.module, item.name
    return None


def _exports(code: Code) -> Exports:
    if not code.root:
        return Exports({}, [], is_whole=not code.text)
    assert code.parsed
    named, stars = {}, []
    imported = {item.local: (item.name, item.module) for item in code.parsed.imports if item.name}
    exported_lines: set[int] = set()
    is_whole = not (code.root.has_error or re.search(rb"\bexports\b|\bexport *=", code.text))
    for node in (each for each in code.root.children if each.type == "export_statement"):
        module = code.source(node.child_by_field_name("source"))[1:-1]
        if declared := node.child_by_field_name("declaration"):
            exported_lines.update(range(declared.start_point.row + 1, declared.end_point.row + 2))
        for part in node.children:
            if part.type == "*":
                stars.append(module)
            elif part.type in ("default", "namespace_export"):
                word = part.children[-1] if part.child_count else part
                named[code.source(word)] = Export(code.span(word), "", "", is_listed=False)
            for item in part.named_children if part.type == "export_clause" else ():
                if own := item.child_by_field_name("name"):
                    alias = code.source(item.child_by_field_name("alias") or own)
                    local = code.source(own)
                    origin = (local, module) if module else imported.get(local, (local, ""))
                    named[alias] = Export(code.span(own), *origin, is_listed=True)
    for name, (first, *_) in code.definitions.items():
        if first.parent < 0 and first.line in exported_lines:
            span = Span(first.line, first.column, first.end_column)
            named.setdefault(name, Export(span, name, "", is_listed=False))
    return Exports(named, stars, is_whole)
