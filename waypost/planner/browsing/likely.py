"""For a query that reads as a sentence, the functions that `find` would give.

People paste error messages into a search box. The values in one are in no file, so its terms match
nothing, and its small words match every licence.
"""

from msgspec import Struct

from waypost.planner.briefs.layout import labels_of
from waypost.planner.browsing.code import CodeLine
from waypost.planner.browsing.editions import Spot, spot_in
from waypost.planner.browsing.excerpts import excerpt
from waypost.planner.finding.find import choose, plan_for
from waypost.planner.finding.scoring import Match
from waypost.planner.search import Stop
from waypost.planner.view import View

_FEWEST_WORDS = 3
_MOST_SHOWN = 3
_TELLING_LINES = 2


class Likely(Struct):
    spot: Spot  # of its most telling line
    symbol: str
    kind: str
    labels: list[str]
    verbatim: bool
    lines: list[CodeLine]


def likely_sources(view: View, sentence: str, scope: str, stop: Stop) -> list[Likely]:
    if sum(any(map(str.isalpha, token)) for token in sentence.split()) < _FEWEST_WORDS:
        return []
    matches, _, sure = choose(view, sentence, plan_for(view, scope), stop)
    printing = [each for each in matches if each.reason == "message"]
    return [_likely(view, each) for each in (printing or matches)[:_MOST_SHOWN]] if sure else []


def _likely(view: View, match: Match) -> Likely:
    snapshot, file, chunk = match.candidate.snapshot, match.candidate.file, match.chunk
    verbatim = match.reason == "message"
    telling = match.lines[: 1 if verbatim else _TELLING_LINES] or [chunk.first_line]
    return Likely(
        spot=spot_in(view, snapshot, file.row.path, telling[0]),
        symbol=chunk.symbol,
        kind=chunk.kind,
        labels=labels_of(snapshot, file.row.path),
        verbatim=verbatim,
        lines=excerpt(file, dict.fromkeys(telling, ())),
    )
