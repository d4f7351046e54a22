"""`/mcp` and `/api/find`. What they need is slow to import, so it waits for their first request."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, TypeVar

from fastapi import APIRouter, Request, Response
from msgspec import Meta, Struct
from starlette.types import ASGIApp, Receive, Scope, Send

from waypost.planner.briefs.layout import DEFAULT_BUDGET, LEAST_BUDGET, MOST_BUDGET, Asked
from waypost.planner.search import DEFAULT_SECONDS, Stop
from waypost.planner.view import View
from web.asking import ask, json_response
from web.fields import NOT_BLANK, Cursor
from web.routes import asked

if TYPE_CHECKING:
    from waypost.mcp.server import Context

T = TypeVar("T")

router = APIRouter()


class Question(Struct, forbid_unknown_fields=True):
    q: Annotated[str, NOT_BLANK, Meta(description="Plain words, an error message or a stack trace")]
    budget: Annotated[
        int, Meta(ge=LEAST_BUDGET, le=MOST_BUDGET, description="Tokens of the answer as text")
    ] = DEFAULT_BUDGET
    scope: Annotated[str, Meta(description="Filters, such as `repo:pay -is:test`")] = ""
    cursor: Cursor = None


@asked(router, "/api/find", Question)
async def find(request: Request, fields: Question) -> Response:
    stop, page = Stop(DEFAULT_SECONDS), Asked(fields.budget, fields.cursor)

    def answer(view: View) -> object:
        from waypost.planner.finding import find as planner

        return planner.find(view, fields.q, page, fields.scope, stop)[0]

    return json_response(await ask(request, answer, stop))


class McpEndpoint:
    """Streamable HTTP without sessions: every request is admitted afresh by the guard, which also
    checks its host and origin."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._wanted = asyncio.Event()
        self._ready: asyncio.Future[ASGIApp] = asyncio.get_running_loop().create_future()
        task = asyncio.create_task(self._run())
        try:
            yield
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._wanted.set()
        await (await asyncio.shield(self._ready))(scope, receive, send)

    async def _run(self) -> None:
        await self._wanted.wait()
        try:
            await asyncio.to_thread(import_module, "waypost.mcp.server")
        except Exception as error:
            self._ready.set_exception(error)
            return
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        from waypost.mcp.server import Local, make_server

        server = make_server(Local(_ask))
        sessions = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
        async with sessions.run():
            self._ready.set_result(sessions.handle_request)
            await asyncio.Event().wait()


def _ask(context: "Context", question: Callable[[View], T], stop: Stop) -> Awaitable[T]:
    assert context.request
    return ask(context.request, question, stop)
