"""A symbol's page, and the panel of its uses."""

from fastapi import APIRouter, Request, Response

from waypost.planner.browsing.editions import Spot
from waypost.planner.browsing.symbol_pages import symbol_page
from waypost.planner.browsing.uses import uses_of
from waypost.planner.search import DEFAULT_SECONDS, Stop
from web.asking import ask
from web.pages import graph, urls
from web.pages.fields import Asked
from web.pages.rendering import page

router = APIRouter(prefix=urls.REPOSITORY + "/-", include_in_schema=False)


@router.get("/symbol/{id:path}")
async def symbol(request: Request, repo: str, id: str, wanted: Asked, rev: str = "") -> Response:
    spot, stop = Spot(repo, rev), Stop(DEFAULT_SECONDS)
    found = await ask(request, lambda view: symbol_page(view, spot, id, wanted, stop), stop)
    return await page(request, "symbol.html", page=found, graph=graph.around(found))


@router.get("/uses/{id:path}")
async def uses(request: Request, repo: str, id: str, wanted: Asked, rev: str = "") -> Response:
    spot, stop = Spot(repo, rev), Stop(DEFAULT_SECONDS)
    found = await ask(request, lambda view: uses_of(view, spot, id, wanted, stop), stop)
    return await page(request, "parts/panel.html", uses=found)
