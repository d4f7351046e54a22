"""What parsing a file yields. Lines and columns count from 1, in characters; ends are exclusive."""

from __future__ import annotations

from enum import IntEnum, StrEnum
from typing import TYPE_CHECKING, Final

from msgspec import Struct

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Raised whenever the same text would parse differently, so that stored results can be redone.
EXTRACTOR_VERSION: Final = 2

# Bits of `References.flags`.
CALL: Final = 1  # called, or instantiated
MEMBER: Final = 2  # reached through something else: `a.name`, `a->name`, `A::name`
IMPORT: Final = 4  # part of an import statement
LOCAL: Final = 8  # a local or parameter; `binding` says which, and it never links further
TYPE: Final = 16  # stands where only a type can
SUPERTYPE: Final = 32  # names a base, interface or trait of the enclosing definition
LABEL: Final = 64  # a keyword argument or a jump label, which name no definition
LOCAL_RECEIVER: Final = 128  # the receiver starts with a local, so it is no module or class
TYPED_RECEIVER: Final = 256  # `receiver` holds the declared type of that local, not its name
PATH: Final = 512  # a member reached with `::`, so through a type or namespace and not a value
IN_CLASS_BODY: Final = 1024  # directly in a class, outside its methods
MACRO: Final = 2048  # written as only a macro can be: Rust's `name!`
TAG: Final = 4096  # follows C's `struct`, `union` or `enum`


class NotAnalysed(Exception):
    """The file is past a limit of size, nesting or parsing time. The message says which."""


class Kind(StrEnum):
    MODULE = "module"  # also a namespace
    CLASS = "class"
    INTERFACE = "interface"  # also a trait
    STRUCT = "struct"  # also a union
    ENUM = "enum"
    ENUM_MEMBER = "enum_member"
    TYPE = "type"  # an alias or typedef
    IMPLEMENTATION = "implementation"  # a Rust `impl` block: in outlines, never a link's target
    FUNCTION = "function"
    METHOD = "method"
    CONSTRUCTOR = "constructor"
    PROPERTY = "property"
    FIELD = "field"
    VARIABLE = "variable"
    CONSTANT = "constant"
    MACRO = "macro"


class Reach(IntEnum):
    """From how far away a definition can be named."""

    BLOCK = 0  # declared inside a function
    FILE = 1  # a C `static`, a `private` member
    ANYWHERE = 2


class Definition(Struct, frozen=True, gc=False):
    name: str
    qualified_name: str  # within the file, joined by "." in every language
    kind: Kind
    line: int
    column: int
    end_column: int
    extent: tuple[int, int, int, int]  # line, column, end line, end column; with decorators
    parent: int  # index of an earlier or later entry of `ParsedFile.definitions`, or -1
    signature: str
    documentation: str
    supertypes: tuple[str, ...]  # as written, without type arguments: "models.Model"
    is_declaration: bool  # a prototype, an overload's signature, an `extern`
    reach: Reach


class Import(Struct, frozen=True, gc=False, omit_defaults=True):
    """One name that a file brings in.

    | Source                        | local | module  | name      |
    |-------------------------------|-------|---------|-----------|
    | `from ..a import b as c`      | `c`   | `..a`   | `b`       |
    | `import a.b`                  | `a.b` | `a.b`   |           |
    | `import * as c from "./a"`    | `c`   | `./a`   |           |
    | `import c from "./a"`         | `c`   | `./a`   | `default` |
    | `use a::b::C`, `import a.b.C` | `C`   | `a.b`   | `C`       |
    | `from a import *`             | `*`   | `a`     |           |
    | `#include <a/b.h>`            | `*`   | `a/b.h` |           |
    """

    local: str
    module: str
    name: str = ""
    enclosed: bool = False
    """Made only inside functions or classes, so that no other file can take the name from here."""


class References(Struct, frozen=True, eq=False):
    """Every identifier that is not a definition's name, as parallel columns in source order."""

    names: list[str]  # the distinct strings that `name` and `receiver` index
    name: NDArray[np.int32]
    line: NDArray[np.int32]
    column: NDArray[np.int32]
    end_column: NDArray[np.int32]
    flags: NDArray[np.uint16]
    receiver: NDArray[np.int32]  # a plain or dotted name ("self", "os.path"), or -1
    enclosing: NDArray[np.int32]  # index into `ParsedFile.definitions`, or -1
    binding: NDArray[np.int32]  # for a local, the row that binds it (maybe itself); else -1

    def __len__(self) -> int:
        return len(self.name)


class ParsedFile(Struct, frozen=True, eq=False):
    package: str  # as declared in Go, Java, Kotlin, C# and PHP, joined by "."; else ""
    imports: list[Import]
    definitions: list[Definition]  # in the order of their names
    references: References
    has_errors: bool  # some text did not parse, so definitions may be missing
    exports: tuple[Import, ...] = ()  # `export { name as local }`, which binds nothing here
