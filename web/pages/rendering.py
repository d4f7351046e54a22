"""Turns a template and an answer into a response."""

import time
from datetime import UTC, datetime
from posixpath import basename

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from msgspec.structs import replace
from starlette.concurrency import run_in_threadpool

from waypost.planner import wording
from waypost.planner.browsing.editions import Spot
from web.pages import assets, markdown, markup, urls

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


def _size(count: int) -> str:
    for unit, size in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= size:
            return f"{count / size:.1f} {unit}"
    return f"{count} B"


def _date(seconds: int) -> str:
    try:
        day = datetime.fromtimestamp(seconds, UTC)
    except (OverflowError, ValueError, OSError):  # a commit may claim any time
        return "an unknown date"
    return f"{day.day} {day:%b %Y}"


TEMPLATES = Environment(
    loader=PackageLoader("web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals.update(
    assets=assets,
    urls=urls,
    markup=markup,
    markdown=markdown,
    wording=wording,
    replace=replace,
    now=time.time,
    Spot=Spot,
)
TEMPLATES.filters.update(
    counted=wording.counted,
    age=wording.age,
    size=_size,
    date=_date,
    number="{:,}".format,
    filename=basename,
)


async def page(
    request: Request, template: str, status: int = 200, /, **context: object
) -> HTMLResponse:
    """Renders off the event loop, since a large file takes a while."""
    theme = request.cookies.get("theme")
    context |= {"request": request, "theme": theme if theme in ("light", "dark") else ""}
    html = await run_in_threadpool(lambda: TEMPLATES.get_template(template).render(context))
    return HTMLResponse(html.encode(errors="replace"), status, HEADERS)
