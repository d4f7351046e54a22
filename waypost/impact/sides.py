"""One end of a change, with the other repositories around it, read file by file."""

from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import accumulate

from tree_sitter import Node, Parser

from ranking.labels import TEST
from symbols.following import row_at, use_of
from symbols.model import Span, Symbol, Tree
from symbols.navigator import Navigator
from symbols.syntax import grammar_for
from symbols.syntax.disguises import disguise, grammar_of_text
from symbols.syntax.grammars import language
from symbols.syntax.linking import Use
from symbols.syntax.model import Definition, ParsedFile
from waypost.planner.snapshot import Snapshot
from waypost.planner.targets import snapshot_of
from waypost.planner.view import View

# A syntax tree takes up to a hundred times the memory of its text.
_OPEN_FILES = 48
_REMEMBERED = 2_000


@dataclass(frozen=True, eq=False)
class Code:
    navigator: Navigator
    tree: Snapshot
    path: str

    @cached_property
    def text(self) -> bytes:
        return self.tree.text(self.path) or b""

    @cached_property
    def lines(self) -> list[bytes]:
        return self.text.split(b"\n")

    @cached_property
    def grammar(self) -> str:
        return grammar_for(self.path) or ""

    @cached_property
    def parsed(self) -> ParsedFile | None:
        """None also where it was past a limit of the parser, which leaves no names."""
        parsed = self.navigator.parsed(self.tree, self.path)
        has_names = parsed and (parsed.definitions or parsed.imports or len(parsed.references))
        return parsed if has_names else None

    @cached_property
    def root(self) -> Node | None:
        """Only of a file that is known to parse within the limits."""
        if not self.parsed:
            return None
        text = self.text if self.text.endswith(b"\n") else self.text + b"\n"
        grammar = grammar_of_text(self.grammar, text)
        return Parser(language(grammar)).parse(disguise(grammar, text)[0]).root_node

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    @cached_property
    def _is_ascii(self) -> bool:
        return self.text.isascii()

    def line(self, number: int) -> str:
        return self.lines[number - 1].decode() if 0 < number <= len(self.lines) else ""

    def written(self, span: Span) -> str:
        return self.line(span.line)[span.column - 1 : span.end_column - 1]

    def source(self, node: Node | None) -> str:
        return self.text[node.start_byte : node.end_byte].decode() if node else ""

    def offset(self, line: int, column: int) -> int:
        start = self._starts[min(line, len(self.lines)) - 1]
        if self._is_ascii:
            return start + column - 1
        return start + len(self.line(line)[: column - 1].encode())

    def span(self, node: Node) -> Span:
        """Of a node on one line. tree-sitter counts its columns in bytes."""
        row, start = node.start_point
        column = len(self.lines[row][:start].decode()) + 1
        return Span(row + 1, column, column + len(self.source(node)))

    def bounds(self, definition: Definition) -> tuple[int, int]:
        return self.offset(*definition.extent[:2]), self.offset(*definition.extent[2:])

    def node(self, line: int, column: int) -> Node | None:
        start = self.offset(line, column)
        return self.root.descendant_for_byte_range(start, start + 1) if self.root else None

    def use(self, span: Span) -> Use | None:
        row = row_at(self.parsed, span.line, span.column) if self.parsed else None
        return use_of(self.parsed, row) if self.parsed and row is not None else None

    @cached_property
    def definitions(self) -> dict[str, list[Definition]]:
        """By their qualified names within the file."""
        found: dict[str, list[Definition]] = {}
        for definition in self.parsed.definitions if self.parsed else ():
            found.setdefault(definition.qualified_name, []).append(definition)
        return found

    @cached_property
    def _symbols(self) -> dict[tuple[int, int], Symbol]:
        symbols = (entry.symbol for entry in self.navigator.outline(self.tree, self.path))
        return {(symbol.span.line, symbol.span.column): symbol for symbol in symbols}

    def symbol(self, definition: Definition) -> Symbol:
        return self._symbols[definition.line, definition.column]


class Side:
    def __init__(self, view: View, snapshot: Snapshot) -> None:
        self.snapshot, self.navigator = snapshot, view.navigator([snapshot])
        self._code = lru_cache(_OPEN_FILES)(partial(Code, self.navigator))
        self._enclosures = lru_cache(_REMEMBERED)(self.navigator.enclosures)

    def code(self, tree: Tree, path: str) -> Code:
        return self._code(snapshot_of(tree), path)

    def own(self, path: str) -> Code:
        return self.code(self.snapshot, path)

    def around(self, tree: Tree, path: str, span: Span) -> Symbol:
        return self._enclosures(snapshot_of(tree), path).around(span)


def is_test(tree: Tree, path: str) -> bool:
    file = snapshot_of(tree).find(path)
    return bool(file and file.row.flags & TEST)
