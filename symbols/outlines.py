"""The structure of one file: its outline, the function around a line, the calls in one."""

from bisect import bisect_right
from collections.abc import Iterator

from msgspec.structs import replace

from symbols import run_file
from symbols.analysis import described
from symbols.following import Follower, span_of
from symbols.guessing import MAX_TIE
from symbols.model import Evidence, OutlineEntry, Site, Span, Symbol
from symbols.namesakes import from_run, from_syntax, whole_file
from symbols.project import Project
from symbols.run_file import Mark
from symbols.sites import site
from symbols.syntax.model import CALL, Kind, ParsedFile

_HOLD_CODE = (Kind.FUNCTION, Kind.METHOD, Kind.CONSTRUCTOR, Kind.PROPERTY, Kind.MACRO)


def outline(project: Project, path: str) -> list[OutlineEntry]:
    cover, parsed = project.cover(path), project.parsed(path)
    symbols = []
    if parsed and (parsed.definitions or not cover):
        confirmed = cover[0].definitions(cover[1]) if cover else set()
        indexed = cover[0].evidence(cover[1]) if cover else Evidence.SYNTACTIC
        for defined in described(parsed):
            known = (defined.line, defined.column) in confirmed
            symbols.append(
                from_syntax(project, path, defined, indexed if known else Evidence.SYNTACTIC)
            )
    elif cover:
        run, doc = cover
        for entry in run.run.defined_in(doc):
            if entry.column != entry.end_column and (line := run.line(doc, entry.line)):
                symbols.append(from_run(project, run, entry, line))
        symbols.sort(key=lambda symbol: symbol.span)
    return _nested(symbols, parsed if parsed and parsed.definitions else None)


def _nested(symbols: list[Symbol], parsed: ParsedFile | None) -> list[OutlineEntry]:
    if parsed is None:
        return [OutlineEntry(symbol, symbol.anchor.count(".")) for symbol in symbols]
    entries = []
    for symbol, definition in zip(symbols, parsed.definitions, strict=True):
        depth = 0
        while definition.parent >= 0:
            depth, definition = depth + 1, parsed.definitions[definition.parent]
        entries.append(OutlineEntry(symbol, depth))
    return entries


class Enclosures:
    """Finds the innermost function around a place; failing that the class, or the file."""

    def __init__(self, project: Project, path: str) -> None:
        symbols = [entry.symbol for entry in outline(project, path)]
        self._symbols = sorted(symbols, key=lambda symbol: (symbol.first_line, -symbol.last_line))
        self._starts = [symbol.first_line for symbol in self._symbols]
        self._file = whole_file(project, path)

    def around(self, span: Span) -> Symbol:
        fallback = None
        for index in reversed(range(bisect_right(self._starts, span.line))):
            symbol = self._symbols[index]
            if span.line <= symbol.last_line:
                if symbol.kind in _HOLD_CODE:
                    return symbol
                if symbol.kind not in (Kind.FIELD, Kind.VARIABLE, Kind.CONSTANT):
                    fallback = fallback or symbol
        return fallback or self._file


def calls_in(follower: Follower, symbol: Symbol) -> Iterator[Site]:
    """The calls in a definition's body, each with what it calls."""
    project, path = follower.atlas[symbol.tree], symbol.path
    marked: dict[Span, list[Mark]] = {}
    spans = set()
    if cover := project.cover(path):
        for mark in cover[0].marks(cover[1], symbol.first_line, symbol.last_line):
            marked.setdefault(span := Span(*mark[:3]), []).append(mark)
            if mark.flags & run_file.CALL:
                spans.add(span)
    if parsed := project.parsed(path):
        lines, flags = parsed.references.line, parsed.references.flags
        inside = (lines >= symbol.first_line) & (lines <= symbol.last_line) & (flags & CALL != 0)
        spans.update(span_of(parsed, row) for row in inside.nonzero()[0].tolist())
    for span in sorted(spans):
        links = follower.links(project, path, span.line, span.column, marked.get(span, []))
        if links and len(links) <= MAX_TIE:
            found = site(project.tree, path, span, links[0], call=True)
            yield replace(found, caller=symbol)
