"""All the names of one file that can be followed, quickly enough to serve its page."""

from itertools import chain

import numpy as np

from symbols.columns import Columns as Table
from symbols.following import Follower, use_of
from symbols.keys import key_of
from symbols.model import SUREST_FIRST, Evidence, Occurrence
from symbols.project import PlacedRun, Project
from symbols.readers import Reader
from symbols.run_file import DEFINITION, REPAIRED, STANDARD_LIBRARY, Mark
from symbols.syntax.linking import Use
from symbols.syntax.model import IMPORT, LABEL, LOCAL, MEMBER, Kind, ParsedFile

# A row has the fields of `Occurrence`, with evidence as a grade: its place in `SUREST_FIRST`, or:
_NOWHERE, _LEFT_TO_SYNTAX = len(SUREST_FIRST), len(SUREST_FIRST) + 1
_LINE, _COLUMN, _END_COLUMN, _GROUP, _GRADE, _DEFINES = range(6)
_REPAIRED, _SYNTACTIC = map(SUREST_FIRST.index, (Evidence.REPAIRED, Evidence.SYNTACTIC))
# Groups are numbered apart for a run's symbols, for syntax's locals and for its other names.
_INDEXED, _BOUND, _NAMED = range(3)
_SORTS = 3


def occurrences(follower: Follower, project: Project, path: str) -> list[Occurrence]:
    rows = np.empty((0, 6), np.int64)
    if cover := project.cover(path):
        rows = _indexed(follower, project, *cover)
    if parsed := project.parsed(path):
        reader, taken = follower.reader(project, path, parsed), _positions(rows)
        rows = np.concatenate([rows, _written(follower, reader, parsed, taken)])
    rows = rows[np.argsort(rows[:, _GRADE], kind="stable")]
    rows = rows[np.unique(_positions(rows), return_index=True)[1]]
    rows = rows[rows[:, _GRADE] < _NOWHERE]
    # By first appearance, so that the numbers tell nothing of the run.
    _, first, groups = np.unique(rows[:, _GROUP], return_index=True, return_inverse=True)
    rows[:, _GROUP] = first[groups]
    *numbers, grades, defines = rows.T.tolist()
    evidence = map(SUREST_FIRST.__getitem__, grades)
    return list(map(Occurrence, *numbers, evidence, map(bool, defines)))


def _positions(rows: Table) -> Table:
    return rows[:, _LINE] << 32 | rows[:, _COLUMN]


def _indexed(follower: Follower, project: Project, run: PlacedRun, doc: int) -> Table:
    found = run.occurrences(doc)
    marks = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 5)
    line, column, end_column, flags, symbol = marks.T
    _, first, inverse = np.unique(symbol, return_index=True, return_inverse=True)
    far = _grades(follower, project, run, [run.run.mark(found[n]) for n in first.tolist()])
    near = np.maximum(
        SUREST_FIRST.index(run.evidence(doc)), np.where(flags & REPAIRED, _REPAIRED, 0)
    )
    grade = np.maximum(np.array(far, np.int64)[inverse], near)
    group = symbol * _SORTS + _INDEXED
    rows = np.column_stack([line, column, end_column, group, grade, flags & DEFINITION])
    kept: Table = rows[(grade != _LEFT_TO_SYNTAX) & (column != end_column)]
    return kept


def _grades(follower: Follower, project: Project, run: PlacedRun, marks: list[Mark]) -> list[int]:
    """How well each symbol is known at the far end of its links."""
    fresh = {home for home in {mark.home for mark in marks} if home >= 0 and run.fresh(home)}
    grades, distant = [], {}
    for number, mark in enumerate(marks):
        if mark.home in fresh:
            grades.append(SUREST_FIRST.index(Evidence.PRECISE))
        elif mark.home >= 0 and run.line(mark.home, mark.home_line):
            grades.append(SUREST_FIRST.index(Evidence.CARRIED))
        elif mark.symbol == STANDARD_LIBRARY:
            grades.append(_NOWHERE)
        else:
            grades.append(_LEFT_TO_SYNTAX)
            distant[number] = mark
    for number, mark in distant.items():
        if link := follower.joiner.meaning(run, mark.symbol, mark.name).link:
            grades[number] = SUREST_FIRST.index(link.evidence)
    return grades


def _written(follower: Follower, reader: Reader, parsed: ParsedFile, taken: Table) -> Table:
    """A name is offered if something within reach could be meant. A click decides what."""
    references = parsed.references
    names = {name: number for number, name in enumerate(references.names)}
    definitions = [
        (d.line, d.column, d.end_column, names.setdefault(d.name, len(names)) * _SORTS + _NAMED,
         _SYNTACTIC, 1)
        for d in parsed.definitions
        if d.kind is not Kind.IMPLEMENTATION
    ]  # fmt: skip
    local = references.flags & LOCAL != 0
    rows = np.column_stack([
        references.line, references.column, references.end_column,
        np.where(local, references.binding * _SORTS + _BOUND, references.name * _SORTS + _NAMED),
        np.full(len(local), _SYNTACTIC), references.binding == np.arange(len(local)),
    ])  # fmt: skip
    free = (references.flags & LABEL == 0) & ~np.isin(_positions(rows), taken)
    loose = np.flatnonzero(free & ~local)
    ways = references.name[loose].astype(np.int64) << 16 | references.flags[loose] & (
        MEMBER | IMPORT
    )
    _, first, inverse = np.unique(ways, return_index=True, return_inverse=True)
    own = {definition.name for definition in parsed.definitions}
    uses = (use_of(parsed, row) for row in loose[first].tolist())
    reached = [use.name in own or _within_reach(follower, reader, use) for use in uses]
    free[loose] = np.array(reached, np.bool_)[inverse]
    defined = np.array(definitions, np.int64).reshape(-1, 6)
    return np.concatenate([defined[~np.isin(_positions(defined), taken)], rows[free]])


def _within_reach(follower: Follower, reader: Reader, use: Use) -> bool:
    name = reader.linker.sought_name(use)
    top_level = reader.grammar == "python" and not use.flags & MEMBER
    projects = (reader.project, *(project for project, _ in follower.guesser.libraries(reader)))
    return any(
        project.defines(name, top_level=top_level)
        or any(item.local == name for _, item in project.renames(key_of(name)))
        for project in projects
    ) or bool(reader.module(use))
