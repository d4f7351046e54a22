"""Whether a site breaks. Neither answer is given on a guess."""

import re
from functools import lru_cache
from typing import NamedTuple

from symbols.analysis import TYPES
from symbols.model import weakest
from symbols.packages import ecosystem
from symbols.syntax.model import IMPORT, IN_CLASS_BODY, LABEL, MEMBER, Kind
from waypost.impact.arity import counted
from waypost.impact.entries import Entry
from waypost.impact.inheritance import Defined, Unsure, member_of
from waypost.impact.obligations import fulfilment
from waypost.impact.other_names import concealment, meaning_of
from waypost.impact.pairing import Delta
from waypost.impact.python_calls import Function, function_of
from waypost.impact.python_fit import override_fit, use_fit
from waypost.impact.python_names import Lost, Names, Outcome, is_assigned, is_guarded, is_rebound
from waypost.impact.python_sites import specialisations
from waypost.impact.python_types import is_type_variable, serves_as_before
from waypost.impact.script_exports import Scripts
from waypost.impact.sides import Code, Side, is_test
from waypost.impact.sites import Affected
from waypost.planner.targets import snapshot_of


class Verdict(NamedTuple):
    breaks: bool | None
    reason: str = ""
    pinned: str = ""

    @property
    def rank(self) -> int:
        """The most serious is 0."""
        return (True, None, False).index(self.breaks) + (self.breaks is False and not self.pinned)

    def behind(self, pin: str) -> "Verdict":
        """A consumer that stays on an older release meets the change only when it upgrades."""
        outcome = f"it {'will' if self.breaks else 'may'} break on an upgrade"
        return Verdict(False, f"{outcome}: {self.reason}", pin) if pin else self


FINE = Verdict(False)
_BLANK = re.compile(r"[^=]*(= *None)?")


class Judge:
    def __init__(self, base: Side, head: Side) -> None:
        self._base, self._head = base, head
        self.names_before, self.names = Names(base, base), Names(head, base)
        self.scripts = Scripts(head)
        self._function = lru_cache(64)(self._function_of)
        self._serves = lru_cache(64)(serves_as_before)
        self._member = lru_cache(256)(self._member_of)

    def verdict(self, delta: Delta, site: Affected, *, updated: bool) -> Verdict:
        code = self._head.code(site.tree, site.path)
        if delta.kind in ("removed", "renamed"):
            found = FINE if site.through_base else self._name(delta, site, code, updated)
        elif delta.kind == "added" and site.relation == "subtype":
            found = Verdict(*fulfilment(self._head, delta.entry, code, site.span))
        elif delta.kind == "signature" or delta.kind == "added":
            assert delta.new
            found = self._changed(delta.old, delta.new, site, code, updated)
            found = found if delta.old or found.breaks else FINE
        else:
            found = FINE
        lost = delta.unbinding
        if lost and found.breaks is False and site.relation in ("call", "reference"):
            found = Verdict(None, lost.reason) if lost.reaches(code, site.span) else found
        return certain(found, site, code)

    def _name(self, delta: Delta, site: Affected, code: Code, updated: bool) -> Verdict:
        old, new = delta.old, delta.new
        assert old
        name, written = old.main.name, code.written(site.span)
        gone = f"{name} is removed"
        if new:
            moved = f"{name} has moved to {new.symbol.qualified}"
            gone = moved if new.main.name == name else f"{name} is renamed to {new.main.name}"
        if site.relation == "subtype":
            return FINE  # the name in its header is a site of its own
        if old.main.kind is Kind.CONSTRUCTOR and written != name:
            return Verdict(None, f"{gone}, so another constructor is called")
        if new and written == new.main.name != name:
            is_top = code.grammar == "python" and not new.parent
            found = self.names.at(code, site.span, new.path) if is_top else Lost.OUTSIDE
            if found is Lost.MISSING:
                return Verdict(True, f"{written} is not imported from where it is defined")
            return self._replaced(old, new, site, code, updated)
        found = self._meaning(delta, site, code)
        if isinstance(found, Defined):
            if new and found.is_entry(new):
                return self._replaced(old, new, site, code, updated)
            now = found.code.symbol(found.main).qualified
            if old.parent and found.main.kind is old.main.kind is Kind.METHOD:
                fit = self._fit(old, function_of(self._head, found), site, code, updated)
                return fit if fit.breaks is False else Verdict(fit.breaks, f"{now}: {fit.reason}")
            return Verdict(None, f"{gone}, and the name now means {now}")
        if isinstance(found, Unsure):
            return Verdict(None, f"{gone}, but {found.reason}")
        if site.relation == "override":
            return Verdict(None, f"{gone}, so this overrides nothing")
        return Verdict(True, gone)

    def _replaced(
        self, old: Entry, new: Entry, site: Affected, code: Code, edited: bool
    ) -> Verdict:
        if old.header == new.header:
            return FINE
        return self._changed(old, new, site, code, edited)

    def _changed(
        self, old: Entry | None, new: Entry, site: Affected, code: Code, updated: bool
    ) -> Verdict:
        if old and code.grammar != "python" and (hidden := concealment(old, new, site)):
            return Verdict(*hidden)
        if old and code.grammar == "python" and self._serves(old, new):
            return FINE
        found = self._fit(old, self._function(new), site, code, updated)
        if old and found.breaks is None:
            was, now = (Defined(each.code, each.definitions) for each in (old, new))
            return Verdict(*counted(was, now, code, site.span) or found)
        return found

    def _meaning(self, delta: Delta, site: Affected, code: Code) -> Outcome:
        """What the old name leads to now."""
        old, new = delta.old, delta.new
        assert old
        name = old.main.name
        home = delta.owner.code if delta.owner else self._head.own(old.path)
        if home.parsed and home.parsed.has_errors and code.grammar == "python":
            return Unsure(f"{home.path} has syntax errors")
        found: Outcome = Lost.MISSING
        if delta.owner and delta.owner.main.kind in TYPES:
            found = self._inherited(delta.owner, name, site, code)
        elif code.grammar == "python":
            return self._by_imports(delta, site, code)
        if ecosystem(code.grammar) == "npm" and new and not old.parent:
            # A package's entry may keep the old name for it: `export { fresh as stale }`.
            is_found, way = self.scripts.taken(code, site.span, old.path)
            if is_found and (new.path, new.main.name) in way:
                return Defined(new.code, new.definitions)
        if code.grammar != "python":
            return meaning_of(delta, site, code, home, found)
        if found is Lost.MISSING and new and new.main.name == name:
            return Unsure("whether this place follows it is not checked")
        return found

    def _inherited(self, owner: Entry, name: str, site: Affected, code: Code) -> Outcome:
        use, start = code.use(site.span), (owner.code, owner.main.qualified_name)
        if (
            code.grammar == "python"
            and use
            and use.flags & (IN_CLASS_BODY | MEMBER | LABEL) == IN_CLASS_BODY
        ):
            # A class's body sees what it defines, and not what it inherits.
            found = self.names.at(code, site.span, owner.path)
            return Unsure("it is also imported") if found is Lost.OUTSIDE else found
        if use and use.receiver in ("self", "cls") and code.grammar == "python":
            around = use.enclosing
            while around and all(d.kind not in TYPES for d in code.definitions.get(around, ())):
                around = around.rpartition(".")[0]
            start = (code, around) if around else start
        return self._member(*start, name)

    def _member_of(self, code: Code, owner: str, name: str) -> Outcome:
        return member_of(self._head, code, owner, name) or Lost.MISSING

    def _by_imports(self, delta: Delta, site: Affected, code: Code) -> Outcome:
        assert delta.old
        path, name = delta.old.path, delta.old.main.name
        found = self.names.at(code, site.span, path)
        if found is not Lost.OUTSIDE:
            return found
        if is_rebound(code, code.written(site.span)):
            return Unsure("this file gives the name several meanings")
        before = self._base.own(site.path).parsed if site.tree is self._head.snapshot else None
        kept = not (before and code.parsed) or before.imports == code.parsed.imports
        found = self.names.offered(path, name)
        if found is Lost.MISSING and kept and not (delta.new and delta.new.main.name == name):
            return found
        return Unsure("this place reaches the name by a way that cannot be followed")

    def _function_of(self, entry: Entry) -> Function | None:
        return function_of(entry.side, Defined(entry.code, entry.definitions))

    def _fit(
        self, was: Entry | None, new: Function | None, site: Affected, code: Code, updated: bool
    ) -> Verdict:
        use = code.use(site.span)
        if use and use.flags & IMPORT:
            return FINE
        old = self._function(was) if was else new
        if not (old and new and code.grammar == "python"):
            return Verdict(None, "its declaration changed, and this use is not checked against it")
        if site.relation == "override":
            return Verdict(*override_fit(self._head, old, new, site, code))
        return Verdict(*use_fit(old, new, site, code, updated=updated))


def unless_assigned(
    old: Entry, verdicts: dict[Affected, Verdict], head: Side
) -> dict[Affected, Verdict]:
    """For a Python attribute that its class no longer defines: other code may still supply it.

    An assignment that only replaced the class's own value supplies no more than its own function.
    One that the change makes, or that fills in a blank, may supply any; in a test, its own file.
    """

    def function(site: Affected) -> object:
        return head.around(site.tree, site.path, site.span).place

    stores = [site for site in verdicts if is_assigned(head.code(site.tree, site.path), site.span)]
    is_blank = _BLANK.fullmatch(old.main.signature)
    suppliers = [site for site in stores if is_blank or site.edited]
    by_function = {function(site): site for site in stores}
    by_file = {(site.tree, site.path): site for site in suppliers}
    shipped = next((s for s in suppliers if not (s.possible or is_test(s.tree, s.path))), None)

    def softened(site: Affected, found: Verdict) -> Verdict:
        store = by_function.get(function(site)) or by_file.get((site.tree, site.path), shipped)
        if not (found.breaks and store):
            return found
        place = f"{store.tree.repository}:{store.path}:{store.span.line}"
        return Verdict(None, f"{found.reason}, but {place} still assigns it")

    return {site: softened(site, found) for site, found in verdicts.items()}


def with_generics(
    old: Entry, verdicts: dict[Affected, Verdict], head: Side
) -> dict[Affected, Verdict]:
    """For a Python type variable or class that is gone: a class may have owed it a parameter."""
    found, is_variable = dict(verdicts), is_type_variable(old.symbol)
    pending = [(site, each.reason) for site, each in verdicts.items() if each.breaks]
    lost = {(site.tree, site.path, site.span) for site, _ in pending}
    while pending:
        header, reason = pending.pop()
        code = head.code(header.tree, header.path)
        if not (
            is_variable or code.line(header.span.line)[header.span.end_column - 1 :][:1] == "["
        ):
            continue
        for use in specialisations(head, code, header.span, lost):
            place = snapshot_of(use.tree), use.path, use.span
            if place not in lost:
                site = Affected(
                    *place, "reference", weakest(use.evidence, header.evidence), use.possible
                )
                verdict = Verdict(True, f"{reason}, so {use.symbol.name} lacks a type parameter")
                found[site] = certain(verdict, site, head.code(*place[:2]))
                lost.add(place)
                pending += [(site, reason)] * bool(found[site].breaks)
    return found


def certain(found: Verdict, site: Affected, code: Code) -> Verdict:
    if found.breaks and site.possible:
        doubt = (
            "it may derive from"
            if site.relation in ("subtype", "override")
            else "the name here may mean"
        )
        return Verdict(None, f"{found.reason}, but {doubt} something else")
    if found.breaks and code.grammar == "python" and is_guarded(code, site.span):
        return Verdict(None, f"{found.reason}, but a try statement may catch that")
    return found
