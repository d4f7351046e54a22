"""Restates a local range for a server, where `HEAD` and branches mean other commits."""

from typing import Any

from msgspec.structs import replace

from waypost.corpus.decoding import patch_in_utf8
from waypost.corpus.git_command import git, git_line
from waypost.mcp.tools import Batch, Impact, Tool

_PLAIN_DIFF = ("diff-tree", "-p", "-M", "--no-textconv", "--no-ext-diff")


def as_known_there(call: Tool, folder: str, name: str) -> Tool:
    if isinstance(call, Impact) and call.repo == name and not (call.mr or call.diff):
        return replace(call, **_restated(folder, call.range))
    if isinstance(call, Batch):
        return replace(call, calls=[each | _in_batch(each, folder, name) for each in call.calls])
    return call


def _in_batch(call: dict[str, Any], folder: str, name: str) -> dict[str, str]:
    ours = (call.get("tool"), call.get("repo")) == ("impact", name)
    plain = isinstance(call.get("range"), str) and not (call.get("mr") or call.get("diff"))
    return _restated(folder, call["range"]) if ours and plain else {}


def _restated(folder: str, range: str) -> dict[str, str]:
    """By commit ids, or as a patch if the head is not pushed. Unknown names stay as they are."""
    dots = "..." if "..." in range else ".."
    if not range or "\0" in range:
        return {}
    commits = [
        git_line(folder, "rev-parse", "--verify", "--end-of-options", f"{end or 'HEAD'}^{{commit}}")
        for end in range.split(dots, 1)
    ]
    if not all(commits):
        return {}
    if len(commits) == 1:  # the work since then reaches the server as the overlay
        return {"range": git_line(folder, "merge-base", "--", "HEAD", *commits) or range}
    base = git_line(folder, "merge-base", "--", *commits) if dots == "..." else commits[0]
    if not base:
        return {"range": dots.join(commits)}
    if not _unpushed(folder, commits[1]):
        return {"range": f"{base}..{commits[1]}"}
    if not (patch := git(folder, *_PLAIN_DIFF, base, commits[1])):
        return {"range": f"{base}..{base}"}
    return {"range": base, "diff": patch_in_utf8(patch).decode(errors="replace")}


def _unpushed(folder: str, commit: str) -> bool:
    return bool(git_line(folder, "rev-list", "--max-count=1", commit, "--not", "--remotes"))
