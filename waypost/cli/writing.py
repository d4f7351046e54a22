"""`index` and `remove`."""

import os
import signal
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from waypost.cli.bars import TerminalProgress
from waypost.cli.terminal import tell
from waypost.corpus.data import DataFolder
from waypost.corpus.ledger import published, records_of
from waypost.corpus.manifest import SymbolLevel
from waypost.corpus.source import check_name, locate
from waypost.errors import BadRequest, SourceError
from waypost.indexing.pipeline import index_text, index_the_rest
from waypost.indexing.target import Target
from waypost.indexing.text import TextOutcome
from waypost.planner.wording import counted

if TYPE_CHECKING:
    from waypost.config import Config

_REPOSITORIES_NAMED = 20


def index(options: Namespace) -> int:
    # Ending by an exception lets indexers be stopped and scratch folders be cleared.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    data = DataFolder(options.data)
    if options.config:
        configure(data, options)
    outcome = index_sources(data, options, "precise", rebuild=options.rebuild)
    index_the_rest(data, outcome, TerminalProgress())
    if not (outcome.homes or outcome.failures or options.config):
        raise BadRequest("nothing is indexed yet; name a repository or a folder")
    return 2 if outcome.failures else 0


def remove(options: Namespace) -> int:
    from waypost.indexing import removal

    data = DataFolder(options.data)
    record = records_of(data, [options.repo]).get(options.repo)
    removal.remove(data, [options.repo])
    tell(f"{options.repo}: removed")
    if record and record.settings.listed_by:
        tell("warning: it will come back for as long as waypost.toml asks for it")
    return 0


def configure(data: DataFolder, options: Namespace) -> "Config":
    from waypost.config import adopt_config, load_config

    if options.config:
        adopt_config(data, Path(options.config))
    return load_config(data)


def index_sources(
    data: DataFolder, options: Namespace, symbols: SymbolLevel | None, *, rebuild: bool = False
) -> TextOutcome:
    """Publishes their text. `symbols` is the level of a source named without --symbols."""
    if (options.name or options.scip) and len(options.sources) != 1:
        raise BadRequest("--name and --scip go with exactly one SOURCE")
    if options.scip and options.symbols not in (None, "precise"):
        raise BadRequest(
            f"--scip loads precise symbols, which --symbols {options.symbols} turns off"
        )
    targets: dict[str, Target] = {}
    failures: dict[str, SourceError] = {}
    emptied: list[Target] = []
    if rebuild:
        from waypost.indexing.repair import repair_manifests

        emptied = repair_manifests(data, TerminalProgress())
    for source in options.sources:
        try:
            target = _target(data, source, options.name, symbols)
            target.check_replaces(targets.get(target.name, target).address.location)
            targets[target.name] = target
        except SourceError as error:
            failures[f"\0{len(failures)}"] = error  # it has no name
    if not options.sources:
        targets, failures = _everything(data)
    asked = [
        replace(
            target,
            branches=tuple(options.branch),
            symbols="precise" if options.scip else options.symbols or target.symbols,
            dropped=tuple(options.drop_branch),
            trusted=target.trusted if options.trust is None else options.trust,
        )
        for target in targets.values()
    ]
    asked += (target for target in emptied if target.name not in targets)
    outcome = TextOutcome()
    if asked:
        scip = [Path(file) for file in options.scip]
        outcome = index_text(data, asked, TerminalProgress(), scip=scip, rebuild=rebuild)
    outcome.failures |= failures
    _report(outcome)
    return outcome


def _everything(data: DataFolder) -> tuple[dict[str, Target], dict[str, SourceError]]:
    """What is indexed already, and what waypost.toml asks for."""
    from waypost.config import load_config
    from waypost.indexing.fetching import Fetcher, sweep_mirrors
    from waypost.indexing.listing import apply_listing, list_sources

    listing = list_sources(data, Fetcher(data, load_config(data)))
    apply_listing(data, listing, TerminalProgress())
    sweep_mirrors(data)
    known = {name: Target.of(each) for name, each in published(data).items()}
    targets = {
        name: target
        for name, target in (known | listing.targets).items()
        if name not in listing.failures and target.address.kind != "group"
    }
    return targets, listing.failures


def _target(data: DataFolder, source: str, name: str | None, symbols: SymbolLevel | None) -> Target:
    """The name of a repository that is indexed already stands for its source."""
    if not name and not os.path.exists(source):  # noqa: PTH110
        record = records_of(data, [source]).get(source)
        if record and record.kind != "group":
            return Target.of(record)
    address = locate(source)
    return Target(check_name(name or address.default_name), address, bool(name), symbols=symbols)


def _report(outcome: TextOutcome) -> None:
    for record in outcome.changed[:_REPOSITORIES_NAMED]:
        default, others = record.revisions[0], len(record.revisions) - 1
        more = f" and {counted(others, 'other revision')}" if others else ""
        at = "" if record.kind == "folder" else f" at {default.name}{more}"
        tell(f"{record.name}: {counted(default.files, 'file')} searchable{at}")
        if record.warning:
            tell(f"warning: {record.name}: {record.warning}")
    if len(outcome.changed) > _REPOSITORIES_NAMED:
        tell(f"and {counted(len(outcome.changed) - _REPOSITORIES_NAMED, 'more repository')}")
    for name, error in outcome.failures.items():
        tell(f"waypost: {name}: {error}" if name.isprintable() else f"waypost: {error}")
