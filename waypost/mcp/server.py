"""Speaks the protocol, on the SDK's low-level server.

Its high-level one would send each answer twice, ignore misspelled arguments, and write schemas of
several times the size.
"""

import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, Protocol, TypeVar

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from waypost.errors import WaypostError
from waypost.mcp import resources, tools
from waypost.planner.search import DEFAULT_SECONDS, Stop
from waypost.planner.view import View

T = TypeVar("T")
Context = ServerRequestContext[Any]

_LOG = logging.getLogger(__name__)


class Backend(Protocol):
    async def call(self, context: Context, name: str, call: tools.Tool) -> types.CallToolResult: ...

    async def files(self, context: Context, cursor: str | None) -> types.ListResourcesResult: ...

    async def file(self, context: Context, uri: str) -> types.ReadResourceResult: ...


class Asking(Protocol):
    """Puts a question to the index, as whoever sent the request. Trips `stop` if they hang up."""

    def __call__(
        self, context: Context, question: Callable[[View], T], stop: Stop
    ) -> Awaitable[T]: ...


class Local:
    def __init__(self, ask: Asking) -> None:
        self._asking = ask

    async def _ask(self, context: Context, question: Callable[[View, Stop], T]) -> T:
        stop = Stop(DEFAULT_SECONDS)
        try:
            return await self._asking(context, lambda view: question(view, stop), stop)
        finally:
            stop.set()  # a cancellation ends the wait, and not the thread that is waited for

    async def call(self, context: Context, name: str, call: tools.Tool) -> types.CallToolResult:
        return result(await self._ask(context, call.answer))

    async def files(self, context: Context, cursor: str | None) -> types.ListResourcesResult:
        named, more = await self._ask(
            context, lambda view, _: resources.page_of_files(view, cursor)
        )
        listed = [types.Resource(uri=uri, name=name) for uri, name in named.items()]
        return types.ListResourcesResult(resources=listed, next_cursor=more)

    async def file(self, context: Context, uri: str) -> types.ReadResourceResult:
        text = await self._ask(context, lambda view, _: resources.text_at(view, uri))
        content = types.TextResourceContents(uri=uri, mime_type="text/plain", text=text)
        return types.ReadResourceResult(contents=[content])


def result(text: str, *, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


def make_server(backend: Backend) -> Server[Any]:
    listed = [
        types.Tool(
            name=name,
            description=tools.description(name),
            input_schema=tools.schema(name),
            annotations=types.ToolAnnotations(read_only_hint=True),
        )
        for name in tools.TOOLS
    ]
    template = types.ResourceTemplate(uri_template=resources.TEMPLATE, name="file")

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def list_templates(*_: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[template])

    async def call(context: Context, asked: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            with _without_secrets():
                parsed = tools.parsed(asked.name, asked.arguments or {})
                return await backend.call(context, asked.name, parsed)
        except WaypostError as error:
            return result(tools.failure(error), failed=True)

    async def list_files(
        context: Context, asked: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        with _as_protocol_error():
            return await backend.files(context, asked.cursor if asked else None)

    async def read_file(
        context: Context, asked: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        with _as_protocol_error():
            return await backend.file(context, asked.uri)

    server = Server(
        "waypost",
        version=version("waypost"),
        instructions=tools.INSTRUCTIONS,
        get_tool_input_schema=lambda name: tools.schema(name) if name in tools.TOOLS else None,
        on_list_tools=list_tools,
        on_call_tool=call,
        on_list_resources=list_files,
        on_list_resource_templates=list_templates,
        on_read_resource=read_file,
    )
    server.middleware.clear()  # all it holds is tracing, which would export what was asked for
    return server


async def serve_stdio(backend: Backend) -> None:
    server = make_server(backend)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


@contextmanager
def _without_secrets() -> Iterator[None]:
    """An unforeseen error's message may name the server's files, so only the log gets it."""
    try:
        yield
    except (WaypostError, MCPError):
        raise
    except Exception:
        _LOG.exception("an MCP request failed")
        raise WaypostError("Waypost failed; its log says why") from None


@contextmanager
def _as_protocol_error() -> Iterator[None]:
    try:
        with _without_secrets():
            yield
    except WaypostError as error:
        code = types.INVALID_PARAMS if error.status < 500 else types.INTERNAL_ERROR
        raise MCPError(code, tools.failure(error)) from None
