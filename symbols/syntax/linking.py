"""Name-based linking: which of the definitions that share a name can a use mean?

`Linker.closeness` judges one pair and `Linker.best` keeps the nearest. Going to a definition and
finding references both go through `best`, so the two always agree.
"""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from symbols.syntax.model import (
    CALL,
    IMPORT,
    IN_CLASS_BODY,
    LABEL,
    LOCAL,
    LOCAL_RECEIVER,
    MACRO,
    MEMBER,
    PATH,
    TAG,
    TYPE,
    TYPED_RECEIVER,
    Kind,
    Reach,
)
from symbols.syntax.sites import Candidate, Closeness, Source, Use, is_prefix, is_suffix
from symbols.syntax.viewpoint import DECLARED_PACKAGES, Viewpoint, dialect_of

__all__ = ["Candidate", "Closeness", "Linker", "Source", "Use"]

Score = tuple[Closeness, int]

_NO = Closeness.IMPOSSIBLE
_MEMBERS = frozenset({Kind.METHOD, Kind.CONSTRUCTOR, Kind.PROPERTY, Kind.FIELD})
_TYPES = frozenset({Kind.CLASS, Kind.INTERFACE, Kind.STRUCT, Kind.ENUM, Kind.TYPE})
# What other files can use of a C source file. An opaque struct counts, as headers only name it.
_C_LINKAGE = frozenset({Kind.FUNCTION, Kind.METHOD, Kind.VARIABLE, Kind.STRUCT, Kind.CLASS})
_C_SOURCES = (".c", ".cc", ".cpp", ".cxx")
_RUBY_TEST = re.compile(r"(^|/)(spec|test)/")
_SELF = frozenset({"self", "cls", "this", "Self", "static"})
_SUPER = frozenset({"super", "base", "parent"})


class Linker:
    """Links the uses in one file."""

    def __init__(self, source: Source) -> None:
        self._view = Viewpoint(source)
        self._family = self._view.family

    def sought_name(self, use: Use) -> str:
        """The name that the definition goes by: `b` for a `c` that was imported as `b as c`."""
        if not use.flags & MEMBER:
            for item in self._view.imports.get(use.name, ()):
                if item.name not in ("", "default"):
                    return item.name
        return use.name

    def best(self, use: Use, candidates: Sequence[Candidate]) -> tuple[Closeness, list[int]]:
        """The nearest candidates, as indices, with definitions before declarations."""
        scores = [self._score(use, candidate) for candidate in candidates]
        top = max(scores, default=(_NO, 0))
        if not top[0]:
            return _NO, []
        chosen = [index for index, score in enumerate(scores) if score == top]
        if self._family == "c":
            chosen += _counterparts(chosen, scores, candidates)
        return top[0], sorted(chosen, key=lambda index: candidates[index].is_declaration)

    def closeness(self, use: Use, candidate: Candidate) -> Closeness:
        if use.flags & (LOCAL | LABEL) or not self._is_eligible(use, candidate):
            return _NO
        if use.flags & IMPORT:
            return self._in_import(use, candidate)
        if candidate.reach is Reach.BLOCK:
            is_visible = not candidate.qualifier or is_prefix(candidate.qualifier, use.enclosing)
            is_named = not use.flags & MEMBER and candidate.name == use.name
            return Closeness.BLOCK if is_visible and is_named else _NO
        return self._member(use, candidate) if use.flags & MEMBER else self._bare(use, candidate)

    def _score(self, use: Use, candidate: Candidate) -> Score:
        """Closeness, then what settles a tie: the inner scope, this repository, the right kind."""
        closeness = self.closeness(use, candidate)
        if closeness <= Closeness.GUESS:
            is_data = candidate.kind is Kind.FIELD or candidate.kind is Kind.PROPERTY
            return closeness, not (use.flags & CALL and is_data)
        depth = candidate.qualified_name.count(".") if closeness >= Closeness.CLASS else 0
        # C keeps `struct stat`, `stat()` and a typedef apart; Rust and Java, a field and a method.
        if self._family == "c" and use.flags & TYPE and candidate.kind in _TYPES:
            fits = 1 + ((candidate.kind is Kind.TYPE) != bool(use.flags & TAG))
        elif self._family == "c":
            fits = (candidate.kind in _TYPES) == bool(use.flags & TYPE)
        else:
            is_apart = self._family in ("rust", "jvm", "php")
            fits = not is_apart or (candidate.kind is Kind.FIELD) != bool(use.flags & CALL)
        return closeness, 6 * depth + 3 * candidate.same_repository + fits

    def _is_eligible(self, use: Use, candidate: Candidate) -> bool:
        view, kind = self._view, candidate.kind
        if not self._family or dialect_of(candidate.path).family != self._family:
            return False
        # These bear the name of a type, and the type is the link's target.
        if kind is Kind.IMPLEMENTATION or (
            kind is Kind.CONSTRUCTOR and not view.dialect.constructor
        ):
            return False
        if self._family == "c":
            return self._is_eligible_in_c(use, candidate)
        if use.flags & TYPE and (kind in _MEMBERS or kind is Kind.FUNCTION):
            return False
        if use.flags & CALL and kind is Kind.MODULE:
            return False
        is_rust_use = self._family == "rust" and not use.flags & IMPORT
        if is_rust_use and bool(use.flags & MACRO) != (kind is Kind.MACRO):
            return False
        if self._family == "ruby" and _is_ruby_test(candidate.path) > _is_ruby_test(
            view.source.path
        ):
            return False
        if candidate.reach is not Reach.ANYWHERE:
            return view.is_here(candidate)
        return (
            self._family != "go" or candidate.name[:1].isupper() or view.shares_package(candidate)
        )

    def _is_eligible_in_c(self, use: Use, candidate: Candidate) -> bool:
        view, kind = self._view, candidate.kind
        if use.flags & TYPE and kind not in _TYPES and kind is not Kind.MACRO:
            return False
        if use.flags & CALL and kind in _TYPES and view.is_plain_c:
            return False
        if view.is_here(candidate) or candidate.reach is Reach.BLOCK:
            return view.is_here(candidate)
        if (
            kind in _C_LINKAGE
            and candidate.reach is Reach.ANYWHERE
            and not candidate.is_declaration
        ):
            return True
        # What a header defines, even as `static`, belongs to every file that includes it.
        is_header = not candidate.path.endswith(_C_SOURCES)
        return is_header or view.nearest_import(candidate) >= Closeness.PACKAGE

    def _in_import(self, use: Use, candidate: Candidate) -> Closeness:
        view, found = self._view, _NO
        is_on_the_way = candidate.kind in _TYPES or candidate.kind is Kind.MODULE
        for item in view.source.imports:
            original = item.local if item.name in ("", "default") else item.name
            if use.name in (item.name, item.local) and original == candidate.name:
                found = max(found, view.imported_as(item, candidate))
            elif is_on_the_way and self._family in ("rust", *DECLARED_PACKAGES):
                # The `B` of `import static a.B.c`.
                before, there, _ = f"{item.module}.".partition(f".{use.name}.")
                found = max(found, view.through(before, [], candidate) if there else _NO)
        return found

    def _bare(self, use: Use, candidate: Candidate) -> Closeness:
        view, qualifier = self._view, candidate.qualifier
        imports = view.imports.get(use.name, ())
        imported = max((view.imported_as(item, candidate) for item in imports), default=_NO)
        if candidate.name != use.name and imports:
            return imported
        if self._family == "python" and qualifier:
            # Only statements directly in a class see its names, and none sees the one it binds.
            is_visible = use.flags & IN_CLASS_BODY and is_prefix(qualifier, use.enclosing)
            is_bound_here = (
                candidate.kind is Kind.FIELD and use.enclosing == candidate.qualified_name
            )
            return (
                Closeness.CLASS
                if is_visible and view.is_here(candidate) and not is_bound_here
                else _NO
            )
        is_member = candidate.kind is Kind.METHOD or (qualifier and candidate.kind in _MEMBERS)
        if is_member and not self._has_implicit_this(use):
            return _NO
        if qualifier and (found := self._in_enclosing_type(use, candidate)):
            return found
        if self._family == "c":
            return view.guess(candidate) if is_member else self._bare_in_c(use, candidate)
        if self._family == "ruby" and is_member and not qualifier and _is_ruby_test(candidate.path):
            return view.guess(candidate)  # most are inside a `describe` block, and last no further
        if view.is_here(candidate) and not qualifier:
            # With an import of the same name, this is the fallback for when that fails.
            return Closeness.IMPORTED if imports else Closeness.FILE
        if imports:
            return imported
        if found := view.ambient(use.name, candidate):
            return found
        # It may be inherited from further up than we can see, or belong to a block's receiver.
        may_inherit = use.supertypes or view.source.path.endswith((".rb", ".kt"))
        is_possible = qualifier and may_inherit and view.dialect.implicit_this
        return view.guess(candidate) if is_possible and use.name not in view.builtins else _NO

    def _has_implicit_this(self, use: Use) -> bool:
        if self._family == "c":
            return not self._view.is_plain_c and "." in use.enclosing
        return self._view.dialect.implicit_this

    def _bare_in_c(self, use: Use, candidate: Candidate) -> Closeness:
        view, qualifier = self._view, candidate.qualifier
        if candidate.kind is Kind.ENUM_MEMBER:
            qualifier = qualifier.rpartition(".")[0]
        # Only C++ has scopes for these: C's enums and structs are global even inside a struct.
        is_global = (
            not qualifier
            or candidate.kind is Kind.MACRO
            or view.is_plain_c
            or is_prefix(qualifier, use.enclosing)
            or any(is_suffix(star.module, qualifier) for star in view.stars if star.name)
            or any(item.module == qualifier for item in view.imports.get(use.name, ()))
        )
        return view.unscoped(candidate) if is_global else view.guess(candidate)

    def _in_enclosing_type(self, use: Use, candidate: Candidate) -> Closeness:
        view = self._view
        if is_prefix(candidate.qualifier, use.enclosing):
            if view.is_here(candidate):
                return Closeness.CLASS
            # Only some languages let another file add to a type or a namespace.
            if view.has_one_scope and candidate.same_repository:
                is_member = candidate.kind in _MEMBERS
                return Closeness.INHERITED if is_member else view.unscoped(candidate)
            if self._family in ("c_sharp", "rust") and view.shares_package(candidate):
                return Closeness.INHERITED
        return self._inherited(use, candidate)

    def _inherited(self, use: Use, candidate: Candidate) -> Closeness:
        if self._family == "rust" and candidate.qualifier.rpartition(".")[2][:1].islower():
            return _NO  # in a module, not in a trait
        found = (self._on_type(base, use, candidate) for base in use.supertypes)
        return Closeness.INHERITED if max(found, default=_NO) > Closeness.GUESS else _NO

    def _member(self, use: Use, candidate: Candidate) -> Closeness:
        view, receiver, flags = self._view, use.receiver, use.flags
        is_typed = flags & TYPED_RECEIVER
        is_rust_module = self._family == "rust" and flags & PATH and receiver != "Self"
        if receiver in _SELF and not is_typed and not is_rust_module and candidate.qualifier:
            return self._in_enclosing_type(use, candidate) or view.guess(candidate)
        if receiver in _SUPER and not flags & LOCAL_RECEIVER and not is_rust_module:
            is_own = view.is_here(candidate) and is_prefix(candidate.qualifier, use.enclosing)
            if is_own or not candidate.qualifier:
                return _NO
            return self._inherited(use, candidate) or view.guess(candidate)

        # The receiver names a module or a type, unless it is a local of unknown type.
        is_named = receiver and (candidate.qualifier if is_typed else not flags & LOCAL_RECEIVER)
        if is_named and (found := self._on_type(receiver, use, candidate)):
            return found
        is_imported_extension = use.name in view.imports and candidate.path.endswith(".kt")
        if not candidate.qualifier or (is_imported_extension and self._bare(use, candidate)):
            return self._extension(use, candidate)
        if candidate.kind is Kind.FUNCTION and not flags & PATH and self._family != "ruby":
            return _NO  # in a namespace, which no value leads to
        return self._on_unknown_type(use, candidate) if is_named else view.guess(candidate)

    def _on_type(self, receiver: str, use: Use, candidate: Candidate) -> Closeness:
        """Whether the candidate is directly inside the type or module of that name."""
        view, qualifier = self._view, candidate.qualifier
        root, *rest = receiver.split(".")
        if root in view.imports:
            if view.is_here(candidate) and self._family != "rust":
                return _NO
            return max(view.below(item, rest, candidate) for item in view.imports[root])
        if qualifier and is_suffix(receiver, qualifier):
            if view.has_one_scope:
                return view.unscoped(candidate)
            if view.is_here(candidate):
                return Closeness.FILE
            # The type must itself be visible under that name.
            name = qualifier.removesuffix(receiver) + root
            owner = replace(candidate, qualified_name=name, kind=Kind.CLASS)
            return self._bare(Use(root, enclosing=use.enclosing), owner)
        if self._family == "rust" and use.flags & PATH:
            if not rest and root in ("self", "super") and view.is_here(candidate):
                return Closeness.FILE if not qualifier else _NO
            return view.through(receiver, [], candidate)
        if self._family in DECLARED_PACKAGES:
            relative = f"{view.source.package}.{receiver}"
            return view.through(receiver, [], candidate) or view.through(relative, [], candidate)
        return _NO

    def _on_unknown_type(self, use: Use, candidate: Candidate) -> Closeness:
        """The receiver has a name, and it is not the candidate's type: an object, or a subclass."""
        view, flags = self._view, use.flags
        root = use.receiver.partition(".")[0]
        # Rust's types inherit nothing, though `T::new` may come from any trait.
        if root in view.builtins or (flags & PATH and self._family == "rust" and len(root) > 1):
            return _NO
        if root in view.imports:
            is_module = flags & TYPE or (self._family == "go" and root == use.receiver)
            is_near = any(view.is_in_project(item, candidate) for item in view.imports[root])
            return view.guess(candidate) if is_near and not is_module else _NO
        # In C only a typedef or an anonymous member can lie between the two.
        if flags & TYPED_RECEIVER and view.is_plain_c:
            is_inner = is_prefix(root, candidate.qualifier)
            return (
                Closeness.GUESS if is_inner else min(view.guess(candidate), Closeness.FAINT_GUESS)
            )
        return view.guess(candidate)

    def _extension(self, use: Use, candidate: Candidate) -> Closeness:
        """A top-level definition reached as a member: a Kotlin extension, a C macro, `::name`."""
        view = self._view
        if self._family == "c" and use.flags & PATH and not use.receiver:
            return view.unscoped(candidate)
        if self._family == "c" and candidate.kind is Kind.MACRO:
            return min(view.unscoped(candidate), Closeness.FAINT_GUESS)
        if candidate.path.endswith(".kt") and candidate.kind not in _TYPES:
            return min(self._bare(use, candidate), Closeness.GUESS)
        is_unowned = (
            candidate.kind in _MEMBERS and use.receiver.partition(".")[0] not in view.builtins
        )
        return view.guess(candidate) if is_unowned else _NO


def _is_ruby_test(path: str) -> bool:
    """All of Ruby shares one scope, but a library is not run with its tests loaded."""
    return bool(_RUBY_TEST.search(f"/{path}".partition("/lib/")[0] + "/"))


def _counterparts(
    chosen: list[int], scores: list[Score], candidates: Sequence[Candidate]
) -> list[int]:
    """In C a prototype and its body are one thing, though only one of them may be in sight."""
    forms = {candidates[index].is_declaration for index in chosen}

    def identity(candidate: Candidate) -> tuple[str, Kind, bool, str]:
        home = candidate.path if candidate.reach is not Reach.ANYWHERE else ""
        return candidate.qualified_name, candidate.kind, candidate.same_repository, home

    identities = {identity(candidates[index]) for index in chosen}
    others = [
        index
        for index, other in enumerate(candidates)
        if scores[index][0] and other.is_declaration not in forms and identity(other) in identities
    ]
    nearest = max((scores[index] for index in others), default=None)
    return [index for index in others if scores[index] == nearest]
