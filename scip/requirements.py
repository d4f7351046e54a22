"""Whether a library's version is one that its consumer's manifest asks for.

An indexer is shown whichever version of a library is indexed, and writes that one into the
consumer's symbols. So only the manifest can tell that the consumer means another.
"""

import re
from contextlib import suppress
from functools import lru_cache

_NAME_AND_RANGE = re.compile(r"\s*(\w[\w.-]*)\s*(?:\[[^\]]*\])?[\s(]*([<>=!~][\w\s.*+,<>=!~-]*|)")
_LONGEST_RANGE = 200


def python_requirement(line: str) -> tuple[str, str] | None:
    """The name and range in `werkzeug[watchdog] >= 3.1; os_name == "nt"`. The range may be ""."""
    found = _NAME_AND_RANGE.match(line)
    return (found[1], "".join(found[2].partition(" --")[0].split())) if found else None


@lru_cache(maxsize=1_000)
def excludes(wanted: str, version: str, *, python: bool) -> bool:
    """False where either cannot be read, as with `workspace:*` or a commit id.

    A version in development counts as the release that it leads to.
    """
    # Every lookup imports this module, and few compare versions.
    from packaging.specifiers import SpecifierSet
    from packaging.version import Version as PythonVersion
    from semantic_version import NpmSpec, Version

    if len(wanted) > _LONGEST_RANGE:
        return False
    if python:
        with suppress(ValueError):
            given, allowed = PythonVersion(version), SpecifierSet(wanted, prereleases=True)
            return given not in allowed and given.base_version not in allowed
    # Poetry also writes npm's `^1.2`.
    with suppress(ValueError, AttributeError):
        release, accepted = Version.coerce(version), NpmSpec(wanted)
        return release not in accepted and release.truncate() not in accepted
    return False
