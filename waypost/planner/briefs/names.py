"""What a name is, where it is defined, and what uses it or is used by it."""

import re
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from symbols.model import Link, weakest
from symbols.stopping import in_time, stopped_by
from waypost.planner import hover as hovering
from waypost.planner import wording
from waypost.planner.briefs import layout, searches
from waypost.planner.briefs.layout import Asked, Parcel, clip, estimate, fenced, one_line
from waypost.planner.briefs.passages import Wanted, heading, pack
from waypost.planner.briefs.places import exact
from waypost.planner.cursors import cursor_at, resumed
from waypost.planner.navigation import links_of, resembling
from waypost.planner.search import COMMANDS, Matches, lookup_query
from waypost.planner.targets import position_of, snapshot_of
from waypost.planner.terms import Query
from waypost.planner.view import View

if TYPE_CHECKING:
    from symbols.navigator import Navigator

Want = Literal["definition", "references", "implementations", "callers", "callees"]

_MOST_CALLERS = 20
_ALIKE = 3
_OUT_OF_SCOPE = "No symbol of that name is defined within scope."


def symbol(view: View, target: str, want: Want, asked: Asked, scope: str = "") -> str:
    target = exact(view, target)
    if want in COMMANDS:
        query = _narrowed(COMMANDS[want], target, scope)
        return searches.search(view, query, asked, every_line=True)
    with stopped_by(asked.stop):
        return _declared(view, target, want, asked, scope)


def _declared(view: View, target: str, want: Want, asked: Asked, scope: str) -> str:
    """Raises TimeoutError if it is stopped."""
    is_scoped = scope.strip()
    navigator, links = _within(view, target, scope, asked) if is_scoped else links_of(view, target)
    coverage = layout.coverage_of(view, symbols=True)
    if want == "definition" or not links:
        offset, _, gaps = resumed(view, asked.cursor)
        coverage.degraded += gaps
        wanted = [Wanted.of(link.symbol, link.evidence, _doubts(link)) for link in links]
        return pack(
            *(view, wanted, offset, asked.budget, coverage),
            lambda shown: cursor_at(view, shown),
            opening="" if links else _OUT_OF_SCOPE if is_scoped else _unknown(view, target),
        ).text

    entries = []
    for link in links[:_MOST_CALLERS]:
        caller = link.symbol
        calls: dict[Link, list[int]] = {}
        for site in navigator.callees([link]).within(caller.tree, caller.path):
            evidence = weakest(link.evidence, site.evidence)
            called = Link(site.symbol, evidence, site.versions, site.possible)
            calls.setdefault(called, []).append(site.span.line)
        by = f" of {caller.qualified}" if len(links) > 1 else ""
        entries += [
            f"{heading(view, Wanted.of(called.symbol, called.evidence, _doubts(called)))} "
            f"{one_line(called.symbol.signature, 200)} (line {lines[0]}{by})"
            for called, lines in calls.items()
        ]
    opening = "Calls of code that is not indexed are left out."
    if len(links) > _MOST_CALLERS:
        opening += f" Only {_MOST_CALLERS} of {len(links)} namesakes were followed; qualify it."
    return layout.listing(view, opening, entries, "callee", coverage, asked)


def hover(view: View, target: str, asked: Asked) -> str:
    target = exact(view, target)
    answer = hovering.hover(view, target, asked.stop)
    parcel, closing = Parcel(asked.budget), layout.closing(answer.coverage, asked.budget)
    keep = estimate(closing)
    if card := answer.hover:
        position = position_of(view, target)
        here = position and position.snapshot.repository == card.repo
        snapshot = position.snapshot if position and here else view.snapshot(card.repo)
        facts = card.evidence, "possible" * card.possible, wording.versions(card.versions)
        parcel.add_clipped(
            f"{layout.repo_of(view, snapshot)}:{card.path}:{card.line} {card.kind} {card.symbol}, "
            f"{wording.uses(card, card.possible_uses)} "
            f"{layout.provenance_of(view, snapshot, card.path, *facts)}",
            keep=keep,
        )
        others = "\n".join(("It may also mean:", *searches.meanings(answer.others)))
        others = clip(others, (parcel.left - keep) // 3) if answer.others else ""
        if text := "\n\n".join(filter(None, (card.signature, card.documentation))):
            room = parcel.left - keep - estimate(others) - estimate(fenced(text).replace(text, ""))
            parcel.add(fenced(clip(text, room)), keep=keep)
        if others:
            parcel.add(others, keep=keep)
    elif answer.coverage.exact:
        with stopped_by(asked.stop):
            parcel.add_clipped(_unknown(view, target), keep=keep)
    parcel.add(closing)
    return str(parcel)


def _doubts(link: Link) -> str:
    return ", ".join(filter(None, ("possible" * link.possible, wording.versions(link.versions))))


def _narrowed(command: str, target: str, scope: str) -> Query:
    """A `type:` in the scope must not take the lines away."""
    return replace(lookup_query(command, target, scope), shape="match")


def _within(view: View, target: str, scope: str, asked: Asked) -> tuple["Navigator", list[Link]]:
    """As `links_of`, keeping what is defined in a file that meets `scope`."""
    matches = Matches(view, _narrowed("def", target, scope), asked.stop)
    files = {(each.repo, each.rev, each.path) for each, _ in matches}
    in_time()
    navigator, links = links_of(view, target, matches.plan.selection.snapshots)
    homes = ((link, snapshot_of(link.symbol.tree)) for link in links)
    kept = [link for link, at in homes if (at.repository, at.rev, link.symbol.path) in files]
    return navigator, kept


def _unknown(view: View, target: str) -> str:
    if position_of(view, target):
        return "No known symbol is at that place; it may be from a library that is not indexed."
    name = re.split(r"\W+", target)[-1]
    alike = [each.qualified for each in resembling(view, name, _ALIKE, ())] if name else []
    advice = f"Did you mean {', '.join(alike)}?" if alike else "Try search, or find."
    return f"No symbol has that name. {one_line(advice)}"
