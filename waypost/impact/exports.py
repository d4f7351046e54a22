"""Names that a module offered by importing or listing them, and modules that are gone.

Neither is a definition, yet other files may depend on both.
"""

import dataclasses
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from symbols.model import Span, Symbol
from symbols.namesakes import nested
from symbols.packages import ecosystem
from waypost.impact.comparison import FileChange
from waypost.impact.inheritance import Defined
from waypost.impact.python_bindings import Bindings
from waypost.impact.python_names import Lost, public_names, top_level_imports
from waypost.impact.script_exports import Scripts
from waypost.impact.sides import Code, Side
from waypost.impact.sites import Affected, Finder, Found
from waypost.impact.verdicts import Judge, Verdict, certain


@dataclasses.dataclass(frozen=True)
class LostName:
    symbol: Symbol  # at the base
    verdicts: dict[Affected, Verdict]
    now: Symbol | None = None  # if it is still bound, but less surely


class LostNames:
    def __init__(self, base: Side, head: Side, finder: Finder, judge: Judge) -> None:
        self._base, self._head, self._finder, self._judge = base, head, finder, judge
        self._scripts_before = Scripts(base)
        self._bindings = Bindings()

    def of(self, file: FileChange) -> Iterator[LostName]:
        code = self._base.own(file.old_path)
        system = ecosystem(code.grammar)
        if system == "python" and file.path:
            yield from self._less_sure(code, self._head.own(file.path))
        if system not in ("python", "npm") or (
            not file.lines.removed.ranges and file.path == file.old_path
        ):
            return
        if module := self._base.navigator.identified(code.tree, f"{code.path}:"):
            found = (self._of_python if system == "python" else self._of_script)(code, module)
            yield from (each for each in found if each.verdicts)

    def _sites(self, symbols: Sequence[Symbol]) -> Iterator[tuple[Affected, Code]]:
        self._finder.follow(found := Found(), self._base.navigator.references(symbols))
        return ((site, self._head.code(site.tree, site.path)) for site in found.sites.values())

    def _of_python(self, code: Code, module: Symbol) -> Iterator[LostName]:
        head, judge = self._head, self._judge
        # It may have become a package, or have moved to `src`, and kept its name.
        now = judge.names.module(head.own(code.path), module.qualified, code.path)
        if not (
            code.path.endswith("__init__.py")
            or head.snapshot.find(code.path)
            or isinstance(now, Code)
        ):
            gone = Verdict(True, f"the module {module.qualified} is gone")
            yield LostName(module, {s: certain(gone, s, user) for s, user in self._sites([module])})
        for name, span, written, reason in _withdrawn(code, head.own(code.path), judge):
            was = judge.names_before.offered(code.path, name)
            # If the definition itself is gone, that change has the sites.
            if isinstance(was, Lost) or (isinstance(was, Defined) and _is_gone(was, head, judge)):
                continue
            # A fallback for a failed import is a second definition, and uses link to either.
            meant = [
                each.symbol
                for each in self._base.navigator.named(name)
                if each.symbol.tree is code.tree and nested(each.symbol) == name
            ]
            meant += [was.code.symbol(was.main)] if isinstance(was, Defined) else []
            verdict = Verdict(True, f"{module.qualified} {reason}")
            verdicts = {
                _followed(site): certain(verdict, _followed(site), user)
                for site, user in self._sites(meant)
                if (code.path, name) in judge.names.lacking(user, site.span, code.path)
            }
            yield LostName(_offer(module, name, span, written), verdicts)

    def _less_sure(self, old: Code, new: Code) -> Iterator[LostName]:
        """Names that either end imports, and that the head binds less surely than the base."""
        judge, before, after = self._judge, _bindings(old), _bindings(new)
        paired = old.definitions.keys() & new.definitions.keys()
        for name in sorted((before.keys() & after.keys()) - paired):
            lost = self._bindings.lost((old, None, name), (new, None, name))
            was = judge.names_before.offered(old.path, name) if lost else None
            if not (lost and isinstance(was, Defined)):
                continue
            former, module = (
                code.navigator.identified(code.tree, f"{code.path}:") for code in (old, new)
            )
            if not (former and module):
                continue
            verdicts = {
                _followed(site): Verdict(None, f"in {module.qualified}, {lost.reason}")
                for site, user in self._sites([was.code.symbol(was.main)])
                if (new.tree, new.path, name) in judge.names.passed(user, site.span, new.path)
                and lost.reaches(user, site.span)
            }
            if verdicts:
                now = _offer(module, name, *after[name])
                yield LostName(_offer(former, name, *before[name]), verdicts, now)

    def _of_script(self, code: Code, module: Symbol) -> Iterator[LostName]:
        before, now = self._scripts_before, self._judge.scripts
        kept = now.exports(code.path)
        for name, path, export in before.offered(code.path):
            is_taken = path != code.path  # through `export *`, which the change must have dropped
            if name in kept.named or (is_taken and kept.stars == before.exports(code.path).stars):
                continue
            links = self._base.navigator.at(code.tree, path, export.span.line, export.span.column)
            # If the definition itself is gone, that change has the sites.
            meant = [link.symbol for link in links if self._is_kept(link.symbol)]
            verdicts, reason = {}, f"{code.path} no longer exports {name}"
            for site, user in self._sites(meant):
                had, way = before.taken(user, site.span, code.path)
                has = now.taken(user, site.span, code.path)[0]
                is_through = (code.path, name) in way
                if is_through and has is False:
                    verdicts[_followed(site)] = Verdict(True, reason)
                elif has is None and (
                    is_through or (had is None and user.written(site.span) == name)
                ):
                    verdicts[site] = Verdict(None, f"{reason}, but this import cannot be followed")
            span = module.span if is_taken else export.span
            yield LostName(_offer(module, name, span, f"export {{{name}}}"), verdicts)

    def _is_kept(self, symbol: Symbol) -> bool:
        is_ours = symbol.tree is self._base.snapshot
        return not is_ours or nested(symbol) in self._head.own(symbol.path).definitions


def _followed(site: Affected) -> Affected:
    """Its imports lead through the changed file, whichever definition is at their end."""
    return dataclasses.replace(site, possible=False)


def _offer(module: Symbol, name: str, span: Span, written: str) -> Symbol:
    described = {"name": name, "qualified": f"{module.qualified}.{name}", "kind": "import"}
    return replace(module, span=span, signature=written, **described)


def _bindings(code: Code) -> dict[str, tuple[Span, str]]:
    """Where and how a Python module defines or imports each of its names."""
    if not code.parsed:
        return {}
    spans = top_level_imports(code)
    return {
        item.local: (spans[item.local], f"from {item.module} import {item.name}")
        for item in code.parsed.imports
        if item.name and item.local in spans
    } | {
        each.name: (Span(each.line, each.column, each.end_column), each.signature)
        for each in code.parsed.definitions
        if each.parent < 0
    }


def _withdrawn(old: Code, new: Code, judge: Judge) -> Iterator[tuple[str, Span, str, str]]:
    """Each name with where and how it was offered, and what became of that."""
    kept = {item.local for item in new.parsed.imports} if new.parsed else set()
    spans = top_level_imports(old)
    dropped: set[str] = set()
    for item in old.parsed.imports if old.parsed else ():
        name = item.local
        is_dropped = item.name and name in spans and name not in kept | dropped
        if is_dropped and judge.names.offered(old.path, name) is Lost.MISSING:
            dropped.add(name)
            written = f"from {item.module} import {item.name}"
            yield name, spans[name], written, f"no longer imports {name}"
    if (listed := public_names(new)) is not None:
        for name, span in (public_names(old) or {}).items():
            if name not in listed and name not in dropped:
                yield name, span, f'"{name}" in __all__', f"no longer has {name} in __all__"


def _is_gone(was: Defined, head: Side, judge: Judge) -> bool:
    is_ours = was.code.tree.repository == head.snapshot.repository
    return is_ours and not isinstance(judge.names.offered(was.code.path, was.main.name), Defined)
