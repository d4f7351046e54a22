"""Exhaustive searches over HTTP: exports, and signed records of them."""

from collections import deque
from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from msgspec import Meta, Struct

from waypost.planner.search import Stop
from waypost.planner.view import View
from waypost.proof.exhaustive import Exhaustive
from waypost.proof.formats import FORMATS
from waypost.proof.records import Witnessed
from waypost.proof.signing import public_pem, signing_key
from web.asking import ask, streamed
from web.callers import caller_of
from web.fields import QueryText, from_body, in_body
from web.routes import asked

router = APIRouter()

_Seconds = Annotated[float, Meta(gt=0, le=86_400, description="Seconds; by default, no limit")]


class Export(Struct, forbid_unknown_fields=True):
    q: QueryText
    format: Literal["jsonl", "csv", "json"] = "jsonl"
    timeout: _Seconds | None = None


class Recording(Struct, forbid_unknown_fields=True):
    q: QueryText
    format: Annotated[Literal["jsonl", "csv"], Meta(description="Of the export signed")] = "jsonl"
    hash_query: Annotated[bool, Meta(description="Record only a hash of the query")] = False
    timeout: _Seconds | None = None


@asked(router, "/api/export", Export)
async def export(request: Request, fields: Export) -> Response:
    stop, (write, media_type) = Stop(fields.timeout), FORMATS[fields.format]
    search = await ask(request, lambda view: Exhaustive(view, fields.q, stop), stop)
    response = streamed(request, write(search), stop, media_type)
    response.headers["Content-Disposition"] = f'attachment; filename="matches.{fields.format}"'
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response


@router.post("/api/record", openapi_extra=in_body(Recording))
async def record(request: Request) -> Response:
    """Searches, and answers with the record alone. An export of the same commits matches it."""
    fields = await from_body(request, Recording)
    stop, caller = Stop(fields.timeout), caller_of(request.scope)

    def witness(view: View) -> bytes:
        search = Witnessed(view, fields.q, stop, caller=caller, hashed=fields.hash_query)
        deque(search.export(fields.format), maxlen=0)
        return search.record()

    return Response(await ask(request, witness, stop), media_type="application/json")


@router.get("/api/public-key")
async def public_key(request: Request) -> Response:
    pem = await ask(request, lambda view: public_pem(signing_key(view.data).public_key()))
    return Response(pem, media_type="application/x-pem-file")
