"""What every request passes first, mounted applications included. `web.callers` has its API."""

import re
from collections.abc import Collection
from functools import partial
from typing import NamedTuple
from urllib.parse import quote, urlencode

from fastapi import FastAPI, Response
from fastapi.responses import RedirectResponse
from fastapi.routing import iter_route_contexts
from starlette.concurrency import run_in_threadpool
from starlette.requests import cookie_parser
from starlette.types import ASGIApp, Receive, Scope, Send

from waypost.access import callers
from waypost.access.callers import OWNER, Caller, Forbidden, Unauthorized
from waypost.access.gate import Admitted, Gate
from waypost.access.hosts import HostAnswers
from waypost.access.limits import Limiter
from waypost.errors import WaypostError
from web.callers import CALLER, DEMAND, TURN, UNLIMITED
from web.failures import refusal
from web.origins import Headers, is_foreign, is_local
from web.replies import PrivateReply

COOKIE = "waypost_session"
SIGN_IN = "/sign-in"


class _BadHost(Forbidden):
    code = "bad_host"


class _BadOrigin(Forbidden):
    code = "bad_origin"


class _Mark(NamedTuple):
    path: re.Pattern[str]
    methods: Collection[str] | None
    demand: callers.Scope | None
    unlimited: bool = False


_UNMARKED = _Mark(re.compile(""), None, "read")


class Guard:
    _gate: Gate
    _hosts: HostAnswers
    _limiter: Limiter

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._marks: list[_Mark] | None = None
        self._marked = re.compile("")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._marks is None:
            self._prepare(scope["app"])
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers, mark, turn, reply = dict(scope["headers"]), self._mark(scope), None, None
        try:
            try:
                if self._is_open(scope, headers) and mark.demand:
                    scope[CALLER], turn = OWNER, self._limiter.begin(OWNER.user, owner=True)
                elif mark.demand:
                    admitted, secret = self._admit(headers)
                    caller = scope[CALLER] = admitted.caller
                    turn = self._limiter.begin(caller.user)
                    send = reply = PrivateReply(send, partial(self._confirm, scope, headers))
                    caller.demand(mark.demand)
                    if caller.hosts:
                        scope[CALLER] = await self._with_hosts(admitted, secret)
                elif not mark.unlimited:
                    # Behind a proxy all strangers have one address, so each route counts its own.
                    turn = self._limiter.begin((mark.path, (scope.get("client") or "?")[0]))
                if turn:
                    scope[TURN] = turn
                    turn.upload(int(headers.get(b"content-length", 0)))
            except WaypostError as error:
                return await _refusal(error, scope, headers)(scope, receive, send)
            return await self._app(scope, receive, send)
        except Exception:
            if not (reply and reply.withdrawn):
                raise
        finally:
            if turn:
                turn.end()

    async def _with_hosts(self, admitted: Admitted, secret: bytes) -> Caller:
        return self._hosts.recent(admitted) or await run_in_threadpool(
            self._hosts.ask, admitted, secret
        )

    async def _confirm(self, scope: Scope, headers: Headers) -> None:
        """Raises if the caller has lost anything since this request was admitted."""
        if scope["method"] == "DELETE":  # it tells nothing, and may itself be the revocation
            return
        admitted, secret = self._admit(headers)
        now = await self._with_hosts(admitted, secret) if admitted.caller.hosts else admitted.caller
        if not now.keeps(scope[CALLER]):
            raise Forbidden("your grants changed while this was being answered; ask again")

    def _is_open(self, scope: Scope, headers: Headers) -> bool:
        """Refuses what no token could make acceptable."""
        is_open = self._gate.is_open()
        if is_open and not is_local(scope, headers):
            raise _BadHost(
                "without tokens this server answers only as localhost or 127.0.0.1, and "
                "through no proxy; create one with `waypost token create`"
            )
        if is_foreign(scope, headers, self._gate.settings.public_url):
            raise _BadOrigin("requests from other origins are refused")
        return is_open

    def _prepare(self, app: FastAPI) -> None:
        service = app.state.service
        self._gate = app.state.gate = Gate(service.data, service.config.access)
        self._hosts = HostAnswers(service.config)
        self._limiter = Limiter(service.config.limits)
        self._marks = []
        for route in iter_route_contexts(app.routes):
            marked = route.endpoint or route.app
            if hasattr(marked, DEMAND):
                terms = getattr(marked, DEMAND), hasattr(marked, UNLIMITED)
                self._marks.append(_Mark(route.path_regex, route.methods, *terms))
        # One pattern rules out the unmarked routes, which are those that must be fast.
        paths = (re.sub(r"\(\?P<\w+>", "(?:", mark.path.pattern) for mark in self._marks)
        self._marked = re.compile("|".join(paths))

    def _mark(self, scope: Scope) -> _Mark:
        if self._marks and self._marked.match(scope["path"]):
            method = scope.get("method")
            asked = {method, "GET"} if method == "HEAD" else {method}
            for mark in self._marks:
                if mark.path.match(scope["path"]) and not asked.isdisjoint(mark.methods or asked):
                    return mark
        return _UNMARKED

    def _admit(self, headers: Headers) -> tuple[Admitted, bytes]:
        scheme, _, secret = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer":
            return self._gate.admit(secret := secret.strip(), session=False), secret
        if cookie := cookie_parser(headers.get(b"cookie", b"").decode("latin-1")).get(COOKIE):
            return self._gate.admit(secret := cookie.encode(), session=True), secret
        raise Unauthorized("this needs a token: send `Authorization: Bearer TOKEN`")


def _refusal(error: WaypostError, scope: Scope, headers: Headers) -> Response:
    browsing = scope.get("method") == "GET" and b"text/html" in headers.get(b"accept", b"")
    if isinstance(error, Unauthorized) and browsing and not scope["path"].startswith("/api/"):
        query = scope["query_string"].decode("latin-1")
        wanted = quote(scope["path"]) + (query and f"?{query}")
        return RedirectResponse(f"{SIGN_IN}?{urlencode({'next': wanted})}", 303)
    return refusal(error)
