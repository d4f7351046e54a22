"""An impact as plain text: whole for a terminal, or a page of it for an agent."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from waypost.impact.analysis import impact as analysed
from waypost.impact.context import heading
from waypost.impact.model import Change, Impact, Reference, Request
from waypost.impact.reports import phrases
from waypost.planner.briefs.layout import Asked, fenced, listing, one_line
from waypost.planner.view import View
from waypost.planner.wording import counted

# So many sites of each symbol. Its other broken ones come last, to crowd out no other symbol.
_BROKEN, _DOUBTFUL, _FINE = 10, 10, 5
_BROKEN_FOR_AGENTS = 4
_CALLERS = 3
_LISTED = 10
_WIDEST = 120

Paint = Callable[[str, str], str]  # takes a role and a text


def brief(view: View, request: Request, asked: Asked) -> str:
    impact = analysed(view, replace(request, budget=asked.budget // 3), asked.stop)
    passages = (f"{heading(each)}\n{fenced(each.text)}" for each in impact.context)
    entries = [*lines(impact, lambda _, text: text, _BROKEN_FOR_AGENTS), *passages]
    return listing(view, opening(impact), entries, "line", impact.coverage, asked)


def opening(impact: Impact) -> str:
    ends = f"{impact.repo}, {phrases.end(impact.base)} to {phrases.end(impact.head)}"
    return f"{phrases.verdict(impact)}. {ends}: {phrases.extent(impact)}."


def lines(impact: Impact, paint: Paint, most_broken: int = _BROKEN) -> Iterator[str]:
    """The most serious first."""
    for change in impact.changes:
        yield from _change(impact.repo, change, paint, most_broken)
    tests = [
        f"{paint('path', f'{each.repo}:{each.path}:{each.line}')} "
        + paint("plain", phrases.short(each.symbol, each.path) + " [possible]" * each.possible)
        for each in impact.tests
    ]
    yield from _section(paint("strong", "Tests that reach it:"), tests, impact.more_tests)
    owners = [
        paint("plain", f"{each.owner} in {each.repo}: {len(each.changed):,} changed, ")
        + counted(len(each.affected), "affected file")
        for each in impact.owners
    ]
    yield from _section(paint("strong", "Owners:"), owners)
    skipped = [paint("plain", f"{each.path}: {each.reason}") for each in impact.not_analysed]
    yield from _section(paint("strong", "Not analysed:"), skipped)
    for change in impact.changes:
        if len(broken := phrases.broken(change)) > most_broken:
            first = set(map(id, phrases.spread(broken, most_broken)))
            yield paint("strong", f"More sites that {change.symbol} breaks:")
            yield from (_reference(site, paint) for site in broken if id(site) not in first)


def _section(title: str, entries: Sequence[str], more: int = 0) -> Iterator[str]:
    if entries:
        yield title
        yield from (f"  {entry}" for entry in entries[:_LISTED])
        if more := more + len(entries[_LISTED:]):
            yield f"  and {more:,} more"


def _change(repo: str, change: Change, paint: Paint, most_broken: int) -> Iterator[str]:
    place = paint("path", f"{repo}:{change.path}:{change.line}")
    yield f"{paint('strong', phrases.subject(change, str))}  {place}"
    for sign, signature in zip("-+", phrases.signatures(change), strict=False):
        yield paint("faint", f"  {sign} {one_line(signature)}")
    shown = phrases.spread(phrases.broken(change), most_broken)
    shown += phrases.doubtful(change)[:_DOUBTFUL] + phrases.shielded(change)[:_DOUBTFUL]
    shown += [site for site in change.references if site.breaks is False and not site.pinned][
        :_FINE
    ]
    yield from (_reference(site, paint) for site in shown)
    if later := len(phrases.broken(change)[most_broken:]):
        yield paint("match", f"  and {counted(later, 'more broken site')}, listed below")
    if more := len(change.references) - len(shown) - later + change.more_references:
        yield paint("faint", f"  and {counted(more, 'more reference')}")
    if change.undecided:
        uses = counted(change.undecided, "more use")
        yield paint("warn", f"  {uses} of the name could not be linked")
    callers = [each for each in change.callers if not each.test][:_CALLERS]
    for caller in callers:
        way = " > ".join(map(phrases.step, caller.through))
        place = paint("path", f"{caller.repo}:{caller.path}:{caller.line}")
        about = f"{phrases.short(caller.symbol, caller.path)} > {way}"
        yield f"  indirect {place} {paint('faint', about + ' [possible]' * caller.possible)}"


def _reference(site: Reference, paint: Paint) -> str:
    label = {True: paint("match", "BREAKS"), None: paint("warn", "unsure")}.get(site.breaks)
    label = paint("warn", "pinned") if site.pinned else label
    facts = [phrases.evidence(site), *["test"] * site.test, *["updated"] * site.updated]
    if site.caller and site.relation != "import":
        facts.append(f"in {phrases.short(site.caller, site.path)}")
    place = paint("path", f"{site.repo}:{site.path}:{site.line}:{site.column}")
    text = paint("plain", one_line(site.text, _WIDEST))
    about = paint("faint", f"[{', '.join(facts)}]") + paint(
        "plain", f" {phrases.reason(site)}".rstrip()
    )
    return f"  {label or site.relation} {place} {text}  {about}"
