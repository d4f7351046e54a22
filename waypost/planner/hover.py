"""What a name is: its signature, documentation, definition and number of uses."""

from msgspec import Struct
from msgspec.structs import astuple

from symbols.model import Link
from symbols.stopping import stopped_by
from waypost.planner.answers import Coverage, Matched, Returned, Symbol
from waypost.planner.coverage import DEADLINE, report
from waypost.planner.navigation import links_of
from waypost.planner.plan import Plan
from waypost.planner.search import DEFAULT_SECONDS, Stop, lookup_query
from waypost.planner.targets import described
from waypost.planner.view import View

_OTHERS_LISTED = 20


class Card(Symbol, kw_only=True):
    possible_uses: int | None  # beyond `uses`; both are None if counting was stopped
    documentation: str
    versions: tuple[str, str] | None  # the consumer's and the library's, where they differ


class HoverAnswer(Struct):
    target: str
    hover: Card | None
    others: list[Symbol]  # what else the name may mean
    coverage: Coverage


def hover(view: View, target: str, stop: Stop | None = None) -> HoverAnswer:
    plan = Plan(lookup_query("def", target), view.everything, None, uses_symbols=True)
    card = found = None
    links: list[Link] = []
    try:
        with stopped_by(stop or Stop(DEFAULT_SECONDS)):
            navigator, links = links_of(view, target)
            found = navigator.hover(links)
    except TimeoutError:
        plan.gaps.append(DEADLINE)
    if links:
        link, *links = links
        uses = found.uses if found else None
        card = Card(
            *astuple(described(link.symbol, link.evidence, uses, possible=link.possible)),
            possible_uses=uses.possible if uses else None,
            documentation=link.symbol.documentation,
            versions=link.versions,
        )
    others = [
        described(link.symbol, link.evidence, possible=link.possible)
        for link in links[:_OTHERS_LISTED]
    ]
    count = int(card is not None)
    matched, returned = Matched(count, count, count), Returned(count, count)
    coverage = report(view, plan, matched, returned, exact=not plan.gaps)
    return HoverAnswer(target, card, others, coverage)
