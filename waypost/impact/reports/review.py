"""An impact as its page shows it: each file's diff beside the symbols that changed in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from weakref import WeakKeyDictionary

from msgspec import Struct

from waypost.errors import NotFound
from waypost.impact.comparison import compare
from waypost.impact.model import Change, ChangedFile, Impact, Reference, Request
from waypost.impact.reports import phrases
from waypost.planner.answers import Span
from waypost.planner.browsing.code import CodeLine, coloured, snippet
from waypost.planner.browsing.commits import FILES_PER_PAGE, ends
from waypost.planner.browsing.diffs import MOST_LINES, FileDiff, file_diff
from waypost.planner.browsing.editions import Edition, Spot
from waypost.planner.recent import Recent
from waypost.planner.search import Stop
from waypost.planner.view import View

# In one file, this many symbols are shown with their sites, and this many are named.
_DETAILED, _NAMED = 10, 100
_SITES = 8
_REMEMBERED = 4


class _Kept(Struct):
    impact: Impact
    was_stopped: bool


# Turning a page must not analyse two thousand files again.
_ANSWERS: WeakKeyDictionary[View, Recent[Hashable, _Kept]] = WeakKeyDictionary()


class Site(Struct):
    reference: Reference
    line: CodeLine


class Users(Struct):
    """One repository's references to a symbol."""

    repo: str
    total: int
    sites: list[Site]


class Card(Struct):
    change: Change
    number: int  # its place in `Impact.changes`
    before: list[CodeLine]  # its signatures, where they differ
    after: list[CodeLine]
    users: list[Users]
    left_out: int  # references


class Row(Struct):
    diff: FileDiff
    cards: list[Card]
    more_cards: int
    note: str  # why it has no cards


class Review(Struct):
    impact: Impact
    base: Spot
    head: Spot
    focus: list[Change]  # those that were asked for by name, if any were
    rows: list[Row]
    part: int
    parts: list[list[ChangedFile]]  # the files of each page, the most serious first

    def spot(self, repo: str, path: str, line: int = 0) -> Spot:
        return Spot(repo, self.head.rev if repo == self.head.repo else "", path, line)

    def spot_of(self, change: Change) -> Spot:
        end = self.base if change.change == "removed" else self.head
        return Spot(end.repo, end.rev, change.path, change.line)


def review(view: View, request: Request, part: int, symbol: str, stop: Stop) -> Review:
    """With `symbol`, only its file is shown, and all of its sites."""
    impact = _analysed(view, request, stop, is_first_page=not (part or symbol))
    renamed = {file.old_path: _path(file) for file in impact.files}
    numbers: dict[str, list[int]] = defaultdict(list)
    for number, change in enumerate(impact.changes):
        if symbol in ("", change.symbol):
            gone = change.change == "removed"
            numbers[renamed.get(change.path, "") if gone else change.path].append(number)
    if symbol and not numbers:
        raise NotFound(f"this change touches no symbol named {symbol[:200]!r}")
    files = [file for file in impact.files if not symbol or _path(file) in numbers]
    files.sort(key=lambda file: numbers.get(_path(file), [len(impact.changes)])[0])
    parts = _paged(files)
    if part >= len(parts):
        raise NotFound(f"this change has no page {part + 1}")
    shown = parts[part]
    base, head = (Edition.of(view, Spot(impact.repo, e.commit)) for e in (impact.base, impact.head))
    old, new = ends(base, [f.old_path for f in shown]), ends(head, [f.path for f in shown])
    reasons = {each.path: f"Not analysed: {each.reason}" for each in impact.not_analysed}
    nothing = "No symbol changed" if impact.coverage.exact else "The analysis was cut short"
    rows = []
    for file in shown:
        own = numbers.get(_path(file), [])
        cards = [
            _card(impact.changes[number], number, None if symbol else _SITES * (at < _DETAILED))
            for at, number in enumerate(own[:_NAMED])
        ]
        sides = old.get(file.old_path), new.get(file.path)
        note = reasons.get(_path(file), "" if own else nothing)
        rows += [Row(file_diff(*sides), cards, len(own) - len(cards), note)] if any(sides) else []
    focus = [change for change in impact.changes if change.symbol == symbol]
    return Review(impact, base.spot(), head.spot(), focus, rows, part, parts)


def _analysed(view: View, request: Request, stop: Stop, *, is_first_page: bool) -> Impact:
    """An answer that was cut short serves its further pages, and the first page tries again."""
    from waypost.impact.analysis import analyse  # slow to import, and the pages load at start-up

    comparison = compare(view, request)
    base, head = comparison.base_end, comparison.head_end
    key = request, base.commit, head.commit  # uncommitted work that changes makes a new view
    known = _ANSWERS.setdefault(view, Recent(_REMEMBERED))
    kept = known.get(key)
    if kept and not (is_first_page and kept.was_stopped):
        return kept.impact
    impact = analyse(comparison, request, stop)
    kept = known.keep(key, _Kept(impact, True))
    kept.impact, kept.was_stopped = impact, stop.is_set()
    return impact


def _path(file: ChangedFile) -> str:
    return file.path or file.old_path


def _paged(files: Sequence[ChangedFile]) -> list[list[ChangedFile]]:
    parts: list[list[ChangedFile]] = [[]]
    lines = 0
    for file in files:
        size = file.added + file.removed
        size *= size <= MOST_LINES  # a longer diff is not shown
        if len(parts[-1]) == FILES_PER_PAGE or lines + size > MOST_LINES:
            parts.append([])
            lines = 0
        parts[-1].append(file)
        lines += size
    return parts


def _card(change: Change, number: int, most: int | None) -> Card:
    references = change.references
    shown = references if most is None else _chosen(change, most)
    totals = Counter(site.repo for site in references)
    users = [
        Users(repo, totals[repo], list(map(_site, sites)))
        for repo, sites in phrases.by_repository(shown).items()
    ]
    was = change.was
    before, after = [], []
    if was and change.change != "removed" and was.signature != change.signature and most != 0:
        before, after = snippet(was.path, was.signature), snippet(change.path, change.signature)
    left_out = len(references) + change.more_references - len(shown)
    return Card(change, number, before, after, users, left_out)


def _chosen(change: Change, most: int) -> list[Reference]:
    """The most serious sites, and a few of each repository that has none of those."""
    chosen = phrases.spread(phrases.broken(change), most)
    chosen += phrases.spread(phrases.doubtful(change), most - len(chosen))
    chosen += phrases.spread(phrases.shielded(change), most - len(chosen))
    named = {site.repo for site in chosen}
    return chosen + phrases.spread([s for s in change.references if s.repo not in named], most)


def _site(site: Reference) -> Site:
    """The columns say nothing about an excerpt of a long line."""
    span = site.column - 1, site.end_column - 1
    is_whole = any(word.span() == span for word in re.finditer(r"[\w$]+", site.text))
    marks = [Span(site.column, site.end_column)] * is_whole
    return Site(site, coloured(site.path, [site.text], [1], matches={1: marks})[0])
