"""Where a class is instantiated. In Python, that often is no call of its name."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from symbols.model import Evidence, Site, Sites, Span, Symbol, weakest
from symbols.namesakes import nested
from waypost.impact.entries import VALUES, Entry
from waypost.impact.inheritance import Defined, member_of
from waypost.impact.python_calls import call_at, may_forward
from waypost.impact.sides import Side

_OWN_CLASS = re.compile(r"(?<![\w.])(?:(cls)|self\.(__class__)|(type)\(self\))\(")


def every(sites: Sites) -> Iterator[Site]:
    return (site for file in sites.files for site in sites.within(file.tree, file.path))


def instantiations(owner: Entry, constructor: Entry | None) -> Iterator[Site]:
    """With those of the subclasses that inherit `constructor`."""
    side, navigator = owner.side, owner.side.navigator
    if owner.code.grammar != "python":
        yield from (site for site in every(navigator.references([owner.symbol])) if site.call)
        return
    classes = [owner.symbol, *(_heirs(owner, constructor) if constructor else ())]
    for site in every(navigator.references(classes)):
        code = side.code(site.tree, site.path)
        line = code.line(site.span.line)
        after = line[site.span.end_column - 1 :]
        may_call = after[:1] == "[" or line.lstrip()[:1] == "@" or may_forward(code, site.span)
        if site.call or (may_call and call_at(code, site.span)):
            yield replace(site, call=True)
        elif not after.partition("#")[0].strip() and (alias := _alias(side, site)):
            for use in (use for use in every(navigator.references([alias])) if use.call):
                evidence = weakest(use.evidence, site.evidence)
                yield replace(use, evidence=evidence, possible=use.possible or site.possible)
    for symbol in classes:
        yield from _from_within(side, symbol)


def _heirs(owner: Entry, constructor: Entry) -> Iterator[Symbol]:
    side = owner.side
    for site in every(side.navigator.implementations([owner.symbol])):
        code = side.code(site.tree, site.path)
        used = member_of(side, code, nested(site.symbol), constructor.main.name)
        if isinstance(used, Defined) and used.is_entry(constructor) and not site.possible:
            yield site.symbol


def _alias(side: Side, site: Site) -> Symbol | None:
    """The variable or attribute that is defined as the class itself: `parser_class = Parser`."""
    code = side.code(site.tree, site.path)
    for each in code.parsed.definitions if code.parsed else ():
        if each.line == site.span.line and each.kind in VALUES:
            before = code.line(each.line)[: site.span.column - 1]
            return (
                code.symbol(each)
                if re.search(r" = [\w.]*$|\w=[\w.]*$", before) and "(" not in before
                else None
            )
    return None


def _from_within(side: Side, symbol: Symbol) -> Iterator[Site]:
    code, name = side.code(symbol.tree, symbol.path), nested(symbol)
    for line in range(symbol.first_line, symbol.last_line + 1):
        for found in _OWN_CLASS.finditer(code.line(line)):
            start, end = found.span(found.lastindex or 0)
            use = code.use(span := Span(line, start + 1, end + 1))
            method = code.definitions.get(use.enclosing) if use else None
            if not (use and method) or use.enclosing.rpartition(".")[0] != name:
                continue
            if not found[1] or re.search(r"\(\s*cls\b", method[0].signature):
                yield Site(symbol.tree, symbol.path, span, symbol, Evidence.SYNTACTIC, call=True)
