"""One extractor for every language, driven by the capture names in `queries/*.scm`.

Identifiers
    @name                 every identifier; @name.type where only a type can stand
    @call @member @path @label @type @macro @tag
                          set the flag of that name on an identifier
    @receiver             what stands before the next @member or @path
    @key                  a member of the @literal.type of the innermost @literal around it
    @value                a @name.type that is no type after all
    @skip                 not an identifier after all
    @unlinked             a range whose identifiers name no definition: a package clause
    @macro_body @template text that tree-sitter leaves unparsed: a C macro, Kotlin's "$name"
    @tokens               a range of bare tokens: the arguments of a Rust macro

Definitions, each tied to the innermost extent around it
    @definition.KIND      the name; a variable or constant inside a @scope is a local instead
    @definition.attribute a field assigned in a method: `self.x = ...`
    @definition.global    a variable that is global wherever it is assigned
    @extent               the whole definition; a function in an @extent.prototype has no body
    @wrapper              widens the extent of its last child: `export ...`, decorators
    @private @static @declaration @property
                          said of an extent or its wrapper; @static is private outside a class
    @owner                the type of a member defined outside it: a Go receiver
    @supertype @body @docstring @comment @decoration

Locals
    @scope                a function or block; a @scope.closed sees no outer locals
    @members              a class body, in which variables are definitions again
    @local                a binding; @local.type binds a type parameter; @local.function lasts for
                          the whole @scope.function; @local.assigned reuses a visible local
    @outer                `global x`: cancels the bindings of that name in its scope
    @opening              where the bindings of its scope come into view
    @parameters           a list whose bindings last to the end of the extent
    @binder               a declaration, whose @hint is the type of the locals that it binds
    @assigned             a pattern that binds nothing

Files
    @package @import @export
                          read by `imports.py`
"""

from symbols.syntax.definitions import Outline
from symbols.syntax.dialects import DIALECTS
from symbols.syntax.grammars import Captures
from symbols.syntax.identifiers import Identifiers
from symbols.syntax.imports import read_exports, read_imports, read_package
from symbols.syntax.model import ParsedFile
from symbols.syntax.references import collect_references
from symbols.syntax.scopes import Scopes
from symbols.syntax.spans import Ruler


def extract(grammar: str, text: bytes) -> ParsedFile:
    dialect = DIALECTS[grammar]
    captures = Captures(grammar, text, "queries")
    ruler = Ruler(captures.text)
    identifiers = Identifiers(captures)
    scopes = Scopes(captures, identifiers, dialect)
    outline = Outline(captures, scopes, dialect, ruler)
    return ParsedFile(
        package=read_package(captures),
        imports=read_imports(grammar, captures),
        definitions=outline.definitions,
        references=collect_references(captures, identifiers, scopes, outline, ruler),
        has_errors=captures.has_errors,
        exports=read_exports(captures),
    )
