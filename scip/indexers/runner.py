"""Run the right indexer on a project, and say which indexers can run."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from scip.errors import IndexerError, IndexerUnavailableError, ScipError
from scip.indexers.builds import BUILD_INDEXERS
from scip.indexers.install import find_node, find_npm, install, installation, pinned_version
from scip.indexers.job import Job
from scip.indexers.process import Budget
from scip.indexers.project import (
    PYTHON,
    TYPESCRIPT,
    Availability,
    Library,
    Limits,
    Outcome,
    Progress,
    Project,
)
from scip.indexers.python import index_python
from scip.indexers.typescript import index_typescript
from scip.reader import open_index

_NPM_INDEXERS = {PYTHON: index_python, TYPESCRIPT: index_typescript}
_LANGUAGES = {
    PYTHON: "Python",
    TYPESCRIPT: "TypeScript, JavaScript",
    **{name: indexer.languages for name, indexer in BUILD_INDEXERS.items()},
}
_DEFAULT_LIMITS = Limits()


def availability() -> list[Availability]:
    """Every indexer, and whether it can run here. Nothing is installed."""
    found = []
    for indexer, languages in _LANGUAGES.items():
        try:
            ready, detail = True, _state(indexer)
        except IndexerUnavailableError as error:
            ready, detail = False, str(error)
        found.append(Availability(indexer, languages, ready, indexer in BUILD_INDEXERS, detail))
    return found


def check_runnable(project: Project, trusted: bool = False) -> None:
    """Raise `IndexerUnavailableError` if the project's indexer is missing or may not run."""
    if project.indexer in BUILD_INDEXERS and not trusted:
        raise IndexerUnavailableError(
            f"{project.indexer} runs the project's build, so it needs --trust."
        )
    _state(project.indexer)


def run(
    project: Project,
    export_dir: Path,
    output: Path,
    *,
    libraries: Sequence[Library] = (),
    trusted: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
    progress: Progress = lambda done, total: None,
) -> Outcome:
    """Index one project of the repository exported to `export_dir`.

    The index's paths are relative to the project's root. On `IndexerError`, `output` is as it
    was. Only an indexer that needs `trusted` writes into the export.
    """
    check_runnable(project, trusted)
    package = install(project.indexer) if project.indexer in _NPM_INDEXERS else None
    label = f"{project.indexer} in {project.root}/" if project.root else project.indexer
    budget = Budget(label, limits)
    shown = [
        Library(library.project, library.folder.resolve())
        for library in libraries
        if library.project.indexer == project.indexer
    ]
    try:
        with TemporaryDirectory(prefix=".indexer-", dir=output.parent) as scratch:
            job = Job(
                project, export_dir.resolve(), shown, Path(scratch).resolve(), budget, progress
            )
            progress(0, len(project.files))
            if package:
                _NPM_INDEXERS[project.indexer](job, package)
            else:
                BUILD_INDEXERS[project.indexer].index(job)
            outcome = _outcome(job)
            shutil.move(job.index, output)
    except OSError as error:
        raise IndexerError(f"{label} could not run: {error}.") from None
    progress(len(project.files), len(project.files))
    return outcome


def _state(indexer: str) -> str:
    if indexer in BUILD_INDEXERS:
        program, version = BUILD_INDEXERS[indexer].locate()
        return f"{version} at {program}"
    find_node(indexer)
    if installation().is_dir():
        return f"{pinned_version(indexer)} in {installation()}"
    find_npm(indexer)
    return f"{pinned_version(indexer)} will be installed with npm on first use"


def _outcome(job: Job) -> Outcome:
    project = job.project
    try:
        index = open_index(job.index)
        indexed = {path for path, _ in index.documents() if path is not None}
    except ScipError:
        raise IndexerError(f"{job.budget.label} ended without writing a whole index.") from None
    left_out = {
        path: job.left_out.get(path, f"{project.indexer} wrote nothing for it")
        for path in project.files
        if project.relative(path) not in indexed
    }
    if not indexed:
        reasons = "".join(f" {path}: {reason}." for path, reason in list(left_out.items())[:3])
        raise IndexerError(f"{job.budget.label} indexed no file.{reasons}")
    return Outcome(project.indexer, index.tool_version, job.budget.elapsed, len(indexed), left_out)
