"""Breaks sampled Python definitions. No line moves, so places compare before and after."""

import ast
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef
KINDS = ("signature", "member", "top")  # the last two are renamed or removed


class Subject(NamedTuple):
    path: str
    name: str
    nodes: list[ast.stmt]  # overloads and accessors
    is_member: bool


class Mutation(NamedTuple):
    path: str
    word: str  # what one would grep for
    how: str
    own_lines: list[int]  # errors here are the mutation's, and no site's


def subjects(folder: Path, paths: Sequence[str]) -> Iterator[Subject]:
    """Functions, classes and variables of modules, and methods and properties of classes."""
    for path in paths:
        module = ast.parse((folder / path).read_bytes())
        for scope in (module, *(each for each in module.body if isinstance(each, ast.ClassDef))):
            named: dict[str, list[ast.stmt]] = defaultdict(list)
            for node in scope.body:
                if isinstance(node, Function | ast.ClassDef):
                    named[node.name].append(node)
                elif scope is module and isinstance(node, ast.Assign | ast.AnnAssign):
                    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                    if isinstance(target, ast.Name):
                        named[target.id].append(node)
            yield from (Subject(path, *each, scope is not module) for each in named.items())


def sample(
    folder: Path, paths: Sequence[str], kind: str, count: int, chance: random.Random
) -> list[Subject]:
    pool = [each for each in subjects(folder, paths) if _suits(each, kind)]
    return chance.sample(pool, min(count, len(pool)))


def apart(members: Sequence[Subject], files: Iterable[Path]) -> list[list[Subject]]:
    """In groups, so that no function uses two names of one group.

    What a missing member returns has no type, so pyright checks nothing that is done with it: once
    `bind` is gone, `adapter = urls.bind()` hides that `adapter.match()` is broken too.
    """
    users = defaultdict(set)
    for file in files:
        for top in ast.parse(file.read_bytes()).body:
            for unit in top.body if isinstance(top, ast.ClassDef) else [top]:
                for node in ast.walk(unit):
                    if isinstance(node, ast.Attribute):
                        users[node.attr].add((file, unit.lineno))
    groups: list[list[Subject]] = []
    for member in sorted(members, key=lambda each: -len(users[each.name])):
        mine = users[member.name]
        free = (group for group in groups if all(mine.isdisjoint(users[e.name]) for e in group))
        if (group := next(free, None)) is None:
            groups.append(group := [])
        group.append(member)
    return groups


def mutate(
    folder: Path, chosen: Sequence[Subject], kind: str, chance: random.Random
) -> list[Mutation]:
    texts: dict[str, list[str]] = {}
    made = []
    for subject in chosen:
        lines = texts.setdefault(subject.path, (folder / subject.path).read_text().split("\n"))
        ways = (_resign,) if kind == "signature" else (_rename, _remove)
        made.append(chance.choice(ways)(subject, lines, chance))
    for path, lines in texts.items():
        (folder / path).write_text("\n".join(lines))
    return made


def _suits(subject: Subject, kind: str) -> bool:
    """Python calls special methods without naming them, so grep would have no chance."""
    if subject.name.startswith("__") and (kind, subject.name) != ("signature", "__init__"):
        return False
    if kind != "signature":
        return subject.is_member == (kind == "member")
    node = subject.nodes[0]
    if len(subject.nodes) > 1 or not isinstance(node, Function):
        return False
    is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
    return not is_property and len(node.args.args) > subject.is_member


def _first_line(node: ast.stmt) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def _extent(node: ast.stmt) -> range:
    return range(_first_line(node), (node.end_lineno or 0) + 1)


def _rename(subject: Subject, lines: list[str], _: random.Random) -> Mutation:
    name, own = subject.name, []
    for node in subject.nodes:
        keyword = (
            "def " if isinstance(node, Function) else "class " * isinstance(node, ast.ClassDef)
        )
        for number in range(_first_line(node), node.lineno + 1):
            before = keyword if number == node.lineno else "@"
            lines[number - 1] = lines[number - 1].replace(before + name, f"{before}{name}_v2", 1)
            own.append(number)
    return Mutation(subject.path, name, "rename", own)


def _remove(subject: Subject, lines: list[str], _: random.Random) -> Mutation:
    for node in subject.nodes:
        for number in _extent(node):
            lines[number - 1] = ""
        lines[node.lineno - 1] = " " * node.col_offset + "pass"
    return Mutation(subject.path, subject.name, "remove", [])


def _resign(subject: Subject, lines: list[str], chance: random.Random) -> Mutation:
    """Rewrites the header on its first line."""
    node = subject.nodes[0]
    assert isinstance(node, Function)
    given, how = node.args, chance.choice(("add parameter", "drop parameter", "rename parameter"))
    if how == "add parameter":
        given.kwonlyargs.append(ast.arg("required_v2"))
        given.kw_defaults.append(None)
    elif how == "drop parameter":
        del given.args[-1], given.defaults[-1:]
    else:
        given.args[-1].arg += "_v2"
    returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    keyword = "async def" if isinstance(node, ast.AsyncFunctionDef) else "def"
    body = node.body[0]
    header = f"{' ' * node.col_offset}{keyword} {node.name}({ast.unparse(given)}){returns}:"
    last = _first_line(body) - 1
    if lines[last][: body.col_offset].strip():  # the body is on the header's line
        header, last = f"{header} ...", last + 1
    lines[node.lineno - 1 : last] = [header] + [""] * (last - node.lineno)
    word = _class_around(lines, node.lineno) if node.name == "__init__" else node.name
    return Mutation(subject.path, word, how, list(_extent(node)))


def _class_around(lines: list[str], number: int) -> str:
    header = next(line for line in reversed(lines[:number]) if line.startswith("class "))
    return header.removeprefix("class ").replace("(", ":").partition(":")[0]
