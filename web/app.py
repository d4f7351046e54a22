"""Puts the application together. `waypost serve` names `create_app` to uvicorn."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from typing import Any

from fastapi import FastAPI

from waypost.corpus.data import DataFolder
from waypost.service import Service
from web import accounts, agents, api, exports, failures, impact, probes, sign_in, triggers
from web.attempts import Attempts
from web.guard import Guard
from web.meter import Meter
from web.metrics import Metrics
from web.pages import site
from web.routes import Shortcut


def create_app(service: Service | None = None) -> FastAPI:
    service = service or Service(DataFolder())
    mcp, metrics = agents.McpEndpoint(), Metrics(service.data)
    service.on_lag = metrics.note_lag

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with service.running():
            async with mcp.running():
                yield

    app = FastAPI(
        title="Waypost",
        lifespan=lifespan,
        docs_url=None,  # these two load scripts from other hosts
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # they hold query text
    )
    app.openapi = cache(partial(_description, app))  # type: ignore[method-assign]
    app.state.service, app.state.metrics, app.state.attempts = service, metrics, Attempts()
    app.add_middleware(Shortcut, app)
    app.add_middleware(Guard)
    app.add_middleware(Meter, service, metrics)
    failures.install(app)
    app.include_router(api.router)
    app.include_router(agents.router)
    app.add_route("/mcp", mcp, methods=["POST"])  # type: ignore[arg-type]  # it takes apps too
    app.include_router(triggers.router)
    for module in (accounts, exports, impact, sign_in, probes):
        app.include_router(module.router)
    site.install(app)
    return app


def _description(app: FastAPI) -> dict[str, Any]:
    from web.description import describe  # it imports the shape of every answer

    return describe(app)
