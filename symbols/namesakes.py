"""The symbols of one name in one tree: where a run's definitions and syntax's become one thing.

They are joined by position. Syntax describes a symbol wherever it can, so that a symbol keeps its
id, name and signature when a run arrives or goes out of date. The run says which definitions
belong together, and describes those that syntax does not know.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from msgspec.structs import replace

from symbols.analysis import TYPES, Defined
from symbols.identity import Trait
from symbols.model import Evidence, Span, Symbol, weakest
from symbols.packages import ecosystem, is_shipped
from symbols.project import PlacedRun, Project
from symbols.run_file import Entry
from symbols.stopping import in_time
from symbols.syntax import grammar_for
from symbols.syntax.model import Kind, Reach

# Here two bodies of one name are two functions. Elsewhere, the second replaces the first.
OVERLOADING = ("java", "kotlin", "c_sharp", "cpp")
_APART_IN_RUST = (Kind.MODULE, Kind.MACRO, Kind.FIELD)

Position = tuple[str, int, int]
RunSymbol = tuple[PlacedRun, int]
Located = tuple[str, Defined]


@dataclass(eq=False)
class Namesakes:
    symbols: list[Symbol] = field(default_factory=list)
    at: dict[Position, Symbol] = field(default_factory=dict)
    """By the position of any of its definitions."""
    written: list[tuple[str, Defined, Symbol]] = field(default_factory=list)
    """The definitions that syntax found."""
    entries: dict[RunSymbol, Entry] = field(default_factory=dict)
    """Those of the tree's runs, whether defined there or not."""
    standing: dict[RunSymbol, Symbol] = field(default_factory=dict)
    """The runs' own symbols, but for those whose definitions are gone."""
    indexed: dict[Position, list[tuple[PlacedRun, Entry]]] = field(default_factory=dict)
    """The same the other way round, by the position of the main definition."""

    def defines(self, path: str, line: int) -> bool:
        return (path, line) in self._lines

    @cached_property
    def written_in(self) -> dict[str, list[tuple[Defined, Symbol]]]:
        found = defaultdict(list)
        for path, defined, symbol in self.written:
            found[path].append((defined, symbol))
        return dict(found)

    @cached_property
    def _lines(self) -> set[tuple[str, int]]:
        return {(path, line) for path, line, _ in self.at}


def position(symbol: Symbol) -> Position:
    return symbol.path, symbol.span.line, symbol.span.column


def nested(symbol: Symbol) -> str:
    """Its qualified name within its file."""
    name, tilde, ordinal = symbol.anchor.rpartition("~")
    return name if tilde and ordinal.isdigit() else symbol.anchor


def from_syntax(project: Project, path: str, defined: Defined, evidence: Evidence) -> Symbol:
    module = project.layout.module(path, grammar_for(path) or "", defined.package)
    return Symbol(
        tree=project.tree,
        path=path,
        span=Span(defined.line, defined.column, defined.end_column),
        name=defined.spelling,
        qualified=f"{module}.{defined.nested}" if module else defined.nested,
        kind=defined.kind,
        anchor=f"{defined.nested}~{defined.ordinal + 1}" if defined.ordinal else defined.nested,
        first_line=defined.first_line,
        last_line=defined.last_line,
        signature=defined.signature,
        evidence=evidence,
        declaration=defined.declaration,
        documentation=defined.documentation,
    )


def from_run(project: Project, run: PlacedRun, entry: Entry, line: int) -> Symbol:
    """`line` is where the definition is now."""
    path, shift = run.run.paths[entry.doc], line - entry.line
    module = project.layout.module(path, grammar_for(path) or "", entry.module.replace("/", "."))
    qualified = ".".join(filter(None, (module, entry.nested)))
    return Symbol(
        tree=project.tree,
        path=path,
        span=Span(line, entry.column, entry.end_column),
        name=entry.spelling,
        qualified=entry.spelling if entry.local else qualified or entry.spelling,
        kind="parameter" if entry.local and entry.kind == "type" else entry.kind,
        anchor=local_anchor(entry.spelling, line, entry.column) if entry.local else entry.nested,
        first_line=max(1, entry.first_line + shift),
        last_line=entry.last_line + shift,
        signature=entry.signature,
        evidence=run.evidence(entry.doc),
        local=entry.local,
        declaration=entry.declaration,
        documentation=entry.documentation,
    )


def scoped(project: Project, run: PlacedRun, entry: Entry) -> Symbol | None:
    """A run's local or parameter, unless its line has changed. Syntax knows nested functions."""
    path, line = run.run.paths[entry.doc], run.line(entry.doc, entry.line)
    if not line:
        return None
    if project.defines_at(path, line, entry.spelling) and (
        defined := project.definition(path, entry.name, line, entry.column)
    ):
        return from_syntax(project, path, defined, run.evidence(entry.doc))
    return from_run(project, run, entry, line)


def whole_file(project: Project, path: str) -> Symbol:
    module = project.layout.module(path, grammar_for(path) or "", "")
    name, qualified = module.rpartition(".")[2] or path, module or path
    return Symbol(
        project.tree, path, Span(1, 1, 1), name, qualified, Kind.MODULE.value,
        anchor="", first_line=1, last_line=1, signature=qualified, evidence=Evidence.SYNTACTIC,
    )  # fmt: skip


def local_anchor(name: str, line: int, column: int) -> str:
    return f"{name}@{line}.{column}"


def gather(project: Project, name: int) -> Namesakes:
    in_time()
    indexed = [
        (run, list(definitions))
        for run in project.runs_naming(name)
        for _, definitions in groupby(run.run.named(name), key=lambda entry: entry.symbol)
    ]
    return _Join(project, project.definitions(name)).with_runs(indexed)


class _Join:
    def __init__(self, project: Project, written: list[Located]) -> None:
        self._project, self._written, self._found = project, written, Namesakes()
        self._at = {_position(located): located[1] for located in written}
        self._alike: dict[tuple[str, str, str], list[Located]] = defaultdict(list)
        for path, defined in sorted(written, key=lambda located: located[1].ordinal):
            if defined.kind != Kind.IMPLEMENTATION:
                self._alike[_likeness(path, defined.nested, defined.kind)].append((path, defined))

    def with_runs(self, indexed: list[tuple[PlacedRun, list[Entry]]]) -> Namesakes:
        found = self._found
        changed = []
        for run, entries in indexed:
            found.entries[run, entries[0].symbol] = entries[0]
            if entries[0].doc >= 0 and not self._carry(run, entries):
                changed.append((run, entries[0]))
        for run, entry in changed:
            self._recover(run, entry)
        self._group_the_rest()
        found.written = [(*located, found.at[_position(located)]) for located in self._written]
        return found

    def _carry(self, run: PlacedRun, entries: list[Entry]) -> bool:
        """Place a run's symbol, if the line of its main definition is untouched."""
        described = []
        for entry in entries:
            path = run.run.paths[entry.doc]
            if line := self._line(run, entry):
                defined = self._at.get((path, line, entry.column))
                described.append(
                    from_syntax(self._project, path, defined, run.evidence(entry.doc))
                    if defined
                    else from_run(self._project, run, entry, line)
                )
            elif not described:
                return False
        self._stand(
            run, entries[0], self._found.at.get(position(described[0])) or self._add(described)
        )
        return True

    def _line(self, run: PlacedRun, entry: Entry) -> int:
        if entry.traits & Trait.MODULE and entry.column == entry.end_column:
            return int(self._project.tree.blob(run.run.paths[entry.doc]) is not None)
        return run.line(entry.doc, entry.line)

    def _recover(self, run: PlacedRun, entry: Entry) -> None:
        """An edited header is still the same symbol, if its file defines the same name."""
        path = run.run.paths[entry.doc]
        alike = self._alike.get(_likeness(path, entry.nested, entry.kind), [])
        free = [located for located in alike if _position(located) not in self._found.at]
        if len(free) == 1 or (free and grammar_for(path) not in OVERLOADING):
            self._stand(run, entry, self._add(self._describe(free, Evidence.CARRIED)))

    def _stand(self, run: PlacedRun, entry: Entry, symbol: Symbol) -> None:
        evidence = weakest(symbol.evidence, run.evidence(entry.doc))
        same = evidence is symbol.evidence
        self._found.standing[run, entry.symbol] = (
            symbol if same else replace(symbol, evidence=evidence)
        )
        self._found.indexed.setdefault(position(symbol), []).append((run, entry))

    def _group_the_rest(self) -> None:
        at = self._found.at
        groups: list[list[Located]] = []
        for (path, _, _), alike in self._alike.items():
            free = [located for located in alike if _position(located) not in at]
            placed = [at[_position(located)] for located in alike if _position(located) in at]
            if grammar_for(path) in OVERLOADING and sum(_is_body(d) for _, d in alike) != 1:
                groups += [[located] for located in free]
            elif placed:
                at.update(dict.fromkeys(map(_position, free), placed[0]))
            else:
                groups.append(free)
        groups += [[(path, d)] for path, d in self._written if d.kind == Kind.IMPLEMENTATION]
        for group in _with_reopenings(_with_prototypes(groups)):
            if _position(group[0]) not in at:
                self._add(self._describe(group, Evidence.SYNTACTIC))

    def _describe(self, group: list[Located], evidence: Evidence) -> list[Symbol]:
        return [from_syntax(self._project, path, defined, evidence) for path, defined in group]

    def _add(self, described: list[Symbol]) -> Symbol:
        symbol, *others = described
        if others:
            symbol = replace(
                symbol,
                also=tuple((other.path, other.span) for other in others),
                documentation=next((d.documentation for d in described if d.documentation), ""),
            )
        self._found.symbols.append(symbol)
        self._found.at.update(dict.fromkeys(map(position, described), symbol))
        return symbol


def _likeness(path: str, nested: str, kind: str) -> tuple[str, str, str]:
    """Equal for the definitions that may be one symbol."""
    if kind in _APART_IN_RUST and grammar_for(path) == "rust":
        return path, nested, kind
    return path, nested, "type" if kind in TYPES else ""


def _position(located: Located) -> Position:
    return located[0], located[1].line, located[1].column


def _is_body(defined: Defined) -> bool:
    return not defined.declaration


def _with_prototypes(groups: list[list[Located]]) -> list[list[Located]]:
    """In C and C++, a declaration in a header goes with the one body that it can be for."""
    kept, linkable = [], defaultdict(list)
    for group in groups:
        path, defined = group[0]
        if defined.reach == Reach.ANYWHERE and ecosystem(grammar_for(path) or "") == "c":
            linkable[defined.nested, defined.kind in TYPES, defined.kind == Kind.MACRO].append(
                group
            )
        else:
            kept.append(group)
    for alike in linkable.values():
        bodies = [group for group in alike if _is_body(group[0][1])]
        if len(bodies) == 1:
            kept.append(bodies[0] + [d for group in alike if group is not bodies[0] for d in group])
        else:
            kept += alike
    return kept


def _with_reopenings(groups: list[list[Located]]) -> list[list[Located]]:
    """The parts of a Ruby class or module, or of a partial C# type. The longest shipped leads."""
    kept = []
    parts: dict[object, list[Located]] = defaultdict(list)
    for group in groups:
        path, defined = group[0]
        grammar = grammar_for(path)
        is_open = grammar == "ruby" or (grammar == "c_sharp" and "partial " in defined.signature)
        if is_open and defined.kind in (*TYPES, Kind.MODULE):
            parts[grammar, defined.package, defined.nested, defined.kind] += group
        else:
            kept.append(group)
    return kept + [
        sorted(whole, key=lambda at: (not is_shipped(at[0]), at[1].first_line - at[1].last_line))
        for whole in parts.values()
    ]
