"""Brings the mirrors of remote repositories up to date, with what their hosts know."""

import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING

from waypost.config import Config, ConfigError, Host, Hosted
from waypost.corpus.data import DataFolder
from waypost.corpus.disk import delete_folder
from waypost.corpus.ledger import published, records_of
from waypost.corpus.logins import login_for
from waypost.corpus.manifest import Repository
from waypost.corpus.mirror import Mirror
from waypost.corpus.source import mirror_folder
from waypost.errors import SourceError
from waypost.indexing.progress import Progress
from waypost.indexing.publish import locked
from waypost.indexing.target import Target

if TYPE_CHECKING:
    from waypost.corpus.hosts import HostClient

AT_ONCE = 8
# A mirror that nothing uses is kept for a while: a first index may be under way, or tried again.
_UNUSED_SECONDS = 3600


def mirror_lock(data: DataFolder, name: str) -> AbstractContextManager[None]:
    return locked(data, f"{mirror_folder(data, name).name}.mirror")


class Fetcher:
    """Threads may share one. It keeps a client for each host, which remembers its rate limit."""

    def __init__(self, data: DataFolder, config: Config) -> None:
        self._data = data
        self.config = config
        self._clients: dict[Host, HostClient] = {}
        self._lock = Lock()

    def client(self, host: Host) -> "HostClient":
        from waypost.corpus.hosts import HostClient

        with self._lock:
            if host not in self._clients:
                self._clients[host] = HostClient(host)
            return self._clients[host]

    def fetch(self, target: Target, previous: Repository | None, *, recheck: bool) -> bool:
        """Whether its mirror changed. `recheck` asks the host which merge requests are open."""
        if not target.applies_to(previous):
            return False
        hosted = self.config.hosting(target.address.location)
        asks = partial(self._open, hosted) if hosted and hosted.host.merge_requests else None
        with self._mirror(target.name, target.address.location) as mirror:
            if target.known and not mirror_folder(self._data, target.name).exists():
                previous = records_of(self._data, [target.name]).get(target.name)
            patterns = target.settings(previous).patterns
            return target.applies_to(previous) and mirror.update(patterns, asks, recheck=recheck)

    def fetch_all(self, targets: Sequence[Target], progress: Progress) -> dict[str, SourceError]:
        """Returns the failures."""
        records = records_of(self._data, [target.name for target in targets])
        failures = {}
        with progress.task("fetching", len(targets)) as advance:

            def fetch(target: Target) -> None:
                try:
                    self.fetch(target, records.get(target.name), recheck=True)
                except SourceError as error:
                    failures[target.name] = error
                advance(1)

            if len(targets) == 1:  # here, an interruption reaches git at once
                fetch(targets[0])
            else:
                with ThreadPoolExecutor(AT_ONCE) as pool:
                    list(pool.map(fetch, targets))
        return failures

    @contextmanager
    def _mirror(self, name: str, location: str) -> Iterator[Mirror]:
        try:
            login, hosted = login_for(location), self.config.hosting(location)
            if hosted and not login and location.startswith(("http://", "https://")):
                login = hosted.host.login()
            self._data.subfolder("mirrors")
            with mirror_lock(self._data, name):
                yield Mirror(mirror_folder(self._data, name), location, login)
        except (ConfigError, OSError) as error:
            raise SourceError(str(error)) from error

    def _open(self, hosted: Hosted) -> list[str]:
        try:
            return self.client(hosted.host).open_requests(hosted.project)
        except ConfigError as error:
            raise SourceError(str(error)) from error


def drop_mirrors(data: DataFolder, names: Iterable[str]) -> None:
    for name in names:
        if mirror_folder(data, name).exists():
            with mirror_lock(data, name):
                delete_folder(mirror_folder(data, name))


def sweep_mirrors(data: DataFolder) -> None:
    remote = (name for name, each in published(data).items() if each.kind == "remote")
    for folder in set(data.root.glob("mirrors/*")) - {mirror_folder(data, name) for name in remote}:
        with suppress(OSError), locked(data, f"{folder.name}.mirror", wait=False):
            if time.time() - folder.stat().st_mtime > _UNUSED_SECONDS:
                shutil.rmtree(folder)
