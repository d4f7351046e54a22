"""Declares a JSON route by the Struct of its fields, and takes its requests the short way.

FastAPI still describes these routes, and answers HEAD and the wrong method. But its routing and
its dependencies take longer than a rare literal's search, and nothing here needs them.
"""

from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.routing import iter_route_contexts
from starlette.types import ASGIApp, Receive, Scope, Send

from waypost.errors import WaypostError
from web.bodies import LARGEST_BYTES
from web.failures import refusal
from web.fields import Fields, from_body, from_query, in_body, in_query

Answering: TypeAlias = Callable[[Request, Fields], Awaitable[Response]]

_DIRECT = "waypost_direct"


def asked(
    router: APIRouter,
    path: str,
    shape: type[Fields],
    *,
    name: str = "",
    post: bool = True,
    largest: int = LARGEST_BYTES,
) -> Callable[[Answering[Fields]], None]:
    """GET takes the fields from the URL, and POST from a JSON body of up to `largest` bytes."""

    def declare(answer: Answering[Fields]) -> None:
        async def by_get(request: Request) -> Response:
            return await answer(request, from_query(request, shape))

        async def by_post(request: Request) -> Response:
            return await answer(request, await from_body(request, shape, largest))

        called = name or answer.__name__
        for endpoint in by_get, by_post:
            endpoint.__doc__ = answer.__doc__
            setattr(endpoint, _DIRECT, True)
        router.get(path, name=called, openapi_extra=in_query(shape))(by_get)
        if post:
            router.post(path, name=f"{called}_by_post", openapi_extra=in_body(shape))(by_post)

    return declare


class Shortcut:
    """The innermost middleware."""

    def __init__(self, app: ASGIApp, whole: FastAPI) -> None:
        self._app = app
        self._routes: dict[tuple[str | None, str | None], Any] = {
            (method, route.path): route.original_route
            for route in iter_route_contexts(whole.routes)
            if hasattr(route.endpoint, _DIRECT)
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (route := self._routes.get((scope.get("method"), scope.get("path")))):
            return await self._app(scope, receive, send)
        scope["route"] = route
        try:
            response = await route.endpoint(Request(scope, receive, send))
        except WaypostError as error:
            response = refusal(error)
        return await response(scope, receive, send)  # type: ignore[no-any-return]
