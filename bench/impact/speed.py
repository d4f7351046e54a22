"""A small change against the type checker's run, and a very large one against memory."""

import ast
import json
import random
import subprocess
from itertools import islice
from pathlib import Path

from bench.git import git
from bench.harness import WAYPOST, Target, once_ms, print_table, run
from bench.impact import checker
from bench.impact.accuracy import Project
from bench.impact.mutations import KINDS, Function, mutate, sample

_MOST_MEMORY_MB = 1024


def speed(project: Project, work: Path, seed: int, parts: list[str]) -> list[Target]:
    folder, data = work / project.name, work / f"{project.name}-data"
    if not data.exists():
        run(("git", "clone", project.source, folder))
        run((WAYPOST, "index", folder, *project.precisely, "--data", data))
    rows, targets = [], []
    for part, files in (("small", 20), ("large", 2000)):
        if part not in parts:
            continue
        branch = _branch(folder, files, seed)
        command = (WAYPOST, "impact", project.name, f"HEAD...{branch}", "--json", "--data", data)
        costs = sorted(run(command) for _ in range(3 if part == "small" else 1))
        cost = costs[len(costs) // 2]
        rows.append((f"{files:,} files", cost.seconds, cost.memory >> 20))
        if part == "large":
            targets.append(Target("2,000 files: MB", cost.memory >> 20, _MOST_MEMORY_MB, True))
            continue
        print(json.loads(subprocess.check_output(command))["summary"])
        if "pyright" in parts:
            rows.append(("pyright", seconds := _pyright_seconds(folder, branch), None))
            targets.append(Target("20 files: times faster", seconds / cost.seconds, 20))
    print_table(f"Changes to {project.name}, as a command", ("", "Seconds", "Peak MB"), rows)
    return targets


def _branch(folder: Path, files: int, seed: int) -> str:
    """Each file gets one edit. One in five breaks a definition, and the rest change a body."""
    name, chance = f"impact-{files}-{seed}", random.Random(seed)
    if git(folder, "branch", "--list", name):
        return name
    paths = git(folder, "ls-files", "*.py").splitlines()
    chance.shuffle(paths)
    paths.sort(key=lambda path: path.startswith("tests/"))  # these only when the rest run out
    git(folder, "switch", "--quiet", "--create", name)
    chosen = (path for path in paths if _has_code(folder / path, functions=files < 100))
    for number, path in enumerate(islice(chosen, files)):
        kind = "" if number % 5 else chance.choice(KINDS)
        if not (kind and mutate(folder, sample(folder, [path], kind, 1, chance), kind, chance)):
            _edit_body(folder / path, chance)
    git(folder, "commit", "--quiet", "--all", "--message", name)
    git(folder, "switch", "--quiet", "-")
    return name


def _has_code(file: Path, *, functions: bool) -> bool:
    try:
        return bool(ast.parse(text := file.read_bytes()).body) and (
            b"def " in text or not functions
        )
    except SyntaxError:
        return False


def _edit_body(file: Path, chance: random.Random) -> None:
    lines, module = file.read_text().split("\n"), ast.parse(file.read_bytes())
    ends = [each.body[-1] for each in ast.walk(module) if isinstance(each, Function)]
    last = chance.choice(ends or module.body[-1:])
    lines.insert(last.end_lineno or 0, f"{' ' * last.col_offset}print(len(__name__))")
    file.write_text("\n".join(lines))


def _pyright_seconds(folder: Path, branch: str) -> float:
    git(folder, "switch", "--quiet", branch)
    checker.configure(folder, ["."], [])
    try:
        return once_ms(lambda: checker.errors(folder)) / 1000
    finally:
        (folder / "pyrightconfig.json").unlink()
        git(folder, "switch", "--quiet", "-")
