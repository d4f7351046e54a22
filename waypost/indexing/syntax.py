"""The first symbol stage: parses the blobs that a family has not parsed yet."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from symbols.syntax import grammar_for
from symbols.syntax_writer import held, merge_syntax, write_syntax
from waypost.corpus.data import DataFolder, Family
from waypost.corpus.files import NO_TEXT
from waypost.corpus.manifest import Repository
from waypost.indexing.due import MOST_DELTAS, needs_syntax
from waypost.indexing.progress import Progress
from waypost.indexing.projects import packages_of, projects_of
from waypost.indexing.symbol_files import SymbolEdit, editing_symbols, snapshots_of
from waypost.indexing.tidy import worth_merging

# Rank drifts slowly, so a large repository is ranked again only after this share of it changes.
_RANKED_EVERY_TIME_FILES = 5000
_RERANK_SHARE = 0.05
_LARGEST_MERGE_BYTES = 1 << 30


def publish_syntax(data: DataFolder, family: str, progress: Progress) -> None:
    with editing_symbols(data, family) as edit:
        due = list(filter(needs_syntax, edit.family.manifest.repositories)) if edit else []
        if not edit or not due:
            return
        known = set().union(*map(held, edit.syntax))
        files = {each.name: _parseable(edit.family, each) for each in due}
        new = {unit: None for units in files.values() for unit in units if unit not in known}
        label = due[0].name if len(due) == 1 else f"{len(due)} repositories"
        failed = set()
        if new:
            edit.syntax.append(edit.new_file())
            with progress.task(f"{label}: syntax", len(new)) as advance:
                failures = write_syntax(edit.syntax[-1], _texts(edit.family, list(new), advance))
            failed = {(blob, grammar) for blob, grammar, _ in failures}
        for repository in due:
            units, before = files[repository.name], repository.symbols
            kept = {path for unit, path in units.items() if unit not in new}
            unanalysed = kept.intersection(before.unanalysed).union(
                path for unit, path in units.items() if unit in failed
            )
            changed = len(units) - len(kept)
            settled = len(units) > _RANKED_EVERY_TIME_FILES and changed < _RERANK_SHARE * len(units)
            provides, imports = packages_of(projects_of(snapshots_of(edit.family, repository)[0]))
            edit.symbols[repository.name] = replace(
                before,
                parsed=repository.version,
                awaited=(),
                unanalysed=tuple(sorted(unanalysed)),
                ranked=before.ranked and settled,
                provides=provides,
                imports=imports,
            )
        if len(edit.syntax) > MOST_DELTAS:
            sizes = {str(path): path.stat().st_size for path in edit.syntax}
            merge(edit, worth_merging(sizes, largest=_LARGEST_MERGE_BYTES))
        edit.publish()


def merge(edit: SymbolEdit, chosen: set[str]) -> None:
    """Replaces the chosen syntax files by one that holds only the blobs still in use."""
    if paths := [path for path in edit.syntax if str(path) in chosen]:
        records = [each for each in edit.family.manifest.repositories if each.name in edit.symbols]
        live = {blob for each in records for blob, _ in _parseable(edit.family, each)}
        edit.syntax = [*(path for path in edit.syntax if path not in paths), edit.new_file()]
        merge_syntax(edit.syntax[-1], paths, live)


def _parseable(family: Family, repository: Repository) -> dict[tuple[bytes, str], str]:
    """Each blob and grammar of any revision, with one of its paths."""
    return {
        (row.key, grammar): row.path
        for revision in repository.revisions
        for row in family.table.rows(revision.collection)
        if not row.flags & NO_TEXT and (grammar := grammar_for(row.path))
    }


def _texts(
    family: Family, units: list[tuple[bytes, str]], advance: Callable[[int], None]
) -> Iterator[tuple[bytes, str, bytes]]:
    for blob, grammar in units:
        yield blob, grammar, family.table.text(family.table.holders(blob)[0][1])
        advance(1)
