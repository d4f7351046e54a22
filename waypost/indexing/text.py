"""Publishes the text of repositories: one publication for each family that has news."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from waypost.corpus.data import DataFolder
from waypost.corpus.jobs import noted
from waypost.corpus.ledger import published
from waypost.corpus.manifest import WAITING, Repository
from waypost.corpus.overlay import clean_stamps
from waypost.corpus.source import Source, Survey
from waypost.errors import SourceError, StorageError, WaypostError
from waypost.indexing.contents import Contents, Stored
from waypost.indexing.draft import Draft
from waypost.indexing.intake import Intake
from waypost.indexing.placing import Places
from waypost.indexing.progress import Progress
from waypost.indexing.publish import (
    Claimed,
    FamilyEdit,
    editing,
    sweep,
    sweep_abandoned,
    unwritable,
)
from waypost.indexing.stages import is_front, run_stage
from waypost.indexing.target import Target
from waypost.indexing.unread import record_failures

# A source is surveyed to plan, and again under the lock unless the first look is this recent.
_RECENT_SECONDS = 0.05


class TextOutcome(Struct):
    homes: dict[str, str] = {}  # of each repository that is up to date
    changed: list[Repository] = []
    failures: dict[str, WaypostError] = {}


class _Job(Struct, frozen=True):
    target: Target
    source: Source
    lineage: str
    planned: tuple[Repository | None, Survey, float] | None = None  # the record then, and when

    def survey(self, record: Repository | None) -> Survey:
        if self.planned:
            previous, survey, at = self.planned
            if record == previous and time.monotonic() - at < _RECENT_SECONDS:
                return survey
        return self.source.survey(self.target.settings(record))


def publish_text(
    data: DataFolder, targets: Sequence[Target], progress: Progress, *, rebuild: bool = False
) -> TextOutcome:
    """A source that fails is reported in the outcome, and the others go on.

    Remote ones are read from their mirrors. With `rebuild`, nothing of the earlier text is read,
    so `targets` must hold whole families.
    """
    outcome = TextOutcome()
    sweep_abandoned(data)
    pending = targets
    while pending:
        batches, pending = _plan(data, pending, outcome, progress, rebuild), []
        if is_front(data):
            pending = _hand_over(data, batches, outcome, progress, rebuild)
        else:
            for family, jobs in batches.items():
                pending += _publish(data, family, jobs, outcome, progress, rebuild)
        rebuild = False
    with suppress(StorageError):  # the disk may be what failed
        record_failures(data, targets, outcome.failures)
    return outcome


def fetch_remotes(
    data: DataFolder, targets: Sequence[Target], progress: Progress
) -> dict[str, SourceError]:
    remote = [target for target in targets if target.address.kind == "remote"]
    if not remote:
        return {}

    from waypost.config import load_config
    from waypost.indexing.fetching import Fetcher

    return Fetcher(data, load_config(data)).fetch_all(remote, progress)


def _publish(
    data: DataFolder,
    family: str,
    jobs: list[_Job],
    outcome: TextOutcome,
    progress: Progress,
    rebuild: bool,
) -> list[Target]:
    """Returns those that must be planned again."""
    try:
        with (
            noted(data, (job.target.name for job in jobs), "indexing text"),
            editing(data, family) as edit,
        ):
            _update(edit, jobs, outcome, progress, rebuild)
    except Claimed:
        return [job.target for job in jobs]
    except (StorageError, OSError) as error:
        failure = error if isinstance(error, StorageError) else unwritable(data, error)
        outcome.failures |= {job.target.name: failure for job in jobs}
    return []


class _Order(Struct, frozen=True):
    """One family's jobs, as they travel to a cluster's worker."""

    family: str
    lineages: dict[Target, str]
    rebuild: bool


def _hand_over(
    data: DataFolder,
    batches: dict[str, list[_Job]],
    outcome: TextOutcome,
    progress: Progress,
    rebuild: bool,
) -> list[Target]:
    orders = [
        (family, _Order(family, {job.target: job.lineage for job in jobs}, rebuild))
        for family, jobs in batches.items()
    ]
    pending = []
    with noted(data, (job.target.name for job in chain(*batches.values())), "indexing text"):
        for done, claimed in run_stage(data, "text", _fill_order, orders, progress):
            outcome.homes |= done.homes
            outcome.changed += done.changed
            outcome.failures |= done.failures
            pending += claimed
    return pending


def _fill_order(
    data: DataFolder, order: _Order, progress: Progress
) -> tuple[TextOutcome, list[Target]]:
    """A worker reads remote sources from mirrors of its own."""
    outcome, jobs = TextOutcome(), []
    outcome.failures |= fetch_remotes(data, list(order.lineages), progress)
    for target, lineage in order.lineages.items():
        try:
            if target.name not in outcome.failures:
                jobs.append(_Job(target, target.open(data), lineage))
                jobs[-1].source.rest()
        except SourceError as error:
            outcome.failures[target.name] = SourceError(f"on the cluster's worker: {error}")
    return outcome, _publish(data, order.family, jobs, outcome, progress, order.rebuild)


def _plan(
    data: DataFolder,
    targets: Sequence[Target],
    outcome: TextOutcome,
    progress: Progress,
    rebuild: bool,
) -> dict[str, list[_Job]]:
    catalogue = data.catalogue()
    homes = catalogue.homes()
    places = Places(catalogue)

    @cache
    def records(family: str) -> dict[str, Repository]:
        sweep(data, family)
        return published(data, [family])

    batches: dict[str, list[_Job]] = {}
    with progress.task("checking sources", len(targets)) as advance:
        for target in targets:
            family = homes.get(target.name)
            previous = records(family).get(target.name) if family else None
            family = None if family == WAITING else family
            try:
                if not target.applies_to(previous):
                    continue
                source = target.open(data)
                survey = source.survey(target.settings(previous))
                planned = previous, survey, time.monotonic()
                for name in set(survey.unmatched) & set(target.branches):
                    progress.warn(f"{target.name} has no branch, tag or commit matching {name!r}")
                head = next(iter(survey.heads.values()))
                if family and previous and not rebuild and _is_current(previous, target, survey):
                    outcome.homes[target.name] = family
                    continue
                same = previous and previous.location == target.address.location
                lineage = (previous and same and previous.lineage) or source.lineage(head)
                family = family or places.choose(lineage, partial(source.size, head))
                source.rest()
                batches.setdefault(family, []).append(_Job(target, source, lineage, planned))
            except SourceError as error:
                outcome.failures[target.name] = error
            finally:
                advance(1)
    return batches


def _is_current(previous: Repository, target: Target, survey: Survey) -> bool:
    address = target.address
    if (previous.kind, previous.location, previous.error) != (address.kind, address.location, ""):
        return False
    if (previous.settings, previous.warning) != (target.settings(previous, survey), survey.warning):
        return False
    if not previous.revisions or any(revision.unreadable for revision in previous.revisions):
        return False
    if address.kind == "folder":
        return previous.stamps == survey.stamps and all(survey.stamps.values())
    heads = [(revision.name, revision.commit) for revision in previous.revisions]
    return heads == list(survey.heads.items()) and previous.checked_out == survey.checked_out


def _update(
    edit: FamilyEdit, jobs: list[_Job], outcome: TextOutcome, progress: Progress, rebuild: bool
) -> None:
    contents = Contents(edit, blank=rebuild)
    waiting = published(edit.data, [WAITING])
    drafts = []
    with Intake(edit, contents.segments) as intake:
        for job in jobs:
            target = job.target
            previous = contents.repositories.get(target.name)
            record = previous.repository if previous else waiting.get(target.name)
            try:
                # While this writer waited for the lock, another may have done the work, or more.
                if not target.applies_to(record):
                    continue
                survey = job.survey(record)
                if record and _is_current(record, target, survey):
                    outcome.homes[target.name] = edit.family
                    continue
                if record and (record.kind == "folder") != (target.address.kind == "folder"):
                    previous = None
                draft = Draft(job.source, survey, previous)
                repository = _record(job, survey, record, previous)
                draft.read(intake, progress, target.name)
                drafts.append((draft, repository))
            except SourceError as error:
                outcome.failures[target.name] = error
            finally:
                job.source.rest()
    if not drafts:
        return
    updated = [draft.finish(intake, repository) for draft, repository in drafts]
    contents.segments = intake.segments
    contents.repositories |= {stored.repository.name: stored for stored in updated}
    edit.publish(replace(contents.write(), deltas=edit.manifest.deltas + 1))
    outcome.changed += (stored.repository for stored in updated)
    outcome.homes |= {stored.repository.name: edit.family for stored in updated}


def _record(
    job: _Job, survey: Survey, known: Repository | None, previous: Stored | None
) -> Repository:
    """The next record, but for its revisions."""
    address, blank = job.target.address, job.target.blank(known, survey)
    files = known.revisions[0].files if known and known.revisions else 0
    return replace(
        previous.repository if previous else blank,
        kind=address.kind,
        location=address.location,
        settings=blank.settings,
        indexed=blank.indexed,
        checked_out=survey.checked_out,
        lineage=job.lineage,
        stamps=(
            clean_stamps(address.location, survey.heads[survey.checked_out], files)
            if survey.checked_out
            else survey.stamps
        ),
        error="",
        warning=survey.warning,
    )
