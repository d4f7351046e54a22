"""Which definition a type's member of some name is, own or inherited."""

import typing
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from symbols.analysis import TYPES
from symbols.following import span_of
from symbols.namesakes import nested
from symbols.syntax.model import SUPERTYPE, Definition
from waypost.impact.entries import Entry, main_of
from waypost.impact.sides import Code, Side

# Python's own bases are in no repository, but the running interpreter knows their members.
# Only modules that are harmless to import are listed.
_STANDARD = (
    *("abc", "argparse", "ast", "builtins", "collections", "collections.abc", "contextlib"),
    *("datetime", "enum", "html.parser", "http.server", "io", "json", "logging", "pathlib"),
    *("socketserver", "string", "threading", "traceback", "typing", "unittest"),
)
_CATCH_ALL = ("__getattr__", "__getattribute__", "method_missing", "__call", "__get")


@dataclass(frozen=True)
class Defined:
    code: Code
    definitions: list[Definition]

    @property
    def main(self) -> Definition:
        return main_of(self.definitions)

    def is_entry(self, entry: Entry) -> bool:
        place = self.code.tree, self.code.path
        return place == (entry.side.snapshot, entry.path) and entry.main in self.definitions


@dataclass(frozen=True)
class Unsure:
    reason: str


def member_of(
    side: Side, code: Code, owner: str, name: str, besides: Entry | None = None
) -> Defined | Unsure | None:
    """None where the type surely has no such member. Bases are tried left to right."""
    unsure, seen, pending = None, set(), [(code, owner)]
    while pending:
        code, owner = pending.pop()
        if (code.tree, code.path, owner) in seen:
            continue
        seen.add((code.tree, code.path, owner))
        if definitions := code.definitions.get(f"{owner}.{name}"):
            found = Defined(code, definitions)
            if not (besides and found.is_entry(besides)):
                return found
        if hook := next((each for each in _CATCH_ALL if f"{owner}.{each}" in code.definitions), ""):
            unsure = unsure or Unsure(f"{owner}.{hook} may supply it")
        bases = list(_bases(side, code, owner))
        pending += reversed([base for base in bases if isinstance(base, tuple)])
        for base in bases:
            if isinstance(base, str) and not _lacks(code, base, name):
                unsure = unsure or Unsure(f"it may be inherited from {base}")
    if code.grammar == "python" and hasattr(object, name):
        return Unsure("it is inherited from object")
    return unsure


def _bases(side: Side, code: Code, owner: str) -> Iterator[tuple[Code, str] | str]:
    """Those that lead to no type are given as written."""
    if not (parsed := code.parsed):
        return
    references = parsed.references
    rows = {
        references.names[references.name[row]]: row
        for row in np.flatnonzero(references.flags & SUPERTYPE).tolist()
        if parsed.definitions[references.enclosing[row]].qualified_name == owner
    }
    for written in (base for each in code.definitions.get(owner, ()) for base in each.supertypes):
        links = []
        if (row := rows.get(written.rpartition(".")[2])) is not None:
            span = span_of(parsed, row)
            links = side.navigator.at(code.tree, code.path, span.line, span.column)
        if len(links) == 1 and not links[0].possible and links[0].symbol.kind in TYPES:
            base = links[0].symbol
            yield side.code(base.tree, base.path), nested(base)
        else:
            yield written


def imported_as(code: Code, written: str) -> str:
    """A Python name as the module that it comes from has it: `typing.cast` for `t.cast`."""
    root, dot, rest = written.partition(".")
    for item in code.parsed.imports if code.parsed else ():
        if item.local == root:
            return ".".join(filter(None, (item.module, item.name))) + dot + rest
    return written


def _lacks(code: Code, base: str, name: str) -> bool:
    module, _, last = imported_as(code, base).rpartition(".")
    if code.grammar != "python" or (module := module or "builtins") not in _STANDARD:
        return False
    if (known := getattr(import_module(module), last, None)) is None:
        return False
    known = typing.get_origin(known) or known
    members = (each for owner in getattr(known, "__mro__", ()) for each in vars(owner).values())
    # What its methods assign to an instance is no attribute of the class.
    bodies = (body for each in members if (body := getattr(each, "__code__", None)))
    return not (hasattr(known, name) or any(name in body.co_names for body in bodies))
