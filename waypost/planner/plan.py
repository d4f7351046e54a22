"""Joins the engines: turns a parsed query into one tree that the text engine judges per file.

Symbol terms are looked up first and enter the tree as sets of files, so they combine with text
and filters like any other term.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ranking.scores import NAME_BONUS, WORD_BONUS
from symbols.languages import language_named
from symbols.stopping import may_take_long, stopped_by
from trigram import query as engine
from trigram.pattern import Pattern
from trigram.query import Found, Location, Node
from trigram.search import Stop
from waypost.corpus.files import LABELS
from waypost.errors import QueryError
from waypost.planner.answers import Degraded
from waypost.planner.lookups import Lookup, look_up, sites_at
from waypost.planner.patterns import compiled, path_patterns, text_pattern
from waypost.planner.probes import Hits, Paging, Probe, searcher
from waypost.planner.revisions import Chooser, anchored, is_about_snapshots
from waypost.planner.selection import Selection
from waypost.planner.snapshot import Snapshot
from waypost.planner.targets import position_of
from waypost.planner.terms import SYMBOL_KEYS, All, Any, Filter, Query, Term, Text, Without, leaves
from waypost.planner.view import View

EVERY_FILE = engine.And(())
NO_FILE = engine.Or(())

# Of all the patterns of a query. Compiling holds the GIL, and this much takes about a second.
MOST_COST = 200_000


@dataclass
class Plan:
    query: Query
    selection: Selection
    repositories: list[str] | None  # those asked about; None for all
    tree: Node = EVERY_FILE
    filters: Node = EVERY_FILE  # the files that could match, whatever they hold
    boosts: dict[Location, int] = field(default_factory=dict)
    lookups: list[Lookup] = field(default_factory=list)  # those whose sites are shown
    literals: list[Pattern] = field(default_factory=list)  # those that are wanted, not excluded
    has_one_text: bool = False
    uses_symbols: bool = False
    shows_text: bool = False
    gaps: list[Degraded] = field(default_factory=list)
    unusual: frozenset[Snapshot] = frozenset()  # those that only a `rev:` reaches
    stop: Stop | None = None

    @property
    def probe(self) -> Probe:
        """The query itself, ranked as its answer is."""
        return Probe(
            self.tree, self.boosts, () if self.lookups else self.literals, self.has_one_text
        )

    def page(self, probe: Probe, paging: Paging, stop: Stop | None) -> Found:
        return searcher(self.selection).page(probe, paging, stop, self.gaps)

    def stream(self, probe: Probe, stop: Stop | None, *, lines: bool = True) -> Hits:
        return searcher(self.selection).stream(probe, stop, self.gaps, lines=lines)


def make_plan(view: View, query: Query, stop: Stop | None = None) -> Plan:
    """Raises TimeoutError if `stop` ends it."""
    return _Planner(view, query, stop).plan


class _Planner:
    def __init__(self, view: View, query: Query, stop: Stop | None) -> None:
        self._view = view
        self._query = query
        self._stop = stop
        self._cost = 0
        terms = list(leaves(query.root))
        named = [term for term in terms if isinstance(term, Filter) and term.key in SYMBOL_KEYS]
        chooses = any(map(is_about_snapshots, terms))
        if chooses:
            may_take_long()
        self._positions = {term: position_of(view, term.value) for term in named}
        pinned = {at.snapshot.repository: at.snapshot for at in self._positions.values() if at}
        pinned = {name: each for name, each in pinned.items() if each is not view.snapshot(name)}
        self._chooser = Chooser(view, pinned, self._matching)
        root = query.root
        if pinned or chooses:
            root = anchored(root)
            selection = view.selection(self._chooser.choose(root))
            plan = Plan(query, selection, self._chooser.repositories, gaps=self._chooser.gaps)
            plan.unusual = frozenset(
                each for each in selection.snapshots if not view.is_usual(each)
            )
        else:
            plan = Plan(query, view.everything, None)
        self.plan, plan.stop = plan, stop
        plan.tree, plan.filters = self._lower(root, negated=False, shown=True)
        if plan.lookups:
            self._count_symbol_lines()
        plan.has_one_text = sum(isinstance(term, Text) for term in terms) == 1

    def _in_time(self) -> None:
        if self._stop and self._stop.is_set():
            raise TimeoutError

    def _paid_for(self, term: Text | Filter, pattern: Pattern) -> Pattern:
        self._cost += pattern.cost
        if self._cost > MOST_COST:
            raise self._error(term, "the patterns are too large together; search for fewer at once")
        self._in_time()
        return pattern

    def _matching(self, term: Filter, names: Iterable[str]) -> Iterator[str]:
        pattern = self._paid_for(term, compiled(self._query, term, term.value, regex=True))
        for name in names:
            self._in_time()
            if pattern.matches(name):
                yield name

    def _lower(self, term: Term, *, negated: bool, shown: bool) -> tuple[Node, Node]:
        """The term's tree, and the same with all that depends on content assumed to go its way."""
        if isinstance(term, Without):
            tree, filters = self._lower(term.part, negated=not negated, shown=shown)
            return _not(tree), _not(filters)
        if isinstance(term, All | Any):
            # Beside a symbol term, text only narrows down the files.
            shown = shown and not (isinstance(term, All) and any(map(_gives_sites, term.parts)))
            parts = [self._lower(part, negated=negated, shown=shown) for part in term.parts]
            join = _and if isinstance(term, All) else _or
            return join([part[0] for part in parts]), join([part[1] for part in parts])
        assumed = NO_FILE if negated else EVERY_FILE
        if isinstance(term, Text):
            return self._text(term, negated=negated, shown=shown), assumed
        if term.key in SYMBOL_KEYS:
            return self._symbol(term, negated=negated), assumed
        node = self._filter(term)
        return node, node

    def _text(self, term: Text, *, negated: bool, shown: bool) -> Node:
        pattern = self._paid_for(term, text_pattern(self._query, term))
        if not negated:
            self.plan.shows_text |= shown
            self.plan.literals += [] if term.regex else [pattern]
        content = engine.Content(pattern, shown, 0 if term.regex else WORD_BONUS)
        return content if term.content_only else _or([content, engine.InPath(pattern, NAME_BONUS)])

    def _symbol(self, term: Filter, *, negated: bool) -> Node:
        plan = self.plan
        self._in_time()
        with stopped_by(self._stop):
            lookup = look_up(self._view, plan.selection, term, self._positions[term])
        plan.uses_symbols = True
        plan.gaps += lookup.gaps
        if not negated:
            plan.lookups.append(lookup)
            plan.boosts = lookup.boosts | plan.boosts
        return engine.Among(dict.fromkeys(lookup.lines, 0))

    def _filter(self, term: Filter) -> Node:
        if is_about_snapshots(term):
            selection = self.plan.selection
            holding = self._chooser.holding(term, set(selection.snapshots))
            if len(holding) in (0, len(selection.snapshots)):
                return EVERY_FILE if holding else NO_FILE
            return engine.InLayers(frozenset(n for at in holding for n in selection.layers_of(at)))
        if term.key == "lang":
            if language := language_named(term.value):
                return engine.InLanguage(frozenset((language,)))
            raise self._error(term, f"{term.value!r} is no language that Waypost knows; try path:")
        if term.key == "is":
            if bit := LABELS.get(term.value):
                return engine.Flagged(bit)
            raise self._error(term, f"is: takes one of fork, {', '.join(LABELS)}")
        patterns = path_patterns(self._query, term)
        return _or([engine.InPath(self._paid_for(term, pattern)) for pattern in patterns])

    def _error(self, term: Text | Filter, message: str) -> QueryError:
        return QueryError(message, self._query.source, term.offset)

    def _count_symbol_lines(self) -> None:
        """Adds the lines of symbol terms to each file's count, a line that terms share once."""
        plan = self.plan
        lines = plan.lookups[0].lines
        if len(plan.lookups) > 1 or plan.shows_text:
            marked = engine.Among({at: 0 for lookup in plan.lookups for at in lookup.lines})
            lines = {}
            tree = _and([marked, plan.tree])
            for hit, found in plan.stream(Probe(tree), self._stop):
                sites = sites_at(plan.lookups, plan.selection, (hit.layer, hit.row))
                lines[hit.layer, hit.row] = len(sites.keys() - {line.line for line in found})
        elif isinstance(plan.tree, engine.Among):
            plan.tree = engine.Among(lines)
            return
        plan.tree = engine.And((plan.tree, engine.Or((engine.Among(lines), EVERY_FILE))))


def _gives_sites(term: Term) -> bool:
    if isinstance(term, All | Any):
        return (any if isinstance(term, All) else all)(map(_gives_sites, term.parts))
    return isinstance(term, Filter) and term.key in SYMBOL_KEYS


def _and(parts: list[Node]) -> Node:
    parts = [part for part in parts if part != EVERY_FILE]
    return parts[0] if len(parts) == 1 else engine.And(tuple(parts))


def _or(parts: list[Node]) -> Node:
    """Keeps what stands beside `EVERY_FILE`, whose lines are still wanted."""
    parts = [part for part in parts if part != NO_FILE]
    if parts and all(part == EVERY_FILE for part in parts):
        return EVERY_FILE
    return parts[0] if len(parts) == 1 else engine.Or(tuple(parts))


def _not(part: Node) -> Node:
    return NO_FILE if part == EVERY_FILE else EVERY_FILE if part == NO_FILE else engine.Not(part)
