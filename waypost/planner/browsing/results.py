"""A search as the results page shows it: with context, definitions on top and ways to narrow it."""

import re
from collections.abc import Callable, Mapping
from itertools import islice

from msgspec import Struct
from msgspec.structs import asdict, replace

from trigram.pattern import Pattern
from waypost.planner.answers import Answer, Place, Result, SymbolLine
from waypost.planner.browsing.code import CodeLine, snippet
from waypost.planner.browsing.editions import Definition, Spot, spot_of
from waypost.planner.browsing.excerpts import excerpt
from waypost.planner.browsing.likely import Likely, likely_sources
from waypost.planner.cursors import cursor_at, resumed
from waypost.planner.defining import find_defining
from waypost.planner.grammar import parse
from waypost.planner.patterns import escaped
from waypost.planner.search import Page, Stop, search
from waypost.planner.terms import SYMBOL_KEYS, All, Any, Filter, Query, Term, Text, leaves
from waypost.planner.view import View

FILES_PER_PAGE = 20
LINES_PER_FILE = 4
MOST_LINES = 2000

_CONTEXT_LINES = 1
_DEFINITIONS_SHOWN = 3
# A name defined in more files than this has no few that deserve the top.
_MOST_NAMESAKES = 40
_MOST_NAMESAKES_OFFERED = 6
_MOST_SPELLINGS = 4
_MOST_CHOICES = 12
_FEWEST_TERMS = 3
_LOGIC = re.compile(r'(?:^| )(?:AND |OR |NOT |-["(])')
_NAME = re.compile(r"(?:\w+(?:\.|::))*[^\W\d]\w*\(?")


class Found(Struct):
    result: Result
    spot: Spot
    lines: list[CodeLine]
    matching: set[int]  # the other lines are context
    symbols: dict[int, SymbolLine]  # by line
    copies: list[Spot]
    whole_query: str  # for this file alone


class Top(Struct):
    definition: Definition
    signature: list[CodeLine]


class Choice(Struct):
    label: str
    files: int
    query: str


class Results(Struct):
    answer: Answer
    files: list[Found]
    definitions: list[Top]
    likely: list[Likely]
    choices: dict[str, list[Choice]]  # under the name of what they narrow by
    filters: dict[str, str]  # each filter of the query, and the query without it
    namesakes: dict[str, str]  # each symbol that a name means, and the query for it alone
    page: int
    previous: str  # its cursor, unless that page is the first


def results(view: View, source: str, cursor: str | None, lines: int, stop: Stop) -> Results:
    query = parse(source)
    answer = search(view, query, Page(FILES_PER_PAGE, lines, cursor, facets=True), stop)
    parts = _parts(query)
    choices = {}
    passed = resumed(view, cursor).offset
    if facets := answer.facets:
        folders = {f"{name}/": files for name, files in facets.folders.items() if name}
        choices = {
            "Repositories": _choices(query, facets.repos, lambda name: Filter("repo", name)),
            "Languages": _choices(query, facets.languages, lambda name: Filter("lang", name)),
            "Paths": _choices(query, folders, _under),
        }
    return Results(
        answer=answer,
        namesakes=_namesakes(query, answer),
        page=passed // FILES_PER_PAGE + 1,
        previous=cursor_at(view, passed - FILES_PER_PAGE) if passed > FILES_PER_PAGE else "",
        files=[_found(view, query, result) for result in answer.results],
        definitions=[] if cursor else _definitions(view, query, answer, stop),
        likely=[] if cursor else _likely(view, query, answer, stop),
        choices={title: some for title, some in choices.items() if some},
        filters={
            str(part): str(replace(query, root=All(tuple(p for p in parts if p is not part))))
            for part in parts
            if len(parts) > 1 and all(_narrows(leaf) for leaf in leaves(part))
        },
    )


def _parts(query: Query) -> tuple[Term, ...]:
    return query.root.parts if isinstance(query.root, All) else (query.root,)


def _namesakes(query: Query, answer: Answer) -> dict[str, str]:
    lookups = [
        leaf for leaf in leaves(query.root) if isinstance(leaf, Filter) and not _narrows(leaf)
    ]
    names = list(dict.fromkeys(symbol.symbol for symbol in answer.symbols))
    if len(lookups) != 1 or len(names) < 2 or (asked := lookups[0]) not in _parts(query):
        return {}
    if asked.key in ("definition", "sym"):
        return {}
    rest = tuple(part for part in _parts(query) if part is not asked)
    roots = {
        name: All((Filter(asked.key, name), *rest)) for name in names[:_MOST_NAMESAKES_OFFERED]
    }
    return {name: str(replace(query, root=root)) for name, root in roots.items()}


def _narrows(leaf: Text | Filter) -> bool:
    return isinstance(leaf, Filter) and leaf.key not in SYMBOL_KEYS


def _under(folder: str) -> Filter:
    return Filter("path", f"^{escaped(folder)}", regex=True)


def _narrowed(query: Query, *filters: Filter) -> str:
    known = set(map(str, _parts(query)))
    new = (each for each in filters if str(each) not in known)
    return str(replace(query, root=All((query.root, *new))))


def _choices(
    query: Query, counts: Mapping[str, int], term: Callable[[str], Filter]
) -> list[Choice]:
    named = islice((name for name in counts if name), _MOST_CHOICES)
    return [Choice(name, counts[name], _narrowed(query, term(name))) for name in named]


def _found(view: View, query: Query, result: Result) -> Found:
    spot = spot_of(result)
    file = view.snapshot(spot.repo, spot.rev).find(spot.path) if result.matches else None
    matches = {line.line: line.spans for line in result.matches}

    def copy(place: Place) -> Spot:
        usual = not result.other_rev and view.snapshot(place.repo).rev == place.rev
        return Spot(place.repo, "" if usual else place.rev, place.path)

    alone = Filter("repo", spot.repo), Filter("path", f"^{escaped(spot.path)}$", regex=True)
    return Found(
        result=result,
        spot=spot,
        lines=excerpt(file, matches, _CONTEXT_LINES) if file else [],
        matching=set(matches),
        symbols={line.line: line for line in result.matches if isinstance(line, SymbolLine)},
        copies=[copy(place) for place in result.also_in],
        whole_query=_narrowed(query, *alone),
    )


def _words_and_filters(query: Query) -> tuple[list[Term], list[Term]]:
    filters = [part for part in _parts(query) if all(map(_narrows, leaves(part)))]
    return [part for part in _parts(query) if part not in filters], filters


def _likely(view: View, query: Query, answer: Answer, stop: Stop) -> list[Likely]:
    """For plain words and some filters. A phrase that was found needs no guess."""
    words, filters = _words_and_filters(query)
    terms = [leaf for part in words for leaf in leaves(part)]
    if query.shape != "match" or (len(terms) < _FEWEST_TERMS and answer.results):
        return []
    if any(isinstance(term, Filter) or term.regex for term in terms) or _LOGIC.search(query.source):
        return []
    sentence = " ".join(term.value for term in terms) if filters else query.source
    return likely_sources(view, sentence, str(All(tuple(filters))), stop)


def _definitions(view: View, query: Query, answer: Answer, stop: Stop) -> list[Top]:
    """For a query that is one name and some filters, that name's definitions within them."""
    words, filters = _words_and_filters(query)
    word = words[0] if len(words) == 1 and query.shape == "match" else None
    if not isinstance(word, Text) or word.regex or not _NAME.fullmatch(word.value):
        return []
    literal = Pattern.literal(word.value, case_sensitive=False)
    if not 0 < len(find_defining(view.everything, [literal]).boosts) <= _MOST_NAMESAKES:
        return []
    # Lookups mind case and text searches do not, so the matches say how the name is spelled.
    matched = (
        line.text[span.column - 1 - line.offset : span.end_column - 1 - line.offset]
        for result in answer.results
        for line in result.matches
        for span in line.spans
    )
    spellings = dict.fromkeys(text.rstrip("(") for text in (word.value, *matched) if text)
    lookups = Any(tuple(Filter("definition", each) for each in islice(spellings, _MOST_SPELLINGS)))
    page = Page(_MOST_NAMESAKES, 0, count=False)
    found = search(view, replace(query, root=All((lookups, *filters))), page, stop)
    allowed = {(each.repo, each.rev, each.path): each for each in found.results}
    tops = [
        (symbol, result)
        for symbol in found.symbols
        if (result := allowed.get((symbol.repo, symbol.rev, symbol.path)))
    ]
    tops.sort(key=lambda top: ("fork" in top[1].labels, -(top[0].uses or 0)))
    return [
        Top(
            Definition(**asdict(symbol), spot=replace(spot_of(result), line=symbol.line)),
            snippet(symbol.path, symbol.signature),
        )
        for symbol, result in tops[:_DEFINITIONS_SHOWN]
    ]
