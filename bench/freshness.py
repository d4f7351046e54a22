"""How soon commits and edits are searchable, and what forks, branches and pushes cost on disk.

    python -m bench.freshness REPOSITORY [--work FOLDER] [--only PART...]

It works on a clone. Both sides index text only: Waypost with --symbols none, Zoekt without ctags.
A --work folder keeps the clone and Zoekt's full index for the next run.
"""

import os
import random
import shutil
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from timeit import repeat
from urllib.parse import urlencode

import pygit2

from bench import peers
from bench.git import AUTHOR, git, settle
from bench.harness import (
    WAYPOST,
    Request,
    Server,
    Target,
    judge,
    once_ms,
    print_table,
    serving_waypost,
    size_on_disk,
)
from waypost.corpus.data import DataFolder
from waypost.corpus.source import locate
from waypost.indexing import target
from waypost.indexing.pipeline import index_text, index_the_rest
from waypost.indexing.progress import Progress
from waypost.planner.reader import Reader
from waypost.planner.search import Page, search

_PARTS = ("commits", "server", "variants", "pushes")
_REPEATS = 5
_VARIANTS = 20
_SHARE = 0.01
_SMALL_FILES = 200
_PUSHES = 1000
_WINDOW = 200  # disk use rises and falls between merges, so it is averaged over this many pushes


def index(data: Path, *arguments: str | Path) -> float:
    return timed(WAYPOST, "index", "--symbols", "none", "--data", data, *arguments)


def timed(*command: str | Path) -> float:
    return once_ms(partial(subprocess.run, command, check=True, capture_output=True)) / 1000


def text_files(checkout: Path) -> list[str]:
    paths = (checkout / path for path in git(checkout, "ls-files", "-z").split("\0")[:-1])
    plain = (path for path in paths if path.is_file() and not path.is_symlink())
    return [str(path.relative_to(checkout)) for path in plain if b"\0" not in path.read_bytes()]


def edit(checkout: Path, path: str, word: str) -> None:
    with (checkout / path).open("a") as file:
        file.write(f"\n{word}\n")


def commit_on(repository: Path, branch: str, parent: str, files: Mapping[str, bytes]) -> None:
    lines = [f"commit refs/heads/{branch}", "committer {} <{}> 0 +0000".format(*AUTHOR), "data 0"]
    stream = "\n".join([*lines, f"from {parent}", ""]).encode()
    stream += b"".join(
        b"M 100644 inline %s\ndata %d\n%s\n" % (path.encode(), len(text), text)
        for path, text in files.items()
    )
    git(repository, "fast-import", "--quiet", given=stream)


def seconds_until_found(server: Server, query: str) -> float:
    started = time.perf_counter()
    while not server.json(Request(f"/api/search?{urlencode({'q': query})}"))["results"]:
        if time.perf_counter() - started > 60:
            raise RuntimeError(f"{query} was never found")
        time.sleep(0.01)
    return time.perf_counter() - started


def commits(
    checkout: Path, paths: list[str], data: Path, zoekt: Callable[[], float] | None
) -> tuple[float, float | None]:
    """Whole commands, from start to exit."""
    ours, theirs = [], []
    for number, path in enumerate(paths):
        edit(checkout, path, f"committed_{number}_qzx")
        git(checkout, "commit", "--message", "One file", "--", path)
        ours.append(index(data, checkout))
        theirs += [zoekt()] if zoekt else []
        query = f"committed_{number}_qzx rev:HEAD"
        assert peers.output((WAYPOST, "search", "--data", data, query))
    return median(ours), median(theirs) if theirs else None


def through_a_server(checkout: Path, paths: list[str], data: Path) -> tuple[float, float]:
    """The slowest saved edit, and the median commit."""
    saves, pushes = [], []
    with serving_waypost(data) as server:
        server.send(Request("/api/search?q=warm"))
        for number, path in enumerate(paths):
            edit(checkout, path, f"saved_{number}_qzx")
            saves.append(seconds_until_found(server, f"saved_{number}_qzx"))
        for number, path in enumerate(paths):
            git(checkout, "commit", "--message", "One file", "--", path)
            pushes.append(seconds_until_found(server, f"saved_{number}_qzx rev:HEAD"))
            time.sleep(1)
    return max(saves), median(pushes)


def pushes_to_a_server(checkout: Path, paths: list[str], data: Path) -> float:
    """The median time from a ref's move in a bare repository to the first answer with the push."""
    bare, times = data.with_name("served.git"), []
    git(checkout, "clone", "--bare", "--shared", ".", bare)
    branch = git(bare, "symbolic-ref", "HEAD").strip()
    copy = shutil.copytree(data, data.with_name("served"), copy_function=os.link)
    index(copy, bare, "--name", checkout.name)
    with serving_waypost(copy) as server:
        server.send(Request("/api/search?q=warm"))
        for number, path in enumerate(paths):
            text = (checkout / path).read_bytes() + b"\npushed_%d_qzx\n" % number
            commit_on(bare, branch.removeprefix("refs/heads/"), f"{branch}^0", {path: text})
            times.append(seconds_until_found(server, f"pushed_{number}_qzx"))
            time.sleep(1)
    return median(times)


def variants(checkout: Path, files: list[str], data: Path) -> tuple[float, float, float]:
    """The percentage that branches add, and that forks add; and a commit's time among the forks."""
    chance, head = random.Random(1), git(checkout, "rev-parse", "HEAD").strip()
    count = round(_SHARE * git(checkout, "ls-files", "-z").count("\0"))
    forks = [data.with_name(f"fork{number}.git") for number in range(_VARIANTS)]
    for number, fork in enumerate(forks):
        mark = b"\nvariant %d\n" % number
        changed = {p: (checkout / p).read_bytes() + mark for p in chance.sample(files, count)}
        commit_on(checkout, f"variant/{number}", head, changed)
        only = ("--single-branch", "--branch", f"variant/{number}")
        git(checkout, "clone", "--bare", "--shared", *only, ".", fork)
    before, growth = size_on_disk(data), []
    for name, arguments in (("branches", (checkout, "--branch", "variant/*")), ("forks", forks)):
        copy = shutil.copytree(data, data.with_name(name), copy_function=os.link)
        index(copy, *arguments)
        growth.append(100 * (size_on_disk(copy) / before - 1))
    branch = f"variant/{_VARIANTS - 1}"
    commit_on(forks[-1], branch, f"refs/heads/{branch}^0", {files[0]: b"pushed\n"})
    return growth[0], growth[1], index(copy, forks[-1])


def processor_ms(action: Callable[[], object]) -> float:
    """The windows are minutes apart, and other work on the machine must not pass for a trend."""
    return 1000 * median(repeat(action, timer=time.process_time, number=1, repeat=9))


def many_pushes(checkout: Path, files: list[str], work: Path) -> list[tuple[str, float, float]]:
    """Each push rewrites one line of one file. Indexed in this process, to save start-up time."""
    chance, data = random.Random(2), DataFolder(work / "small-data")
    chosen = enumerate(chance.sample(files, min(_SMALL_FILES, len(files))))
    texts = {
        f"{n}-{Path(path).name}": (checkout / path).read_bytes()[:50_000] for n, path in chosen
    }
    repository = pygit2.init_repository(work / "small.git", bare=True, initial_head="main")
    wanted = [target.Target("small", locate(str(work / "small.git")), symbols="none")]
    tree, author, reader = repository.TreeBuilder(), pygit2.Signature(*AUTHOR), Reader(data)
    query = partial(reader.ask, lambda view: search(view, "push_ OR return", Page(), None))
    rows, sizes, times, parents = [], [], [], []
    for push in range(_PUSHES + 1):
        for name in chance.sample(list(texts), 1) if push else texts:
            blob = repository.create_blob(texts[name] + b"\npush_%d\n" % push)
            tree.insert(name, blob, pygit2.enums.FileMode.BLOB)
        parents = [repository.create_commit("HEAD", author, author, "Push", tree.write(), parents)]
        index_the_rest(data, index_text(data, wanted, Progress()), Progress())
        sizes.append(size_on_disk(data.root) / 1e6)
        if push % 7 == 0:
            times.append(processor_ms(query))
        if push and push % _WINDOW == 0:
            rows.append((f"{push - _WINDOW + 1} to {push}", mean(sizes), median(times)))
            sizes, times = [], []
    return rows


def prepare(repository: Path, checkout: Path) -> None:
    """A clean clone, without the commits and branches of an earlier run."""
    if not checkout.exists():
        git(checkout.parent, "clone", repository.resolve(), checkout)
    git(checkout, "reset", "--hard", "@{upstream}")
    if stale := git(checkout, "branch", "--list", "--format=%(refname:short)", "variant/*").split():
        git(checkout, "branch", "--delete", "--force", *stale)
    settle(checkout)


def zoekt_on(checkout: Path, work: Path) -> tuple[float | None, Callable[[], float] | None]:
    """The time of its full build, unless that was kept, and a function that times a delta."""
    if not shutil.which("zoekt-git-index"):
        return None, None
    branch = git(checkout, "branch", "--show-current").strip()

    def build(folder: Path, *more: str) -> float:
        options = (*peers.zoekt_options(folder), "-branches", branch, "-submodules=false")
        return timed("zoekt-git-index", *options, *more, checkout)

    kept, used, seconds = work / "zoekt", work / "run" / "zoekt", None
    if not kept.exists():
        seconds = build(used)
        used.rename(kept)
    shutil.copytree(kept, used, copy_function=os.link)
    return seconds, partial(build, used, "-delta")


def measure(checkout: Path, work: Path, parts: Collection[str]) -> list[Target]:
    data, files = work / "run" / "data", text_files(checkout)
    chosen = random.Random(0).sample(files, 2 * _REPEATS)
    rows: list[tuple[str, float, float | None]] = []
    targets, theirs = [], None
    zoekt_full, zoekt = zoekt_on(checkout, work) if "commits" in parts else (None, None)
    if set(parts) - {"pushes"}:
        os.sync()
        full = index(data, checkout)
        rows.append(("Full build", full, zoekt_full))
        os.sync()
    if "commits" in parts:
        ours, theirs = commits(checkout, chosen[:_REPEATS], data, zoekt)
        rows.append(("One-file commit, whole command", ours, theirs))
        targets.append(Target("A commit, times faster than the full build", full / ours, 20))
        if theirs:
            targets.append(Target("A commit, times faster than Zoekt's delta", theirs / ours, 2))
    if "server" in parts:
        saved, committed = through_a_server(checkout, chosen[_REPEATS:], data)
        rows.append(("One-file commit in a checkout, through a running server", committed, None))
        pushed = pushes_to_a_server(checkout, chosen[:_REPEATS], data)
        rows.append(("One-file push to a bare repository, through a running server", pushed, None))
        if theirs:
            targets.append(Target("A served push, times faster than that", theirs / pushed, 2))
        targets.append(Target("The slowest saved edit, seconds", saved, 1, at_most=True))
    if "variants" in parts:
        branches, forks, among = variants(checkout, files, data)
        rows.append((f"One-file commit among {_VARIANTS} forks, whole command", among, None))
        targets.append(Target(f"{_VARIANTS} branches, percent added", branches, 30, at_most=True))
        targets.append(Target(f"{_VARIANTS} forks, percent added", forks, 30, at_most=True))
    if rows:
        print_table("Seconds", ("", "Waypost", "Zoekt"), rows)
    if "pushes" in parts:
        pushes = many_pushes(checkout, files, data.parent)
        print_table(f"{_SMALL_FILES} files", ("Pushes", "Megabytes", "Query, CPU ms"), pushes)
        (_, size, took), (_, last_size, last_took) = pushes[0], pushes[-1]
        targets.append(Target("Disk use, last pushes against first", last_size / size, 1.2, True))
        targets.append(Target("Query time, last pushes against first", last_took / took, 1.2, True))
    return targets


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--work", type=Path)
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        work = (options.work or Path(temporary)).resolve()
        shutil.rmtree(work / "run", ignore_errors=True)
        (work / "run").mkdir(parents=True)
        prepare(options.repository, work / "code")
        return judge(measure(work / "code", work, options.only))


if __name__ == "__main__":
    sys.exit(main())
