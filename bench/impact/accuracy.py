"""The sites that `impact` calls broken, against pyright's new errors. A site is a statement."""

import ast
import json
import random
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec

from bench.git import git
from bench.harness import WAYPOST, Target, print_table, run
from bench.impact import checker
from bench.impact.mutations import KINDS, Mutation, Subject, apart, mutate, sample

Site = tuple[str, int]  # REPO/PATH, and the first line of a statement

_QUOTED = re.compile(r'"[^"]*"')
_AT_ONCE = 2
_BATCH = {"signature": 120, "member": 60, "top": 40}


class Project(NamedTuple):
    source: Path
    scip: Path | None = None  # without one, Waypost runs the indexer

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def precisely(self) -> tuple[str | Path, ...]:
        return ("--scip", self.scip) if self.scip else ()


class Trial(msgspec.Struct):
    repo: str
    mutations: list[Mutation]
    patch: str
    first: list[checker.Error]
    every: list[checker.Error]


@dataclass
class Score:
    true: int = 0
    said: int = 0
    both: int = 0

    def add(self, true: set[Site], said: set[Site]) -> None:
        self.true += len(true)
        self.said += len(said)
        self.both += len(true & said)

    @property
    def recall(self) -> float:
        return 100 * self.both / max(self.true, 1)

    @property
    def precision(self) -> float:
        return 100 * self.both / max(self.said, 1)


class Study:
    """Keeps pyright's verdicts in the work folder, so that only a first run waits for them."""

    def __init__(self, projects: Sequence[Project], work: Path, *, plain: bool) -> None:
        self._projects, self._work, self._clean = projects, work, work / "clean"
        self._plain, self._kept = plain, work / ("plain" if plain else "unmasked")
        self._statements = cache(self._read_statements)
        for each in projects:
            if not (self._clean / each.name).exists():
                run(("git", "clone", each.source, self._clean / each.name))
        checker.configure(
            self._clean, [p.name for p in projects], [f"{p.name}/src" for p in projects]
        )
        kept = self._kept / "before.json"
        if not kept.exists():
            with self._copy(kept) as copy:
                kept.write_bytes(msgspec.json.encode(checker.errors(self._readied(copy))))
        self.before = msgspec.json.decode(kept.read_bytes(), type=list[checker.Error])

    @contextmanager
    def _copy(self, record: Path) -> Iterator[Path]:
        shutil.rmtree(copy := record.with_suffix(""), ignore_errors=True)
        yield shutil.copytree(self._clean, copy, symlinks=True)
        shutil.rmtree(copy)

    def _readied(self, copy: Path) -> Path:
        if not self._plain:
            checker.hide_hooks(copy)
        return copy

    def _users(self, repo: str) -> list[str]:
        """Itself, and the projects given after it."""
        names = [each.name for each in self._projects]
        return names[names.index(repo) :]

    def trials(self, repo: str, kind: str, seed: int) -> list[Trial]:
        paths = git(self._clean / repo, "ls-files", "src/*.py").split()
        chance = random.Random(f"{kind}{seed}")
        groups = [sample(self._clean / repo, paths, kind, _BATCH[kind], chance)]
        if kind == "member" and not self._plain:
            files = (f for name in self._users(repo) for f in (self._clean / name).rglob("*.py"))
            groups = apart(groups[0], files)
        name = f"{repo}-{kind}-{seed}"
        return [
            self._trial(f"{name}-{number}", repo, kind, group, random.Random(chance.random()))
            if len(groups) > 1
            else self._trial(name, repo, kind, group, chance)
            for number, group in enumerate(groups)
        ]

    def _trial(
        self, name: str, repo: str, kind: str, chosen: list[Subject], chance: random.Random
    ) -> Trial:
        kept = self._kept / f"{name}.json"
        if not kept.exists():
            with self._copy(kept) as copy:
                made, patch = mutate(copy / repo, chosen, kind, chance), git(copy / repo, "diff")
                known = {e[:2] for e in self.before if "unknown import symbol" in e.message}
                only = [copy / each for each in self._users(repo)]
                found = checker.errors_in_full(self._readied(copy), only, known)
                kept.write_bytes(msgspec.json.encode(Trial(repo, made, patch, *found)))
        return msgspec.json.decode(kept.read_bytes(), type=Trial)

    def broken(self, trial: Trial, errors: Iterable[checker.Error]) -> set[Site]:
        """An error is new if its line had none like it. The types that it quotes may differ."""

        def places(found: Iterable[checker.Error]) -> set[tuple[str, int, str]]:
            return {
                (each.path, each.line, _QUOTED.sub("", each.message.split("\n")[0]))
                for each in found
            }

        return self.sites(trial, (place[:2] for place in places(errors) - places(self.before)))

    def sites(self, trial: Trial, lines: Iterable[tuple[str, int]]) -> set[Site]:
        own = {(f"{trial.repo}/{m.path}", line) for m in trial.mutations for line in m.own_lines}
        return {
            (path, self._statements(path).get(line, line))
            for path, line in lines
            if (path, line) not in own and path.endswith(".py")
        }

    def _read_statements(self, path: str) -> dict[int, int]:
        starts = {}
        for node in ast.walk(ast.parse((self._clean / path).read_bytes())):  # outer ones first
            if isinstance(node, ast.stmt):
                lines = range(node.lineno, (node.end_lineno or 0) + 1)
                starts |= dict.fromkeys(lines, node.lineno)
        return starts

    def waypost(self, trial: Trial, *, precise: bool) -> dict[bool | None, set[Site]]:
        data = self._work / ("precise" if precise else "syntax")
        for each in () if data.exists() else self._projects:
            how = each.precisely if precise else ("--symbols", "syntax")
            run((WAYPOST, "index", self._clean / each.name, "--data", data, *how))
        options = ("--diff", "-", "--json", "--depth", "1", "--budget", "0", "--data", data)
        command = (WAYPOST, "impact", trial.repo, *options)
        answer = json.loads(subprocess.check_output(command, input=trial.patch.encode()))
        lines = defaultdict(list)
        for site in (site for change in answer["changes"] for site in change["references"]):
            lines[site["breaks"]].append((f"{site['repo']}/{site['path']}", site["line"]))
        return {verdict: self.sites(trial, lines[verdict]) for verdict in (True, None, False)}

    def grep(self, trial: Trial) -> set[Site]:
        """In the files as changed, so that removed code does not count against it."""
        words = [word for each in trial.mutations for word in ("-e", each.word)]
        lines = []
        for each in self._projects if words else ():
            folder = self._clean / each.name
            if changed := each.name == trial.repo:
                git(folder, "apply", "--cached", "--whitespace=nowarn", given=trial.patch.encode())
            hits = git(folder, "grep", "--cached", "-nwF", *words, "--", "*.py", statuses=(0, 1))
            for hit in hits.splitlines():
                path, line, _ = hit.split(":", 2)
                lines.append((f"{each.name}/{path}", int(line)))
            if changed:
                git(folder, "read-tree", "HEAD")
        return self.sites(trial, lines)


def accuracy(
    projects: Sequence[Project],
    work: Path,
    seeds: Sequence[int],
    skip: Sequence[str],
    *,
    plain: bool,
    explain: bool,
) -> list[Target]:
    study, mutations = Study(projects, work, plain=plain), 0
    scores: dict[tuple[str, str], Score] = defaultdict(Score)
    plans = [(each.name, kind, seed) for seed in seeds for each in projects for kind in KINDS]
    plans = [plan for plan in plans if f"{plan[0]}-{plan[1]}" not in skip]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        batches = pool.map(lambda plan: [(plan[1], each) for each in study.trials(*plan)], plans)
    for kind, trial in chain.from_iterable(batches):
        mutations += len(trial.mutations)
        true = study.broken(trial, trial.every)
        precise, syntax = (study.waypost(trial, precise=each) for each in (True, False))
        tools = {
            "SCIP: breaks": precise[True],
            "SCIP: breaks or unsure": precise[True] | precise[None],
            "syntax: breaks": syntax[True],
            "syntax: breaks or unsure": syntax[True] | syntax[None],
            "git grep -w": study.grep(trial),
        }
        for tool, said in tools.items():
            elsewhere = [
                {s for s in each if not s[0].startswith(f"{trial.repo}/")} for each in (true, said)
            ]
            scores["all", tool].add(true, said)
            scores[kind, tool].add(true, said)
            scores["other repository", tool].add(*elsewhere)
            scores["pyright's first run", tool].add(study.broken(trial, trial.first), said)
        if explain:
            print(*_disagreements(trial, true, precise), sep="\n")
    order = ("all", *KINDS, "other repository", "pyright's first run")
    rows = [
        (*key, each.true, each.said, each.recall, each.precision)
        for key, each in sorted(scores.items(), key=lambda item: order.index(item[0][0]))
    ]
    columns = ("Sites", "Tool", "Broken", "Reported", "Recall %", "Precision %")
    print_table(f"{mutations} mutations", columns, rows)
    main = scores["all", "SCIP: breaks"]
    return [Target("recall, %", main.recall, 98), Target("precision, %", main.precision, 95)]


def _disagreements(
    trial: Trial, true: set[Site], said: dict[bool | None, set[Site]]
) -> Iterator[str]:
    for path, line in sorted(true - said[True]):
        verdict = next(
            (str(each) for each in (None, False) if (path, line) in said[each]), "absent"
        )
        near = min(
            (e for e in trial.every if e.path == path and e.line >= line), key=lambda e: e.line
        )
        yield f"missed ({verdict}) {path}:{line} {near.message.splitlines()[0]}"
    for path, line in sorted(said[True] - true):
        yield f"unconfirmed {path}:{line}"
