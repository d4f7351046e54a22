"""Repositories: the list of them, each one's overview, and examples drawn from their code."""

from collections import Counter

from msgspec import Struct

from waypost.planner.browsing.editions import Definition, Edition, Spot, definition_of
from waypost.planner.browsing.folders import Folder, open_folder
from waypost.planner.search import Page, search
from waypost.planner.status import RepositoryStatus, repository_status
from waypost.planner.terms import All, Filter, Query, Text
from waypost.planner.view import View

REPOSITORIES_PER_PAGE = 100

_MOST_USED = 12
_MOST_LANGUAGES = 6
_ON_THE_FRONT = 12
# Examples come from the repository nearest this size: rich enough, and quick to rank.
_EXAMPLE_FILES = 2000


class Overview(Struct):
    folder: Folder
    scope: str  # the filters that keep a search to it
    status: RepositoryStatus
    languages: dict[str, int]  # files, most first; the rest are under ""
    most_used: list[Definition]
    uses: list[str]
    used_by: list[str]


class Listing(Struct):
    repos: list[RepositoryStatus]
    skipped: int
    total: int


class Example(Struct):
    query: str
    finds: str


class Front(Struct):
    listing: Listing
    examples: list[Example]


def overview(view: View, spot: Spot) -> Overview:
    edition = Edition.of(view, spot)
    folder = open_folder(view, spot)
    assert folder
    snapshot = edition.snapshot
    navigator = view.navigator([snapshot])
    scope = Query("", All(edition.filters()))
    facets = search(view, scope, Page(0, 0, facets=True)).facets
    counts = facets.languages if facets else {}
    languages = dict(Counter({k: n for k, n in counts.items() if k}).most_common(_MOST_LANGUAGES))
    if rest := sum(counts.values()) - sum(languages.values()):
        languages[""] = rest
    most_used = [
        definition_of(view, each, navigator.uses(each))
        for each in navigator.most_used(snapshot, _MOST_USED)
    ]
    most_used.sort(key=lambda each: -(each.uses or 0))
    return Overview(
        folder=folder,
        scope=str(scope),
        status=repository_status(view, snapshot.record),
        languages=languages,
        most_used=most_used,
        uses=[tree.repository for tree in navigator.dependencies(snapshot)],
        used_by=[tree.repository for tree in navigator.dependents(snapshot)],
    )


def listing(
    view: View, part: str = "", skip: int = 0, limit: int = REPOSITORIES_PER_PAGE
) -> Listing:
    records = [
        each for each in view.repositories.values() if part.casefold() in each.name.casefold()
    ]
    shown = [repository_status(view, record) for record in records[skip : skip + limit]]
    return Listing(shown, skip, len(records))


def front(view: View) -> Front:
    return Front(listing(view, limit=_ON_THE_FRONT), _examples(view))


def _examples(view: View) -> list[Example]:
    """Made of names that the code has, so that each finds something."""
    sizes = {name: r.revisions[0].files for name, r in view.repositories.items() if r.revisions}
    if not any(sizes.values()):
        return []
    repo = min(
        (name for name in sizes if sizes[name]), key=lambda n: abs(sizes[n] - _EXAMPLE_FILES)
    )
    snapshot = view.snapshot(repo)
    symbols = view.navigator().most_used(snapshot, _MOST_USED)
    symbols = [each for each in symbols if each.name.isidentifier()]
    best = search(view, Query("", Filter("repo", repo)), Page(1, 0, count=False)).results
    if not best:
        return []
    file = snapshot.find(symbols[0].path if symbols else best[0].path)
    assert file
    row = file.row
    filename = row.path.rpartition("/")[2]
    word = symbols[0].name if symbols else filename.partition(".")[0] or filename
    text = str(Text(word))
    examples = [Example(text, "Text, in content or paths, in any case")]
    if symbols and (words := symbols[0].signature.partition("(")[0].split()[:2])[1:]:
        phrase = " ".join(words)
        if phrase.encode() in file.text:
            examples.append(Example(str(Text(phrase)), "An exact phrase"))
    if word.isidentifier():
        examples.append(Example(f"/{word}\\w*/ case:yes", "A regular expression, minding case"))
    filters = (
        Filter("repo", repo),
        *([Filter("lang", row.language.lower())] if row.language else []),
    )
    examples.append(Example(str(All((Text(word), *filters))), "Narrowed by filters"))
    examples.append(Example(str(Filter("path", filename)), "Files, by part of a path or a glob"))
    if symbols:
        examples.append(Example(f"def:{word}", "Where a symbol is defined"))
        examples.append(Example(f"refs:{symbols[-1].name}", "Its uses, and not its namesakes'"))
        examples.append(
            Example(f"sym:{word[:5]} -is:test", "Symbols by part of a name, less tests")
        )
    if function := next((each for each in symbols if each.kind == "function"), None):
        examples.append(Example(f"callers:{function.name}", "Who calls a function"))
    return examples
