"""A bare copy of a remote repository: its branches, tags and open merge requests.

The `git` command does the transport, so the user's credential helpers and SSH set-up apply. The
mirror has no remote: the URL is given anew each time. `waypost.json`, inside it, holds `State`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct

from waypost.corpus.disk import delete_folder
from waypost.corpus.formats import Damaged, decode_file
from waypost.corpus.git_command import finish_git, git, git_line, start_git
from waypost.corpus.history import FULL_ID
from waypost.corpus.logins import Login
from waypost.corpus.manifest import REQUEST_KINDS, REQUEST_REF
from waypost.errors import SourceError

FORMAT = 1
_LISTING_SECONDS = 120
_FETCH_SECONDS = 4 * 3600
_FOLLOWED = ("refs/heads/", "refs/tags/")
_REQUESTS = tuple(f"refs/{kind}/" for kind in REQUEST_KINDS)
_ASKED_FOR = "refs/waypost/"  # commits named by their id, which no branch or tag leads to
_TRANSPORT = {
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "300",
    "gc.autoDetach": "false",
    "maintenance.autoDetach": "false",
    "gc.pruneExpire": "1.day.ago",
    "core.fsync": "committed,reference",
}
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")


class State(Struct, frozen=True):
    location: str = ""
    digits: int = 0  # of an object's id
    requests: tuple[str, ...] = ()  # those that were open when the host last answered
    listed: str = ""  # a digest of the remote's request refs at that time
    warning: str = ""
    format: int = FORMAT


def state_of(folder: Path) -> State:
    path = folder / "waypost.json"
    with suppress(OSError, Damaged):
        return decode_file(path, path.read_bytes(), State, FORMAT)
    return State()


class Mirror:
    """For one writer at a time."""

    def __init__(self, folder: Path, location: str, login: Login | None) -> None:
        self._folder = folder
        self._location = location
        self._login = login

    def update(
        self,
        patterns: Sequence[str],
        open_requests: Callable[[], Iterable[str]] | None,
        *,
        recheck: bool = False,
    ) -> bool:
        """Whether anything changed. If not, this was one `ls-remote`.

        The host is asked what is open when a request's ref has moved, or to `recheck`: closing one
        may move none.
        """
        before = state_of(self._folder)
        head, remote = self._list()
        digits = len(next(iter(remote.values()), "")) or before.digits or 40
        if (before.location, before.digits) != (self._location, digits):
            before = self._create(digits)
        state = _with_requests(before, remote, open_requests, recheck)
        wanted = {
            ref: id for ref, id in remote.items() if _is_wanted(ref, state.requests, patterns)
        }
        if not head and "HEAD" in remote:  # it is detached, or its server too old to say
            branches = (ref for ref in wanted if ref.startswith("refs/heads/"))
            head = next((ref for ref in branches if wanted[ref] == remote["HEAD"]), "")
        changed = self._copy(head, wanted)
        for commit in filter(FULL_ID.fullmatch, patterns):
            if not git_line(str(self._folder), "rev-parse", "--verify", f"{commit}^{{commit}}"):
                with suppress(SourceError):  # the survey says that it matches nothing
                    self._unlock()
                    self._transfer([f"+{commit}:{_ASKED_FOR}{commit}"])
                    changed = True
        if state != before:
            self._save(state)
        return changed or state != before

    def _list(self) -> tuple[str, dict[str, str]]:
        """The branch that HEAD names, and the id of each ref."""
        process = start_git(
            *("/", "ls-remote", "--symref", "--", self._location),
            config=_TRANSPORT,
            login=(self._location, self._login),
        )
        head, refs = "", {}
        for line in finish_git(process, timeout=_LISTING_SECONDS).split(b"\n"):
            value, _, ref = line.decode(errors="surrogateescape").partition("\t")
            if value.startswith("ref: "):
                head = value.removeprefix("ref: ") if ref == "HEAD" else head
            elif ref and not ref.endswith("^{}"):
                refs[ref] = value
        return head, refs

    def _create(self, digits: int) -> State:
        delete_folder(self._folder)
        self._folder.mkdir()
        hashing = f"--object-format={'sha256' if digits == 64 else 'sha1'}"
        git(str(self._folder), "init", "--bare", "--template=", "--initial-branch=main", hashing)
        return self._save(State(self._location, digits))

    def _save(self, state: State) -> State:
        draft = self._folder / "waypost.next"
        draft.write_bytes(msgspec.json.encode(state))
        draft.replace(self._folder / "waypost.json")
        return state

    def _copy(self, head: str, wanted: Mapping[str, str]) -> bool:
        folder = str(self._folder)
        shape = "--format=%(HEAD)%(objectname) %(refname)"
        listed = git(folder, "for-each-ref", shape, *_FOLLOWED, *_REQUESTS)
        lines = listed.decode(errors="surrogateescape").split("\n")[:-1]
        held = {ref: id for id, ref in (line[1:].split(" ", 1) for line in lines)}
        headed = head not in wanted or f"*{wanted[head]} {head}" in lines
        if held == wanted and headed:
            return False
        self._unlock()
        gone = [ref for ref in held if ref not in wanted]
        # A deleted `a` must go before `a/b` can come. The others go last, so that the default
        # branch is never missing while it is being renamed.
        first = [ref for ref in gone if _in_the_way(ref, wanted)]
        self._delete(first)
        moved = [ref for ref, id in wanted.items() if held.get(ref) != id]
        specs = [f"+{ref}:{ref}" for ref in moved if ref.startswith(_REQUESTS)]
        if moved:
            self._transfer([*(f"+{prefix}*:{prefix}*" for prefix in _FOLLOWED), *specs])
        if head.startswith("refs/heads/"):
            git(folder, "symbolic-ref", "HEAD", head)
        self._delete([ref for ref in gone if ref not in first])
        return True

    def _transfer(self, refspecs: Sequence[str]) -> None:
        process = start_git(
            *(str(self._folder), *_FETCH, "--stdin", "--", self._location),
            config=_TRANSPORT,
            login=(self._location, self._login),
            fed=True,
        )
        finish_git(process, timeout=_FETCH_SECONDS, lines=refspecs)

    def _delete(self, refs: Sequence[str]) -> None:
        if refs:
            process = start_git(str(self._folder), "update-ref", "--stdin", fed=True)
            finish_git(process, lines=[f"delete {ref}" for ref in refs])

    def _unlock(self) -> None:
        """Clears what a killed git left. No other writer is here, so no lock is in use."""
        for pattern in ("*.lock", "refs/**/*.lock", "reftable/*.lock", "objects/pack/tmp_*"):
            for path in self._folder.glob(pattern):
                path.unlink()


def _with_requests(
    state: State,
    remote: Mapping[str, str],
    open_requests: Callable[[], Iterable[str]] | None,
    recheck: bool,
) -> State:
    """If the host cannot say, those that were open stay, and the branches are still followed."""
    refs = [(ref, id) for ref, id in remote.items() if ref.startswith(_REQUESTS)]
    if not (refs and open_requests):
        return State(state.location, state.digits)
    listed = sha256(ascii(refs).encode()).hexdigest()[:16]
    if listed == state.listed and not recheck:
        return state
    try:
        return State(state.location, state.digits, tuple(open_requests()), listed)
    except SourceError as error:
        warning = f"cannot tell which merge requests are open: {error}"
        return State(state.location, state.digits, state.requests, "", warning)


def _is_wanted(ref: str, requests: Sequence[str], patterns: Sequence[str]) -> bool:
    if request := REQUEST_REF.fullmatch(ref):
        return request[1] in requests or any(fnmatchcase(request[1], each) for each in patterns)
    return ref.startswith(_FOLLOWED)


def _in_the_way(ref: str, wanted: Mapping[str, str]) -> bool:
    parents = (ref[:end] for end, letter in enumerate(ref) if letter == "/")
    return any(map(wanted.__contains__, parents)) or any(
        other.startswith(f"{ref}/") for other in wanted
    )
