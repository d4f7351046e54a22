"""`/api/impact`. The analysis is slow to import, so it waits for the first request."""

from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from msgspec import Meta, Struct

from waypost.impact import model
from waypost.impact.patches import LARGEST_BYTES
from waypost.planner.search import Stop
from waypost.planner.view import View
from web.asking import ask, json_response
from web.routes import asked

router = APIRouter()


class Change(Struct, kw_only=True, forbid_unknown_fields=True):
    repo: str
    range: Annotated[str, Meta(description="BASE...HEAD, or the base alone")] = ""
    diff: Annotated[str, Meta(description="A unified diff")] = ""
    mr: Annotated[int, Meta(ge=0, description="The number of a merge request")] = 0
    depth: Annotated[int, Meta(ge=1, le=model.MOST_DEPTH)] = model.DEFAULT_DEPTH
    budget: Annotated[int, Meta(ge=0, description="Tokens of context")] = model.DEFAULT_BUDGET
    format: Literal["json", "markdown", "sarif", "codequality"] = "json"
    timeout: Annotated[float, Meta(gt=0, le=600, description="Seconds")] = 120


@asked(router, "/api/impact", Change, largest=LARGEST_BYTES)
async def impact(request: Request, fields: Change) -> Response:
    stop, patch = Stop(fields.timeout), fields.diff.encode() or None
    change = model.Request(
        fields.repo, fields.range, patch, fields.mr or None, fields.depth, fields.budget
    )

    def answer(view: View) -> Response:
        from waypost.impact import analysis
        from waypost.impact.reports.formats import FORMATS

        found = analysis.impact(view, change, stop)
        if fields.format == "json":
            return json_response(found)
        write, media_type = FORMATS[fields.format]
        return Response(write(found), media_type=media_type)

    return await ask(request, answer, stop)
