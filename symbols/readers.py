"""What the imports of a file say about the names in it."""

import posixpath
import re
from functools import cached_property

from symbols.packages import wanted
from symbols.project import Project
from symbols.syntax import grammar_for
from symbols.syntax.linking import Linker, Source, Use
from symbols.syntax.model import IMPORT, MEMBER, Import

WORDS = re.compile(r"\w+")

Passing = tuple[Project, str, Import]
"""An import by which a file passes a name on."""


class Reader:
    """A file whose names are being linked."""

    def __init__(self, project: Project, path: str, package: str, imports: tuple[Import, ...]):
        self.project, self.path, self.imports, self.package = project, path, imports, package
        self.grammar = grammar_for(path) or ""
        self.linker = Linker(Source(path, package, imports))

    @cached_property
    def wanted(self) -> list[int]:
        return sorted(wanted(self.grammar, self.imports))

    @cached_property
    def hints(self) -> frozenset[str]:
        imported = (word for i in self.imports for word in WORDS.findall(f"{i.module} {i.name}"))
        folder = posixpath.dirname(self.path)
        return frozenset((self.path, f"{folder}/", self.package, *imported))

    def module(self, use: Use) -> str | None:
        """The path of the Python module that a name stands for, if it does."""
        if self.grammar != "python":
            return None
        written = f"{use.receiver}.{use.name}" if use.flags & MEMBER else use.name
        root, dot, rest = written.partition(".")
        if not use.flags & IMPORT and root not in self._imported:
            return None
        modules: set[str] = set()
        for item in self.imports:
            between = "" if item.module.endswith(".") else "."
            whole = f"{item.module}{between}{item.name}" if item.name else item.module
            if use.flags & IMPORT:
                ends = (part.end() for part in WORDS.finditer(whole) if part[0] == use.name)
                modules.update([whole] if item.local == use.name else (whole[:e] for e in ends))
            elif item.local == root:
                modules.add(whole + dot + rest)
            elif item.local.startswith(f"{root}."):
                modules.add(written)
        paths = {self.project.layout.python_module(self.path, module) for module in modules}
        return paths.pop() if len(paths) == 1 else None

    def relayed(self, use: Use) -> tuple[Passing, ...]:
        """The imports by which the Python module that a name is taken from got it in its turn."""
        if self.grammar != "python":
            return ()
        project = self.project
        if use.flags & MEMBER:
            outer, _, last = use.receiver.rpartition(".")
            sources = [(self.module(Use(last, MEMBER if outer else 0, outer)), use.name)]
        else:
            sources = [
                (project.layout.python_module(self.path, item.module), item.name)
                for item in self.imports
                if use.name == item.local or (use.flags & IMPORT and use.name == item.name)
            ]
        return tuple(
            (project, path, item)
            for path, name in sources
            if path and name and (project.source(path) is not None or path in project.edits.scopes)
            for item in project.scope(path).imports
            if item.local == item.name == name and not item.enclosed
        )

    @cached_property
    def _imported(self) -> set[str]:
        return {item.local.partition(".")[0] for item in self.imports}

    @cached_property
    def renamed(self) -> dict[str, str]:
        return {item.local: item.name for item in self.imports if item.local != item.name}
