"""What a tool adds to the SDK's own round trip, what its schemas cost, and how long `find` takes.

Run as a module, this is the yardstick: a server of the SDK's whose one tool returns a given text.
"""

import asyncio
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from bench.harness import WAYPOST, Target, print_table, run
from bench.samples import used_functions

_SYMBOLS = 40
_ROUNDS = 5
_QUESTIONS = (
    "where is a request's body parsed",
    "how are expired entries removed from the cache",
    "retry when the connection is closed",
    "check that the user has permission before saving",
    "invalid value for the timeout setting: expected a number, got 'soon'",
    "sort the list of files by name and skip the hidden ones",
    "escape special characters in a header",
)


def cost(source: Path, work: Path, tokens: Callable[[str], int]) -> list[Target]:
    data = work.absolute() / source.name / "data"
    run((WAYPOST, "index", source, "--symbols", "syntax", "--data", data))
    names = [each.name for each in used_functions(data, source.name, _SYMBOLS)]
    return asyncio.run(_measure(source.name, data, names, tokens))


async def _measure(
    name: str, data: Path, symbols: list[str], tokens: Callable[[str], int]
) -> list[Target]:
    ours = StdioServerParameters(command=WAYPOST, args=["mcp", "--data", str(data)], cwd=data)
    bare = StdioServerParameters(command=sys.executable, args=["-m", "bench.tool_cost"])
    calls = {
        f"symbol, {want}": [("symbol", {"target": each, "want": want}) for each in symbols]
        for want in ("definition", "references", "callers")
    }
    calls["hover"] = [("hover", {"target": each}) for each in symbols]
    calls["find"] = [("find", {"question": each}) for each in _QUESTIONS]
    rows, targets = [], []
    async with Client(ours) as waypost, Client(bare) as yardstick:
        listed = await waypost.list_tools()
        tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in listed.tools]
        schemas = tokens(json.dumps(tools, separators=(",", ":")))
        await waypost.call_tool("find", {"question": "load the libraries"})
        for kind, asked in calls.items():
            first, again, floor = [], [], []
            for tool, arguments in asked:
                times, text = await _timed(waypost, tool, arguments)
                first.append(times[0])
                again.append(statistics.median(times[1:]))
                floor.append(
                    statistics.median((await _timed(yardstick, "echo", {"text": text}))[0])
                )
            cold, warm, sdk = map(statistics.median, (first, again, floor))
            rows.append((kind, len(asked), cold, warm, max(first), sdk))
            if kind == "find":
                targets.append(Target(f"{name}: a new question, ms", cold, 200, at_most=True))
            else:
                targets.append(Target(f"{name}: {kind} adds, ms", warm - sdk, 5, at_most=True))
                targets.append(Target(f"{name}: {kind}, first time", cold - sdk, 5, at_most=True))
    columns = ("", "Targets", "First time", "Again", "Slowest first", "The SDK alone")
    print_table(f"{name}: median milliseconds over stdio", columns, rows)
    return [*targets, Target("tool schemas, tokens", schemas, 1500, at_most=True)]


async def _timed(client: Client, tool: str, arguments: dict[str, str]) -> tuple[list[float], str]:
    times = []
    for _ in range(_ROUNDS):
        started = time.perf_counter()
        result = await client.call_tool(tool, arguments)
        times.append(1000 * (time.perf_counter() - started))
    [content] = result.content
    assert isinstance(content, types.TextContent) and not result.is_error, content
    return times, content.text


async def _echo() -> None:
    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[types.Tool(name="echo", input_schema={"type": "object"})]
        )

    async def call(_: object, asked: types.CallToolRequestParams) -> types.CallToolResult:
        return types.CallToolResult(
            content=[types.TextContent(text=(asked.arguments or {})["text"])]
        )

    server = Server[Any]("echo", on_list_tools=list_tools, on_call_tool=call)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(_echo())
