"""Python names that a change leaves less surely bound, and the uses that may then miss them."""

import re
from dataclasses import dataclass
from functools import lru_cache

from symbols.model import Span
from symbols.syntax.model import Definition
from waypost.impact.python_names import is_assigned
from waypost.impact.python_scopes import NEVER_TRUE, Scope, around, scope_of
from waypost.impact.sides import Code

Name = tuple[Code, Definition | None, str]
"""In a module, or in one of its classes."""


@dataclass(frozen=True)
class Unbinding:
    """A name that the head may lack where the base had it."""

    reason: str
    name: str
    scope: Scope

    def reaches(self, code: Code, span: Span) -> bool:
        """Whether this site reads the name when it runs, and may not find it."""
        if is_assigned(code, span) or not _is_run(code, span):
            return False
        is_home = (code.tree, code.path) == (self.scope.code.tree, self.scope.code.path)
        return not (is_home and self.scope.has_at(self.name, span))


class Bindings:
    def __init__(self) -> None:
        self._scope = lru_cache(16)(scope_of)

    def lost(self, was: Name, now: Name) -> Unbinding | None:
        """If the name is less surely bound than it was."""
        before, after = (self._scope(code, owner) for code, owner, _ in (was, now))
        name = now[2]
        if not (before and after and after.ends) or after.sureness(name) >= before.sureness(was[2]):
            return None
        return Unbinding(f"{name} {after.lack(name)}", name, after)


def _is_run(code: Code, span: Span) -> bool:
    """Not if only a type checker reads it."""
    nodes = list(around(code.node(span.line, span.column)))
    kinds = [each.type for each in nodes]
    if "type" in kinds:
        is_postponed = re.search(rb"(?m)^from __future__ import [^#\n]*\bannotations", code.text)
        is_local = "assignment" in kinds and "function_definition" in kinds
        if is_postponed or is_local or "string" in kinds or "type_alias_statement" in kinds:
            return False
    blocks = (each.parent for each in nodes if each.type == "block" and each.parent)
    conditions = (code.source(each.child_by_field_name("condition")) for each in blocks)
    return not (code.path.endswith(".pyi") or any(map(NEVER_TRUE.fullmatch, conditions)))
