"""Measures `waypost impact` on real projects, each a git checkout and perhaps its SCIP index.

    python -m bench.impact accuracy --work DIR --project LIBRARY [SCIP] --project CONSUMER [SCIP]
    python -m bench.impact speed --work DIR --project CHECKOUT [SCIP]

`accuracy` takes projects that keep their packages in `src/`, each before those that use it. Both
need pyright on PATH.
"""

import argparse
import sys
from pathlib import Path

from bench.harness import judge
from bench.impact.accuracy import Project, accuracy
from bench.impact.speed import speed

_PARTS = ["small", "pyright", "large"]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("what", choices=("accuracy", "speed"))
    add("--project", nargs="+", type=Path, action="append", required=True, metavar=("DIR", "SCIP"))
    add("--work", type=Path, required=True, help="keeps indexes and pyright's verdicts")
    add("--seed", type=int, nargs="+", default=[1])
    add("--skip", nargs="+", default=[], metavar="REPO-KIND", help="batches of `accuracy`")
    add("--plain", action="store_true", help="let mutations and `__getattr__` hide errors")
    add("--explain", action="store_true", help="list where Waypost and pyright disagree")
    add("--only", nargs="+", choices=_PARTS, default=_PARTS, help="parts of `speed`")
    options = parser.parse_args()
    projects = [Project(*map(Path.resolve, paths)) for paths in options.project]
    (work := options.work.resolve()).mkdir(parents=True, exist_ok=True)
    if options.what == "speed":
        return judge(speed(projects[0], work, options.seed[0], options.only))
    flags = {"plain": options.plain, "explain": options.explain}
    return judge(accuracy(projects, work, options.seed, options.skip, **flags))


sys.exit(main())
