"""Files, folders and the names in them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse, StreamingResponse
from msgspec.structs import replace

from waypost.planner.browsing.editions import Spot
from waypost.planner.browsing.files import PART_LINES, light_up, open_file
from waypost.planner.browsing.folders import open_folder, unfolded
from waypost.planner.browsing.names import name_at
from waypost.planner.browsing.raw import raw_file
from web.asking import ask
from web.pages import urls
from web.pages.fields import Count, Here
from web.pages.rendering import HEADERS, page

router = APIRouter(prefix=urls.REPOSITORY + "/-", include_in_schema=False)

_IMAGES = {
    **{name: f"image/{name}" for name in ("png", "gif", "jpeg", "webp", "avif", "bmp")},
    "jpg": "image/jpeg",
    "ico": "image/x-icon",
    "svg": "image/svg+xml",
}
# An SVG opened by itself is a document. This one gets no origin, no script and no network.
_RAW_HEADERS = HEADERS | {
    "Content-Security-Policy": (
        "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
}


@router.get("/blob/{path:path}")
async def file_page(
    request: Request,
    spot: Here,
    at: Annotated[str, Query(pattern=r"^([1-9][0-9]{0,8}:[1-9][0-9]{0,8})?$")] = "",
    v: str = "",
    card: bool = False,
    plain: bool = False,
    part: Count = 0,
    lit: Count = 0,
) -> Response:
    if at:
        line, column = map(int, at.split(":"))
        return await _follow(request, replace(spot, line=line), column, v, card=card)
    start = replace(spot, line=lit or part * PART_LINES + 1)
    file = await ask(request, lambda view: open_file(view, start, source=plain, lit=lit))
    if file is None:
        return RedirectResponse(urls.url("tree", spot))
    context = {"is_image": bool(_image_type(spot.path)), "plain": plain, "part_lines": PART_LINES}
    return await page(request, "file.html", file=file, **context)


async def _follow(
    request: Request, spot: Spot, column: int, version: str, *, card: bool
) -> Response:
    """From a use to its definition, and from a definition to its uses. A guess is only offered."""
    name = await ask(request, lambda view: name_at(view, spot, column, version))
    meaning, target = name.meaning, ""
    if meaning and name.is_definition and meaning.indexed:
        target = urls.symbol(meaning.indexed)
    elif meaning and not name.is_guess:
        target = urls.file(meaning.definition.spot)
    if card:
        return await page(request, "parts/card.html", name=name, target=target)
    if target:
        return RedirectResponse(target)
    return await page(request, "name.html", 200 if meaning else 404, name=name)


@router.get("/chunk/{path:path}")
async def chunk(request: Request, spot: Here, line: Count, v: str) -> Response:
    lines = await ask(request, lambda view: light_up(view, replace(spot, line=line), v))
    return await page(request, "parts/chunk.html", lines=lines, names=urls.names(spot, v))


@router.get("/tree/{path:path}")
async def folder_page(request: Request, spot: Here, skip: Count = 0) -> Response:
    folder = await ask(request, lambda view: open_folder(view, spot, skip))
    if folder is None:
        return RedirectResponse(urls.url("blob", spot))
    return await page(request, "folder.html", folder=folder)


@router.get("/branches/{path:path}")
async def branches(request: Request, spot: Here) -> Response:
    tree = await ask(request, lambda view: unfolded(view, spot))
    return await page(request, "parts/branches.html", tree=tree)


@router.get("/raw/{path:path}")
async def raw(request: Request, spot: Here) -> Response:
    found = await ask(request, lambda view: raw_file(view, spot))
    kind = _image_type(spot.path) or found.media_type
    return StreamingResponse(found.pieces, headers=_RAW_HEADERS | {"Content-Type": kind})


def _image_type(path: str) -> str:
    _, dot, extension = path.rpartition(".")
    return _IMAGES.get(extension.lower(), "") if dot else ""
