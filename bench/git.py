"""The git command, committing under one name and never pausing to collect garbage."""

import subprocess
import time
from collections.abc import Container
from pathlib import Path

AUTHOR = "Benchmark", "benchmark@example.invalid"

_SETTINGS = "-c", f"user.name={AUTHOR[0]}", "-c", f"user.email={AUTHOR[1]}", "-c", "gc.auto=0"


def git_bytes(
    folder: Path, *arguments: str | Path, given: bytes = b"", statuses: Container[int] = (0,)
) -> bytes:
    command = "git", "-C", folder, *_SETTINGS, *arguments
    ended = subprocess.run(command, input=given, capture_output=True)
    if ended.returncode not in statuses:
        raise RuntimeError(f"git {arguments[0]} in {folder}: {ended.stderr[-600:]!r}")
    return ended.stdout


def git(
    folder: Path, *arguments: str | Path, given: bytes = b"", statuses: Container[int] = (0,)
) -> str:
    return git_bytes(folder, *arguments, given=given, statuses=statuses).decode(errors="replace")


def settle(checkout: Path) -> None:
    """git distrusts files as new as its index, and reads them until that is written again."""
    time.sleep(1)
    git(checkout, "status")
