"""One function for each request. Each adds to `notes` what the protocol has no field for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from lsprotocol import types
from lsprotocol.types import SymbolKind

from waypost.lsp.documents import Translator
from waypost.planner import navigation, wording
from waypost.planner.briefs.layout import fenced
from waypost.planner.coverage import DEADLINE
from waypost.planner.hover import hover as describe
from waypost.planner.navigation import Definition, Relation, Use
from waypost.planner.search import Stop

_MOST_SYMBOLS = 200
_UNINDEXED = "this file is not indexed, or is an outdated copy, so nothing was looked up"
_KINDS = {kind.name.lower(): kind for kind in SymbolKind} | {
    "enum_member": SymbolKind.EnumMember,
    "type": SymbolKind.TypeParameter,
    "implementation": SymbolKind.Object,
    "macro": SymbolKind.Function,
}

At = types.TextDocumentPositionParams


@dataclass(frozen=True)
class Request:
    to: Translator
    stop: Stop
    flat_outline: bool = False
    warnings: list[str] = field(default_factory=list)  # something is missing or may mislead
    notes: list[str] = field(default_factory=list)

    def target(self, uri: str, position: types.Position) -> str | None:
        if not (target := self.to.target(uri, position)):
            self.warnings.append(_UNINDEXED)
        return target

    def related(self, uri: str, position: types.Position, relation: Relation) -> list[Use]:
        if not (target := self.target(uri, position)):
            return []
        uses = navigation.related(self.to.view, target, relation)
        if uses.left_out:
            more = wording.counted(uses.left_out, "more use")
            self.warnings.append(f"{more} could not be linked or listed; search the name as text")
        guesses = sum(use.possible for use in uses.found)
        if relation == "definitions" and guesses == len(uses.found) == 1:  # the editor will jump
            meant = uses.found[0].symbol.qualified
            self.warnings.append(f"{meant} is a guess: only its name fits")
        elif guesses:
            self.notes.append(f"the last {guesses} of {len(uses.found)} {relation} are guesses")
        return uses.found

    def locations(self, at: At, relation: Relation) -> list[types.Location]:
        uses = self.related(at.text_document.uri, at.position, relation)
        return [self.to.location(place) for place in dict.fromkeys(use.place for use in uses)]

    def item(self, definition: Definition, *facts: str) -> types.CallHierarchyItem:
        place = definition.place
        return types.CallHierarchyItem(
            name=definition.name or place.path,
            kind=_kind(definition),
            uri=self.to.location(place).uri,
            range=self.to.extent(definition),
            selection_range=self.to.range(place),
            detail=", ".join(filter(None, (place.snapshot.repository, *facts))),
        )

    def calls(
        self, item: types.CallHierarchyItem, relation: Relation, other: Callable[[Use], Definition]
    ) -> list[tuple[types.CallHierarchyItem, list[types.Range]]]:
        grouped: dict[tuple[Definition, str, bool], list[types.Range]] = {}
        for use in self.related(item.uri, item.selection_range.start, relation):
            key = other(use), use.evidence, use.possible
            grouped.setdefault(key, []).append(self.to.range(use.place))
        return [
            (self.item(definition, evidence, "possible" * possible), ranges)
            for (definition, evidence, possible), ranges in grouped.items()
        ]


def hover(request: Request, at: At) -> types.Hover | None:
    target = request.to.target(at.text_document.uri, at.position)
    answer = describe(request.to.view, target, request.stop) if target else None
    if answer and not answer.hover and DEADLINE in answer.coverage.degraded:
        raise TimeoutError
    if not answer or not (card := answer.hover):
        return None
    facts = [f"{card.repo}:{card.path}:{card.line}", wording.uses(card, card.possible_uses)]
    facts += [card.evidence, *["possible"] * card.possible]
    if answer.others:
        facts.append(wording.counted(len(answer.others), "other meaning"))
    # Documentation is quoted, so that its links and images are not the editor's to follow.
    signature = fenced(card.signature or card.symbol)
    signature = signature.replace("\n", f"{navigation.language_tag(card.path)}\n", 1)
    about = fenced("\n\n".join(filter(None, (", ".join(facts), card.documentation))))
    value = signature + "\n" + about.replace("\n", "text\n", 1)
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, value))


def definition(request: Request, at: At) -> list[types.Location]:
    return request.locations(at, "definitions")


def implementations(request: Request, at: At) -> list[types.Location]:
    return request.locations(at, "implementations")


def references(request: Request, params: types.ReferenceParams) -> list[types.Location]:
    at = At(params.text_document, params.position)
    declared = definition(request, at) if params.context.include_declaration else []
    return declared + [each for each in request.locations(at, "references") if each not in declared]


def document_symbols(
    request: Request, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    file = request.to.documents.file(request.to.view, params.text_document.uri)
    outline = navigation.outline(request.to.view, *file) if file else []
    if request.flat_outline:
        return [_information(request, each) for each in outline]
    top: list[types.DocumentSymbol] = []
    around: list[tuple[Definition, list[types.DocumentSymbol]]] = []
    for each in outline:
        while around and (
            around[-1][0].depth >= each.depth or around[-1][0].last_line < each.last_line
        ):
            around.pop()
        children: list[types.DocumentSymbol] = []
        ranges = request.to.extent(each), request.to.range(each.place)
        (around[-1][1] if around else top).append(
            types.DocumentSymbol(each.name, _kind(each), *ranges, each.signature, children=children)
        )
        around.append((each, children))
    return top


def workspace_symbols(
    request: Request, params: types.WorkspaceSymbolParams
) -> list[types.SymbolInformation]:
    view, own = request.to.view, list(request.to.documents.roots)
    letters = params.query.strip()
    found = navigation.resembling(view, letters, _MOST_SYMBOLS, own) if letters else []
    if len(found) == _MOST_SYMBOLS:
        request.notes.append(f"only the first {_MOST_SYMBOLS} symbols are listed; type more")
    return [_information(request, each) for each in found]


def prepare_calls(request: Request, at: At) -> list[types.CallHierarchyItem] | None:
    target = request.target(at.text_document.uri, at.position)
    meanings = navigation.meanings(request.to.view, target) if target else []
    return [request.item(each) for each in meanings] or None


def incoming_calls(
    request: Request, params: types.CallHierarchyIncomingCallsParams
) -> list[types.CallHierarchyIncomingCall]:
    calls = request.calls(params.item, "callers", lambda use: use.caller or use.symbol)
    return [types.CallHierarchyIncomingCall(*each) for each in calls]


def outgoing_calls(
    request: Request, params: types.CallHierarchyOutgoingCallsParams
) -> list[types.CallHierarchyOutgoingCall]:
    calls = request.calls(params.item, "callees", lambda use: use.symbol)
    return [types.CallHierarchyOutgoingCall(*each) for each in calls]


Feature = Callable[[Request, Any], object]

FEATURES: dict[str, Feature] = {
    types.TEXT_DOCUMENT_HOVER: hover,
    types.TEXT_DOCUMENT_DEFINITION: definition,
    types.TEXT_DOCUMENT_REFERENCES: references,
    types.TEXT_DOCUMENT_IMPLEMENTATION: implementations,
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: document_symbols,
    types.WORKSPACE_SYMBOL: workspace_symbols,
    types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY: prepare_calls,
    types.CALL_HIERARCHY_INCOMING_CALLS: incoming_calls,
    types.CALL_HIERARCHY_OUTGOING_CALLS: outgoing_calls,
}


def _information(request: Request, definition: Definition) -> types.SymbolInformation:
    return types.SymbolInformation(
        location=request.to.location(definition.place),
        name=definition.name,
        kind=_kind(definition),
        container_name=definition.qualified.rpartition(".")[0],
    )


def _kind(definition: Definition) -> SymbolKind:
    return _KINDS.get(definition.kind, SymbolKind.Variable)
