"""Names, versions and source folders from build manifests, which are read and never run.

Each reader returns None if its folder is not the root of a project. A manifest that does not parse
says nothing, so its files join the project around it.
"""

import ast
import configparser
import json
import re
import tomllib
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from scip.indexers.project import Requirements
from scip.requirements import python_requirement


class Manifest(NamedTuple):
    name: str = ""
    version: str = ""
    source_roots: tuple[str, ...] = ()
    requirements: Requirements = ()


Sibling = Callable[[str], str | None]
"""The text of a file in the manifest's folder, by name, if there is one."""

_UNPARSABLE = (ValueError, SyntaxError, RecursionError, MemoryError, configparser.Error)
_ARCHIVED_VERSION = re.compile(r"^Version: (.*)", re.MULTILINE)
_GO_MODULE = re.compile(r'^[ \t]*module\s+"?([^\s"]+)', re.MULTILINE)


def python_manifest(sibling: Sibling) -> Manifest | None:
    found = [
        manifest
        for manifest in (
            _pyproject(_parsed(tomllib.loads, sibling("pyproject.toml"))),
            _parsed(_setup_cfg, sibling("setup.cfg")),
            _parsed(_setup_py, sibling("setup.py")),
        )
        if manifest is not None
    ]
    if not found:
        return None
    # A source archive states the version that its build worked out.
    archived = _ARCHIVED_VERSION.findall(sibling("PKG-INFO") or "")[:1]
    return Manifest(
        _word(*(manifest.name for manifest in found)),
        _word(*(manifest.version for manifest in found), *archived),
        tuple(root for manifest in found for root in manifest.source_roots),
        tuple(each for manifest in found for each in manifest.requirements)
        or _required(sibling("requirements.txt")),
    )


def npm_manifest(sibling: Sibling) -> Manifest | None:
    # Without a name, a package.json only sets the module type of a folder.
    package = _parsed(json.loads, sibling("package.json"))
    name = _word(_at(package, "name"))
    required = _ranges(
        *(_at(package, key) for key in ("dependencies", "peerDependencies", "devDependencies"))
    )
    return Manifest(name, _word(_at(package, "version")), (), required) if name else None


def go_manifest(sibling: Sibling) -> Manifest | None:
    module = _GO_MODULE.search(sibling("go.mod") or "")
    return Manifest(module[1]) if module else None


def cargo_manifest(sibling: Sibling) -> Manifest | None:
    cargo = _parsed(tomllib.loads, sibling("Cargo.toml"))
    if _at(cargo, "package") is None and _at(cargo, "workspace") is None:
        return None
    return Manifest(
        _word(_at(cargo, "package.name")),
        _word(_at(cargo, "package.version"), _at(cargo, "workspace.package.version")),
        requirements=(
            *_crates(_at(cargo, "dependencies")),
            *_replaced(_at(cargo, "patch.crates-io")),
        ),
    )


def _crates(table: Any) -> Iterator[tuple[str, str]]:
    """In npm's spelling, where a bare version is exact. To Cargo it means `^`."""
    for name, entry in table.items() if isinstance(table, dict) else ():
        wanted = _at(entry, "version") if isinstance(entry, dict) else entry
        if isinstance(wanted, str) and not (_at(entry, "path") or _at(entry, "git")):
            parts = ("".join(part.split()) for part in wanted.split(","))
            spelled = ("^" * (part[:1].isdigit() and "*" not in part) + part for part in parts)
            yield _word(_at(entry, "package"), name), " ".join(spelled)


def is_cargo_workspace(sibling: Sibling) -> bool:
    return _at(_parsed(tomllib.loads, sibling("Cargo.toml")), "workspace") is not None


def _pyproject(document: Any) -> Manifest | None:
    if all(_at(document, key) is None for key in ("project", "tool.poetry", "build-system")):
        return None
    tool = _at(document, "tool")
    wheel = _at(tool, "hatch.build.targets.wheel")
    roots = _strings(
        _at(tool, "setuptools.packages.find.where"),
        _at(tool, "setuptools.package-dir."),
        [_at(package, "from") for package in _list(_at(tool, "poetry.packages"))],
        [package.rstrip("/").rpartition("/")[0] for package in _strings(_at(wheel, "packages"))],
        _at(wheel, "sources"),
        _at(tool, "pdm.build.package-dir"),
        _at(tool, "maturin.python-source"),
        _at(tool, "uv.build-backend.module-root"),
    )
    return Manifest(
        _word(_at(document, "project.name"), _at(tool, "poetry.name")),
        _word(_at(document, "project.version"), _at(tool, "poetry.version")),
        roots,
        _required(_at(document, "project.dependencies"))
        + _ranges(_at(tool, "poetry.dependencies"))
        + _replaced(_at(tool, "uv.sources")),
    )


def _setup_cfg(text: str) -> Manifest | None:
    config = configparser.ConfigParser(interpolation=None, strict=False)
    config.read_string(text)
    name = config.get("metadata", "name", fallback="")
    package_dir = config.get("options", "package_dir", fallback="")
    roots = (
        *re.findall(r"^\s*=\s*(\S+)", package_dir, re.MULTILINE),
        *config.get("options.packages.find", "where", fallback="").split(),
    )
    version = config.get("metadata", "version", fallback="")
    required = _required(config.get("options", "install_requires", fallback=""))
    return Manifest(name, version, roots, required) if name else None


def _setup_py(text: str) -> Manifest | None:
    if "setuptools" not in text and "distutils" not in text:
        return None
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(text)
    constants = {
        target.id: statement.value
        for statement in module.body
        if isinstance(statement, ast.Assign)
        for target in statement.targets
        if isinstance(target, ast.Name)
    }

    def literal(node: ast.expr) -> Any:
        try:
            return ast.literal_eval(
                constants.get(node.id, node) if type(node) is ast.Name else node
            )
        except (TypeError, ValueError):
            return None

    for call in ast.walk(module):
        match call:
            case ast.Call(ast.Name("setup") | ast.Attribute(attr="setup"), _, keywords):
                given = {keyword.arg: literal(keyword.value) for keyword in keywords}
                roots = _strings(_at(given, "package_dir."))
                name, version = _word(given.get("name")), _word(given.get("version"))
                return Manifest(name, version, roots, _required(given.get("install_requires")))
    return None


def _required(listed: Any) -> Requirements:
    lines = (line for text in _strings(listed) for line in text.splitlines())
    return tuple(filter(None, map(python_requirement, lines)))


def _ranges(*tables: Any) -> Requirements:
    pairs = (pair for table in tables if isinstance(table, dict) for pair in table.items())
    return tuple((name, wanted) for name, wanted in pairs if isinstance(wanted, str))


def _replaced(table: Any) -> Requirements:
    """Packages that are taken from a path or a repository, whatever version that holds."""
    return tuple((name, "*") for name in table) if isinstance(table, dict) else ()


def _parsed(parse: Callable[[str], Any], text: str | None) -> Any:
    try:
        return None if text is None else parse(text)
    except _UNPARSABLE:
        return None


def _at(document: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _strings(*values: Any) -> tuple[str, ...]:
    return tuple(item for value in values for item in _list(value) if isinstance(item, str))


def _word(*values: Any) -> str:
    """The first value that can stand as a name or version in a symbol and on a command line."""
    words = (value for value in values if isinstance(value, str))
    return next((word for word in words if re.fullmatch(r"[\w@][\w@/.+!~-]{0,250}", word)), "")
