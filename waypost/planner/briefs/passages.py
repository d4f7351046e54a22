"""Packs functions into a budget: the best whole, then the signatures of what they call, then the
names of the rest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice

from msgspec import Struct

from symbols import model
from waypost.planner.answers import Coverage, Evidence
from waypost.planner.briefs import layout
from waypost.planner.briefs.layout import TALLY_TOKENS, Parcel, estimate, fenced, one_line
from waypost.planner.finding.chunks import FUNCTIONS, Chunk, local_name
from waypost.planner.snapshot import Snapshot
from waypost.planner.targets import snapshot_of
from waypost.planner.view import View

_CALLERS = 2  # following calls is the slow part, so only the best results' are followed
_MOST_CALLS = 6
_MOST_NAMED = 8
_FEWEST_NAMED = 2
_NOT_SHOWN = "Not shown:"
# The most of the budget that the first result gets, the second, and so on, unless it is short or
# the others have no use for it. A less likely result is abridged sooner, so that more are seen.
_SHARES = 0.5, 0.3, 0.2, 0.15
_SHORT = 300
_LEAST_ABRIDGED = 200
_CONTEXT_LINES = 3
_HEADING_TOKENS, _LINE_TOKENS = 60, 16  # roughly


class Passage(Struct):
    repo: str
    rev: str
    commit: str
    path: str
    first_line: int
    last_line: int
    symbol: str
    kind: str
    evidence: Evidence | None  # None where it is no definition, but a stretch of lines
    labels: list[str]
    index_age_seconds: int
    note: str
    text: str = ""
    omitted: list[tuple[int, int]] = []  # the lines that `text` leaves out, both ends included


@dataclass(frozen=True)
class Wanted:
    snapshot: Snapshot
    path: str
    chunk: Chunk
    lines: Sequence[int] = ()  # those to keep if it must be abridged, best first
    note: str = ""

    @classmethod
    def of(cls, symbol: model.Symbol, evidence: Evidence, note: str = "") -> "Wanted":
        extent = symbol.first_line, symbol.last_line
        chunk = Chunk(*extent, local_name(symbol), symbol.kind, evidence, symbol.span.line)
        return cls(snapshot_of(symbol.tree), symbol.path, chunk, note=note)


@dataclass
class Packed:
    whole: list[Passage] = field(default_factory=list)
    calls: list[Passage] = field(default_factory=list)
    named: list[Passage] = field(default_factory=list)
    next: str | None = None
    text: str = ""


def pack(
    view: View,
    wanted: Sequence[Wanted],
    offset: int,
    budget: int,
    coverage: Coverage,
    cursor_after: Callable[[int], str],
    *,
    opening: str = "",
) -> Packed:
    packed, parcel, rest = Packed(), Parcel(budget), wanted[offset:]
    closing = layout.closing(coverage, budget)
    keep = estimate(closing) + TALLY_TOKENS
    if opening:
        parcel.add(layout.clip(opening, (budget - keep) // 3))

    def for_names(start: int) -> int:
        """Held back from code, so that what did not fit can be named."""
        names = [heading(view, each) for each in rest[start : start + _FEWEST_NAMED]]
        return min(estimate("\n".join((_NOT_SHOWN, *names))), budget // 7) if names else 0

    for index, each in enumerate(rest):
        room = parcel.left - keep - for_names(index + 1)
        after = sum(map(_rough_cost, rest[index + 1 :]))
        largest = max(_SHORT, int(budget * _SHARES[: index + 1][-1]))
        own = min(room, max(largest, room - after))
        passage = _with_text(view, each, own, must=not index or room >= _LEAST_ABRIDGED)
        if not passage or not parcel.add(_written(view, each, passage), keep=keep):
            break
        packed.whole.append(passage)
    shown, unshown = rest[: len(packed.whole)], rest[len(packed.whole) :]

    def listed(title: str, entries: Iterator[tuple[Wanted, str]], keep: int) -> list[Passage]:
        passages: list[Passage] = []
        for each, signature in entries:
            line = f"{heading(view, each)} {signature}".strip()
            if not parcel.add(line if passages else f"{title}\n{line}", keep=keep):
                break
            passages.append(_passage(view, each, signature))
        return passages

    held = keep + for_names(len(shown))
    if parcel.left - held > TALLY_TOKENS:
        packed.calls = listed("They call:", islice(_calls(view, shown), _MOST_CALLS), held)
    packed.named = listed(_NOT_SHOWN, ((each, "") for each in unshown[:_MOST_NAMED]), keep)
    if unshown:
        packed.next = cursor_after(offset + len(shown)) if shown else None
    if unshown and not shown:
        parcel.add(f"0 of {len(wanted)} shown: raise budget.")
    elif wanted:
        parcel.add(layout.tally(len(shown), len(wanted), "result", packed.next, offset))
    parcel.add(closing)
    packed.text = str(parcel)
    return packed


def _rough_cost(wanted: Wanted) -> int:
    return _HEADING_TOKENS + _LINE_TOKENS * (wanted.chunk.last_line - wanted.chunk.first_line + 1)


def _calls(view: View, shown: Sequence[Wanted]) -> Iterator[tuple[Wanted, str]]:
    seen = {(each.snapshot, each.path, each.chunk.line) for each in shown}
    for caller in [each for each in shown if each.chunk.kind in FUNCTIONS][:_CALLERS]:
        navigator = view.navigator([caller.snapshot])
        outline = navigator.outline(caller.snapshot, caller.path)
        sites = navigator.callees(
            [e.symbol for e in outline if e.symbol.span.line == caller.chunk.line][:1]
        )
        for site in sites.within(caller.snapshot, caller.path):
            callee = Wanted.of(site.symbol, site.evidence)
            place = callee.snapshot, callee.path, callee.chunk.line
            if not (site.possible or site.symbol.local or place in seen):
                seen.add(place)
                yield callee, one_line(site.symbol.signature, 200)


def _passage(view: View, wanted: Wanted, text: str) -> Passage:
    snapshot, chunk = wanted.snapshot, wanted.chunk
    return Passage(
        repo=snapshot.repository,
        rev=snapshot.rev,
        commit=snapshot.commit,
        path=wanted.path,
        first_line=chunk.first_line,
        last_line=chunk.last_line,
        symbol=chunk.symbol,
        kind=chunk.kind,
        evidence=chunk.evidence,
        labels=layout.labels_of(snapshot, wanted.path),
        index_age_seconds=view.age_of(snapshot.repository),
        note=wanted.note,
        text=text,
    )


def heading(view: View, wanted: Wanted) -> str:
    snapshot, chunk = wanted.snapshot, wanted.chunk
    place = f"{layout.repo_of(view, snapshot)}:{wanted.path}:{chunk.first_line}"
    place += f"-{chunk.last_line}" * (chunk.last_line > chunk.first_line)
    facts = layout.provenance_of(view, snapshot, wanted.path, chunk.evidence, wanted.note)
    return " ".join(filter(None, (place, one_line(chunk.symbol, 100), facts)))


def _written(view: View, wanted: Wanted, passage: Passage) -> str:
    return f"{heading(view, wanted)}\n{fenced(passage.text)}"


def _with_text(view: View, wanted: Wanted, room: int, *, must: bool) -> Passage | None:
    """Whole if it fits in `room`. If not, and it `must` be shown, its start and telling lines."""
    chunk = wanted.chunk
    text = wanted.snapshot.text(wanted.path) or b""
    own = text.split(b"\n", chunk.last_line)[chunk.first_line - 1 : chunk.last_line]
    lines = dict(enumerate((line.decode() for line in own), chunk.first_line))
    passage = _passage(view, wanted, "\n".join(lines.values()))
    if estimate(_written(view, wanted, passage)) <= room:
        return passage
    if not must:
        return None

    head = chunk.line or chunk.first_line
    steps = [[head], *(range(at - _CONTEXT_LINES, at + _CONTEXT_LINES + 1) for at in wanted.lines)]
    if members := _members(view, wanted):
        steps += [range(head, head + 1 + _CONTEXT_LINES), *([at] for at in members)]
    steps += [[at] for at in lines if at > head]
    kept: set[int] = set()
    gap = estimate(_gap(chunk.last_line, chunk.last_line))
    room -= estimate(f"{heading(view, wanted)}\n{fenced('')}") + gap + 8
    for step in steps:
        new = [at for at in step if at in lines and at not in kept]
        joins = any(at - 1 in kept or at + 1 in kept for at in new)
        if new and (cost := sum(estimate(lines[at]) for at in new) + gap * (not joins)) <= room:
            kept.update(new)
            room -= cost
        elif new and len(step) == 1:
            break
    pieces = []
    for is_kept, run in groupby(lines, key=kept.__contains__):
        numbers = list(run)
        whole, mark = "\n".join(lines[at] for at in numbers), _gap(numbers[0], numbers[-1])
        if is_kept or estimate(whole) <= estimate(mark):
            pieces.append(whole)
        else:
            pieces.append(mark)
            passage.omitted.append((numbers[0], numbers[-1]))
    passage.text = "\n".join(pieces)
    return passage


def _members(view: View, wanted: Wanted) -> list[int]:
    """The lines that name a type's methods, which say more of it than its first page does."""
    chunk = wanted.chunk
    if chunk.kind in FUNCTIONS:
        return []
    outline = view.navigator([wanted.snapshot]).outline(wanted.snapshot, wanted.path)
    methods = (entry.symbol for entry in outline if entry.symbol.kind in FUNCTIONS)
    return [
        each.span.line
        for each in methods
        if local_name(each).rpartition(".")[0] == chunk.symbol
        and chunk.first_line <= each.span.line <= chunk.last_line
    ]


def _gap(first: int, last: int) -> str:
    return f"... lines {first}-{last} omitted"
