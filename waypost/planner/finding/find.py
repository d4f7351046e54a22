"""Ranks the chunks for a question, keeps those worth reading, and packs them to a budget."""

from typing import NamedTuple

from msgspec import Struct

from trigram.search import Stop
from waypost.planner.answers import Coverage, Matched, Returned
from waypost.planner.briefs.layout import DEFAULT_BUDGET, Asked, everywhere
from waypost.planner.briefs.passages import Passage, Wanted, pack
from waypost.planner.coverage import report
from waypost.planner.cursors import cursor_at, resumed
from waypost.planner.finding.candidates import Candidates
from waypost.planner.finding.chunks import FUNCTIONS, Chunk, Divided, divided
from waypost.planner.finding.question import Question, read_question
from waypost.planner.finding.scoring import Match, Scores
from waypost.planner.finding.traces import Frame
from waypost.planner.plan import Plan
from waypost.planner.search import Matches
from waypost.planner.view import View

_SECONDS = 10.0
_MOST_RANKED = 200
# The share of the best score that another chunk needs, at the default budget. A caller who offers
# more is asking for a wider net, so the bar falls as the budget grows.
_BAR = 0.3
_BAR_FALL = 0.65
_SURE_SHARE = 0.3
_MOST_WHEN_UNSURE = 3

_NOTHING = "No function matches. Try other words, or search for exact text."
_UNSURE = "Weak matches: none has much of the question. Try other words, or search."


class FindAnswer(Struct):
    question: str
    results: list[Passage]
    calls: list[Passage]  # what the results call, each with its signature as its text
    left_out: list[Passage]  # the next best, without their text
    total: int
    unsure: bool
    coverage: Coverage
    next: str | None


class Choice(NamedTuple):
    matches: list[Match]  # in the order in which to read them
    ranked: int  # how many were taken from the ranking, as against from a trace
    sure: bool


def find(
    view: View, question: str, page: Asked, scope: str = "", stop: Stop | None = None
) -> tuple[FindAnswer, str]:
    """The answer, and the same as text. `scope` is a query that files must meet."""
    budget = page.budget
    offset, total, gaps = resumed(view, page.cursor)
    stop = stop or Stop(_SECONDS)
    plan = plan_for(view, scope, stop)
    plan.gaps += gaps
    matches, ranked, sure = choose(view, question, plan, stop, budget, total)
    chosen = [_wanted(each) for each in matches]

    files = {(each.snapshot, each.path) for each in chosen}
    matched = Matched(0, len(files), len({snapshot.repository for snapshot, _ in files}))
    coverage = report(view, plan, matched, Returned(0, 0), exact=False)
    packed = pack(
        view,
        chosen,
        offset,
        budget,
        coverage,
        lambda shown: cursor_at(view, shown, ranked),
        opening="" if sure else _UNSURE if chosen else _NOTHING,
    )
    lines = sum(each.text.count("\n") + 1 for each in packed.whole)
    coverage.returned = Returned(lines, len({(each.repo, each.path) for each in packed.whole}))
    parts = packed.whole, packed.calls, packed.named
    return FindAnswer(question, *parts, len(chosen), not sure, coverage, packed.next), packed.text


def plan_for(view: View, scope: str, stop: Stop | None = None) -> Plan:
    return Matches(view, scope, stop).plan if scope.strip() else everywhere(view)


def choose(
    view: View, question: str, plan: Plan, stop: Stop, budget: int = DEFAULT_BUDGET, total: int = 0
) -> Choice:
    """`total` is an earlier page's `Choice.ranked`, which holds whatever the budget is now."""
    asked = read_question(question)
    candidates = Candidates(plan, stop)
    framed = _framed(view, asked, candidates)
    ranked = _ranked(view, asked, candidates)
    sure = bool(framed) or any(
        best.reason == "message" or best.share >= _SURE_SHARE for best in ranked[:1]
    )
    if total:
        kept = ranked[:total]
    elif framed:  # the frames say where to look, so the words beside them must be telling
        kept = [each for each in ranked[:1] if each.reason == "message" or _fits(asked, each)]
    else:
        kept = _worth_reading(ranked, budget, sure)
    printing = [each for each in kept if each.reason == "message"]
    order = dict.fromkeys(map(_place, (*framed[:1], *printing, *framed, *kept)))
    matches = {_place(each): each for each in (*kept, *framed)}
    return Choice([matches[place] for place in order], len(kept), sure)


def _ranked(view: View, question: Question, candidates: Candidates) -> list[Match]:
    best = candidates.best(question) if question.terms or question.phrases else []
    pool = [(each, divided(view, each.snapshot, each.file)) for each in best]
    pool = [(each, file) for each, file in pool if file.chunks]
    return Scores(question, candidates, pool).best(_MOST_RANKED) if pool else []


def _worth_reading(ranked: list[Match], budget: int, sure: bool) -> list[Match]:
    bar = min(_BAR * (DEFAULT_BUDGET / budget) ** _BAR_FALL, 0.8)
    kept = [each for each in ranked if each.score >= bar * ranked[0].score]
    return kept if sure else kept[: _MOST_WHEN_UNSURE * max(1, budget // DEFAULT_BUDGET)]


def _fits(question: Question, match: Match) -> bool:
    return len(question.terms) > 2 and match.share >= 2 * _SURE_SHARE


def _framed(view: View, question: Question, candidates: Candidates) -> list[Match]:
    matches = []
    for frame in question.frames:
        for candidate in candidates.of_frame(frame):
            file = divided(view, candidate.snapshot, candidate.file)
            if chunk := _chunk_of(frame, candidate.file.row.path, file):
                inside = chunk.first_line <= frame.line <= chunk.last_line
                matches.append(Match(candidate, chunk, 0, "frame", 1, [frame.line] * inside))
                break
    return matches


def _chunk_of(frame: Frame, path: str, file: Divided) -> Chunk | None:
    def distance(chunk: Chunk) -> int:
        return max(chunk.first_line - frame.line, frame.line - chunk.last_line, 0)

    functions = (chunk for chunk in file.chunks if chunk.kind in FUNCTIONS)
    if named := [chunk for chunk in functions if chunk.inner & frame.names]:
        return min(named, key=distance)
    # A file's name alone proves little: every project has a `main.go` and an `index.js`.
    shared = frame.shared(path)
    if frame.named or not (shared > 1 or shared in (len(frame.parts), path.count("/") + 1)):
        return None
    return next((chunk for chunk in file.chunks if not distance(chunk)), None)


def _place(match: Match) -> tuple[str, str, str, int]:
    snapshot = match.candidate.snapshot
    return snapshot.repository, snapshot.rev, match.candidate.file.row.path, match.chunk.first_line


def _wanted(match: Match) -> Wanted:
    chunk, candidate = match.chunk, match.candidate
    note = {"frame": "in the trace", "message": "verbatim", "words": ""}[match.reason]
    if match.reason == "frame" and match.lines:
        note += f" at line {match.lines[0]}"
    return Wanted(candidate.snapshot, candidate.file.row.path, chunk, match.lines, note)
