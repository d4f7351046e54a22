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
from web.asking import ask, json_response, streamed
from web.fields import NOT_BLANK, Cursor, QueryText, from_body, from_query, in_body, in_query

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


@router.get("/api/search", openapi_extra=in_query(Search))
async def search(request: Request) -> Response:
    fields = from_query(request, Search)
    return await _answer(request, fields.q, fields)


@router.post("/api/search", openapi_extra=in_body(Search))
async def search_by_post(request: Request) -> Response:
    fields = await from_body(request, Search)
    return await _answer(request, fields.q, fields)


def _add_lookup(command: str) -> None:
    @router.get(f"/api/{command}", name=command, openapi_extra=in_query(Lookup))
    async def lookup(request: Request) -> Response:
        fields = from_query(request, Lookup)
        return await _answer(request, planner.lookup_query(command, fields.target), fields)


for _command in planner.LOOKUPS:
    _add_lookup(_command)


@router.get("/api/hover", name="hover", openapi_extra=in_query(Hover))
async def describe(request: Request) -> Response:
    target, stop = from_query(request, Hover).target, planner.Stop(planner.DEFAULT_SECONDS)
    return json_response(await ask(request, lambda view: hover(view, target, stop), stop))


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
    stop = planner.Stop(fields.timeout or planner.DEFAULT_SECONDS)
    page = planner.Page(
        fields.limit, fields.lines, fields.cursor, fields.count, fields.facets, fields.explain
    )
    return json_response(
        await ask(request, lambda view: planner.search(view, query, page, stop), stop)
    )
