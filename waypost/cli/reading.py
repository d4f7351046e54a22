"""`search`, the lookups and `hover`."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

from waypost.cli.terminal import Palette, plain, print_json, say, tell
from waypost.corpus.data import DataFolder
from waypost.planner import search as planner
from waypost.planner import wording
from waypost.planner.answers import Answer, Coverage, Line, Result, Symbol, SymbolLine
from waypost.planner.checkouts import CheckoutsNow
from waypost.planner.reader import Reader
from waypost.planner.terms import Query
from waypost.planner.view import View

if TYPE_CHECKING:
    from waypost.planner.export import Streamed

T = TypeVar("T")

_MEANINGS_SHOWN = 8


def ask(options: Namespace, question: Callable[[View], T]) -> T:
    """Whoever can read the data folder owns it, and sees their checkouts as they are on disk."""
    data = DataFolder(options.data)
    return Reader(data).ask(question, overlays=CheckoutsNow(data))


def search(options: Namespace) -> int:
    return _answer(options, " ".join(options.query))


def lookup(options: Namespace) -> int:
    scope = " ".join(options.filters)
    return _answer(options, planner.lookup_query(options.command, options.target, scope))


def hover(options: Namespace) -> int:
    from waypost.planner.hover import hover as describe

    answer = ask(options, lambda view: describe(view, options.target))
    paint = Palette(options.color)
    if options.json:
        print_json(answer)
    elif card := answer.hover:
        say(paint("strong", card.signature or card.symbol))
        say(_symbol(card, paint, card.possible_uses))
        if card.versions:
            say(paint("warn", "used at version {}; indexed at {}".format(*card.versions)))
        for line in ("", *card.documentation.splitlines()) if card.documentation else ():
            say(plain(line))
        _meanings("It may also mean:", answer.others)
    else:
        tell(f"No symbol is known at or by {options.target}.")
    _gaps(answer.coverage)
    return 0 if answer.hover else 1


def _answer(options: Namespace, query: str | Query) -> int:
    if any(vars(options).get(name) for name in ("exhaustive", "format", "record", "hash_query")):
        from waypost.cli.proof import search_exhaustively

        answer = ask(options, lambda view: search_exhaustively(view, query, options, _show))
    elif options.all:
        answer = ask(options, lambda view: _stream(view, query, options))
    else:
        page = planner.Page(options.limit, options.lines, options.cursor, explain=options.explain)
        stop = None if options.timeout is None else planner.Stop(options.timeout)
        answer = ask(options, lambda view: planner.search(view, query, page, stop))
        if options.json:
            print_json(answer)
        else:
            _plan(answer.plan)
            for result in answer.results:
                _result(result, result.matches, Palette(options.color))
    if not options.json:
        if len(answer.symbols) > 1 and "sym:" not in answer.query:
            _meanings("The name has several meanings; qualify it to choose one:", answer.symbols)
        for hint in answer.hints:
            tell(hint)
        tell(wording.summary(answer.coverage))
    _gaps(answer.coverage)
    return 0 if answer.coverage.matched.files else 1


def _stream(view: View, query: str | Query, options: Namespace) -> Answer:
    matches = planner.Matches(view, query, planner.Stop(options.timeout), explain=options.explain)
    if options.json:
        from waypost.planner.export import as_json

        sys.stdout.buffer.writelines(as_json(matches))
        say("")
    else:
        _show(matches, options)
    return matches.ending()


def _show(matches: "Streamed", options: Namespace) -> None:
    _plan(matches.explanation)
    paint = Palette(options.color)
    for result, lines in matches:
        _result(result, lines, paint)


def _plan(explanation: str | None) -> None:
    for line in (*explanation.splitlines(), "") if explanation else ():
        say(plain(line))


def _result(result: Result, lines: Iterable[Line], paint: Palette) -> None:
    """A line starts as REPO:PATH:LINE:COLUMN, which `def` and `refs` take as a target."""
    repo = f"{result.repo}@{result.rev}" if result.other_rev else result.repo
    where = paint("path", f"{repo}:{result.path}" if result.path else repo)
    shown = 0
    for line in lines:
        column = line.spans[0].column if line.spans else 1
        say(f"{where}:{paint('number', str(line.line))}:{column}:{_text(line, paint)}")
        shown += 1
    if not shown:
        say(where)
    elif shown < result.matched_lines:
        say(paint("faint", f"  and {wording.counted(result.matched_lines - shown, 'more line')}"))
    if result.also_in:
        others = ", ".join(f"{each.repo}:{each.path}" for each in result.also_in[:3])
        more = ", …" if result.copies > 3 else ""
        say(paint("faint", f"  also in {wording.counted(result.copies, 'other')}: {others}{more}"))


def _text(line: Line, paint: Palette) -> str:
    pieces, done = ["…"] * bool(line.offset), 0
    for span in line.spans if paint.on else ():
        start, end = (max(done, at - 1 - line.offset) for at in (span.column, span.end_column))
        pieces += (plain(line.text[done:start]), paint("match", line.text[start:end]))
        done = end
    pieces += (plain(line.text[done:]), "…" * line.cut)
    if isinstance(line, SymbolLine):
        pieces += ("  ", paint("faint", f"[{wording.evidence(line)}]"))
    return "".join(pieces)


def _symbol(symbol: Symbol, paint: Palette, possible_uses: int | None = None) -> str:
    place = f"{symbol.repo}:{symbol.path}:{symbol.line}:{symbol.column}"
    uses = "" if symbol.uses is None else f", {wording.uses(symbol, possible_uses)}"
    about = (
        f"{symbol.kind} {symbol.symbol}{uses} [{symbol.evidence}{', possible' * symbol.possible}]"
    )
    return f"{paint('path', place)}  {plain(about)}"


def _meanings(heading: str, symbols: list[Symbol]) -> None:
    if symbols:
        tell(heading)
    for symbol in symbols[:_MEANINGS_SHOWN]:
        tell(f"  {_symbol(symbol, Palette('never'))}")


def _gaps(coverage: Coverage) -> None:
    for gap in wording.briefly(coverage.degraded):
        tell(f"warning: {wording.degraded(gap)}")
