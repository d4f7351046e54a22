"""Matching lines, by file."""

from collections.abc import Sequence

from waypost.planner import search as planner
from waypost.planner import wording
from waypost.planner.answers import Answer, Line, Result, Symbol, SymbolLine
from waypost.planner.briefs import layout
from waypost.planner.briefs.layout import TALLY_TOKENS, Asked, Parcel, clip, estimate, one_line
from waypost.planner.cursors import cursor_at, resumed
from waypost.planner.terms import Query
from waypost.planner.view import View

# About what a file's heading and a line cost. They decide only how much is fetched.
_FILE_TOKENS = 40
_LINE_TOKENS = 25
_FEWEST_LINES = 3
_WIDEST = 160
_MEANINGS_SHOWN = 5
_SENTENCE_TERMS = 4
_TRY_FIND = "For a message with values filled in, use find."
_NARROW = "For the rest of a file's lines, narrow to it with path:."


def search(view: View, query: str | Query, asked: Asked, *, every_line: bool = False) -> str:
    """Without `every_line`, a file with many matches gives up its room to the files after it."""
    offset, skip, _ = resumed(view, asked.cursor)
    page = planner.Page(
        limit=asked.budget // (_FILE_TOKENS + _LINE_TOKENS),
        lines=min(skip + asked.budget // 10, planner.MOST_LINES),
        cursor=asked.cursor and "-".join(asked.cursor.split("-")[:2]),
        first_lines=True,
    )
    answer = planner.search(view, query, page, asked.stop)
    parcel, closing = Parcel(asked.budget), layout.closing(answer.coverage, asked.budget)
    every_line = every_line or (len(answer.results) == 1 and not (offset or answer.next))
    keep = estimate(closing) + TALLY_TOKENS + (0 if every_line else estimate(_NARROW))
    if not asked.cursor and (opening := "\n".join(_opening(answer))):
        parcel.add(clip(opening, (parcel.left - keep) // (3 if answer.results else 1)))

    most = page.lines if every_line else _fair_share(answer.results, parcel.left - keep)
    files = lines = unlisted = 0
    cursor = answer.next
    for result in answer.results:
        done = 0 if files else skip
        wanted = result.matches[done:][:most]
        block, count = _block(view, result, wanted, done, parcel.left - keep, first=not files)
        if files and not (block and (count or not wanted)):
            cursor = cursor_at(view, offset + files)
            break
        parcel.add(block)
        files, lines, done = files + 1, lines + count, done + count
        if wanted and done < result.matched_lines:
            if every_line and count and done < planner.MOST_LINES:
                cursor = cursor_at(view, offset + files - 1, done)
                break
            unlisted += 1
    if unlisted and not every_line:
        parcel.add(_NARROW)

    matched = answer.coverage.matched
    answer.coverage.returned.files = matched.files  # what is shown is said here, in lines too
    whole = not (cursor or offset or skip) and lines in (0, matched.lines)
    shown = "" if whole else f"; {wording.counted(lines, 'line')} in {files:,} shown"
    more = f' More: cursor="{cursor}".' if cursor else ""
    parcel.add(f"{wording.found(answer.coverage)}{shown}.{more}")
    parcel.add(closing)
    return str(parcel)


def meanings(symbols: Sequence[Symbol]) -> list[str]:
    """With their signatures, which are all that tells overloads apart."""
    listed = [
        f"{s.kind} {s.symbol} {s.repo}:{s.path}:{s.line} {one_line(s.signature, _WIDEST)}".strip()
        for s in symbols[:_MEANINGS_SHOWN]
    ]
    return listed + ["and others"] * (len(symbols) > len(listed))


def _opening(answer: Answer) -> list[str]:
    if len(answer.symbols) > 1 and "sym:" not in answer.query:
        return ["Several symbols have this name; qualify it for one:", *meanings(answer.symbols)]
    if answer.results:
        return []
    advice = [_TRY_FIND] * (len(answer.query.split()) >= _SENTENCE_TERMS)
    return [*answer.hints, f"Read as: {one_line(answer.query)}", *advice]


def _fair_share(results: list[Result], room: int) -> int:
    """The most lines that every file can show. Short files leave more for the long ones."""
    left = (room - len(results) * _FILE_TOKENS) // _LINE_TOKENS
    counts = sorted(len(each.matches) for each in results)
    for index, count in enumerate(counts):
        if count > (share := left // (len(counts) - index)):
            return max(share, _FEWEST_LINES)
        left -= count
    return planner.MOST_LINES


def _block(
    view: View, result: Result, lines: list[Line], skip: int, room: int, *, first: bool
) -> tuple[str, int]:
    """A file's heading and the lines that fit, with their number."""
    evidence = {line.evidence for line in lines if isinstance(line, SymbolLine)}
    shared = evidence.pop() if len(evidence) == 1 and all(map(_is_symbol, lines)) else None
    facts = [shared, *result.labels]
    if result.also_in:
        copy, others = result.also_in[0], f" and {result.copies - 1} more" * (result.copies > 1)
        facts.append(f"also in {copy.repo}:{copy.path}{others}")
    repo = f"{result.repo}@{result.rev}" if result.other_rev else result.repo
    known = layout.provenance(result.rev, result.commit, view.age_of(result.repo), facts)
    parcel = Parcel(room)
    if not parcel.add(f"{repo}:{result.path} {known}" if result.path else f"{repo} {known}"):
        return clip(f"{repo}:{result.path}", room) if first else "", 0
    keep = estimate(f"+{result.matched_lines} more")
    written = [_line(line, with_evidence=not shared) for line in lines[: room // 4]]
    count = parcel.add_while_fitting(written, keep=keep)
    if first and written and not count:  # or the cursor would never get past it
        parcel.add_clipped(written[0], keep=keep)
        count = 1
    if lines and (rest := result.matched_lines - skip - count):
        parcel.add(f"+{rest} more")
    return str(parcel), count


def _is_symbol(line: Line) -> bool:
    return isinstance(line, SymbolLine)


def _line(line: Line, *, with_evidence: bool) -> str:
    text = line.text.strip()
    if len(text) > _WIDEST or line.offset or line.cut:
        column = line.spans[0].column - 1 - line.offset if line.spans else 0
        start = max(0, column - _WIDEST // 3)
        before, after = start or line.offset, line.cut or start + _WIDEST < len(line.text)
        text = "..." * bool(before) + line.text[start : start + _WIDEST].strip() + "..." * after
    if isinstance(line, SymbolLine):
        facts = wording.evidence(line)
        if facts := facts if with_evidence else facts.partition(", ")[2]:
            return f"{line.line} [{facts}]: {text}"
    return f"{line.line}: {text}"
