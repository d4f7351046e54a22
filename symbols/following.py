"""From a place in a file to the symbols that the name there stands for.

The run answers if it has the place. If not, or if what it says leads nowhere that can be shown,
syntax does.
"""

from msgspec.structs import replace

from symbols.analysis import context
from symbols.atlas import Atlas
from symbols.guessing import Guesser, elsewhere
from symbols.headers import signature
from symbols.joining import NOTHING, UNKNOWN, Joiner, Meaning
from symbols.keys import key_of
from symbols.model import Evidence, Link, Span, Symbol, weakest
from symbols.namesakes import from_syntax, local_anchor, scoped
from symbols.project import PlacedRun, Project
from symbols.readers import Reader
from symbols.run_file import ALIAS, SCOPED, SEVERAL, STANDARD_LIBRARY, VARIABLE, Mark
from symbols.syntax.linking import Use
from symbols.syntax.model import LABEL, LOCAL, ParsedFile


class Follower:
    def __init__(self, atlas: Atlas) -> None:
        self.atlas, self.joiner, self.guesser = atlas, Joiner(atlas), Guesser(atlas)

    def at(self, project: Project, path: str, line: int, column: int) -> list[Link]:
        marks = []
        if cover := project.cover(path):
            marks = cover[0].marks_at(cover[1], line, column)
        return self.links(project, path, line, column, marks)

    def links(
        self, project: Project, path: str, line: int, column: int, marks: list[Mark]
    ) -> list[Link]:
        """As `at`, given what the run has at that place."""
        links: list[Link] = []
        meanings = []
        if marks and (cover := project.cover(path)):
            run, doc = cover
            for mark in narrowest(marks):
                meanings.append(meaning := self.meaning(project, run, mark))
                if meaning.link:
                    links.append(known_as(meaning.link, run.evidence(doc, mark.flags)))
        if links or not all(meaning.open for meaning in meanings):
            return list({link.symbol.place: link for link in links}.values())
        links = self._by_syntax(project, path, line, column)
        if meanings and meanings[0].nested:
            return list(elsewhere(links, project, meanings[0].nested))
        return links

    def meaning(self, project: Project, run: PlacedRun, mark: Mark) -> Meaning:
        if mark.symbol == STANDARD_LIBRARY:
            return NOTHING
        if symbol := self._directly(project, run, mark):
            return Meaning(Link(symbol, Evidence.PRECISE))
        if not mark.flags & SCOPED:
            return self.joiner.meaning(run, mark.symbol, mark.name)
        local = scoped(project, run, run.run.entries(mark.symbol)[0])
        return Meaning(Link(local, local.evidence)) if local else UNKNOWN

    def _directly(self, project: Project, run: PlacedRun, mark: Mark) -> Symbol | None:
        """The usual case, which costs the same however many symbols share the name."""
        if mark.home < 0 or mark.flags & SEVERAL or not run.fresh(mark.home):
            return None
        path, line, column = run.run.paths[mark.home], mark.home_line, mark.home_column
        if mark.flags & SCOPED:
            span = Span(line, column, column + mark.end_column - mark.column)
            kind = "variable" if mark.flags & VARIABLE else "parameter"
            local = _local(project, path, span, kind, Evidence.PRECISE)
            plain = key_of(local.name) == mark.name and not mark.flags & ALIAS
            return local if plain and not project.defines_at(path, line, local.name) else None
        defined = project.definition(path, mark.name, line, column)
        return from_syntax(project, path, defined, Evidence.PRECISE) if defined else None

    def reader(self, project: Project, path: str, parsed: ParsedFile) -> Reader:
        return self.guesser.reader(project, path, parsed.package, tuple(parsed.imports))

    def _by_syntax(self, project: Project, path: str, line: int, column: int) -> list[Link]:
        parsed = project.parsed(path)
        if parsed is None:
            return []
        row = row_at(parsed, line, column)
        if row is None:
            return self._defined_at(project, path, parsed, line, column)
        references = parsed.references
        if references.flags[row] & LABEL:
            return []
        if references.flags[row] & LOCAL:
            span = span_of(parsed, int(references.binding[row]))
            symbol = _local(project, path, span, "variable", Evidence.SYNTACTIC)
            return [Link(symbol, Evidence.SYNTACTIC)]
        reader, use = self.reader(project, path, parsed), use_of(parsed, row)
        name = key_of(reader.linker.sought_name(use))
        return list(self.guesser.guess(reader, name, use, thorough=True).links)

    def _defined_at(
        self, project: Project, path: str, parsed: ParsedFile, line: int, column: int
    ) -> list[Link]:
        for found in parsed.definitions:
            if found.line == line and found.column <= column < found.end_column:
                namesakes = self.atlas.namesakes(project, key_of(found.name))
                if symbol := namesakes.at.get((path, line, found.column)):
                    return [Link(symbol, symbol.evidence)]
        return []


def narrowest(marks: list[Mark]) -> list[Mark]:
    width = min((mark.end_column - mark.column for mark in marks), default=0)
    return [mark for mark in marks if mark.end_column - mark.column == width]


def known_as(link: Link, evidence: Evidence) -> Link:
    """The link, where the place that it starts from is known no better than this."""
    evidence = weakest(link.evidence, evidence)
    return link if evidence is link.evidence else replace(link, evidence=evidence)


def row_at(parsed: ParsedFile, line: int, column: int) -> int | None:
    references = parsed.references
    start, end = references.line.searchsorted([line, line + 1]).tolist()
    row = start + int(references.column[start:end].searchsorted(column, side="right")) - 1
    return row if row >= start and column < references.end_column[row] else None


def span_of(parsed: ParsedFile, row: int) -> Span:
    references = parsed.references
    return Span(
        int(references.line[row]), int(references.column[row]), int(references.end_column[row])
    )


def use_of(parsed: ParsedFile, row: int) -> Use:
    references = parsed.references
    receiver = int(references.receiver[row])
    return Use(
        references.names[references.name[row]],
        int(references.flags[row]),
        references.names[receiver] if receiver >= 0 else "",
        *context(parsed, int(references.enclosing[row])),
    )


def _local(project: Project, path: str, span: Span, kind: str, evidence: Evidence) -> Symbol:
    """All that there is to say of a local is on its line."""
    line = (project.tree.text(path) or b"").split(b"\n", span.line)[span.line - 1].decode()
    name = line[span.column - 1 : span.end_column - 1]
    return Symbol(
        tree=project.tree,
        path=path,
        span=span,
        name=name,
        qualified=name,
        kind=kind,
        anchor=local_anchor(name, span.line, span.column),
        first_line=span.line,
        last_line=span.line,
        signature=signature([line], 0, span.column - 1, kind),
        evidence=evidence,
        local=True,
    )
