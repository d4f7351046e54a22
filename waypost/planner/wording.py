"""Coverage in words, the same on every front."""

from msgspec.structs import replace

from waypost.planner.answers import Coverage, Degraded, Skipped, Symbol, SymbolLine

NOTHING_INDEXED = "Nothing is indexed yet. Add a repository with `waypost index SOURCE`."
_SKIPPED = {
    "binary": "binary file",
    "lfs": "Git LFS file",
    "submodule": "submodule",
    "unreadable": "unreadable file",
}


def counted(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def uses(symbol: Symbol, possible: int | None = None) -> str:
    """A bare "0 uses" would say that a function is dead when its calls are only hard to link."""
    if symbol.uses is None:
        return "uses not counted"
    sure = "about " * symbol.uses_estimated + counted(symbol.uses, "use")
    return sure + (f" and {possible:,} possible" if possible else "")


def age(seconds: float) -> str:
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= size:
            return counted(int(seconds // size), unit)
    return counted(int(seconds), "second")


def found(coverage: Coverage) -> str:
    matched, returned = coverage.matched, coverage.returned
    if not matched.files:
        return "No matches" if coverage.complete else "No matches in what was searched"
    total = counted(matched.files, "file")
    if matched.lines:
        total = f"{counted(matched.lines, 'line')} in {total}"
    shown = f" ({returned.files:,} shown)" if returned.files < matched.files else ""
    return ("" if coverage.exact else "At least ") + total + shown


def searched(coverage: Coverage) -> str:
    repos = coverage.repos
    parts = [f"searched {repos.searched:,} of {counted(repos.total, 'repository')}"]
    if coverage.uncommitted_files:
        parts.append(f"with {counted(coverage.uncommitted_files, 'uncommitted file')}")
    if coverage.skipped:
        parts.append("but not " + " or ".join(map(skipped, coverage.skipped)))
    return ", ".join(parts)


def unlinked(uses: int, names: str = "the name") -> list[Degraded]:
    message = f"{counted(uses, 'more use')} of {names} could not be linked; search for the text"
    return [Degraded("undecided", message)] if uses else []


def skipped(entry: Skipped) -> str:
    return counted(entry.files, _SKIPPED.get(entry.reason, f"{entry.reason} file"))


def degraded(entry: Degraded) -> str:
    more = [f"{entry.more_repos:,} more"] if entry.more_repos else []
    return f"{', '.join((*entry.repos, *more))}: {entry.message}" if entry.repos else entry.message


def briefly(entries: list[Degraded]) -> list[Degraded]:
    """Each language without an indexer has its own cause. Several are told as one."""
    by_name = [each for each in entries if each.reason == "syntactic_only"]
    if len(by_name) < 2:
        return entries
    repos = sorted({name for each in by_name for name in each.repos})
    joined = Degraded.of(
        "syntactic_only", "some links are by name; `waypost status` says why", repos
    )
    joined = replace(
        joined, more_repos=joined.more_repos + sum(each.more_repos for each in by_name)
    )
    return [*(each for each in entries if each not in by_name), joined]


def evidence(line: SymbolLine) -> str:
    parts = [str(line.evidence), *["possible"] * line.possible]
    if line.caller:
        parts.append(f"in {line.caller}")
    if line.versions:
        parts.append(versions(line.versions))
    return ", ".join(parts)


def versions(differing: tuple[str, str] | None) -> str:
    """The consumer's and the library's."""
    return "uses version {}, indexed {}".format(*differing) if differing else ""


def summary(coverage: Coverage) -> str:
    state = "" if coverage.complete else " INCOMPLETE."
    return f"{found(coverage)}; {searched(coverage)}.{state}"
