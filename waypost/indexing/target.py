"""A request to index one repository."""

import time
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from waypost.corpus.data import DataFolder
from waypost.corpus.folder_source import FolderSource
from waypost.corpus.manifest import Repository, Settings, SymbolLevel
from waypost.corpus.source import Address, Source, Survey, mirror_folder
from waypost.errors import SourceError


class Target(Struct, frozen=True):
    """Settings left as None stay as they were when the repository was last indexed."""

    name: str
    address: Address
    named: bool = False  # the user chose the name, so it may pass from another source to this one
    branches: tuple[str, ...] = ()  # added to those asked for before
    dropped: tuple[str, ...] = ()  # taken from those asked for before
    symbols: SymbolLevel | None = None
    trusted: bool | None = None
    fork: bool | None = None
    listed_by: str | None = None
    listed_branches: tuple[str, ...] | None = None
    known: bool = False  # it only updates a repository, and never brings back one that was removed

    @classmethod
    def of(cls, repository: Repository) -> "Target":
        return cls(repository.name, Address(repository.kind, repository.location), known=True)

    def settings(self, previous: Repository | None, survey: Survey | None = None) -> Settings:
        same = previous and previous.location == self.address.location
        before = previous.settings if previous and same else Settings()
        given = ("symbols", "trusted", "fork", "listed_by", "listed_branches")
        changes = {name: value for name in given if (value := getattr(self, name)) is not None}
        if self.trusted and self.listed_by is None and survey:
            branch = survey.checked_out
            changes["vouched"] = survey.heads[branch] if branch == "HEAD" else branch
        elif self.trusted is False:
            changes["vouched"] = ""
        branches = dict.fromkeys(before.branches + self.branches)
        kept = tuple(each for each in branches if each not in self.dropped)
        return replace(before, branches=kept, **changes)

    def blank(self, previous: Repository | None, survey: Survey | None = None) -> Repository:
        """A record of the source with nothing indexed."""
        address, now = self.address, time.time()
        settings = self.settings(previous, survey)
        added = previous.added if previous else now
        return Repository(self.name, address.kind, address.location, settings, added, now)

    def applies_to(self, previous: Repository | None) -> bool:
        """Whether to go on, given what is published under this name."""
        if self.known:
            return previous is not None and previous.location == self.address.location
        if previous and previous.revisions:
            self.check_replaces(previous.location)
        return True

    def check_replaces(self, location: str) -> None:
        """Two sources with one default name must not quietly take turns in the index."""
        moved = location.startswith("/") and not Path(location).exists()
        if location != self.address.location and not (self.named or moved):
            raise SourceError(
                f"the name {self.name!r} is taken by {location}; choose another with --name, "
                f"or pass --name {self.name} to replace it"
            )

    def open(self, data: DataFolder) -> Source:
        kind, folder = self.address.kind, self.address.location
        if kind != "remote" and not Path(folder).is_dir():
            raise SourceError(f"{folder} does not exist")
        if kind == "folder":
            return FolderSource(folder, data.root)

        from waypost.corpus.git_source import GitSource

        if kind != "remote":
            return GitSource(folder, checkout=kind == "checkout")

        from waypost.corpus.mirror import state_of

        mirror = mirror_folder(data, self.name)
        state = state_of(mirror)
        if state.location != self.address.location:
            raise SourceError("it has not been fetched")
        return GitSource(
            str(mirror), checkout=False, requests=state.requests, warning=state.warning
        )
