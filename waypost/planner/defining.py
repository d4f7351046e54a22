"""In a text search for a name, lifts the files that define it and shows the lines that do.

The routing tables alone answer this, so a text search never opens a database.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ranking.definitions import definition_bonus
from ranking.scores import MOST_BOOST
from symbols.routing import open_routing
from symbols.stopping import may_take_long
from trigram.pattern import Pattern
from trigram.query import Hit, Line, Location
from waypost.planner.selection import Selection

# A name alone, or as people paste it: `def run`, `Shape.area`, `launch(`.
_NAME = re.compile(r"(?:\w+(?:\.|::| ))*([^\W\d]\w*)\(?")
_QUICK_DEFINITIONS = 300


@dataclass
class Defining:
    boosts: dict[Location, int] = field(default_factory=dict)
    lines: dict[Location, int] = field(default_factory=dict)  # of each file's best definition


def find_defining(selection: Selection, literals: Sequence[Pattern]) -> Defining:
    found = Defining()
    for name in {named[1] for each in literals if (named := _NAME.fullmatch(each.source))}:
        best: dict[Location, tuple[float, int]] = {}
        for routes, table in selection.routed.items():
            definitions = open_routing(routes).defining(name)
            if len(best) + len(definitions) > _QUICK_DEFINITIONS:
                may_take_long()
            for defined in definitions:
                standing = defined.weight, -defined.line
                for location in selection.holding(table, defined.blob):
                    best[location] = max(best.get(location, standing), standing)
        for location, (weight, line) in best.items():
            boost = found.boosts.get(location, 0) + definition_bonus(weight)
            found.boosts[location] = min(boost, MOST_BOOST)
            found.lines[location] = -line
    return found


def with_definition(selection: Selection, hit: Hit, line: int, literal: Pattern) -> list[Line]:
    """A definition further down than the lines shown takes the place of the last of them."""
    if not hit.lines or hit.line_count == len(hit.lines) or line <= hit.lines[-1].line:
        return hit.lines
    table = selection.layers[hit.layer].table
    [whole] = table.marked(hit.row, [(line, 1, 1)])
    if whole.cut or not literal.matches(whole.text):
        return hit.lines
    flags = re.NOFLAG if literal.case_sensitive else re.IGNORECASE
    places = re.finditer(re.escape(literal.source), whole.text, flags)
    spans = [(line, at.start() + 1, at.end() + 1) for at in places]
    return [*hit.lines[:-1], *table.marked(hit.row, spans)] if spans else hit.lines
