"""Runs a question for a request: never long on the event loop, nor longer than its caller waits."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from msgspec.json import encode

from waypost.access.asking import ask_as
from waypost.access.limits import DEFAULT_CONCURRENT
from waypost.planner.search import Stop
from waypost.planner.view import View
from waypost.service import Service
from web.attempts import Attempts
from web.callers import caller_of

T = TypeVar("T")

# More than one caller may occupy, so that their slow queries leave no quick one without a thread.
_POOL = ThreadPoolExecutor(2 * DEFAULT_CONCURRENT, "query")
# Most answers come sooner than this, and never pay for a watch on the connection.
_WATCH_AFTER_SECONDS = 0.05


async def ask(request: Request, question: Callable[[View], T], stop: Stop | None = None) -> T:
    """`stop` is tripped if the caller goes away first."""
    service: Service = request.app.state.service
    loop = asyncio.get_running_loop()
    answer = loop.run_in_executor(_POOL, ask_as, service, caller_of(request.scope), question)
    return await (answer if stop is None else _watched(request, answer, stop))


async def ask_soon(request: Request, question: Callable[[View, Stop], T], seconds: float) -> T:
    """For a question that may be tried in haste: see `web.attempts`."""
    attempts: Attempts = request.app.state.attempts
    stop, service, caller = Stop(seconds), request.app.state.service, caller_of(request.scope)
    answer = await attempts.make(
        lambda brief: ask_as(service, caller, lambda view: question(view, brief))
    )
    if answer is None:
        return await ask(request, lambda view: question(view, stop), stop)
    return answer


def streamed(request: Request, chunks: Iterator[bytes], stop: Stop, media_type: str) -> Response:
    """The next chunk may be a long search away, so `stop` is tripped if the caller goes."""

    async def pulled() -> AsyncIterator[bytes]:
        pull = partial(asyncio.get_running_loop().run_in_executor, _POOL, next, chunks, None)
        try:
            while (chunk := await _watched(request, pull(), stop)) is not None:
                yield chunk
        finally:
            stop.set()

    return StreamingResponse(pulled(), media_type=media_type)


async def _watched(request: Request, answer: Awaitable[T], stop: Stop) -> T:
    loop = asyncio.get_running_loop()
    watches = []
    timer = loop.call_later(
        _WATCH_AFTER_SECONDS, lambda: watches.append(loop.create_task(_watch(request, stop)))
    )
    try:
        return await answer
    except asyncio.CancelledError:
        stop.set()
        raise
    finally:
        timer.cancel()
        for watch in watches:
            watch.cancel()


async def _watch(request: Request, stop: Stop) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    stop.set()


def json_response(body: object, status: int = 200) -> Response:
    return Response(encode(body), status, media_type="application/json")
