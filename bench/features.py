"""Every feature through every interface, on one repository and on ten of its size.

    python -m bench.features CHECKOUT --work DIR [--scip FILE] [--copies 10]

Each cell is the median of questions about different functions, each asked once, of a server that
has answered one such question. The rows share that server and those functions, so a row gains from
what the rows above it read. The copies are indexed as unrelated repositories, so in the large index
every name is defined many times over.
"""

import asyncio
import difflib
import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import psutil
from mcp import Client, StdioServerParameters

from bench.git import settle
from bench.harness import (
    WAYPOST,
    Request,
    memory_of,
    once_ms,
    print_table,
    run,
    serving_waypost,
    wait_until_idle,
)
from bench.lsp import LanguageClient, language_client
from bench.samples import used_functions
from symbols.model import Symbol

_NAME = "subject"
_SAMPLES = 8
_PROCESSES = 3  # timed for each command

_MEMORY = "Memory, MB"  # the most of any command; a server's after all its answers

Cells = dict[str, float]


class Ways(NamedTuple):
    """How one question is put to each interface that takes it."""

    command: Sequence[str] = ()
    api: Request | None = None
    page: Request | None = None
    tool: tuple[str, dict[str, Any]] | None = None
    editor: Callable[[LanguageClient], object] | None = None


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--work", type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("--scip", type=Path, help="without it, symbols are by syntax")
    parser.add_argument("--copies", type=int, default=10)
    options = parser.parse_args()
    checkout, small, large = _prepare(options.checkout, options.work, options.scip, options.copies)
    questions = [_ways(each, checkout) for each in used_functions(small, _NAME, _SAMPLES)]
    interfaces = {"Command": _commands, "API": _api, "Page": _pages, "MCP": _tools, "LSP": _editor}
    cells = {
        name: [measure(data, checkout, questions) for data in (small, large)]
        for name, measure in interfaces.items()
    }
    rows = [
        (row, *(" / ".join(_shown(each.get(row)) for each in pair) for pair in cells.values()))
        for row in (*questions[0], _MEMORY)
    ]
    print_table(f"Milliseconds: one repository / {options.copies}", ("", *interfaces), rows)
    return 0


def _shown(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if value >= 10 else f"{value:.1f}"


def _prepare(source: Path, work: Path, scip: Path | None, copies: int) -> tuple[Path, Path, Path]:
    checkout, small, large = work / _NAME, work / "small", work / "large"
    how = ("--scip", scip) if scip else ("--symbols", "syntax")
    if not small.exists():
        run(("git", "clone", source, checkout))
        settle(checkout)
        run((WAYPOST, "index", checkout, "--data", small, *how))
        shutil.copytree(small, large)
    for number in range(1, copies):
        copy = work / f"copy{number}"
        if not (done := copy.with_suffix(".indexed")).exists():
            shutil.rmtree(copy, ignore_errors=True)  # what an interrupted run left
            shutil.copytree(checkout, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
            run((WAYPOST, "index", copy, "--data", large, *how))
            done.touch()
    return checkout, small, large


def _ways(symbol: Symbol, checkout: Path) -> dict[str, Ways]:
    name, path, line, column = symbol.name, symbol.path, symbol.span.line, symbol.span.column
    target, file = f"{_NAME}:{path}:{line}:{column}", f"/r/{_NAME}/-/blob/{quote(path)}"
    patch = _renaming(symbol, checkout)

    def get(route: str, **fields: object) -> Request:
        return Request(f"{route}?{urlencode(fields)}")

    def at(method: str, **more: object) -> Callable[[LanguageClient], Any]:
        return lambda client: client.ask(
            f"textDocument/{method}", client.visit(path, line, column) | more
        )

    def calls(client: LanguageClient) -> object:
        item = at("prepareCallHierarchy")(client)[0]
        return client.ask("callHierarchy/incomingCalls", {"item": item})

    def search(query: str) -> Ways:
        tool = "search", {"query": query}
        return Ways(("search", query), get("/api/search", q=query), get("/search", q=query), tool)

    def lookup(command: str, want: str, editor: Callable[[LanguageClient], object]) -> Ways:
        page = get(f"/r/{_NAME}/-/symbol/{quote(f'{path}:{symbol.anchor}')}", show=want)
        if command == "def":
            page = get("/search", q=f"def:{target}")
        tool = "symbol", {"target": target, "want": want}
        return Ways((command, target), get(f"/api/{command}", target=target), page, tool, editor)

    question = f"where do we {name.replace('_', ' ')}"
    return {
        "Text": search(name),
        "Regex": search(f"/{name[:6]}\\w*\\(/"),
        "Part of a name": search(f"sym:{name[1:]}")._replace(
            editor=lambda client: client.ask("workspace/symbol", {"query": name[1:]})
        ),
        "Exhaustive": Ways(
            ("search", name, "--exhaustive"), get("/api/search", q=name, exhaustive="true")
        ),
        "Definition": lookup("def", "definition", at("definition")),
        "References": lookup(
            "refs", "references", at("references", context={"includeDeclaration": False})
        ),
        "Implementations": lookup("impls", "implementations", at("implementation")),
        "Callers": lookup("callers", "callers", calls),
        "Hover": Ways(
            ("hover", target),
            get("/api/hover", target=target),
            get(file, at=f"{line}:{column}", card=1),
            ("hover", {"target": target}),
            at("hover"),
        ),
        "File": Ways(page=Request(file), tool=("read", {"repo": _NAME, "path": path})),
        "Outline": Ways(
            tool=("outline", {"repo": _NAME, "path": path}), editor=at("documentSymbol")
        ),
        "Find": Ways(
            ("find", question),
            get("/api/find", q=question),
            get("/search", q=question),
            ("find", {"question": question}),
        ),
        "Impact": Ways(
            ("impact", _NAME, "--diff", str(patch)),
            get("/api/impact", repo=_NAME, diff=patch.read_text()),
            tool=("impact", {"repo": _NAME, "diff": patch.read_text()}),
        ),
        "Status": Ways(("status",), get("/api/status"), get("/status"), ("repos", {})),
    }


def _renaming(symbol: Symbol, checkout: Path) -> Path:
    before = (checkout / symbol.path).read_text().splitlines(keepends=True)
    after, at = before.copy(), symbol.span.line - 1
    after[at] = after[at].replace(symbol.name, f"{symbol.name}_2", 1)
    lines = difflib.unified_diff(before, after, f"a/{symbol.path}", f"b/{symbol.path}")
    (patch := checkout.with_name(f"{symbol.name}.patch")).write_text("".join(lines))
    return patch


def _timed(questions: list[dict[str, Ways]], way: str, put: Callable[[Any], object]) -> Cells:
    cells = {}
    for feature, ways in questions[0].items():
        if getattr(ways, way):
            times = [once_ms(partial(put, getattr(each[feature], way))) for each in questions]
            cells[feature] = median(times[1:])
    return cells


def _memory(pid: int) -> Cells:
    return {_MEMORY: memory_of(psutil.Process(pid)) / 1e6}


def _commands(data: Path, _: Path, questions: list[dict[str, Ways]]) -> Cells:
    peaks: list[int] = []

    def put(words: Sequence[str]) -> None:
        peaks.append(run((WAYPOST, "--data", data, *words), statuses=(0, 1)).memory)

    cells = _timed(questions[: _PROCESSES + 1], "command", put)
    return cells | {_MEMORY: max(peaks) / 1e6}


def _served(way: str, data: Path, _: Path, questions: list[dict[str, Ways]]) -> Cells:
    with serving_waypost(data) as server:
        return _timed(questions, way, server.send) | _memory(server.pid)


_api, _pages = partial(_served, "api"), partial(_served, "page")


def _tools(data: Path, checkout: Path, questions: list[dict[str, Ways]]) -> Cells:
    async def measure() -> Cells:
        loop = asyncio.get_running_loop()

        def put(call: tuple[str, dict[str, Any]]) -> None:
            result = asyncio.run_coroutine_threadsafe(client.call_tool(*call), loop).result()
            assert not result.is_error, result.content

        arguments = ["mcp", "--data", str(data)]
        server = StdioServerParameters(command=WAYPOST, args=arguments, cwd=checkout)
        async with Client(server) as client:
            [process] = psutil.Process().children()
            wait_until_idle(process.pid)
            return await asyncio.to_thread(_timed, questions, "tool", put) | _memory(process.pid)

    return asyncio.run(measure())


def _editor(data: Path, checkout: Path, questions: list[dict[str, Ways]]) -> Cells:
    with language_client((WAYPOST, "lsp", "--data", data), checkout) as client:
        wait_until_idle(client.pid)
        return _timed(questions, "editor", lambda ask: ask(client)) | _memory(client.pid)


if __name__ == "__main__":
    sys.exit(main())
