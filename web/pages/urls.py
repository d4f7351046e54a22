"""The address of every page.

A repository's name may hold "/" but never a part that is just "-", so "/-/" ends it. The revision
is a query field, which keeps a branch named `team/fix` apart from a folder named `fix`.
"""

from urllib.parse import quote, urlencode

from starlette.convertors import PathConvertor, register_url_convertor

from waypost.corpus.manifest import REQUEST_KINDS
from waypost.planner.browsing.editions import Definition, Heading, Spot
from waypost.planner.browsing.files import PART_LINES
from waypost.planner.browsing.folders import is_markdown
from waypost.planner.browsing.uses import Wanted
from waypost.planner.terms import Text


class _RepositoryName(PathConvertor):
    regex = "(?:(?!/-/).)+"


register_url_convertor("repository", _RepositoryName())

REPOSITORY = "/r/{repo:repository}"

Field = str | int | None


def address(path: str, /, **fields: Field) -> str:
    """Leaves out the fields that are empty."""
    given = {name: value for name, value in fields.items() if value}
    return f"{path}?{urlencode(given, safe='/:')}" if given else path


def url(page: str, spot: Spot, /, **fields: Field) -> str:
    """A page about the spot's path. `fields` may name another `rev`."""
    path = f"/r/{quote(spot.repo)}"
    if spot.path or page != "tree":
        path += f"/-/{page}/{quote(spot.path, safe='/:@')}"
    return address(path, **{"rev": spot.rev, **fields})


def repository(name: str, rev: str = "") -> str:
    return url("tree", Spot(name, rev))


def folder_pages(spot: Spot) -> str:
    """Unlike `url`, stays on the listing at the top of a repository too."""
    return address(f"/r/{quote(spot.repo)}/-/tree/{quote(spot.path)}", rev=spot.rev)


def file(spot: Spot, line: int = 0) -> str:
    if not (line := line or spot.line):
        return url("blob", spot)
    part = (line - 1) // PART_LINES
    return (
        url(
            "blob", spot, plain=int(is_markdown(spot.path) or spot.path.endswith(".svg")), part=part
        )
        + f"#L{line}"
    )


def names(spot: Spot, version: str) -> str:
    """Followed by LINE:COLUMN, this leads from a name in that file to its definition."""
    return url("blob", spot, v=version) + "&at="


def commit(repo: str, id: str) -> str:
    return url("commit", Spot(repo, path=id))


def impact(repo: str, **fields: Field) -> str:
    return address(f"/r/{quote(repo)}/-/impact", **fields)


def impact_of(heading: Heading, rev: str) -> str:
    """Of a merge request, of a branch since it left the default one, or of one commit."""
    repo, (kind, _, number) = heading.spot.repo, rev.partition("/")
    if kind in REQUEST_KINDS and number.isdecimal():
        return impact(repo, mr=number)
    if rev in heading.revisions[1:]:
        return impact(repo, range=f"{heading.revisions[0]}...{rev}")
    return impact(repo, range=f"{rev}^...{rev}" if rev == heading.commit else "")


def symbol(definition: Definition, wanted: Wanted | None = None, page: str = "symbol") -> str:
    wanted = wanted or Wanted()
    return url(
        page,
        Spot(definition.spot.repo, definition.spot.rev, definition.id),
        show=wanted.relation if wanted.relation != "references" else "",
        tests="" if wanted.tests else "no",
        within=wanted.repo,
        skip=wanted.skip,
    )


def search(query: str, **fields: Field) -> str:
    return address("/search", q=query, **fields)


def search_for(name: str) -> str:
    """As text, though it be spelled like an operator or a filter."""
    return search(f"{Text(name)} case:yes")


def export(query: str, format: str) -> str:
    return address("/api/export", q=query, format=format)
