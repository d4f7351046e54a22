"""Runs `git` so that it neither changes a repository nor runs a program that one names."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress

from waypost.corpus.logins import Login, without_credentials
from waypost.errors import SourceError

_SAFE = (
    *("--no-optional-locks", "--no-replace-objects"),
    *("-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"),
)
# Set inside hooks, where they would send every command to the hook's own repository.
_REDIRECTS = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE"),
)
_LONGEST_COMPLAINT = 500


def start_git(
    folder: str,
    *arguments: str,
    config: Mapping[str, str] | None = None,
    login: tuple[str, Login | None] = ("", None),
    fed: bool = False,
) -> subprocess.Popen[bytes]:
    """`config`, and the `login` for a URL, travel in the environment: others can read arguments."""
    environment = {name: value for name, value in os.environ.items() if name not in _REDIRECTS}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
    if arguments[0] == "diff-tree":  # it would load the checkout's whole index, to no purpose
        environment["GIT_INDEX_FILE"] = ""
    settings = list((config or {}).items())
    url, secret = login
    if secret and url.startswith(("http://", "https://")):
        settings += secret.config(url)
        environment |= secret.environment()
    first = int(environment.get("GIT_CONFIG_COUNT") or 0)
    for number, (name, value) in enumerate(settings, first):
        environment |= {
            f"GIT_CONFIG_KEY_{number}": name,
            f"GIT_CONFIG_VALUE_{number}": value,
            "GIT_CONFIG_COUNT": str(number + 1),
        }
    try:
        return subprocess.Popen(
            ("git", "-C", folder, *_SAFE, *arguments),
            stdin=subprocess.PIPE if fed else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
        )
    except FileNotFoundError as error:
        raise SourceError("git is not installed, or not on PATH") from error


def finish_git(
    process: subprocess.Popen[bytes],
    *,
    timeout: float | None = None,
    lines: Iterable[str] = (),
    end: str = "\n",
) -> bytes:
    """`lines` are for a process that was started to be `fed`."""
    text = "".join(f"{line}{end}" for line in lines).encode(errors="surrogateescape")
    with process:
        try:
            output, complaint = process.communicate(text or None, timeout=timeout)
        except subprocess.TimeoutExpired:
            raise SourceError(f"git gave no answer in {timeout:.0f} s") from None
        finally:
            if process.returncode is None:
                _kill(process)
    if process.returncode and (complaint or process.returncode != 1):  # a silent 1 means "none"
        raise SourceError(_reason(without_credentials(complaint.decode(errors="replace"))))
    return output


def _kill(process: subprocess.Popen[bytes]) -> None:
    """With ssh or the HTTP helper, which would go on waiting for the network."""
    import psutil

    with suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(recursive=True):
            child.kill()
    process.kill()


def _reason(complaint: str) -> str:
    lines = complaint.strip().splitlines()
    fatal = next((line for line in lines if line.startswith("fatal: ")), " ".join(lines))
    if fatal.startswith("fatal: Could not read from remote"):  # ssh has said why, just before
        fatal = lines[max(0, lines.index(fatal) - 1)]
    elif fatal.endswith("terminal prompts disabled"):
        fatal = "the host wants credentials; set up a git credential helper, or use an SSH URL"
    return fatal.removeprefix("fatal: ")[:_LONGEST_COMPLAINT] or "git failed"


def git(folder: str, *arguments: str, config: dict[str, str] | None = None) -> bytes:
    return finish_git(start_git(folder, *arguments, config=config))


def git_line(folder: str, *arguments: str) -> str:
    """The answer to a question that may have none."""
    try:
        return git(folder, *arguments).decode(errors="backslashreplace").strip()
    except SourceError:
        return ""


def empty_tree(folder: str) -> str:
    """Its id depends on the repository's hash function."""
    return git_line(folder, "hash-object", "-t", "tree", "--stdin")
