"""The JSON API. The command line prints the same bodies with --json."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from msgspec import Meta, Struct

from waypost.planner import search as planner
from waypost.planner import terms
from waypost.planner.export import as_json
from waypost.planner.hover import hover
from waypost.planner.status import status
from waypost.proof.exhaustive import Exhaustive
from web.asking import ask, ask_soon, json_response, streamed
from web.fields import NOT_BLANK, Cursor, QueryText
from web.routes import asked

router = APIRouter()

_LONGEST_SECONDS = 600

_Target = Annotated[
    str, NOT_BLANK, Meta(description="A name, or REPO:PATH:LINE:COLUMN", examples=["main"])
]
_Files = Annotated[int, Meta(ge=0, le=planner.MOST_FILES, description="Files on the page")]
_Lines = Annotated[int, Meta(ge=0, le=planner.MOST_LINES, description="Lines for each file")]


class Paging(Struct, kw_only=True, forbid_unknown_fields=True):
    limit: _Files = planner.DEFAULT_LIMIT
    lines: _Lines = planner.DEFAULT_LINES
    cursor: Cursor = None
    count: Annotated[bool, Meta(description="False stops once the page is certain")] = True
    facets: Annotated[bool, Meta(description="Count by repository, language and folder")] = False
    explain: Annotated[bool, Meta(description="Add the plan")] = False
    all: Annotated[bool, Meta(description="Stream every match, unfolded")] = False
    exhaustive: Annotated[bool, Meta(description="`all`, and what the index left out")] = False
    timeout: Annotated[float, Meta(gt=0, le=_LONGEST_SECONDS, description="Seconds")] | None = None


class Search(Paging):
    q: QueryText


class Lookup(Paging):
    target: _Target


class Hover(Struct, forbid_unknown_fields=True):
    target: _Target


@asked(router, "/api/search", Search)
async def search(request: Request, fields: Search) -> Response:
    return await _answer(request, fields.q, fields)


def _add_lookup(command: str) -> None:
    @asked(router, f"/api/{command}", Lookup, name=command, post=False)
    async def lookup(request: Request, fields: Lookup) -> Response:
        return await _answer(request, planner.lookup_query(command, fields.target), fields)


for _command in planner.LOOKUPS:
    _add_lookup(_command)


@asked(router, "/api/hover", Hover, name="hover", post=False)
async def describe(request: Request, fields: Hover) -> Response:
    return json_response(
        await ask_soon(
            request, lambda view, stop: hover(view, fields.target, stop), planner.DEFAULT_SECONDS
        )
    )


@router.get("/api/status")
async def index_status(request: Request) -> Response:
    return json_response(await ask(request, status))


async def _answer(request: Request, query: str | terms.Query, fields: Paging) -> Response:
    if fields.all or fields.exhaustive:
        stop, every = (
            planner.Stop(fields.timeout),
            Exhaustive if fields.exhaustive else planner.Matches,
        )
        matches = await ask(
            request, lambda view: every(view, query, stop, explain=fields.explain), stop
        )
        return streamed(request, as_json(matches), stop, "application/json")
    page = planner.Page(
        fields.limit, fields.lines, fields.cursor, fields.count, fields.facets, fields.explain
    )
    seconds = fields.timeout or planner.DEFAULT_SECONDS
    return json_response(
        await ask_soon(request, lambda view, stop: planner.search(view, query, page, stop), seconds)
    )
