"""Whether a user who may see half of the repositories searches as fast as one who may see all.

    python -m bench.permissions FOLDER [--repositories 5000] [--work DIR]

The half is drawn at random and granted name by name, so it is spread through every segment. The
two users' requests alternate, which spreads any noise over both.
"""

import random
import sys
import time
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

from bench import peers
from bench.harness import Request, Server, Target, judge, once_ms, print_table, run, serving_waypost
from bench.queries import drawn
from bench.repositories import index_command, make_repositories
from waypost.access.tokens import Terms, create_token
from waypost.corpus.data import DataFolder

_QUERIES = 24
_SECONDS_EACH = 0.5
_FEWEST_ROUNDS = 9


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repositories", type=int, default=5000)
    parser.add_argument("--work", type=Path, help="keeps the repositories and their index")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        work = options.work or Path(temporary)
        repositories = make_repositories(options.folder, work, options.repositories)
        data = DataFolder(work / f"permissions-{len(repositories)}")
        run(index_command(data.root, repositories))
        names = [path.stem for path in repositories]
        grants = {"all": ["*"], "half": random.Random(0).sample(names, len(names) // 2)}
        tokens = [
            create_token(data, Terms(user, 3600, repos=tuple(repos)))
            for user, repos in grants.items()
        ]
        queries = list(drawn(options.folder, _QUERIES, seed=1))
        with serving_waypost(data.root) as server:
            users = [server.again({"Authorization": f"Bearer {token}"}) for token in tokens]
            requests = [peers.waypost_request(query, count=True) for query in queries]
            first = [once_ms(partial(user.send, requests[0])) for user in users]
            seen = [user.json(requests[0])["coverage"]["repos"]["total"] for user in users]
            rows = [
                (query.label, *_compare(users, request))
                for query, request in zip(queries, requests, strict=True)
            ]

    if seen != [len(names), len(names) // 2]:
        raise RuntimeError(f"the users see {seen} repositories")
    columns = ("", "Lines, all", "Lines, half", "All", "Half", "Half / all")
    rows_shown = [("First request", None, None, *first, first[1] / first[0]), *rows]
    print_table(f"{len(names):,} repositories: milliseconds", columns, rows_shown)
    ratio = geometric_mean(row[-1] for row in rows)
    return judge([Target("Time with half, over time with all", ratio, 1, at_most=True)])


def _compare(users: list[Server], request: Request) -> tuple[int | float, ...]:
    lines = [user.json(request)["coverage"]["matched"]["lines"] for user in users]
    times: dict[Server, list[float]] = {user: [] for user in users}
    deadline = time.monotonic() + _SECONDS_EACH
    while time.monotonic() < deadline or len(times[users[0]]) < _FEWEST_ROUNDS:
        for user in (*users, *reversed(users)):
            times[user].append(once_ms(partial(user.send, request)))
    whole, half = map(median, times.values())
    return *lines, whole, half, half / whole


if __name__ == "__main__":
    sys.exit(main())
